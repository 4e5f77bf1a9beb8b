# Several small services, since the time that `tfwasm check` takes grows with the square of the largest.

terraform {
  required_providers {
    fastly = { source = "fastly/fastly" }
  }
}

variable "present" { default = true }
variable "second" { default = false }

locals {
  each = var.present ? [1] : []
}

resource "fastly_service_vcl" "origins" {
  name          = "origins"
  force_destroy = true

  dynamic "backend" {
    for_each = var.present ? ["one", var.second ? "three" : "two"] : []
    content {
      name        = backend.value
      address     = "${backend.value}.example.com"
      healthcheck = "alive"
    }
  }

  dynamic "healthcheck" {
    for_each = local.each
    content {
      name              = "alive"
      host              = var.second ? "two.example.com" : "one.example.com"
      path              = var.second ? "/" : "/health"
      method            = var.second ? null : "GET"
      http_version      = var.second ? null : "1.0"
      headers           = var.second ? null : ["X-B:2", "X-A: 1"]
      expected_response = var.second ? null : 204
      check_interval    = var.second ? null : 15000
      timeout           = var.second ? null : 1000
      window            = var.second ? null : 4
      threshold         = var.second ? null : 2
      initial           = var.second ? null : 1
    }
  }

  dynamic "director" {
    for_each = local.each
    content {
      name     = "pool"
      backends = ["one", var.second ? "three" : "two"]
      type     = var.second ? null : 3
      quorum   = var.second ? null : 50
      retries  = var.second ? null : 2
      shield   = var.second ? null : "london-uk"
      comment  = var.second ? null : "both"
    }
  }
}

resource "fastly_service_vcl" "header" {
  name          = "header"
  force_destroy = true

  dynamic "condition" {
    for_each = var.present ? { "Match /" = "REQUEST", is-missing = "CACHE", changes-type = var.second ? "REQUEST" : "RESPONSE" } : {}
    content {
      name      = condition.key
      type      = condition.value
      statement = var.second ? "req.url == \"/\"" : "req.url ~ \"^/$\"\n"
      priority  = var.second ? null : 0
    }
  }

  dynamic "header" {
    for_each = local.each
    content {
      name               = "rewrite"
      action             = var.second ? "delete" : "regex"
      type               = var.second ? "request" : "response"
      destination        = var.second ? "http.Cookie" : "http.Location"
      source             = var.second ? null : "resp.http.Location"
      regex              = var.second ? null : "^http:"
      substitution       = var.second ? null : "https:"
      ignore_if_set      = var.second ? null : true
      priority           = var.second ? null : 10
      request_condition  = var.second ? "changes-type" : "Match /"
      cache_condition    = var.second ? null : "is-missing"
      response_condition = var.second ? null : "changes-type"
    }
  }
}

resource "fastly_service_vcl" "request" {
  name          = "request"
  force_destroy = true

  dynamic "condition" {
    for_each = var.present ? { "Match /" = "REQUEST" } : {}
    content {
      name      = condition.key
      type      = condition.value
      statement = "req.url == \"/\""
    }
  }

  dynamic "request_setting" {
    for_each = local.each
    content {
      name              = "Force TLS"
      action            = var.second ? null : "pass"
      force_ssl         = var.second ? null : true
      force_miss        = var.second ? null : true
      bypass_busy_wait  = var.second ? null : true
      timer_support     = var.second ? null : true
      default_host      = var.second ? null : "origin.example.com"
      hash_keys         = var.second ? null : "req.url,req.http.host"
      max_stale_age     = var.second ? null : 30
      xff               = var.second ? "leave" : "append"
      request_condition = var.second ? null : "Match /"
    }
  }
}

