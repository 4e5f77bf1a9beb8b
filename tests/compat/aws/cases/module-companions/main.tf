# The types that public modules put beside a load balancer: stand-alone rules, routing, records and permissions.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "step" {
  type    = number
  default = 1
}

provider "aws" {
  region = "us-east-1"

  default_tags {
    tags = { stack = "companions" }
  }
}

locals {
  changed = var.step == 2
  tags    = local.changed ? { team = "edge" } : null

  # A managed group lists these rules too, and is stored before they change.
  group = aws_vpc.main.default_security_group_id
}

# tfwasm has no types for a zone, a function or a web ACL, so a script makes them in the emulator.
resource "terraform_data" "outside" {
  provisioner "local-exec" {
    interpreter = ["python3", "-c"]
    command     = <<-PYTHON
      import json, os, pathlib, urllib.request

      def post(service, path, body, **headers):
          scope = f"AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/{service}/aws4_request, SignedHeaders=host, Signature=0"
          headers = {"Authorization": scope, "Content-Type": "application/json"} | {k.replace("_", "-"): v for k, v in headers.items()}
          request = urllib.request.Request(os.environ["AWS_ENDPOINT_URL"] + path, body.encode(), headers)
          return urllib.request.urlopen(request).read()

      zone = "<Name>example.com</Name><CallerReference>1</CallerReference>"
      post("route53", "/2013-04-01/hostedzone", f"<CreateHostedZoneRequest>{zone}</CreateHostedZoneRequest>", Content_Type="text/xml")
      role = "Action=CreateRole&Version=2010-05-08&RoleName=shop&AssumeRolePolicyDocument=x"
      post("iam", "/", role, Content_Type="application/x-www-form-urlencoded")
      function = {"FunctionName": "shop", "Role": "arn:aws:iam::123456789012:role/shop", "Code": {"ZipFile": ""}}
      post("lambda", "/2015-03-31/functions", json.dumps(function))
      acl = {"Name": "edge", "Scope": "REGIONAL", "DefaultAction": {"Allow": {}}, "VisibilityConfig": {}}
      made = post("wafv2", "/", json.dumps(acl), Content_Type="application/x-amz-json-1.1", X_Amz_Target="AWSWAF_20190729.CreateWebACL")
      pathlib.Path("${self.id}.arn").write_text(json.loads(made)["Summary"]["ARN"])
    PYTHON
  }
}

resource "terraform_data" "web_acl" {
  input = try(file("${terraform_data.outside.id}.arn"), "")

  lifecycle {
    ignore_changes = [input]
  }
}

data "aws_partition" "current" {}
data "aws_region" "current" {}
data "aws_caller_identity" "current" {}

data "aws_availability_zones" "some" {
  state         = "available"
  exclude_names = ["us-east-1a", "us-east-1f"]
}

