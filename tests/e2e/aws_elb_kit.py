"""What the ELBv2 tests share: a strict fake with a network, and the start of every configuration."""

import contextlib
import json

from clouds.aws_strict import StandIn
from clouds.kit import Response

CERTIFICATE = "arn:aws:iam::123456789012:server-certificate/shop"
HEAD = """
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "step" {
  type    = number
  default = 1
}
"""
ANSWER = """{
    type = "fixed-response"
    fixed_response {
      content_type = "text/plain"
      status_code  = "404"
    }
  }"""


@contextlib.contextmanager
def cloud_with_network(region="us-east-1"):
    """Gives the fake, and a head that has `local.vpc`, three `local.subnets`, `local.two` and `local.group`."""
    with StandIn() as cloud:

        def ec2(action, **parameters):
            return cloud.call("ec2", action, region=region, **parameters)

        vpc = ec2("CreateVpc", CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        subnets = [
            ec2("CreateSubnet", VpcId=vpc, CidrBlock=f"10.0.{n}.0/24", AvailabilityZone=region + zone)["Subnet"]
            for n, zone in enumerate("abc")
        ]
        ids = [subnet["SubnetId"] for subnet in subnets]
        group = ec2("CreateSecurityGroup", VpcId=vpc, GroupName="edge", Description="edge")["GroupId"]
        values = {"vpc": vpc, "subnets": ids, "two": ids[:2], "group": group, "certificate": CERTIFICATE}
        lines = "".join(f"  {name} = {json.dumps(value)}\n" for name, value in values.items())
        yield cloud, f'{HEAD}\nprovider "aws" {{ region = "{region}" }}\n\nlocals {{\n{lines}}}\n'


def attributes(cloud, kind, arn):
    """`kind` is "LoadBalancer", "TargetGroup" or "Listener"."""
    listed = cloud.call("elbv2", f"Describe{kind}Attributes", **{f"{kind}Arn": arn})["Attributes"]
    return {each["Key"]: each["Value"] for each in listed}


def described(cloud, kind, arn):
    return cloud.call("elbv2", f"Describe{kind}s", **{f"{kind}Arns": [arn]})[f"{kind}s"][0]


def load_balancing(cloud):
    return [name for name in cloud.objects() if name.split()[0] not in ("vpc", "subnet", "security-group")]


def refusal(code):
    return Response(400, f"<ErrorResponse><Error><Code>{code}</Code></Error></ErrorResponse>".encode())


def diagnostics(run, severity):
    """The text of each diagnostic of a run with -json, by the name of its resource."""
    found = {}
    for event in map(json.loads, run.out.splitlines()):
        if event["type"] == "diagnostic" and event["diagnostic"]["severity"] == severity:
            each = event["diagnostic"]
            name = each.get("address", "").rpartition(".")[2]
            found[name] = f"{found.get(name, '')}{each['summary']}: {each['detail']}\n"
    return found
