# Written from the samples of the mappings. Once you edit it, it is left alone. 06702215
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-mlfccf"
  name        = "tfwasm-mlfccf"
}

resource "gitea_repo_label" "this" {
  color       = "#00AABB"
  description = var.updated ? "Other-ccnjld" : "tfwasm-ccnjld"
  name        = "tfwasm-ccnjld"
  owner       = gitea_repo.this.owner
  repo        = gitea_repo.this.name
}

data "gitea_repo_label" "this" {
  id    = gitea_repo_label.this.id
  owner = gitea_repo_label.this.owner
  repo  = gitea_repo_label.this.repo
}
