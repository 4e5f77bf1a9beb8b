"""A healthy object is not tainted, or left half made, because AWS is slow, lacks a feature, or has other users."""

import json

from e2e.aws_elb_kit import ANSWER, cloud_with_network, diagnostics

OPEN = 'protocol = "-1"\nfrom_port = 0\nto_port = 0\ncidr_blocks = ["0.0.0.0/0", "10.0.0.0/8"]'


def test_slow_reads_refused_defaults_and_foreign_tags_taint_nothing(workspace):
    config = f"""
        resource "aws_lb" "network" {{
          load_balancer_type         = "network"
          subnets                    = local.two
          drop_invalid_header_fields = true
        }}
        resource "aws_lb" "application" {{
          subnets                          = local.two
          enable_cross_zone_load_balancing = true
          tags                             = {{ team = "web" }}
        }}
        resource "aws_lb_listener" "a" {{
          load_balancer_arn = aws_lb.application.arn
          port              = 443
          certificate_arn   = local.certificate
          default_action {ANSWER}
          timeouts {{ create = "10m" }}
        }}
        resource "aws_security_group" "closed" {{ vpc_id = local.vpc }}
        resource "aws_security_group" "open" {{
          vpc_id = local.vpc
          egress {{\n{OPEN}\n}}
        }}
        resource "aws_subnet" "a" {{
          count                   = var.step - 1
          vpc_id                  = local.vpc
          cidr_block              = "10.0.9.0/24"
          map_public_ip_on_launch = true
        }}
    """
    with cloud_with_network() as (cloud, head):
        cloud.unsupported, cloud.account_tags = {"dns_record.client_routing_policy"}, {"CreatorName": "ci"}
        cloud.unavailable = ["AuthorizeSecurityGroupEgress", "RevokeSecurityGroupEgress"]
        cloud.egress_hidden_for, cloud.certificate_unknown_for = 1, 75
        space = workspace("aws", cloud, head + config)
        warned = space.apply().ok().text.partition("Warning")[2]
        assert "cross_zone" not in warned and "Ineffective" not in warned
        assert cloud.unavailable == []
        ids = [space.instances()[f"aws_security_group.{name}"]["id"] for name in ("closed", "open")]
        closed, opened = cloud.call("ec2", "DescribeSecurityGroups", GroupIds=ids)["SecurityGroups"]
        assert closed["IpPermissionsEgress"] == [] and len(opened["IpPermissionsEgress"][0]["IpRanges"]) == 2

        cloud.stale_for = 30  # over two minutes of polling
        space.apply("-target=aws_subnet.a", TF_VAR_step="2").ok()
        tagged = ["aws_lb.network", "aws_lb.application", "aws_lb_listener.a"]
        assert space.plan(TF_VAR_step="2") == dict.fromkeys(tagged, "update")


def test_an_isolated_partition_gets_its_tags_after_the_create(workspace):
    config = 'resource "aws_lb_target_group" "a" {\ntarget_type = "lambda"\ntags = { team = "web" }\n}'
    with cloud_with_network("us-iso-east-1") as (cloud, head):
        workspace("aws", cloud, head + config).converge()
        assert len(cloud.actions("AddTags")) == 1


def test_lambdas_interfaces_are_waited_for_and_a_removed_last_rule_is_told_of(workspace):
    config = f"""
        resource "aws_security_group" "a" {{
          vpc_id = local.vpc
          dynamic "ingress" {{
            for_each = var.step == 1 ? [1] : []
            content {{\n{OPEN}\n}}
          }}
        }}
    """
    with cloud_with_network() as (cloud, head):
        space = workspace("aws", cloud, head + config)
        space.apply().ok()
        assert "write `ingress = []`" in space.run("plan", TF_VAR_step="2").ok().text
        group = space.instances()["aws_security_group.a"]["id"]
        cloud.lambda_interfaces = {group: 420}  # 35 minutes of polling
        space.destroy(TFWASM_WAIT_SCALE="0").ok()
        assert f"security-group {group}" not in cloud.objects()


def test_ignored_keys_that_are_not_known_yet_and_null_tags(workspace):
    config = """
        resource "terraform_data" "key" { input = "Owner" }
        provider "aws" {
          alias  = "ignoring"
          ignore_tags { keys = [terraform_data.key.output] }
        }
        resource "aws_vpc" "a" {
          provider   = aws.ignoring
          cidr_block = "10.1.0.0/16"
          tags       = { Owner = "ours", "a${var.step}" = null, "a${3 - var.step}" = "" }
        }
    """
    with cloud_with_network() as (cloud, head):
        space = workspace("aws", cloud, head + config)
        for step, key in [("1", "a2"), ("2", "a1")]:
            space.converge(TF_VAR_step=step)
            assert {tag["Key"]: tag["Value"] for tag in cloud.call("ec2", "DescribeTags")["Tags"]} == {key: ""}


def test_an_imported_vpc_learns_its_pool_and_is_replaced_only_for_another(workspace):
    with cloud_with_network() as (cloud, head):
        vpc = cloud.call("ec2", "CreateVpc", Ipv4IpamPoolId="ipam-pool-1", Ipv4NetmaskLength=20)["Vpc"]["VpcId"]
        config = 'resource "aws_vpc" "a" {\nipv4_ipam_pool_id = "ipam-pool-${var.step}"\nipv4_netmask_length = 20\n}'
        space = workspace("aws", cloud, head + config)
        space.run("import", "aws_vpc.a", vpc).ok()
        assert space.plan(TF_VAR_step="2") == {"aws_vpc.a": "replace"}
        space.converge()
        assert space.instances()["aws_vpc.a"]["id"] == vpc


def test_blank_elements_are_refused_at_plan_and_only_a_false_cross_zone_warns(workspace):
    def rule(name):
        return f'ingress {{\nprotocol = "tcp"\nfrom_port = 1\nto_port = 1\n{name} = [""]\n}}'

    lists = ("cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids", "security_groups")
    cases = {name: ("aws_security_group", rule(name)) for name in lists} | {
        "subnets": ("aws_lb", f"subnets = {json.dumps(['subnet-1', ''])}"),
        "groups": ("aws_lb", 'subnets = local.two\nsecurity_groups = [""]'),
        "zones": ("aws_lb", "subnets = local.two\nenable_cross_zone_load_balancing = false"),
    }
    config = "".join(f'resource "{kind}" "{name}" {{\n{body}\n}}\n' for name, (kind, body) in cases.items())
    with cloud_with_network() as (cloud, head):
        run = workspace("aws", cloud, head + config).run("plan", "-json")
        assert diagnostics(run, "error").keys() == cases.keys() - {"zones"}
        assert "always balances across zones" in diagnostics(run, "warning")["zones"]
