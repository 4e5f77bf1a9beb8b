terraform {
  required_providers {
    fastly = { source = "fastly/fastly" }
  }
}

variable "second" { default = false }
variable "ttl" { default = 60 }
variable "generation" { default = 1 }

resource "terraform_data" "generation" {
  input = var.generation
}

resource "fastly_service_vcl" "main" {
  name               = var.second ? "renamed" : "example"
  comment            = var.second ? "second" : "first"
  version_comment    = var.second ? null : "first version"
  force_destroy      = true
  default_ttl        = var.ttl
  default_host       = var.second ? null : "origin.example.com"
  stale_if_error     = !var.second
  stale_if_error_ttl = var.second ? 600 : 300
  http3              = !var.second
  stage              = !var.second

  domain {
    name    = var.second ? "new.example.com" : "www.example.com"
    comment = "main site"
  }

  backend {
    name                  = "origin one"
    address               = var.second ? "203.0.113.7" : "origin.example.com"
    port                  = var.second ? null : 443
    weight                = var.second ? null : 50
    max_conn              = var.second ? null : 20
    error_threshold       = var.second ? null : 3
    connect_timeout       = var.second ? null : 1500
    first_byte_timeout    = var.second ? null : 16000
    between_bytes_timeout = var.second ? null : 11000
    auto_loadbalance      = var.second ? null : true
    healthcheck           = var.second ? null : "alive"
    request_condition     = var.second ? null : "is-api"
    shield                = var.second ? null : "london-uk"
    override_host         = var.second ? null : "inner.example.com"
    use_ssl               = var.second ? null : true
    ssl_check_cert        = var.second ? null : false
    min_tls_version       = var.second ? null : "1.2"
    max_tls_version       = var.second ? null : "1.3"
    ssl_ciphers           = var.second ? null : "HIGH"
    ssl_ca_cert           = var.second ? null : "example authority"
    ssl_cert_hostname     = var.second ? null : "cert.example.com"
    ssl_sni_hostname      = var.second ? null : "sni.example.com"
    ssl_client_cert       = var.second ? null : "example client certificate"
    ssl_client_key        = var.second ? null : "example client key"
    keepalive_time        = var.second ? 45 : 30
    max_lifetime          = var.second ? null : 60000
    max_use               = var.second ? null : 100
    prefer_ipv6           = var.second ? null : true
    share_key             = var.second ? null : "sharedkey"
  }

  dynamic "healthcheck" {
    for_each = var.second ? [] : ["alive"]
    content {
      name = healthcheck.value
      host = "origin.example.com"
      path = "/"
    }
  }

  dynamic "condition" {
    for_each = var.second ? {} : { is-api = "REQUEST", is-error = "RESPONSE" }
    content {
      name      = condition.key
      type      = condition.value
      statement = "req.url ~ \"^/api\""
    }
  }

  logging_s3 {
    name                              = "archive"
    bucket_name                       = var.second ? "other-logs" : "example-logs"
    s3_access_key                     = var.second ? null : "example-access-key"
    s3_secret_key                     = var.second ? null : "example/secret+key"
    s3_iam_role                       = var.second ? "arn:aws:iam::123456789012:role/logs" : null
    domain                            = var.second ? null : "s3.us-west-2.amazonaws.com"
    path                              = var.second ? null : "/edge/"
    period                            = var.second ? null : 60
    gzip_level                        = var.second ? null : 6
    compression_codec                 = var.second ? "zstd" : null
    format                            = var.second ? null : "%h %r"
    format_version                    = var.second ? null : 1
    timestamp_format                  = var.second ? null : "%Y"
    message_type                      = var.second ? null : "blank"
    placement                         = var.second ? null : "none"
    response_condition                = var.second ? null : "is-error"
    redundancy                        = var.second ? null : "standard_ia"
    acl                               = var.second ? null : "private"
    server_side_encryption            = var.second ? null : "aws:kms"
    server_side_encryption_kms_key_id = var.second ? null : "example-kms-key"
    public_key                        = var.second ? null : "example public key"
    file_max_bytes                    = var.second ? null : 1048576
    processing_region                 = var.second ? null : "eu"
  }

  vcl {
    name    = "first"
    main    = !var.second
    content = "sub vcl_recv {\n#FASTLY recv\n}\n"
  }

  vcl {
    name    = "second"
    main    = var.second
    content = var.second ? "sub vcl_fetch {\n#FASTLY fetch\n}\n" : "# a & b = c\n"
  }

  snippet {
    name     = "mark & more?"
    type     = var.second ? "deliver" : "recv"
    priority = var.second ? null : 10
    content  = var.second ? "set resp.http.Mark = \"2\";" : "set req.http.Mark = \"1\";"
  }

  dynamicsnippet {
    name    = "live"
    type    = "recv"
    content = "# set by Terraform"
  }

  lifecycle {
    replace_triggered_by = [terraform_data.generation]
  }
}

output "active_version" { value = fastly_service_vcl.main.active_version }
