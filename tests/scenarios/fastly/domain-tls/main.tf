terraform {
  required_providers {
    fastly = { source = "fastly/fastly" }
  }
}

variable "second" { default = false }

resource "fastly_service_vcl" "main" {
  name          = "secured"
  force_destroy = true
}

resource "fastly_domain" "main" {
  fqdn        = "www.example.com"
  service_id  = var.second ? null : fastly_service_vcl.main.id
  description = var.second ? null : "main site"
}

resource "fastly_tls_subscription" "main" {
  certificate_authority = "lets-encrypt"
  domains               = var.second ? ["example.com", "*.example.com"] : [fastly_domain.main.fqdn]
  common_name           = var.second ? null : fastly_domain.main.fqdn
  configuration_id      = var.second ? "OtherConfiguration" : "ExampleConfiguration01"
  force_update          = true
  force_destroy         = true
}

resource "fastly_tls_subscription_validation" "main" {
  subscription_id = fastly_tls_subscription.main.id
}

output "records" { value = sort(fastly_tls_subscription.main.managed_dns_challenges[*].record_name) }
