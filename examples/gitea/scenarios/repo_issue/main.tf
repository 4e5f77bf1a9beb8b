# Written from the samples of the mappings. Once you edit it, it is left alone. 230b7825
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-hilpgm"
  name        = "tfwasm-hilpgm"
}

resource "gitea_repo_issue" "this" {
  body  = var.updated ? "Other-dilbbg" : "tfwasm-dilbbg"
  owner = gitea_repo.this.owner
  repo  = gitea_repo.this.name
  title = "tfwasm-dilbbg"
}

data "gitea_repo_issue" "this" {
  number = gitea_repo_issue.this.number
  owner  = gitea_repo_issue.this.owner
  repo   = gitea_repo_issue.this.repo
}
