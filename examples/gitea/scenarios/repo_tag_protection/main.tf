# Written from the samples of the mappings. Once you edit it, it is left alone. c4814b90
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-ocgong"
  name        = "tfwasm-ocgong"
}

resource "gitea_repo_tag_protection" "this" {
  name_pattern        = var.updated ? "release-*" : "v*"
  owner               = gitea_repo.this.owner
  repo                = gitea_repo.this.name
  whitelist_usernames = [gitea_repo.this.owner]
}

data "gitea_repo_tag_protection" "this" {
  id    = gitea_repo_tag_protection.this.id
  owner = gitea_repo_tag_protection.this.owner
  repo  = gitea_repo_tag_protection.this.repo
}
