# hashicorp/terraform-provider-google#519, in today's syntax
# Wrong: the computed values inside network_interface stayed empty, so the DNS record was sent with ""
#        and the outputs were blank.
# Right: one apply creates everything with the real addresses, and the next plan is empty.

terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

provider "google" {
  project = "example-project"
  region  = "us-west1"
}

resource "google_dns_managed_zone" "example" {
  name     = "example"
  dns_name = "example.com."
}

resource "google_dns_record_set" "bastion" {
  name         = "staging.${google_dns_managed_zone.example.dns_name}"
  type         = "A"
  ttl          = 300
  managed_zone = google_dns_managed_zone.example.name
  rrdatas      = [google_compute_instance.bastion.network_interface[0].network_ip]
}

resource "google_compute_instance" "bastion" {
  name         = "bastion"
  machine_type = "f1-micro"
  zone         = "us-west1-b"
  tags         = ["bastion"]
  metadata     = { ssh-keys = "admin:ssh-ed25519 AAAAexample admin" }

  boot_disk {
    initialize_params {
      image = "debian-cloud/debian-12"
    }
  }

  network_interface {
    network = "default"
    access_config {}
  }
}

# The same fault as others met it: several instances with extra disks, one on a reserved address.
resource "google_compute_address" "first" {
  name = "node-000"
}

resource "google_compute_disk" "extra" {
  count = 2
  name  = "extra-${count.index}"
  zone  = "us-west1-b"
  size  = 20
}

resource "google_compute_instance" "node" {
  count          = 2
  name           = format("node-%03d", count.index)
  machine_type   = "e2-small"
  zone           = "us-west1-b"
  can_ip_forward = false

  boot_disk {
    auto_delete = true
    initialize_params {
      image = "debian-cloud/debian-12"
      size  = 30
    }
  }

  attached_disk {
    source      = google_compute_disk.extra[count.index].self_link
    device_name = "extra"
  }

  network_interface {
    network = "default"
    access_config {
      nat_ip = count.index == 0 ? google_compute_address.first.address : null
    }
  }
}

output "public_ips" {
  value = google_compute_instance.node[*].network_interface[0].access_config[0].nat_ip
}
