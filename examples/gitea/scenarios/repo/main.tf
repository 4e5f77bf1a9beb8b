# Written from the samples of the mappings. Once you edit it, it is left alone. cfdf67d5
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_repo" "this" {
  auto_init   = true
  description = var.updated ? "Other-aghgmk" : "tfwasm-aghgmk"
  name        = "tfwasm-aghgmk"
}

data "gitea_repo" "this" {
  name  = gitea_repo.this.name
  owner = gitea_repo.this.owner
}
