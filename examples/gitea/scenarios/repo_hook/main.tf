# Written from the samples of the mappings. Once you edit it, it is left alone. 79d9518c
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-dimfdn"
  name        = "tfwasm-dimfdn"
}

resource "gitea_repo_hook" "this" {
  config = [{ "content_type" = "json", "url" = "https://tfwasm.invalid/fhphbc" }, { "content_type" = "json", "url" = "https://tfwasm.invalid/other" }][var.updated ? 1 : 0]
  owner  = gitea_repo.this.owner
  repo   = gitea_repo.this.name
  type   = "dingtalk"
}

data "gitea_repo_hook" "this" {
  id    = gitea_repo_hook.this.id
  owner = gitea_repo_hook.this.owner
  repo  = gitea_repo_hook.this.repo
}
