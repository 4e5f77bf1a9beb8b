# Written from the samples of the mappings. Once you edit it, it is left alone. 1ccf2887
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-kanenm"
  name        = "tfwasm-kanenm"
}

resource "gitea_repo_branch" "this" {
  name  = "tfwasm-fndngf"
  owner = gitea_repo.this.owner
  repo  = gitea_repo.this.name
}

data "gitea_repo_branch" "this" {
  name  = gitea_repo_branch.this.name
  owner = gitea_repo_branch.this.owner
  repo  = gitea_repo_branch.this.repo
}
