provider "aws" {
  region = "eu-west-1"
}

variable "changed" { default = false }

data "aws_partition" "current" {}
data "aws_caller_identity" "current" {}
data "aws_region" "current" {}

data "aws_region" "other" {
  endpoint = "ec2.cn-north-1.amazonaws.com.cn"
}

locals {
  here = "${data.aws_region.current.region}:${data.aws_caller_identity.current.account_id}"
}

resource "aws_lambda_permission" "service" {
  function_name      = "arn:${data.aws_partition.current.partition}:lambda:${local.here}:function:shop"
  qualifier          = "live"
  statement_id       = "FromBalancer"
  action             = "lambda:InvokeFunction"
  principal          = "elasticloadbalancing.${data.aws_partition.current.dns_suffix}"
  source_arn         = "arn:aws:elasticloadbalancing:${local.here}:targetgroup/${var.changed ? "green" : "blue"}/1"
  source_account     = data.aws_caller_identity.current.account_id
  event_source_token = "token-1"
}

resource "aws_lambda_permission" "account" {
  function_name            = "shop"
  statement_id_prefix      = "account-"
  action                   = "lambda:InvokeFunction"
  principal                = "210987654321"
  invoked_via_function_url = true
}

resource "aws_lambda_permission" "url" {
  function_name          = "cart"
  statement_id           = "Url"
  action                 = "lambda:InvokeFunctionUrl"
  principal              = "*"
  principal_org_id       = "o-0123456789"
  function_url_auth_type = "AWS_IAM"
}

resource "aws_wafv2_web_acl_association" "main" {
  resource_arn = "arn:aws:elasticloadbalancing:${local.here}:loadbalancer/app/shop/1"
  web_acl_arn  = "arn:aws:wafv2:${local.here}:regional/webacl/${var.changed ? "strict" : "lax"}/a1b2c3d4-5678-90ab-cdef-0123456789ab"
}

output "regions" { value = "${data.aws_region.current.description}, ${data.aws_region.other.region}" }
output "caller" { value = data.aws_caller_identity.current.arn }
