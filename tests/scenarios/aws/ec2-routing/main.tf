provider "aws" {
  region = "eu-west-1"
}

variable "changed" { default = false }

resource "aws_vpc" "main" {
  cidr_block                       = "10.0.0.0/16"
  assign_generated_ipv6_cidr_block = true
  tags                             = { Name = "main" }
}

resource "aws_vpc" "other" {
  cidr_block = "10.1.0.0/16"
}

resource "aws_subnet" "main" {
  vpc_id            = aws_vpc.main.id
  cidr_block        = "10.0.0.0/24"
  availability_zone = data.aws_availability_zones.some.names[0]
  tags              = { tier = "public" }
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
  tags   = { Name = "main" }
}

resource "aws_internet_gateway" "spare" {
  vpc_id = var.changed ? aws_vpc.other.id : data.aws_vpc.default.id
  tags   = var.changed ? { Name = "new" } : { Name = "old", team = "web" }
}

resource "aws_route_table" "inline" {
  vpc_id           = aws_vpc.main.id
  propagating_vgws = [var.changed ? "vgw-02" : "vgw-01"]
  tags             = var.changed ? { Name = "new" } : { Name = "old", team = "web" }

  route {
    cidr_block = var.changed ? "0.0.0.0/1" : "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }

  route {
    ipv6_cidr_block        = "::/0"
    egress_only_gateway_id = var.changed ? "eigw-02" : "eigw-01"
  }

  route {
    destination_prefix_list_id = "pl-01"
    nat_gateway_id             = "nat-01"
  }
}

resource "aws_route_table" "bare" {
  vpc_id = aws_vpc.main.id
  tags   = { Name = "bare" }
}

resource "aws_route" "ipv4" {
  route_table_id         = aws_route_table.bare.id
  destination_cidr_block = "0.0.0.0/0"
  network_interface_id   = var.changed ? null : "eni-01"
  gateway_id             = var.changed ? aws_internet_gateway.main.id : null
}

resource "aws_route" "ipv6" {
  route_table_id              = aws_route_table.bare.id
  destination_ipv6_cidr_block = "2001:DB8::/32"
  vpc_endpoint_id             = var.changed ? null : "vpce-01"
  transit_gateway_id          = var.changed ? "tgw-01" : null
}

resource "aws_route" "list" {
  route_table_id             = aws_route_table.bare.id
  destination_prefix_list_id = "pl-02"
  vpc_peering_connection_id  = "pcx-01"
}

resource "aws_route_table_association" "subnet" {
  subnet_id      = aws_subnet.main.id
  route_table_id = var.changed ? aws_route_table.bare.id : aws_route_table.inline.id
}

resource "aws_route_table_association" "gateway" {
  gateway_id     = aws_internet_gateway.main.id
  route_table_id = aws_route_table.bare.id
}

data "aws_availability_zones" "some" {
  state                  = "available"
  all_availability_zones = true
  exclude_names          = ["eu-west-1a"]
  exclude_zone_ids       = ["euw1-az2"]

  filter {
    name   = "opt-in-status"
    values = ["opt-in-not-required"]
  }
}

data "aws_vpc" "default" {
  default = true
}

data "aws_vpc" "main" {
  id         = aws_vpc.main.id
  cidr_block = "10.0.0.0/16"
  state      = "available"
  tags       = { Name = "main" }
}

data "aws_subnets" "public" {
  tags = { tier = "public" }

  filter {
    name   = "vpc-id"
    values = [aws_subnet.main.vpc_id]
  }
}

output "zones" { value = join(",", data.aws_availability_zones.some.names) }
output "finds_the_subnet" { value = one(data.aws_subnets.public.ids) == aws_subnet.main.id }
output "finds_the_block" { value = data.aws_vpc.main.ipv6_cidr_block == aws_vpc.main.ipv6_cidr_block }
