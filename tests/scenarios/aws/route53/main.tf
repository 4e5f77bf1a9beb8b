provider "aws" {
  region = "eu-west-1"
}

variable "changed" { default = false }

data "aws_route53_zone" "public" {
  name = "Example.com."
}

data "aws_route53_zone" "private" {
  vpc_id = "vpc-0123456789abcdef0"
  tags   = { zone = "zprivate" }
}

data "aws_route53_zone" "by_id" {
  zone_id = "ZOTHER"
}

resource "aws_route53_record" "wildcard" {
  zone_id = data.aws_route53_zone.public.zone_id
  name    = "*.Shop"
  type    = "A"
  ttl     = var.changed ? 0 : 300
  records = var.changed ? ["192.0.2.1"] : ["192.0.2.1", "192.0.2.2"]
}

resource "aws_route53_record" "apex" {
  zone_id         = "/hostedzone/ZPUBLIC"
  name            = ""
  type            = "A"
  allow_overwrite = true

  alias {
    name                   = "Web-${var.changed ? 2 : 1}.eu-west-1.elb.amazonaws.com."
    zone_id                = "Z32O12XQLNTSW2"
    evaluate_target_health = var.changed
  }
}

resource "aws_route53_record" "text" {
  zone_id = "ZPUBLIC"
  name    = "_dmarc.example.com."
  type    = "TXT"
  ttl     = 60
  records = ["v=DMARC1; rua=<a&b>", "one\" \"two"]
}

resource "aws_route53_record" "shared" {
  zone_id         = "ZPUBLIC"
  name            = "shared"
  type            = "CNAME"
  ttl             = 60
  records         = ["blue.example.org"]
  set_identifier  = var.changed ? "first" : "blue"
  health_check_id = var.changed ? "797c6bee-46a0-448e-9bb8-339a0fb1387e" : null

  dynamic "weighted_routing_policy" {
    for_each = var.changed ? [] : [0]
    content { weight = weighted_routing_policy.value }
  }

  dynamic "failover_routing_policy" {
    for_each = var.changed ? ["PRIMARY"] : []
    content { type = failover_routing_policy.value }
  }
}

resource "aws_route53_record" "place" {
  zone_id        = "ZOTHER"
  name           = "place"
  type           = "A"
  ttl            = 60
  records        = ["192.0.2.3"]
  set_identifier = "place"

  geolocation_routing_policy {
    country     = "US"
    subdivision = var.changed ? "WA" : "OR"
  }
}

resource "aws_route53_record" "distance" {
  zone_id        = "ZOTHER"
  name           = "distance"
  type           = "A"
  ttl            = 60
  records        = ["192.0.2.3"]
  set_identifier = "distance"

  geoproximity_routing_policy {
    bias = var.changed ? 10 : -10

    coordinates {
      latitude  = "49.22"
      longitude = "-74.01"
    }
  }
}

resource "aws_route53_record" "latency" {
  zone_id        = "ZOTHER"
  name           = "latency"
  type           = "A"
  ttl            = 60
  records        = ["192.0.2.3"]
  set_identifier = "latency"

  latency_routing_policy {
    region = var.changed ? "eu-west-2" : "eu-west-1"
  }
}

resource "aws_route53_record" "address" {
  zone_id        = "ZOTHER"
  name           = "address"
  type           = "A"
  ttl            = 60
  records        = ["192.0.2.3"]
  set_identifier = "address"

  cidr_routing_policy {
    collection_id = "c8c02a84-aaaa-bbbb-e0d2-d833a2f80106"
    location_name = var.changed ? "office" : "*"
  }
}

resource "aws_route53_record" "many" {
  zone_id        = "ZOTHER"
  name           = "many"
  type           = "A"
  ttl            = 60
  records        = ["192.0.2.3"]
  set_identifier = "many"

  multivalue_answer_routing_policy = true
}

output "wildcard" { value = aws_route53_record.wildcard.fqdn }
output "private" { value = "${data.aws_route53_zone.private.zone_id} ${data.aws_route53_zone.private.primary_name_server}" }
