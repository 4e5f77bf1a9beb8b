# Written from the samples of the mappings. Once you edit it, it is left alone. 3ce0fc28
terraform {
  required_providers {
    shop = { source = "tfwasm.local/tfwasm/shop" }
  }
}

variable "updated" { default = false }

resource "shop_shelf" "this" {
  description = var.updated ? "Other-kbjmoj" : "tfwasm-kbjmoj"
  name        = "tfwasm-kbjmoj"
}

data "shop_shelf" "this" {
  id = shop_shelf.this.id
}
