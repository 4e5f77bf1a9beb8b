terraform {
  required_providers {
    fastly = { source = "fastly/fastly" }
  }
}

variable "second" { default = false }

resource "fastly_service_vcl" "main" {
  name          = "contents"
  force_destroy = true

  dictionary { name = "redirects" }
  acl { name = "blocked" }

  dynamicsnippet {
    name = "live"
    type = "recv"
  }
}

resource "fastly_service_dictionary_items" "main" {
  service_id    = fastly_service_vcl.main.id
  dictionary_id = one(fastly_service_vcl.main.dictionary).dictionary_id
  manage_items  = true
  items         = var.second ? { "/a b" = "/new", "/same" = "/", "/added" = "" } : { "/a b" = "/old", "/same" = "/", "/removed" = "/" }
}

resource "fastly_service_acl_entries" "main" {
  service_id     = fastly_service_vcl.main.id
  acl_id         = one(fastly_service_vcl.main.acl).acl_id
  manage_entries = true

  entry {
    ip      = "192.0.2.0"
    subnet  = 24
    negated = var.second ? null : true
    comment = var.second ? null : "the office"
  }

  entry {
    ip = var.second ? "2001:DB8:0::7" : "203.0.113.7"
  }
}

resource "fastly_service_dynamic_snippet_content" "main" {
  service_id      = fastly_service_vcl.main.id
  snippet_id      = one(fastly_service_vcl.main.dynamicsnippet).snippet_id
  manage_snippets = true
  content         = var.second ? "set req.http.Mark = \"2\";" : "set req.http.Mark = \"1\";"
}
