"""The right result for public reports against hashicorp/terraform-provider-aws, and for its other known faults."""

import re

from clouds import aws
from e2e.aws_elb_kit import ANSWER, HEAD, attributes, cloud_with_network, described, load_balancing, refusal

APPLICATION = """
resource "aws_lb" "a" {
  name         = "a"
  subnets      = local.two
  enable_http2 = false
}
"""
GROUP = """
resource "aws_lb_target_group" "a" {
  name        = "a"
  vpc_id      = local.vpc
  target_type = "ip"
  protocol    = "HTTP"
  port        = 80

  deregistration_delay = ""

  health_check { protocol = "https" }
}
"""


def test_aws_2456_15214_3848_new_objects_that_are_not_yet_visible(workspace):
    config = f"""
        resource "aws_lb_listener" "a" {{
          load_balancer_arn = aws_lb.a.arn
          port              = 80
          protocol          = "http"
          default_action {ANSWER}
        }}
        resource "aws_lb_listener_rule" "a" {{
          count        = 3
          listener_arn = aws_lb_listener.a.arn
          condition {{
            path_pattern {{ values = ["/${{count.index}}"] }}
          }}
          action {{
            type             = "forward"
            target_group_arn = aws_lb_target_group.a.arn
          }}
        }}
    """
    with cloud_with_network() as (cloud, head):
        cloud.invisible_for, cloud.provisioning_for, cloud.throttle_every = 4, 2, 7
        space = workspace("aws", cloud, head + APPLICATION + GROUP + config)
        space.converge()
        cloud.throttle_every = 0
        state = space.instances()
        assert sorted(name.split()[1] for name in load_balancing(cloud)) == sorted(a["arn"] for a in state.values())
        assert attributes(cloud, "LoadBalancer", state["aws_lb.a"]["arn"])["routing.http2.enabled"] == "false"
        assert sorted(state[f"aws_lb_listener_rule.a[{n}]"]["priority"] for n in range(3)) == [1, 2, 3]
        # Not to copy: the original sends lower-case protocols as written.
        assert described(cloud, "Listener", state["aws_lb_listener.a"]["arn"])["Protocol"] == "HTTP"
        assert described(cloud, "TargetGroup", state["aws_lb_target_group.a"]["arn"])["HealthCheckProtocol"] == "HTTPS"

        cloud.requests.clear()
        assert space.plan() == {}
        reads = [action for action, _ in cloud.actions() if action != "GetCallerIdentity"]
        # At most as the original: balancer, group, listener, rules. Those of the rules may be merged.
        assert 4 + 3 + 3 + 2 <= len(reads) <= 4 + 3 + 3 + 3 * 2


def test_aws_7397_17281_subnet_mappings_of_a_network_balancer(workspace):
    config = """
        resource "aws_lb" "a" {
          load_balancer_type = "network"
          internal           = true
          security_groups    = var.step == 4 ? [local.group] : null
          dynamic "subnet_mapping" {
            for_each = slice(local.subnets, 0, [2, 3, 1, 3][var.step - 1])
            content { subnet_id = subnet_mapping.value }
          }
        }
    """
    with cloud_with_network() as (cloud, head):
        space = workspace("aws", cloud, head + config)
        space.converge()
        arn = space.instances()["aws_lb.a"]["arn"]
        space.converge(TF_VAR_step="2")
        assert len(described(cloud, "LoadBalancer", arn)["AvailabilityZones"]) == 3
        assert space.plan(TF_VAR_step="3") == space.plan(TF_VAR_step="4") == {"aws_lb.a": "replace"}


def test_aws_35668_13636_1851_actions_and_a_listener_that_leaves_https(workspace):
    config = """
        resource "aws_lb_listener" "redirect" {
          load_balancer_arn = aws_lb.a.arn
          port              = 80
          default_action {
            type             = "redirect"
            target_group_arn = aws_lb_target_group.a.arn
            redirect {
              port        = "443"
              status_code = "HTTP_301"
            }
          }
        }
        resource "aws_lb_listener" "main" {
          for_each          = { 443 = true, 444 = false }
          load_balancer_arn = aws_lb.a.arn
          port              = each.key
          protocol          = each.value ? (var.step == 1 ? "HTTPS" : "HTTP") : null
          certificate_arn   = var.step == 1 ? local.certificate : null
          ssl_policy        = var.step == 1 ? "ELBSecurityPolicy-TLS13-1-2-2021-06" : null
          default_action {
            type = "forward"
            forward {
              target_group { arn = aws_lb_target_group.a.arn }
            }
          }
        }
    """
    with cloud_with_network() as (cloud, head):
        space = workspace("aws", cloud, head + APPLICATION + GROUP + config)
        assert "target_group_arn` has no effect" in space.apply().ok().text
        assert space.plan() == {}
        assert space.instances()["aws_lb_listener.redirect"]["default_action"][0]["target_group_arn"] == ""
        space.converge(TF_VAR_step="2")
        for port in (443, 444):
            live = described(cloud, "Listener", space.instances()[f'aws_lb_listener.main["{port}"]']["arn"])
            assert live["Protocol"] == "HTTP" and "SslPolicy" not in live
            assert len(live["DefaultActions"][0]["ForwardConfig"]["TargetGroups"]) == 1


