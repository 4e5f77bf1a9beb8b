# Written from the samples of the mappings. Once you edit it, it is left alone. 06c1d407
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_user_action_variable" "this" {
  description  = var.updated ? "Other-iimgib" : "tfwasm-iimgib"
  value        = "tfwasm-iimgib"
  variablename = "tfwasmiimgib"
}

data "gitea_user_action_variable" "this" {
  variablename = gitea_user_action_variable.this.variablename
}
