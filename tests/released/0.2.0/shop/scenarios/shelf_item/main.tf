# Written from the samples of the mappings. Once you edit it, it is left alone. f82552a7
terraform {
  required_providers {
    shop = { source = "tfwasm.local/tfwasm/shop" }
  }
}

variable "updated" { default = false }

resource "shop_shelf" "this" {
  description = "tfwasm-pomklp"
  name        = "tfwasm-pomklp"
}

resource "shop_shelf_item" "this" {
  shelf_id = shop_shelf.this.id
  title    = var.updated ? "Other-kcpckl" : "tfwasm-kcpckl"
  unit     = "tfwasm-kcpckl"
}

data "shop_shelf_item" "this" {
  id       = shop_shelf_item.this.id
  shelf_id = shop_shelf_item.this.shelf_id
}
