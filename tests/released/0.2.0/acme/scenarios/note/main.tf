terraform {
  required_providers {
    acme = { source = "tfwasm.local/tfwasm/acme" }
  }
}

variable "text" { default = "Buy milk" }
variable "language" { default = "en" }

resource "acme_note" "this" {
  text     = var.text
  language = var.language
  pinned   = true
}
