# Written from the samples of the mappings. Once you edit it, it is left alone. 84009ffb
terraform {
  required_providers {
    gitea = { source = "tfwasm.local/tfwasm/gitea" }
  }
}

variable "updated" { default = false }

resource "gitea_org" "this" {
  description = "tfwasm-hchpjg"
  username    = "tfwasm-hchpjg"
}

resource "gitea_org_action_secret" "this" {
  data        = "tfwasm-hfmckk"
  description = var.updated ? "Other-hfmckk" : "tfwasm-hfmckk"
  org         = gitea_org.this.username
  secretname  = "tfwasmhfmckk"
}

data "gitea_org_action_secret" "this" {
  org        = gitea_org_action_secret.this.org
  secretname = gitea_org_action_secret.this.secretname
}
