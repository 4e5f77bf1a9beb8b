# Written from the samples of the mappings. Once you edit it, it is left alone. 7f2637e5
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_org" "this" {
  description = "tfwasm-dbpgbh"
  username    = "tfwasm-dbpgbh"
}

resource "gitea_org_label" "this" {
  color       = "#00AABB"
  description = var.updated ? "Other-akjfcg" : "tfwasm-akjfcg"
  name        = "tfwasm-akjfcg"
  org         = gitea_org.this.username
}

data "gitea_org_label" "this" {
  id  = gitea_org_label.this.id
  org = gitea_org_label.this.org
}
