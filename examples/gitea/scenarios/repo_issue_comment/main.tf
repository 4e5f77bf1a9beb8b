# Written from the samples of the mappings. Once you edit it, it is left alone. fa75cf80
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-koencl"
  name        = "tfwasm-koencl"
}

resource "gitea_repo_issue" "this" {
  body  = "tfwasm-afhhfo"
  owner = gitea_repo.this.owner
  repo  = gitea_repo.this.name
  title = "tfwasm-afhhfo"
}

resource "gitea_repo_issue_comment" "this" {
  body        = var.updated ? "Other-nlidie" : "tfwasm-nlidie"
  issue_index = gitea_repo_issue.this.number
  owner       = gitea_repo.this.owner
  repo        = gitea_repo.this.name
}

data "gitea_repo_issue_comment" "this" {
  id    = gitea_repo_issue_comment.this.id
  owner = gitea_repo_issue_comment.this.owner
  repo  = gitea_repo_issue_comment.this.repo
}
