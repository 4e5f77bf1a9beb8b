terraform {
  required_providers {
    planted = { source = "tfwasm.local/tfwasm/planted" }
  }
}

variable "name" { default = "first" }

resource "planted_sound" "this" {
  name               = var.name
  passphrase         = "an-example-passphrase"
  passphrase_version = 1
}

resource "planted_undeleted" "this" {
  name               = var.name
  passphrase         = "an-example-passphrase"
  passphrase_version = 1
}

resource "planted_echoed" "this" {
  name               = var.name
  passphrase         = "an-example-passphrase"
  passphrase_version = 1
}

resource "planted_unpaged" "this" {
  name               = var.name
  passphrase         = "an-example-passphrase"
  passphrase_version = 1
}

resource "planted_repeated" "this" {
  name               = var.name
  passphrase         = "an-example-passphrase"
  passphrase_version = 1
}

resource "planted_unchanged" "this" {
  name               = var.name
  passphrase         = "an-example-passphrase"
  passphrase_version = 1
}

resource "planted_stale" "this" {
  name               = var.name
  passphrase         = "an-example-passphrase"
  passphrase_version = 1
}

resource "planted_leaked" "this" {
  name               = var.name
  passphrase         = "an-example-passphrase"
  passphrase_version = 1
}
