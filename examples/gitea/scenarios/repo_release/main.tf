# Written from the samples of the mappings. Once you edit it, it is left alone. 3b648ecf
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-fmokbn"
  name        = "tfwasm-fmokbn"
}

resource "gitea_repo_tag" "this" {
  owner    = gitea_repo.this.owner
  repo     = gitea_repo.this.name
  tag_name = "tfwasm-nolbei"
}

resource "gitea_repo_release" "this" {
  body     = var.updated ? "Other-cbkcdc" : "tfwasm-cbkcdc"
  name     = "tfwasm-cbkcdc"
  owner    = gitea_repo.this.owner
  repo     = gitea_repo.this.name
  tag_name = gitea_repo_tag.this.name
}

data "gitea_repo_release" "this" {
  id    = gitea_repo_release.this.id
  owner = gitea_repo_release.this.owner
  repo  = gitea_repo_release.this.repo
}
