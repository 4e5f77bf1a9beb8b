# Written from the samples of the mappings. Once you edit it, it is left alone. d76d5ef2
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_org" "this" {
  description = var.updated ? "Other-lhofep" : "tfwasm-lhofep"
  username    = "tfwasm-lhofep"
}

data "gitea_org" "this" {
  username = gitea_org.this.username
}
