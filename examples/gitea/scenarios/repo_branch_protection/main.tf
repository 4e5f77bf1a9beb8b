# Written from the samples of the mappings. Once you edit it, it is left alone. beb21f9a
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-ahfjbk"
  name        = "tfwasm-ahfjbk"
}

resource "gitea_repo_branch_protection" "this" {
  block_admin_merge_override = var.updated ? true : null
  branch_name                = "tfwasm-ndhpjd"
  owner                      = gitea_repo.this.owner
  repo                       = gitea_repo.this.name
}

data "gitea_repo_branch_protection" "this" {
  owner     = gitea_repo_branch_protection.this.owner
  repo      = gitea_repo_branch_protection.this.repo
  rule_name = gitea_repo_branch_protection.this.rule_name
}
