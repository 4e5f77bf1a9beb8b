provider "aws" {
  region = "eu-west-1"
}

variable "changed" { default = false }

resource "aws_security_group" "web" {
  name = "web"
}

resource "aws_vpc_security_group_ingress_rule" "block" {
  security_group_id = aws_security_group.web.id
  ip_protocol       = var.changed ? "udp" : "6"
  from_port         = var.changed ? 53 : 443
  to_port           = var.changed ? 54 : 443
  cidr_ipv4         = var.changed ? "10.2.0.0/16" : "10.1.0.0/16"
  description       = var.changed ? null : "HTTPS"
  tags              = var.changed ? { Name = "new" } : { Name = "old", team = "web" }
}

resource "aws_vpc_security_group_ingress_rule" "other" {
  count                        = 3
  security_group_id            = aws_security_group.web.id
  ip_protocol                  = "-1"
  cidr_ipv6                    = count.index == 0 ? "2001:db8::/${var.changed ? 48 : 32}" : null
  prefix_list_id               = count.index == 1 ? "pl-0${var.changed ? 2 : 1}" : null
  referenced_security_group_id = count.index == 2 ? (var.changed ? aws_security_group.web.id : "210987654321/sg-0abc") : null
}

resource "aws_vpc_security_group_egress_rule" "block" {
  security_group_id = aws_security_group.web.id
  ip_protocol       = var.changed ? "udp" : "6"
  from_port         = var.changed ? 53 : 443
  to_port           = var.changed ? 54 : 443
  cidr_ipv4         = var.changed ? "10.2.0.0/16" : "10.1.0.0/16"
  description       = var.changed ? null : "HTTPS"
  tags              = var.changed ? { Name = "new" } : { Name = "old", team = "web" }
}

resource "aws_vpc_security_group_egress_rule" "other" {
  count                        = 3
  security_group_id            = aws_security_group.web.id
  ip_protocol                  = "-1"
  cidr_ipv6                    = count.index == 0 ? "2001:db8::/${var.changed ? 48 : 32}" : null
  prefix_list_id               = count.index == 1 ? "pl-0${var.changed ? 2 : 1}" : null
  referenced_security_group_id = count.index == 2 ? (var.changed ? aws_security_group.web.id : "210987654321/sg-0abc") : null
}

resource "aws_security_group_rule" "blocks" {
  security_group_id = aws_security_group.web.id
  type              = "ingress"
  protocol          = "TCP"
  from_port         = 80
  to_port           = 81
  cidr_blocks       = ["10.4.0.0/16", "10.3.0.0/16"]
  ipv6_cidr_blocks  = ["::/0"]
  prefix_list_ids   = ["pl-03"]
  description       = var.changed ? "Web" : "HTTP"
}

resource "aws_security_group_rule" "group" {
  security_group_id        = aws_security_group.web.id
  type                     = "egress"
  protocol                 = "all"
  from_port                = -1
  to_port                  = -1
  source_security_group_id = "210987654321/sg-0def"
}

resource "aws_security_group_rule" "self" {
  security_group_id = aws_security_group.web.id
  type              = "egress"
  protocol          = "icmp"
  from_port         = var.changed ? 0 : 8
  to_port           = -1
  self              = true
}

data "aws_security_group" "web" {
  id     = aws_security_group.web.id
  name   = "web"
  vpc_id = aws_security_group.web.vpc_id

  filter {
    name   = "description"
    values = ["Managed by *"]
  }
}
