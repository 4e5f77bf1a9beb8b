"""What is measured, by size."""

PROVIDER = 'provider "aws" { region = "us-east-1" }\n'
VPC = 'resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }\n'
# No plugin has this type, so under an overlay it needs the native provider.
UNROUTED = 'data "aws_default_tags" "all" {}\n'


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


def estate(scale: int) -> str:
    """Each of its 223 resources but the VPC, so many times."""
    return f"""{PROVIDER}{VPC}
resource "aws_subnet" "zone" {{
  count             = {30 * scale}
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 10, count.index)
  availability_zone = "us-east-1${{["a", "b", "c"][count.index % 3]}}"
}}
resource "aws_security_group" "service" {{
  count  = {50 * scale}
  name   = "service-${{count.index}}"
  vpc_id = aws_vpc.main.id
}}
resource "aws_lb" "front" {{
  count    = {scale}
  name     = "front-${{count.index}}"
  internal = true
  subnets  = slice(aws_subnet.zone[*].id, 0, 3)
}}
resource "aws_lb_target_group" "service" {{
  count    = {50 * scale}
  name     = "service-${{count.index}}"
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.main.id
  tags     = {{ Service = "s${{count.index}}" }}
}}
locals {{ groups = chunklist(aws_lb_target_group.service[*].arn, 50) }}
resource "aws_lb_listener" "http" {{
  count             = {scale}
  load_balancer_arn = aws_lb.front[count.index].arn
  port              = 80
  protocol          = "HTTP"
  default_action {{
    type             = "forward"
    target_group_arn = local.groups[count.index][0]
  }}
}}
resource "aws_lb_listener_rule" "route" {{
  count        = {90 * scale}
  listener_arn = aws_lb_listener.http[floor(count.index / 90)].arn
  priority     = count.index % 90 + 1
  tags         = {{ Route = "r${{count.index}}" }}
  condition {{
    path_pattern {{ values = ["/${{count.index}}/*"] }}
  }}
  action {{
    type             = "forward"
    target_group_arn = local.groups[floor(count.index / 90)][count.index % 50]
  }}
}}
"""
