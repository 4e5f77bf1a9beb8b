"""The part of each configuration in examples/ that met the fault, for the types of tests/plugins/reports."""


def rule(low, high, protocol):
    return f'rule {{\nfrom_port = {low}\nto_port = {high}\nip_protocol = "{protocol}"\ncidr = "0.0.0.0/0"\n}}\n'


CONFIGS = {
    "aws": """
        resource "probe_target_group" "aws" {
          target_type     = "instance"
          ip_address_type = "ipv6"
        }
    """,
    "fly": 'resource "probe_ip" "fly" { app = "example-app" }\n',
    "google": """
        resource "probe_instance" "google" {
          network_interface {
            network = "default"
            access_config {}
          }
        }
    """,
    "openstack": f"""
        resource "probe_secgroup" "openstack" {{
          {rule(22, 22, "tcp")}{rule(1, 65535, "udp")}{rule(-1, -1, "icmp")}
        }}
    """,
    "fastly": """
        resource "probe_service" "fastly" {
          s3logging {
            name          = "bucket-log"
            s3_secret_key = "example/secret+key"
          }
        }
    """,
    "stackit": """
        resource "probe_balancer" "stackit" {
          target_pools = [
            { name = "plain" },
            { name = "sticky", session_persistence = { use_source_ip_address = true } },
          ]
        }
    """,
}
