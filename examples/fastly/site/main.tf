# A site behind Fastly: TLS only, a checked origin, a list of blocked addresses and a table of redirects.
# It has no `domain` block, so it suits a new account too.

terraform {
  required_providers {
    fastly = { source = "fastly/fastly" }
  }
}

variable "domain" { default = "www.example.com" }
variable "origin" { default = "origin.example.com" }

resource "fastly_service_vcl" "site" {
  name           = var.domain
  force_destroy  = true
  stale_if_error = true

  backend {
    name              = "origin"
    address           = var.origin
    port              = 443
    use_ssl           = true
    ssl_cert_hostname = var.origin
    ssl_sni_hostname  = var.origin
    healthcheck       = "alive"
  }

  healthcheck {
    name           = "alive"
    host           = var.origin
    path           = "/"
    check_interval = 60000
  }

  request_setting {
    name      = "Force TLS"
    force_ssl = true
  }

  header {
    name        = "HSTS"
    action      = "set"
    type        = "response"
    destination = "http.Strict-Transport-Security"
    source      = "\"max-age=31557600\""
  }

  gzip {
    name = "Text"
  }

  acl {
    name = "blocked"
  }

  condition {
    name      = "Blocked"
    type      = "REQUEST"
    statement = "client.ip ~ blocked"
  }

  response_object {
    name              = "Forbidden"
    status            = 403
    response          = "Forbidden"
    request_condition = "Blocked"
  }

  dictionary {
    name = "redirects"
  }

  snippet {
    name    = "Find a redirect"
    type    = "recv"
    content = "if (table.contains(redirects, req.url.path)) { error 618; }"
  }

  snippet {
    name    = "Send a redirect"
    type    = "error"
    content = <<-VCL
      if (obj.status == 618) {
        set obj.status = 301;
        set obj.http.Location = table.lookup(redirects, req.url.path);
        return(deliver);
      }
    VCL
  }
}

resource "fastly_service_acl_entries" "blocked" {
  service_id     = fastly_service_vcl.site.id
  acl_id         = one(fastly_service_vcl.site.acl).acl_id
  manage_entries = true

  entry {
    ip     = "192.0.2.0"
    subnet = 24
  }
}

resource "fastly_service_dictionary_items" "redirects" {
  service_id    = fastly_service_vcl.site.id
  dictionary_id = one(fastly_service_vcl.site.dictionary).dictionary_id
  manage_items  = true
  items         = { "/old" = "/new" }
}

resource "fastly_domain" "site" {
  fqdn       = var.domain
  service_id = fastly_service_vcl.site.id
}

resource "fastly_tls_subscription" "site" {
  certificate_authority = "certainly"
  domains               = [fastly_domain.site.fqdn]
  force_destroy         = true
}

# Fastly issues the certificate once these records exist.
output "dns_records" { value = fastly_tls_subscription.site.managed_dns_challenges }
