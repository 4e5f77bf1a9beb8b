# Written from the samples of the mappings. Once you edit it, it is left alone. 64e3670f
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

resource "gitea_org" "this" {
  description = "tfwasm-ihjpbh"
  username    = "tfwasm-ihjpbh"
}

resource "gitea_admin_user" "this" {
  description = "tfwasm-fdbebc"
  email       = "tfwasm-fdbebc@example.com"
  login_name  = "sign-in-fdbebc"
  password    = "Secret-1-fdbebc-Aa!"
  username    = "tfwasm-fdbebc"
}

resource "gitea_org_block" "this" {
  org      = gitea_org.this.username
  username = gitea_admin_user.this.username
}

data "gitea_org_block" "this" {
  org      = gitea_org_block.this.org
  username = gitea_org_block.this.username
}
