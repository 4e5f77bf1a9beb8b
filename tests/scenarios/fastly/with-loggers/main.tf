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

resource "fastly_service_vcl" "datadog" {
  name          = "datadog"
  force_destroy = true

  dynamic "condition" {
    for_each = local.each
    content {
      name      = "is-error"
      type      = "RESPONSE"
      statement = "resp.status >= 500"
    }
  }

  dynamic "logging_datadog" {
    for_each = local.each
    content {
      name               = "datadog"
      format             = var.second ? null : "%h"
      format_version     = var.second ? null : 1
      placement          = var.second ? null : "none"
      response_condition = var.second ? null : "is-error"
      processing_region  = var.second ? null : "eu"
      token              = var.second ? "second datadog token" : "first datadog token"
      region             = var.second ? null : "EU"
    }
  }
}

resource "fastly_service_vcl" "splunk" {
  name          = "splunk"
  force_destroy = true

  dynamic "condition" {
    for_each = local.each
    content {
      name      = "is-error"
      type      = "RESPONSE"
      statement = "resp.status >= 500"
    }
  }

  dynamic "logging_splunk" {
    for_each = local.each
    content {
      name               = "splunk"
      format             = var.second ? null : "%h"
      format_version     = var.second ? null : 1
      placement          = var.second ? null : "none"
      response_condition = var.second ? null : "is-error"
      processing_region  = var.second ? null : "eu"
      url                = var.second ? "https://two.example.com/collector" : "https://one.example.com/collector"
      token              = var.second ? "second splunk token" : "first splunk token"
      use_tls            = var.second ? null : true
      tls_hostname       = var.second ? null : "tls.example.com"
      tls_ca_cert        = var.second ? null : "example authority"
      tls_client_cert    = var.second ? null : "example certificate"
      tls_client_key     = var.second ? null : "splunk client key"
    }
  }
}

resource "fastly_service_vcl" "https" {
  name          = "https"
  force_destroy = true

  dynamic "condition" {
    for_each = local.each
    content {
      name      = "is-error"
      type      = "RESPONSE"
      statement = "resp.status >= 500"
    }
  }

  dynamic "logging_https" {
    for_each = local.each
    content {
      name                = "https"
      format              = var.second ? null : ""
      format_version      = var.second ? null : 1
      placement           = var.second ? null : "none"
      response_condition  = var.second ? null : "is-error"
      processing_region   = var.second ? null : "eu"
      url                 = var.second ? "https://two.example.com/logs" : "https://one.example.com/logs"
      method              = var.second ? null : "PUT"
      content_type        = var.second ? null : "text/plain"
      header_name         = var.second ? null : "X-Source"
      header_value        = var.second ? null : "example header value"
      json_format         = var.second ? null : "2"
      message_type        = var.second ? null : "classic"
      period              = var.second ? null : 10
      request_max_bytes   = var.second ? null : 1000
      request_max_entries = var.second ? null : 10
      compression_codec   = var.second ? null : "gzip"
      gzip_level          = var.second ? 9 : null
      tls_hostname        = var.second ? null : "tls.example.com"
      tls_ca_cert         = var.second ? null : "example authority"
      tls_client_cert     = var.second ? null : "example certificate"
      tls_client_key      = var.second ? null : "https client key"
    }
  }
}

resource "fastly_service_vcl" "gcs" {
  name          = "gcs"
  force_destroy = true

  dynamic "condition" {
    for_each = local.each
    content {
      name      = "is-error"
      type      = "RESPONSE"
      statement = "resp.status >= 500"
    }
  }

  dynamic "logging_gcs" {
    for_each = local.each
    content {
      name               = "gcs"
      format             = var.second ? null : "%h"
      format_version     = var.second ? null : 1
      placement          = var.second ? null : "none"
      response_condition = var.second ? null : "is-error"
      processing_region  = var.second ? null : "eu"
      bucket_name        = var.second ? "two" : "one"
      project_id         = var.second ? null : "example"
      account_name       = var.second ? "writer" : null
      user               = var.second ? null : "gcs@example.com"
      secret_key         = var.second ? null : "example gcs key\n"
      path               = var.second ? null : "/edge/"
      period             = var.second ? null : 120
      timestamp_format   = var.second ? null : "%Y"
      message_type       = var.second ? null : "blank"
      gzip_level         = var.second ? null : 9
      compression_codec  = var.second ? "zstd" : null
    }
  }
}

resource "fastly_service_vcl" "bigquery" {
  name          = "bigquery"
  force_destroy = true

  dynamic "condition" {
    for_each = local.each
    content {
      name      = "is-error"
      type      = "RESPONSE"
      statement = "resp.status >= 500"
    }
  }

  dynamic "logging_bigquery" {
    for_each = local.each
    content {
      name               = "bigquery"
      format             = var.second ? null : "%h"
      placement          = var.second ? null : "none"
      response_condition = var.second ? null : "is-error"
      processing_region  = var.second ? null : "eu"
      project_id         = var.second ? "two" : "one"
      dataset            = var.second ? "more" : "logs"
      table              = var.second ? "other" : "edge"
      template           = var.second ? null : "_%Y"
      account_name       = var.second ? "writer" : null
      email              = var.second ? null : "bigquery@example.com"
      secret_key         = var.second ? null : "example bigquery key"
    }
  }
}

resource "fastly_service_vcl" "syslog" {
  name          = "syslog"
  force_destroy = true

  dynamic "condition" {
    for_each = local.each
    content {
      name      = "is-error"
      type      = "RESPONSE"
      statement = "resp.status >= 500"
    }
  }

  dynamic "logging_syslog" {
    for_each = local.each
    content {
      name               = "syslog"
      format             = var.second ? null : "%h"
      format_version     = var.second ? null : 1
      placement          = var.second ? null : "none"
      response_condition = var.second ? null : "is-error"
      processing_region  = var.second ? null : "eu"
      address            = var.second ? "192.0.2.7" : "one.example.com"
      port               = var.second ? null : 6514
      token              = var.second ? null : "example syslog token"
      message_type       = var.second ? null : "blank"
      use_tls            = var.second ? null : true
      tls_hostname       = var.second ? null : "tls.example.com"
      tls_ca_cert        = var.second ? null : "example authority"
      tls_client_cert    = var.second ? null : "example certificate"
      tls_client_key     = var.second ? null : "syslog client key"
    }
  }
}
