# Written from the samples of the mappings. Once you edit it, it is left alone. 174b2948
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_user_application_oauth2" "this" {
  name          = var.updated ? "Other-lmcicp" : "tfwasm-lmcicp"
  redirect_uris = ["https://tfwasm.invalid/lmcicp"]
}

data "gitea_user_application_oauth2" "this" {
  id = gitea_user_application_oauth2.this.id
}