data "aws_route53_zone" "main" {
  name       = "example.com."
  depends_on = [terraform_data.outside]
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "main" {
  vpc_id            = aws_vpc.main.id
  cidr_block        = "10.0.0.0/24"
  availability_zone = data.aws_availability_zones.some.names[0]
}

resource "aws_security_group" "web" {
  name   = "web"
  vpc_id = aws_vpc.main.id
}

data "aws_vpc" "main" {
  id = aws_vpc.main.id
}

data "aws_subnets" "main" {
  filter {
    name   = "vpc-id"
    values = [aws_subnet.main.vpc_id]
  }
}

data "aws_security_group" "web" {
  name   = "web"
  vpc_id = aws_security_group.web.vpc_id
  id     = aws_security_group.web.id
}

resource "aws_vpc_security_group_ingress_rule" "https" {
  security_group_id = local.group
  ip_protocol       = "tcp"
  from_port         = local.changed ? 8443 : 443
  to_port           = local.changed ? 8443 : 443
  cidr_ipv4         = "10.1.0.0/16"
  description       = local.changed ? "Alternative HTTPS" : "HTTPS"
  tags              = local.tags
}

resource "aws_vpc_security_group_ingress_rule" "peers" {
  security_group_id            = local.group
  ip_protocol                  = "udp"
  from_port                    = 53
  to_port                      = 53
  cidr_ipv6                    = local.changed ? "2001:db8::/32" : null
  referenced_security_group_id = local.changed ? null : aws_security_group.web.id
}

resource "aws_vpc_security_group_egress_rule" "all" {
  security_group_id = local.group
  ip_protocol       = "-1"
  cidr_ipv4         = "10.0.0.0/8"
  tags              = local.tags
}

resource "aws_security_group_rule" "http" {
  security_group_id = local.group
  type              = "ingress"
  protocol          = "6"
  from_port         = 80
  to_port           = 80
  cidr_blocks       = ["10.3.0.0/16", "10.2.0.0/16"]
  description       = local.changed ? "Plain HTTP" : "HTTP"
}

resource "aws_security_group_rule" "self" {
  security_group_id = local.group
  type              = "ingress"
  protocol          = "icmp"
  from_port         = -1
  to_port           = -1
  self              = true
}

resource "aws_security_group_rule" "database" {
  security_group_id        = local.group
  type                     = "egress"
  protocol                 = "tcp"
  from_port                = local.changed ? 3306 : 5432
  to_port                  = local.changed ? 3306 : 5432
  source_security_group_id = aws_security_group.web.id
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_route_table" "inline" {
  vpc_id = aws_vpc.main.id

  route {
    cidr_block = local.changed ? "0.0.0.0/1" : "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }
}

resource "aws_route_table" "bare" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_route" "default" {
  route_table_id         = aws_route_table.bare.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.main.id
}

resource "aws_route_table_association" "main" {
  subnet_id      = aws_subnet.main.id
  route_table_id = local.changed ? aws_route_table.bare.id : aws_route_table.inline.id
}

resource "aws_route53_record" "wildcard" {
  zone_id = data.aws_route53_zone.main.zone_id
  name    = "*.Shop"
  type    = "A"
  ttl     = local.changed ? 60 : 300
  records = ["192.0.2.2", "192.0.2.1"]
}

resource "aws_route53_record" "apex" {
  zone_id = data.aws_route53_zone.main.zone_id
  name    = "example.com."
  type    = "A"

  alias {
    name                   = "Web-${var.step}.us-east-1.elb.amazonaws.com"
    zone_id                = "Z35SXDOTRQ7X7K"
    evaluate_target_health = true
  }
}

resource "aws_route53_record" "text" {
  zone_id         = data.aws_route53_zone.main.zone_id
  name            = "_key.example.com"
  type            = "TXT"
  ttl             = 60
  allow_overwrite = true
  records         = ["v=1; step=${var.step}", "${join("", [for n in range(255) : "k"])}\"\"rest"]
}

resource "aws_route53_record" "weighted" {
  zone_id        = data.aws_route53_zone.main.zone_id
  name           = "www"
  type           = "CNAME"
  ttl            = 5
  records        = ["blue.example.com"]
  set_identifier = local.changed ? "green" : "blue"

  weighted_routing_policy {
    weight = 10 * var.step
  }
}

resource "aws_lambda_permission" "balancer" {
  function_name  = "shop"
  statement_id   = "FromBalancer"
  action         = "lambda:InvokeFunction"
  principal      = "elasticloadbalancing.${data.aws_partition.current.dns_suffix}"
  source_arn     = "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/shop/${var.step}"
  source_account = data.aws_caller_identity.current.account_id
  depends_on     = [terraform_data.outside]
}

resource "aws_wafv2_web_acl_association" "main" {
  resource_arn = "arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/shop/${var.step}"
  web_acl_arn  = terraform_data.web_acl.output
}

output "account" {
  value = [data.aws_partition.current.reverse_dns_prefix, data.aws_region.current.description, data.aws_region.current.endpoint]
}

output "found" {
  value = {
    zones  = data.aws_availability_zones.some.names
    vpc    = data.aws_vpc.main.main_route_table_id == aws_vpc.main.main_route_table_id
    subnet = one(data.aws_subnets.main.ids) == aws_subnet.main.id
    group  = data.aws_security_group.web.arn == aws_security_group.web.arn
  }
}

output "names" {
  value = [for each in [aws_route53_record.wildcard, aws_route53_record.apex, aws_route53_record.weighted] : "${each.name} ${each.fqdn}"]
}
