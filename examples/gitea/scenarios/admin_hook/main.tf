# Written from the samples of the mappings. Once you edit it, it is left alone. b59c2c47
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_admin_hook" "this" {
  config = [{ "content_type" = "json", "url" = "https://tfwasm.invalid/okpbhe" }, { "content_type" = "json", "url" = "https://tfwasm.invalid/other" }][var.updated ? 1 : 0]
  type   = "dingtalk"
}

data "gitea_admin_hook" "this" {
  id = gitea_admin_hook.this.id
}
