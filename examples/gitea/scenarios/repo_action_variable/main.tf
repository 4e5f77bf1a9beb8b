# Written from the samples of the mappings. Once you edit it, it is left alone. c389e986
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_repo" "this" {
  auto_init   = true
  description = "tfwasm-emflkh"
  name        = "tfwasm-emflkh"
}

resource "gitea_repo_action_variable" "this" {
  description  = var.updated ? "Other-ahpahj" : "tfwasm-ahpahj"
  owner        = gitea_repo.this.owner
  repo         = gitea_repo.this.name
  value        = "tfwasm-ahpahj"
  variablename = "tfwasmahpahj"
}

data "gitea_repo_action_variable" "this" {
  owner        = gitea_repo_action_variable.this.owner
  repo         = gitea_repo_action_variable.this.repo
  variablename = gitea_repo_action_variable.this.variablename
}