resource "fastly_service_vcl" "cache" {
  name          = "cache"
  force_destroy = true

  dynamic "condition" {
    for_each = var.present ? { is-missing = "CACHE" } : {}
    content {
      name      = condition.key
      type      = condition.value
      statement = "req.url == \"/\""
    }
  }

  dynamic "gzip" {
    for_each = local.each
    content {
      name            = "text"
      content_types   = var.second ? null : ["text/html", "text/css"]
      extensions      = var.second ? ["js"] : ["html", "css"]
      cache_condition = var.second ? null : "is-missing"
    }
  }

  dynamic "cache_setting" {
    for_each = local.each
    content {
      name            = "No 404 cache"
      action          = var.second ? null : "pass"
      ttl             = var.second ? null : 60
      stale_ttl       = var.second ? null : 30
      cache_condition = var.second ? null : "is-missing"
    }
  }
}

resource "fastly_service_vcl" "response" {
  name          = "response"
  force_destroy = true

  dynamic "condition" {
    for_each = var.present ? { "Match /" = "REQUEST", is-missing = "CACHE" } : {}
    content {
      name      = condition.key
      type      = condition.value
      statement = "req.url == \"/\""
    }
  }

  dynamic "response_object" {
    for_each = local.each
    content {
      name              = "missing"
      status            = var.second ? null : 404
      response          = var.second ? null : "Not Found"
      content           = var.second ? null : "Nothing here"
      content_type      = var.second ? null : "text/plain"
      request_condition = var.second ? null : "Match /"
      cache_condition   = var.second ? null : "is-missing"
    }
  }
}

resource "fastly_service_vcl" "limits" {
  name          = "limits"
  force_destroy = true

  dynamic "response_object" {
    for_each = local.each
    content {
      name = "missing"
    }
  }

  dynamic "dictionary" {
    for_each = local.each
    content {
      name          = "paths"
      write_only    = var.second ? true : false
      force_destroy = var.second
    }
  }

  dynamic "rate_limiter" {
    for_each = local.each
    content {
      name                 = "by address"
      client_key           = var.second ? "client.ip" : "client.ip,req.http.User-Agent"
      http_methods         = var.second ? "PUT" : "GET,POST"
      rps_limit            = var.second ? 200 : 100
      window_size          = var.second ? 60 : 10
      penalty_box_duration = var.second ? 10 : 5
      action               = "response"
      response {
        status       = var.second ? 503 : 429
        content      = "Too many requests"
        content_type = "text/plain"
      }
    }
  }

  dynamic "rate_limiter" {
    for_each = local.each
    content {
      name                 = "by path"
      client_key           = "client.ip"
      http_methods         = "GET"
      rps_limit            = 10
      window_size          = 1
      penalty_box_duration = 1
      action               = var.second ? "log_only" : "response_object"
      response_object_name = var.second ? null : "missing"
      logger_type          = var.second ? "s3" : null
      uri_dictionary_name  = "paths"
      feature_revision     = 1
    }
  }
}

resource "fastly_service_vcl" "code" {
  name          = "code"
  force_destroy = true

  dynamic "acl" {
    for_each = local.each
    content {
      name = var.second ? "allowed" : "blocked"
    }
  }

  dynamic "dynamicsnippet" {
    for_each = local.each
    content {
      name     = "live"
      type     = var.second ? "deliver" : "recv"
      priority = var.second ? null : 10
      content  = var.second ? "# second" : "# first"
    }
  }
}

resource "fastly_service_vcl" "products" {
  name          = "products"
  force_destroy = true

  dynamic "product_enablement" {
    for_each = local.each
    content {
      api_discovery         = var.second ? null : true
      brotli_compression    = true
      domain_inspector      = !var.second
      image_optimizer       = var.second ? true : null
      log_explorer_insights = var.second ? null : true
      origin_inspector      = var.second ? null : true
      websockets            = var.second
      bot_management {
        enabled      = !var.second
        contentguard = "on"
      }
      ddos_protection {
        enabled = true
        mode    = var.second ? "block" : "log"
      }
      ngwaf {
        enabled      = true
        workspace_id = "ExampleWorkspace"
        traffic_ramp = var.second ? null : 50
      }
    }
  }
}
