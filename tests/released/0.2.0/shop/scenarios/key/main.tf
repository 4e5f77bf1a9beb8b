# Written from the samples of the mappings. Once you edit it, it is left alone. 5eccf17b
terraform {
  required_providers {
    shop = { source = "tfwasm.local/tfwasm/shop" }
  }
}

resource "shop_key" "this" {
  name = "tfwasm-lgcehp"
}

data "shop_key" "this" {
  id = shop_key.this.id
}
