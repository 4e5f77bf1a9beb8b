terraform {
  required_providers {
    null = { source = "hashicorp/null" }
  }
}

data "null_data_source" "it" { inputs = { a = "b" } }
resource "null_resource" "it" { triggers = data.null_data_source.it.outputs }
