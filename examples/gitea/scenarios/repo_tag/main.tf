# Written from the samples of the mappings. Once you edit it, it is left alone. 71845cbf
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-cofepg"
  name        = "tfwasm-cofepg"
}

resource "gitea_repo_tag" "this" {
  owner    = gitea_repo.this.owner
  repo     = gitea_repo.this.name
  tag_name = "tfwasm-kiiggh"
}

data "gitea_repo_tag" "this" {
  owner    = gitea_repo_tag.this.owner
  repo     = gitea_repo_tag.this.repo
  tag_name = gitea_repo_tag.this.tag_name
}
