# Written from the samples of the mappings. Once you edit it, it is left alone. fd2311e4
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

resource "gitea_org" "this" {
  description = "tfwasm-fbckdm"
  username    = "tfwasm-fbckdm"
}

resource "gitea_team" "this" {
  description = "tfwasm-bfldbi"
  name        = "tfwasm-bfldbi"
  org         = gitea_org.this.username
  permission  = "admin"
}

resource "gitea_admin_user" "this" {
  description = "tfwasm-ihohpl"
  email       = "tfwasm-ihohpl@example.com"
  login_name  = "sign-in-ihohpl"
  password    = "Secret-1-ihohpl-Aa!"
  username    = "tfwasm-ihohpl"
}

resource "gitea_team_member" "this" {
  team_id  = gitea_team.this.id
  username = gitea_admin_user.this.username
}

data "gitea_team_member" "this" {
  team_id  = gitea_team_member.this.team_id
  username = gitea_team_member.this.username
}
