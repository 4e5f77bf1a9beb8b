"""Takes turns with the official OpenStack provider, on the real Keystone, Neutron and Nova."""

import contextlib
import tempfile
from pathlib import Path

import clouds
from tasks.terraform import install
from tasks.turns import official_plugins, take_turns

SOURCE = "hashicorp/openstack"  # the provider's address when 1.31.0 was released

CONFIG = """
terraform {
  required_providers {
    openstack = { source = "hashicorp/openstack" }
  }
}

variable "step" { type = number }

resource "openstack_networking_secgroup_v2" "web" {
  name        = "web-${var.step}"
  description = "step ${var.step}"
  tags        = ["kept", "step-${var.step}"]
}

resource "openstack_networking_secgroup_v2" "closed" {
  name                 = "closed"
  delete_default_rules = true
}

resource "openstack_networking_secgroup_rule_v2" "https" {
  security_group_id = openstack_networking_secgroup_v2.web.id
  description       = "from the office"
  direction         = "ingress"
  ethertype         = "IPv6"
  protocol          = "tcp"
  port_range_min    = 443
  port_range_max    = 443 + var.step
  remote_ip_prefix  = "2001:DB8::/48"
}

resource "openstack_networking_secgroup_rule_v2" "anything" {
  security_group_id = openstack_networking_secgroup_v2.closed.id
  direction         = "egress"
  ethertype         = "IPv4"
  remote_group_id   = openstack_networking_secgroup_v2.web.id
}

resource "openstack_networking_secgroup_rule_v2" "every_port" {
  security_group_id = openstack_networking_secgroup_v2.web.id
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = "udp"
  port_range_min    = 1
  port_range_max    = 65535
}

resource "openstack_compute_secgroup_v2" "nova" {
  name        = "nova-${var.step}"
  description = "step ${var.step}"

  rule {
    ip_protocol = "tcp"
    from_port   = 22
    to_port     = 22 + var.step
    cidr        = "192.0.2.0/24"
  }

  rule {
    ip_protocol = "icmp"
    from_port   = -1
    to_port     = -1
    cidr        = "0.0.0.0/0"
  }

  rule {
    ip_protocol = "udp"
    from_port   = 1
    to_port     = 65535
    self        = true
  }

  rule {
    ip_protocol   = "tcp"
    from_port     = 5432
    to_port       = 5432
    from_group_id = openstack_networking_secgroup_v2.closed.id
  }
}
"""

_EVERY_PORT = "openstack_networking_secgroup_rule_v2.every_port"
_READS_ZERO = "it reads ports 1 to 65535 back as 0 to 0"
_TOO_OLD = "1.31.0 has no such attribute"
KNOWN_FAULTS = {
    _EVERY_PORT: f"{_READS_ZERO}, and so replaces the rule on every apply",
    f"{_EVERY_PORT}.port_range_min": _READS_ZERO,
    f"{_EVERY_PORT}.port_range_max": _READS_ZERO,
    "openstack_networking_secgroup_v2.web.stateful": _TOO_OLD,
    "openstack_networking_secgroup_v2.closed.stateful": _TOO_OLD,
    "openstack_networking_secgroup_v2/block/attributes/stateful": _TOO_OLD,
    "openstack_networking_secgroup_rule_v2/block/attributes/remote_address_group_id": _TOO_OLD,
}


def main() -> None:
    # The servers are slow to start, and each round leaves them empty, so both rounds share them.
    with tempfile.TemporaryDirectory() as scratch, clouds.load("openstack") as cloud:
        ours = install("openstack", Path(scratch), SOURCE)
        steps = [{"step": str(number)} for number in (1, 2)]
        take_turns(lambda: contextlib.nullcontext(cloud), CONFIG, steps, ours, official_plugins(), None, KNOWN_FAULTS)


if __name__ == "__main__":
    main()
