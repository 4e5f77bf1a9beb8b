# Written from the samples of the mappings. Once you edit it, it is left alone. 6ddb086f
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_admin_user" "this" {
  description = var.updated ? "Other-cnnadh" : "tfwasm-cnnadh"
  email       = "tfwasm-cnnadh@example.com"
  login_name  = "sign-in-cnnadh"
  password    = "Secret-1-cnnadh-Aa!"
  username    = "tfwasm-cnnadh"
}

data "gitea_admin_user" "this" {
  username = gitea_admin_user.this.username
}