def test_aws_5605_5603_a_target_removed_by_hand_returns_and_a_destroy_waits_for_draining(workspace):
    config = """
        resource "aws_lb_target_group_attachment" "a" {
          count            = var.step == 1 ? 2 : 0
          target_group_arn = aws_lb_target_group.a.arn
          target_id        = "10.0.0.9"
          port             = [0, 8080][count.index]
        }
    """
    with cloud_with_network() as (cloud, head):
        starting = [refusal("InvalidTarget")]
        cloud.fault = lambda request, forward: (
            starting.pop() if starting and request.form["Action"] == "RegisterTargets" else forward(request)
        )
        space = workspace("aws", cloud, head + GROUP + config)
        space.apply().ok()
        assert starting == []
        group = {"TargetGroupArn": space.instances()["aws_lb_target_group.a"]["arn"]}

        def ports():
            listed = cloud.call("elbv2", "DescribeTargetHealth", **group)["TargetHealthDescriptions"]
            return sorted(each["Target"]["Port"] for each in listed)

        cloud.call("elbv2", "DeregisterTargets", **group, Targets=[{"Id": "10.0.0.9"}])
        assert ports() == [8080]
        assert "1 added" in space.apply().ok().text
        assert ports() == [80, 8080]
        cloud.draining_for = 4
        space.apply(TF_VAR_step="2").ok()
        assert ports() == []


def test_aws_34135_no_default_is_sent_to_govcloud(workspace):
    config = """
        resource "aws_lb" "a" {
          load_balancer_type = "network"
          subnets            = local.two
        }
    """
    with cloud_with_network("us-gov-west-1") as (cloud, head):
        workspace("aws", cloud, head + config).converge()
        assert len(load_balancing(cloud)) == 1
        assert cloud.actions("ModifyLoadBalancerAttributes") == []


def test_aws_32717_nothing_that_exists_is_taken_over(workspace):
    parts = f"""
        data "aws_alb" "a" {{
          name       = "a"
          depends_on = [aws_lb.a]
        }}
        data "aws_alb_target_group" "a" {{
          name       = "a"
          depends_on = [aws_lb_target_group.a]
        }}
        resource "aws_alb_listener" "a" {{
          load_balancer_arn = data.aws_alb.a.arn
          port              = 443
          certificate_arn   = local.certificate
          default_action {ANSWER}
        }}
        data "aws_alb_listener" "a" {{
          load_balancer_arn = data.aws_alb.a.arn
          depends_on        = [aws_alb_listener.a]
        }}
        resource "aws_alb_listener_rule" "a" {{
          listener_arn = data.aws_alb_listener.a.arn
          priority     = 1
          action {ANSWER}
          condition {{
            path_pattern {{ values = ["/"] }}
          }}
        }}
        resource "aws_alb_listener_certificate" "a" {{
          listener_arn    = data.aws_alb_listener.a.arn
          certificate_arn = "${{local.certificate}}-extra"
        }}
        resource "aws_alb_target_group_attachment" "a" {{
          target_group_arn = data.aws_alb_target_group.a.arn
          target_id        = "10.0.0.9"
        }}
    """
    with cloud_with_network() as (cloud, head):
        workspace("aws", cloud, head + APPLICATION + GROUP + parts).apply().ok()
        cloud.requests.clear()
        second = workspace("aws", cloud, head + APPLICATION + GROUP + re.sub("depends_on.*", "", parts))
        text = second.apply().fails("import").text
        assert text.count("Error: ") == text.count("already exists") == 6
        assert [address for address in second.instances() if not address.startswith("data.")] == []
        assert [action for action, _ in cloud.actions() if not action.startswith(("Describe", "Get"))] == []


def test_moto_gets_no_value_that_nobody_configured_and_what_has_gone_can_be_deleted(workspace):
    config = f"""
        provider "aws" {{ region = "us-east-1" }}
        resource "aws_lb" "a" {{
          name    = "a"
          subnets = local.two
        }}
        resource "aws_lb_listener" "a" {{
          load_balancer_arn = aws_lb.a.arn
          port              = 80
          default_action {ANSWER}
        }}
        resource "aws_lb_target_group" "a" {{
          vpc_id               = local.vpc
          protocol             = "TCP"
          port                 = 80
          deregistration_delay = var.step
        }}
    """
    with aws.StandIn() as cloud:
        one, other, *_ = cloud.call("ec2", "DescribeSubnets")["Subnets"]
        network = f'locals {{\nvpc = "{one["VpcId"]}"\ntwo = ["{one["SubnetId"]}", "{other["SubnetId"]}"]\n}}'
        space = workspace("aws", cloud, HEAD + network + config)
        space.apply().ok()
        space.apply(TF_VAR_step="2").ok()
        state = space.instances()
        arn = state["aws_lb_target_group.a"]["arn"]
        live = attributes(cloud, "TargetGroup", arn)
        assert live["deregistration_delay.timeout_seconds"] == "2"
        assert [key for key in live if "health" in key] == []
        cloud.call("elbv2", "DeleteTargetGroup", TargetGroupArn=arn)
        cloud.call("elbv2", "DeleteListener", ListenerArn=state["aws_lb_listener.a"]["arn"])
        space.destroy("-refresh=false").ok()
        assert space.instances() == {} and cloud.objects() == []
