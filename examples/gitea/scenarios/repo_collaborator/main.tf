# Written from the samples of the mappings. Once you edit it, it is left alone. 5156ca53
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_admin_user" "this" {
  description = "tfwasm-iigjjd"
  email       = "tfwasm-iigjjd@example.com"
  login_name  = "sign-in-iigjjd"
  password    = "Secret-1-iigjjd-Aa!"
  username    = "tfwasm-iigjjd"
}

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-gnbkle"
  name        = "tfwasm-gnbkle"
}

resource "gitea_repo_collaborator" "this" {
  collaborator = gitea_admin_user.this.username
  owner        = gitea_repo.this.owner
  permission   = var.updated ? "write" : "read"
  repo         = gitea_repo.this.name
}

data "gitea_repo_collaborator" "this" {
  collaborator = gitea_repo_collaborator.this.collaborator
  owner        = gitea_repo_collaborator.this.owner
  repo         = gitea_repo_collaborator.this.repo
}
