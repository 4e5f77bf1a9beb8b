"""Stand-alone rules, routes, records and permissions, where a scenario cannot look."""

import json

import pytest

import clouds
from e2e.aws_elb_kit import cloud_with_network, diagnostics

BALANCER = "arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/shop/1"
WEB_ACL = "arn:aws:wafv2:us-east-1:123456789012:regional/webacl/edge/1"
OWNED = f"""
locals {{ owner = toset(["owner-${{var.step}}"]) }}
resource "aws_vpc_security_group_ingress_rule" "a" {{
  for_each          = local.owner
  security_group_id = local.group
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
  cidr_ipv4         = "10.0.0.0/8"
}}
resource "aws_security_group_rule" "a" {{
  for_each          = local.owner
  security_group_id = local.group
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 80
  to_port           = 80
  cidr_blocks       = ["10.0.0.0/8", "192.0.${{var.step}}.0/24"]
}}
resource "aws_route" "a" {{
  for_each               = local.owner
  route_table_id         = local.table
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = "nat-01"
}}
resource "aws_route_table_association" "a" {{
  for_each       = local.owner
  route_table_id = local.table
  subnet_id      = local.subnets[0]
}}
resource "aws_route53_record" "a" {{
  for_each = local.owner
  zone_id  = "ZPUBLIC"
  name     = "www"
  type     = "A"
  ttl      = 60
  records  = ["192.0.2.1"]
}}
resource "aws_lambda_permission" "a" {{
  for_each      = local.owner
  function_name = "shop"
  statement_id  = "FromTopic"
  action        = "lambda:InvokeFunction"
  principal     = "sns.amazonaws.com"
}}
resource "aws_wafv2_web_acl_association" "a" {{
  for_each     = local.owner
  resource_arn = "{BALANCER}"
  web_acl_arn  = "{WEB_ACL}"
}}
"""


@pytest.fixture
def stage(workspace):
    """The fake, and a function that gives a workspace. Configurations also have a route table, `local.table`."""
    with cloud_with_network() as (cloud, head):
        vpc = cloud.call("ec2", "DescribeSubnets")["Subnets"][0]["VpcId"]
        table = cloud.call("ec2", "CreateRouteTable", VpcId=vpc)["RouteTable"]["RouteTableId"]
        yield cloud, lambda body: workspace("aws", cloud, f'{head}\nlocals {{ table = "{table}" }}\n{body}')


def records(cloud):
    sets = cloud.call("route53", "ListResourceRecordSets", HostedZoneId="ZPUBLIC")["ResourceRecordSets"]
    return {each["Name"]: each for each in sets if each["Type"] not in ("NS", "SOA")}


def test_another_stacks_objects_are_refused_and_ones_own_are_handed_over(stage):
    cloud, space_of = stage
    cloud.provisioning_for = 2
    space = space_of(OWNED)
    space.apply().ok()
    before = cloud.objects()
    errors = diagnostics(space_of(OWNED).apply("-json", TF_VAR_step="2"), "error")
    assert "".join(errors.values()).count("already exists") == 7
    assert cloud.objects() == before
    space.converge(TF_VAR_step="2")
    assert sorted(cloud.objects()) == sorted(before)


def test_what_was_changed_by_hand_is_put_back(stage):
    cloud, space_of = stage
    space = space_of(OWNED)
    space.apply().ok()
    group = space.instances()['aws_security_group_rule.a["owner-1"]']["security_group_id"]
    cloud.call(
        "ec2",
        "RevokeSecurityGroupIngress",
        GroupId=group,
        IpProtocol="tcp",
        FromPort=80,
        ToPort=80,
        CidrIp="10.0.0.0/8",
    )
    statement = {"FunctionName": "shop", "StatementId": "FromTopic"}
    cloud.call("lambda", "RemovePermission", **statement)
    conditions = {
        "SourceArn": BALANCER,
        "SourceAccount": "210987654321",
        "EventSourceToken": "t",
        "InvokedViaFunctionUrl": True,
    }
    cloud.call("lambda", "AddPermission", **statement, Action="lambda:*", Principal="*", **conditions)
    cloud.call("wafv2", "DisassociateWebACL", ResourceArn=BALANCER)
    space.apply("-refresh-only").ok()
    drifted = space.instances()['aws_lambda_permission.a["owner-1"]']
    names = ("action", "principal", "source_arn", "source_account", "event_source_token", "invoked_via_function_url")
    assert [drifted[name] for name in names] == ["lambda:*", "*", *conditions.values()]
    assert "3 added, 0 changed, 2 destroyed" in space.apply().ok().text
    assert space.plan() == {}


