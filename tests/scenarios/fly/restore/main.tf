terraform {
  required_providers {
    fly = { source = "andrewbaxter/fly" }
  }
}

variable "retention" { default = 14 }

resource "fly_app" "main" {
  name    = "restore-app"
  network = "restore-network"
}

resource "fly_ip" "private" {
  app     = fly_app.main.id
  type    = "private_v6"
  network = fly_app.main.network
}

resource "fly_volume" "original" {
  app                = fly_app.main.id
  name               = "data"
  region             = "ord"
  size               = 1
  snapshot_retention = var.retention
  compute            = { cpu_type = "performance", cpus = 2, memory = 8192, gpu_kind = "l40s", gpus = 1 }
}

data "fly_volume_snapshots" "original" {
  app       = fly_app.main.id
  volume_id = fly_volume.original.id
}

resource "fly_volume" "restored" {
  app         = fly_app.main.id
  name        = "restored"
  region      = "ord"
  size        = 1
  snapshot_id = data.fly_volume_snapshots.original.snapshots[0].id

  # Tomorrow there is a newer one.
  lifecycle {
    ignore_changes = [snapshot_id]
  }
}

output "snapshots" { value = length(data.fly_volume_snapshots.original.snapshots) }
output "default_retention" { value = fly_volume.restored.snapshot_retention }
