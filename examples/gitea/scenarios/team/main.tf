# Written from the samples of the mappings. Once you edit it, it is left alone. 35cc7334
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_org" "this" {
  description = "tfwasm-imcgad"
  username    = "tfwasm-imcgad"
}

resource "gitea_team" "this" {
  description = var.updated ? "Other-lgobgc" : "tfwasm-lgobgc"
  name        = "tfwasm-lgobgc"
  org         = gitea_org.this.username
  permission  = "admin"
}

data "gitea_team" "this" {
  id = gitea_team.this.id
}
