# Written from the samples of the mappings. Once you edit it, it is left alone. a6c83ae2
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-benjlf"
  name        = "tfwasm-benjlf"
}

resource "gitea_repo_milestone" "this" {
  description = var.updated ? "Other-ajclhn" : "tfwasm-ajclhn"
  owner       = gitea_repo.this.owner
  repo        = gitea_repo.this.name
  title       = "tfwasm-ajclhn"
}

data "gitea_repo_milestone" "this" {
  id    = gitea_repo_milestone.this.id
  owner = gitea_repo_milestone.this.owner
  repo  = gitea_repo_milestone.this.repo
}
