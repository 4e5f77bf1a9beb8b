# Written from the samples of the mappings. Once you edit it, it is left alone. 4811ab82
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_org" "this" {
  description = "tfwasm-ncehfj"
  username    = "tfwasm-ncehfj"
}

resource "gitea_org_action_variable" "this" {
  description  = var.updated ? "Other-dikpfk" : "tfwasm-dikpfk"
  org          = gitea_org.this.username
  value        = "tfwasm-dikpfk"
  variablename = "tfwasmdikpfk"
}

data "gitea_org_action_variable" "this" {
  org          = gitea_org_action_variable.this.org
  variablename = gitea_org_action_variable.this.variablename
}
