# Written from the samples of the mappings. Once you edit it, it is left alone. 00f68396
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-dkecme"
  name        = "tfwasm-dkecme"
}

resource "gitea_repo_action_secret" "this" {
  data        = "tfwasm-akbnme"
  description = var.updated ? "Other-akbnme" : "tfwasm-akbnme"
  owner       = gitea_repo.this.owner
  repo        = gitea_repo.this.name
  secretname  = "tfwasmakbnme"
}

data "gitea_repo_action_secret" "this" {
  owner      = gitea_repo_action_secret.this.owner
  repo       = gitea_repo_action_secret.this.repo
  secretname = gitea_repo_action_secret.this.secretname
}
