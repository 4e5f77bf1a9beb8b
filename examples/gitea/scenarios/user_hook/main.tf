# Written from the samples of the mappings. Once you edit it, it is left alone. 7cde2abb
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_user_hook" "this" {
  config = [{ "content_type" = "json", "url" = "https://tfwasm.invalid/jkofpo" }, { "content_type" = "json", "url" = "https://tfwasm.invalid/other" }][var.updated ? 1 : 0]
  type   = "dingtalk"
}

data "gitea_user_hook" "this" {
  id = gitea_user_hook.this.id
}
