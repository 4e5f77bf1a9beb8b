"""What is measured, by size."""

PROVIDER = 'provider "aws" { region = "us-east-1" }\n'
VPC = 'resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }\n'
# No plugin has this type, so under an overlay it needs the native provider.
UNROUTED = 'data "aws_caller_identity" "me" {}\n'


def target_groups(count: int) -> str:
    return f"""{PROVIDER}{VPC}
resource "aws_lb_target_group" "web" {{
  count    = {count}
  name     = "web-${{count.index}}"
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.main.id
  tags     = {{ Team = "web" }}
}}
"""


def nothings(count: int) -> str:
    return f'resource "null_resource" "web" {{\n  count = {count}\n  triggers = {{ Team = "web" }}\n}}\n'


def rules(count: int) -> str:
    return f"""{PROVIDER}{VPC}
resource "aws_security_group" "web" {{
  name   = "web"
  vpc_id = aws_vpc.main.id
  dynamic "ingress" {{
    for_each = range({count})
    content {{
      from_port   = 1000 + ingress.value
      to_port     = 1000 + ingress.value
      protocol    = "tcp"
      cidr_blocks = ["10.0.0.0/8"]
    }}
  }}
}}
"""


def aliases(count: int) -> str:
    return "".join(
        f'provider "aws" {{\n  alias = "a{n}"\n  region = "us-east-1"\n}}\n'
        f'resource "aws_vpc" "v{n}" {{\n  provider = aws.a{n}\n  cidr_block = "10.{n}.0.0/16"\n}}\n'
        for n in range(count)
    )
