# Written from the samples of the mappings. Once you edit it, it is left alone. b8fe103f
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_org" "this" {
  description = "tfwasm-dldhon"
  username    = "tfwasm-dldhon"
}

resource "gitea_org_hook" "this" {
  config = [{ "content_type" = "json", "url" = "https://tfwasm.invalid/afgmmb" }, { "content_type" = "json", "url" = "https://tfwasm.invalid/other" }][var.updated ? 1 : 0]
  org    = gitea_org.this.username
  type   = "dingtalk"
}

data "gitea_org_hook" "this" {
  id  = gitea_org_hook.this.id
  org = gitea_org_hook.this.org
}