def test_long_texts_are_split_and_only_allow_overwrite_takes_a_record(stage):
    cloud, space_of = stage
    theirs = {"Name": "key.example.com", "Type": "TXT", "TTL": 5, "ResourceRecords": [{"Value": '"theirs"'}]}
    batch = {"Changes": [{"Action": "CREATE", "ResourceRecordSet": theirs}]}
    cloud.call("route53", "ChangeResourceRecordSets", HostedZoneId="ZPUBLIC", ChangeBatch=batch)
    cloud.page_size = 1
    space = space_of(f"""
        resource "aws_route53_record" "key" {{
          zone_id         = "ZPUBLIC"
          name            = var.step == 1 ? "key" : "KEY.example.com."
          type            = "TXT"
          ttl             = 60
          allow_overwrite = true
          records         = {json.dumps(["k" * 300, "café"])}
        }}
        resource "aws_route53_record" "weighted" {{
          count          = 3
          zone_id        = "ZPUBLIC"
          name           = "myexample.com"
          type           = "A"
          ttl            = 60
          records        = ["192.0.2.1"]
          set_identifier = count.index
          weighted_routing_policy {{ weight = 1 }}
        }}
        resource "aws_route53_record" "own" {{
          zone_id         = "ZPUBLIC"
          name            = "example.com"
          type            = "NS"
          ttl             = 30
          allow_overwrite = true
          records         = ["ns.example.org."]
        }}
    """)
    space.apply().ok()
    assert space.plan(TF_VAR_step="2") == {}
    cloud.page_size = 400
    held = records(cloud)
    assert held.keys() == {"key.example.com.", "myexample.com.example.com."}
    values = {each["Value"] for each in held["key.example.com."]["ResourceRecords"]}
    assert values == {f'"{"k" * 255}" "{"k" * 45}"', r'"caf\303\251"'}
    assert "only left the state" in space.destroy().ok().text
    assert records(cloud) == {}


def test_a_table_leaves_stand_alone_routes_alone_and_can_redirect_its_local_one(stage):
    cloud, space_of = stage
    space = space_of("""
        resource "aws_route_table" "bare" {
          vpc_id = local.vpc
          tags   = { Name = "bare", step = var.step }
        }
        resource "aws_route" "a" {
          route_table_id         = aws_route_table.bare.id
          destination_cidr_block = "0.0.0.0/0"
          nat_gateway_id         = "nat-01"
        }
        resource "aws_route_table" "inspected" {
          vpc_id = local.vpc
          route {
            cidr_block      = var.step == 1 ? "10.0.0.0/16" : "0.0.0.0/0"
            vpc_endpoint_id = "vpce-01"
          }
        }
    """)

    def targets(name):
        (table,) = cloud.call("ec2", "DescribeRouteTables", RouteTableIds=[space.instances()[name]["id"]])[
            "RouteTables"
        ]
        return {
            route["DestinationCidrBlock"]: route.get("GatewayId") or route["NatGatewayId"] for route in table["Routes"]
        }

    space.converge()
    assert targets("aws_route_table.inspected") == {"10.0.0.0/16": "vpce-01"}
    space.converge(TF_VAR_step="2")
    assert targets("aws_route_table.inspected") == {"10.0.0.0/16": "local", "0.0.0.0/0": "vpce-01"}
    assert targets("aws_route_table.bare") == {"10.0.0.0/16": "local", "0.0.0.0/0": "nat-01"}


def test_what_cannot_be_honoured_is_refused_at_plan(stage):
    rule = 'security_group_id = "sg-1"\ncidr_ipv4 = "10.0.0.0/8"\n'
    legacy = 'security_group_id = "sg-1"\ntype = "ingress"\nprotocol = "tcp"\nfrom_port = 1\nto_port = 1\n'
    route = 'route_table_id = "rtb-1"\ndestination_cidr_block = "0.0.0.0/0"\n'
    record = 'zone_id = "Z1"\nname = "a"\ntype = "TXT"\n'
    twice = "".join(f'route {{\ncidr_block = "0.0.0.0/0"\nnat_gateway_id = "nat-{n}"\n}}\n' for n in (1, 2))
    cases = [
        (
            "aws_vpc_security_group_ingress_rule",
            rule + 'ip_protocol = "-1"\nfrom_port = 80\nto_port = 80',
            "would open all",
        ),
        ("aws_vpc_security_group_egress_rule", rule + 'ip_protocol = "tcp"', "needs `from_port` and `to_port`"),
        ("aws_security_group_rule", legacy, "A rule needs a peer"),
        ("aws_security_group_rule", legacy + 'cidr_blocks = [""]', "not an IPv4 block"),
        ("aws_route", route, "exactly one target"),
        ("aws_route", route + 'gateway_id = "nat-1"', "in `nat_gateway_id`"),
        ("aws_route_table", 'vpc_id = "vpc-1"\n' + twice, "Two routes have the destination"),
        ("aws_route53_record", record + 'records = ["a"]', "needs a `ttl`"),
        ("aws_route53_record", record + 'ttl = 1\nrecords = ["a \\"b"]', "a quote with no partner"),
        ("aws_route53_record", record + 'ttl = 1\nrecords = ["a"]\nset_identifier = "a"', "needs a routing policy"),
    ]
    config = "".join(f'resource "{kind}" "case{n}" {{\n{body}\n}}\n' for n, (kind, body, _) in enumerate(cases))
    stage[1](config).run("validate").fails(*(phrase for *_, phrase in cases))


def test_rules_that_moto_does_not_revoke_by_their_content_are_destroyed(workspace):
    config = """
    resource "aws_vpc" "it" { cidr_block = "10.0.0.0/16" }
    resource "aws_security_group" "it" { vpc_id = aws_vpc.it.id }
    resource "aws_security_group_rule" "it" {
      for_each          = { ingress = null, egress = ["::/0"] }
      security_group_id = aws_security_group.it.id
      type              = each.key
      protocol          = "-1"
      from_port         = 0
      to_port           = 0
      description       = "Everything"
      self              = each.value == null ? true : null
      ipv6_cidr_blocks  = each.value
    }"""
    with clouds.load("aws") as moto:
        space = workspace("aws", moto, config)
        space.converge()
        space.destroy().ok()
        assert moto.objects() == []
