"""Our google provider and hashicorp/google take turns on one state, on the fake."""

import tempfile
from pathlib import Path

from clouds.google import StandIn
from clouds.kit import Cloud, Request, Response
from tasks.terraform import install
from tasks.turns import official_plugins, take_turns

CONFIG = """
terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

variable "later" { type = bool }

provider "google" {
  zone           = var.later ? "us-west1-c" : "us-west1-b" # which must not move what exists
  default_labels = var.later ? { stage = "two" } : { stage = "one", trial = "yes" }
  poll_interval  = "50ms"
}

resource "google_compute_address" "public" {
  name   = "public"
  labels = var.later ? {} : { team = "web" }
}

resource "google_compute_address" "internal" {
  name         = "internal"
  address_type = "INTERNAL"
  subnetwork   = "other"
  ip_version   = "IPV4"
}

resource "google_compute_disk" "data" {
  name = "data"
  size = var.later ? 30 : 20
}

resource "google_compute_disk" "root" {
  name  = "root"
  type  = "pd-ssd"
  image = "ubuntu-2204-lts"
}

resource "google_compute_instance" "web" {
  name                      = "web"
  description               = var.later ? "Second" : "First"
  machine_type              = var.later ? "e2-medium" : "e2-small"
  allow_stopping_for_update = true
  tags                      = var.later ? ["web"] : ["web", "ssh"]
  labels                    = { team = var.later ? "db" : "web" }
  metadata                  = var.later ? {} : { role = "web" }
  metadata_startup_script   = "echo hello"

  boot_disk {
    initialize_params {
      image = "debian-cloud/debian-12"
      size  = 20
    }
  }

  attached_disk {
    source = google_compute_disk.data.name
    mode   = var.later ? "READ_ONLY" : "READ_WRITE"
  }

  network_interface {
    network = "default"
    access_config {
      nat_ip = google_compute_address.public.address
    }
  }

  service_account {
    scopes = var.later ? ["cloud-platform"] : ["storage-ro", "logging-write"]
  }
}

resource "google_compute_instance" "spot" {
  name           = "spot"
  zone           = "us-west1-b"
  machine_type   = "n2-standard-2"
  desired_status = var.later ? "TERMINATED" : "RUNNING"

  boot_disk {
    source      = google_compute_disk.root.id
    auto_delete = false
  }

  scratch_disk {
    interface = "NVME"
  }

  network_interface {
    subnetwork = "other"
    network_ip = google_compute_address.internal.address
    access_config {}
  }

  scheduling {
    preemptible                 = true
    automatic_restart           = false
    provisioning_model          = "SPOT"
    instance_termination_action = "STOP"
  }

  shielded_instance_config {
    enable_secure_boot = true
  }
}

resource "google_dns_managed_zone" "main" {
  name        = "main"
  dns_name    = "example.com."
  description = var.later ? "Second" : null
}

resource "google_dns_record_set" "main" {
  for_each = {
    A    = [google_compute_instance.web.network_interface[0].network_ip, "192.0.2.1"]
    AAAA = ["2001:db8::1"]
    MX   = ["10 mail.example.com."]
    TXT  = ["\\"v=spf1 -all\\""]
  }

  managed_zone = google_dns_managed_zone.main.name
  name         = google_dns_managed_zone.main.dns_name
  type         = each.key
  ttl          = var.later ? 60 : 300
  rrdatas      = each.value
}
"""


class RefusingProxy(Cloud):
    """The official provider asks a public address who it is, whatever its endpoints say."""

    def handle(self, request: Request) -> Response:
        return Response(403)


def main() -> None:
    with RefusingProxy() as proxy, tempfile.TemporaryDirectory() as scratch:
        ours = install("google", Path(scratch), "hashicorp/google")
        steps = [{"later": "false"}, {"later": "true"}]
        take_turns(StandIn, CONFIG, steps, ours, official_plugins(), lambda _: {"HTTPS_PROXY": proxy.url})


if __name__ == "__main__":
    main()
