terraform {
  required_providers {
    fly = { source = "andrewbaxter/fly" }
  }
}

# 0 leaves every setting out; 1 and 2 give each a value of its own.
variable "variant" { default = 1 }

locals {
  is_set = var.variant > 0
  first  = var.variant == 1
  probe = {
    type            = "http"
    path            = local.first ? "/health" : "/ready"
    method          = local.first ? "GET" : "HEAD"
    protocol        = "https"
    interval        = local.first ? "60s" : "10s"
    timeout         = local.first ? "2s" : "1500ms"
    grace_period    = local.first ? "5s" : null
    headers         = [{ name = "Host", values = [local.first ? "example.com" : "example.org"] }]
    tls_server_name = "example.com"
    tls_skip_verify = local.first
    port            = 8443
  }
}

resource "fly_app" "main" {
  name = "settings-app"
}

resource "fly_machine" "main" {
  app      = fly_app.main.id
  name     = "worker"
  region   = "us"
  image    = "nginx:1.28"
  cpu_type = "performance"
  cpus     = local.first ? 8 : 16

  gpu_kind    = local.is_set ? (local.first ? "l40s" : "a10") : null
  gpus        = local.is_set ? var.variant : null
  schedule    = local.is_set ? (local.first ? "daily" : "weekly") : null
  checks      = local.is_set ? { (local.first ? "web" : "api") = merge(local.probe, { kind = "readiness" }) } : null
  restart     = local.is_set ? { policy = local.first ? "on-failure" : "no", max_retries = local.first ? 3 : null } : null
  metadata    = local.is_set ? { (local.first ? "team" : "owner") = "web", tier = var.variant } : null
  stop_config = local.is_set ? { signal = local.first ? "SIGTERM" : "SIGQUIT", timeout = "${var.variant}m" } : null

  files = !local.is_set ? null : [
    { guest_path = "/etc/motd", raw_value = base64encode("variant ${var.variant}"), secret_name = null, mode = 420 },
    { guest_path = "/etc/key${var.variant}", raw_value = null, secret_name = "KEY", mode = null },
  ]

  services = [{
    protocol             = "tcp"
    internal_port        = 8443
    ports                = [{ port = 443 }]
    min_machines_running = local.is_set ? var.variant : null
    checks               = local.is_set ? [local.probe] : null
    concurrency = !local.is_set ? null : {
      type       = local.first ? "requests" : "connections"
      soft_limit = 20 * var.variant
      hard_limit = 50 * var.variant
    }
  }]
}

output "placed_region" { value = fly_machine.main.placed_region }
output "memory" { value = fly_machine.main.memory }
