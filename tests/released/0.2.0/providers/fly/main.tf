# A web app in two regions, each machine with a volume of its own, behind one hostname.
#
#   export FLY_API_TOKEN=$(fly tokens create org)
#   terraform apply -var name=YOUR-APP -var hostname=www.YOUR-DOMAIN -var session_key=$(openssl rand -hex 32)
#
# Then add the DNS records that it prints. To deploy, change `image`: the apply waits until the checks pass.
# With -parallelism=1 the machines are updated one at a time.

terraform {
  required_version = ">= 1.11"
  required_providers {
    fly = { source = "andrewbaxter/fly" }
  }
}

variable "name" { default = "example-app" }
variable "hostname" { default = "www.example.com" }
variable "image" { default = "nginx:1.28" }

variable "regions" {
  type    = set(string)
  default = ["ams", "ord"]
}

variable "session_key" {
  default   = "change-me"
  sensitive = true
  ephemeral = true
}

locals {
  size = { cpus = 1, memory = 512 }
}

resource "fly_app" "web" {
  name                     = var.name
  assign_shared_ip_address = true
}

resource "fly_ip" "v6" {
  app  = fly_app.web.name
  type = "v6"
}

resource "fly_cert" "web" {
  app      = fly_app.web.name
  hostname = var.hostname
}

resource "fly_secret" "session_key" {
  app              = fly_app.web.name
  name             = "SESSION_KEY"
  value_wo         = var.session_key
  value_wo_version = 1 # raise it to send a new value
}

resource "fly_volume" "data" {
  for_each           = var.regions
  app                = fly_app.web.name
  name               = "data"
  region             = each.key
  size               = 1
  snapshot_retention = 14
  compute            = local.size
}

resource "fly_machine" "web" {
  for_each            = var.regions
  app                 = fly_app.web.name
  name                = "web-${each.key}"
  region              = each.key
  image               = var.image
  cpus                = local.size.cpus
  memory              = local.size.memory
  env                 = { PRIMARY_REGION = "ord" }
  min_secrets_version = fly_secret.session_key.version
  mounts              = [{ volume = fly_volume.data[each.key].id, path = "/data" }]
  restart             = { policy = "on-failure", max_retries = 5 }
  stop_config         = { signal = "SIGQUIT", timeout = "30s" }
  metadata            = { role = "web" }

  checks = {
    listening = { type = "tcp", port = 80, interval = "15s", timeout = "2s" }
  }

  services = [{
    protocol             = "tcp"
    internal_port        = 80
    autostart            = true
    autostop             = "stop"
    min_machines_running = 1
    concurrency          = { type = "requests", soft_limit = 200, hard_limit = 250 }
    checks               = [{ type = "http", path = "/", interval = "10s", timeout = "2s", grace_period = "5s" }]
    ports = [
      { port = 80, handlers = ["http"], force_https = true },
      { port = 443, handlers = ["tls", "http"] },
    ]
  }]
}

output "dns_records" {
  value = [
    "${var.hostname} A ${fly_app.web.shared_ip_address}",
    "${var.hostname} AAAA ${fly_ip.v6.address}",
    "${fly_cert.web.dns_validation_hostname} CNAME ${fly_cert.web.dns_validation_target}",
  ]
}
