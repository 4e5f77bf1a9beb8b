"""Rearrangements take one apply, and an update leaves alone what it did not plan to change."""

import json

import pytest

from e2e.aws_elb_kit import ANSWER, cloud_with_network, described

GROUPS = """
resource "aws_lb_target_group" "g" {
  count       = 2
  name        = "g${count.index}"
  target_type = "ip"
  port        = 80
  protocol    = "HTTP"
  vpc_id      = local.vpc
}
"""
RULES = f"""
variable "priorities" {{ type = map(number) }}
resource "aws_lb_listener_rule" "r" {{
  for_each     = var.priorities
  listener_arn = local.listener
  priority     = each.value
  action {ANSWER}
  condition {{
    path_pattern {{ values = ["/${{each.key}}"] }}
  }}
}}
"""
NOT_FOUND = [{"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "404", "ContentType": "text/plain"}}]


class Stage:
    """The fake with a load balancer and an HTTPS listener, as `local.balancer` and `local.listener`."""

    def __init__(self, cloud, head, workspace):
        self.cloud, self.workspace = cloud, workspace
        subnets = [each["SubnetId"] for each in cloud.call("ec2", "DescribeSubnets")["Subnets"]]
        self.balancer = self.elb("CreateLoadBalancer", Name="a", Subnets=subnets)["LoadBalancers"][0]["LoadBalancerArn"]
        certificate = {"CertificateArn": "arn:aws:iam::123456789012:server-certificate/default"}
        secure = {"Port": 443, "Protocol": "HTTPS", "Certificates": [certificate], "DefaultActions": NOT_FOUND}
        self.listener = self.elb("CreateListener", LoadBalancerArn=self.balancer, **secure)["Listeners"][0][
            "ListenerArn"
        ]
        self.head = f'{head}\nlocals {{\nbalancer = "{self.balancer}"\nlistener = "{self.listener}"\n}}\n'

    def elb(self, action, **parameters):
        return self.cloud.call("elbv2", action, **parameters)

    def space(self, body):
        return self.workspace("aws", self.cloud, self.head + body)

    def priorities(self):
        rules = self.elb("DescribeRules", ListenerArn=self.listener)["Rules"]
        return {
            rule["Conditions"][0]["Values"][0][1:]: int(rule["Priority"]) for rule in rules if not rule["IsDefault"]
        }


@pytest.fixture
def stage(workspace):
    with cloud_with_network() as (cloud, head):
        yield Stage(cloud, head, workspace)


def test_more_rules_than_terraform_runs_at_once_shift_and_swap_beside_creates_and_deletes(stage):
    names = [f"n{number}" for number in range(14)]
    space = stage.space(RULES)
    for order, options in [
        (names, []),
        (["new", *names], []),
        (["new", *names][::-1], ["-parallelism=1"]),
        (["newer", *names[::-1][2:], "new"], ["-parallelism=2"]),
    ]:
        wanted = {name: place for place, name in enumerate(order, 1)}
        space.apply(*options, TF_VAR_priorities=json.dumps(wanted)).ok()
        assert stage.priorities() == wanted


def test_a_priority_of_another_stack_is_never_taken(stage):
    condition = {"Field": "path-pattern", "Values": ["/theirs"]}
    stage.elb("CreateRule", ListenerArn=stage.listener, Priority=3, Conditions=[condition], Actions=NOT_FOUND)
    space = stage.space(RULES)
    space.apply(TF_VAR_priorities='{"a": 1, "b": 2}').ok()
    space.apply(TF_VAR_priorities='{"a": 2, "b": 3}').fails("has the priority 3, and this plan leaves it there")
    assert stage.priorities() == {"a": 1, "b": 2, "theirs": 3}


def test_keys_are_handed_over_and_exchanged_while_listings_lag(stage):
    space = stage.space(f"""{GROUPS}
        locals {{ name = toset(["owner-${{var.step}}"]) }}
        resource "aws_lb_listener_certificate" "a" {{
          for_each        = local.name
          listener_arn    = local.listener
          certificate_arn = local.certificate
        }}
        resource "aws_lb_target_group_attachment" "a" {{
          for_each         = local.name
          target_group_arn = aws_lb_target_group.g[0].arn
          target_id        = "10.0.0.9"
        }}
        resource "aws_lb_listener" "handed" {{
          for_each          = local.name
          load_balancer_arn = local.balancer
          port              = 80
          default_action {ANSWER}
        }}
        resource "aws_lb_listener" "exchanged" {{
          count             = 2
          load_balancer_arn = local.balancer
          port              = 81 + (count.index + var.step) % 2
          default_action {ANSWER}
        }}
        resource "aws_security_group" "a" {{
          for_each = local.name
          name     = "a"
          vpc_id   = local.vpc
        }}
        resource "aws_subnet" "a" {{
          for_each   = toset(var.step == 1 ? ["10.0.8.0/23"] : ["10.0.8.0/24", "10.0.9.0/24"])
          vpc_id     = local.vpc
          cidr_block = each.key
        }}
    """)
    space.apply().ok()
    before = len(stage.cloud.objects())
    stage.cloud.listings_stale_for = stage.cloud.draining_for = 2
    space.apply(TF_VAR_step="2").ok()
    stage.cloud.state.delays.clear()
    assert space.plan(TF_VAR_step="2") == {}
    assert len(stage.cloud.objects()) == before + 1


def test_a_replaced_attachment_does_not_wait_for_the_drain(stage):
    space = stage.space(f"""{GROUPS}
        resource "aws_lb_target_group_attachment" "a" {{
          target_group_arn = aws_lb_target_group.g[0].arn
          target_id        = "10.0.0.1${{var.step}}"
        }}
    """)
    space.apply().ok()
    stage.cloud.draining_for = 12
    space.apply(TF_VAR_step="2").ok()
    group = space.instances()["aws_lb_target_group.g[0]"]["arn"]
    listed = stage.elb("DescribeTargetHealth", TargetGroupArn=group)["TargetHealthDescriptions"]
    states = {each["Target"]["Id"]: each["TargetHealth"]["State"] for each in listed}
    assert states == {"10.0.0.11": "draining", "10.0.0.12": "unused"}


def test_an_update_keeps_what_another_tool_changed_after_the_plan(stage):
    space = stage.space(f"""{GROUPS}
        resource "aws_lb_listener" "a" {{
          load_balancer_arn = local.balancer
          port              = 80 + var.step
          default_action {{
            type             = "forward"
            target_group_arn = aws_lb_target_group.g[0].arn
          }}
          lifecycle {{ ignore_changes = [default_action[0].target_group_arn] }}
        }}
        resource "aws_lb_listener_rule" "condition" {{
          listener_arn = local.listener
          priority     = 1
          condition {{
            path_pattern {{ values = ["/${{var.step}}"] }}
          }}
          action {{
            type             = "forward"
            target_group_arn = aws_lb_target_group.g[0].arn
          }}
          lifecycle {{ ignore_changes = [action] }}
        }}
        resource "aws_lb_listener_rule" "stickiness" {{
          listener_arn = local.listener
          priority     = 2
          condition {{
            path_pattern {{ values = ["/sticky"] }}
          }}
          action {{
            type = "forward"
            forward {{
              target_group {{ arn = aws_lb_target_group.g[0].arn }}
              stickiness {{
                enabled  = true
                duration = var.step
              }}
            }}
          }}
          lifecycle {{ ignore_changes = [action[0].forward[0].target_group] }}
        }}
        resource "aws_lb_target_group" "checked" {{
          target_type = "lambda"
          health_check {{ interval = 40 + var.step }}
        }}
        resource "aws_subnet" "a" {{
          vpc_id     = local.vpc
          cidr_block = "10.0.8.0/24"
          tags       = {{ step = var.step }}
        }}
        resource "aws_security_group" "a" {{
          vpc_id = local.vpc
          ingress {{
            protocol    = "tcp"
            from_port   = 443
            to_port     = 443
            self        = true
            description = "step ${{var.step}}"
          }}
        }}
    """)
    space.apply().ok()
    ids = {
        address.partition(".")[2] if "_rule" in address else address: each["id"]
        for address, each in space.instances().items()
    }
    rules = [ids["condition"], ids["stickiness"]]

    def deploy(*weights):
        shares = [{"TargetGroupArn": ids[f"aws_lb_target_group.g[{n}]"], "Weight": w} for n, w in enumerate(weights)]
        actions = [{"Type": "forward", "Order": 1, "ForwardConfig": {"TargetGroups": shares}}]
        stage.elb("ModifyListener", ListenerArn=ids["aws_lb_listener.a"], DefaultActions=actions)
        for rule in rules:
            stage.elb("ModifyRule", RuleArn=rule, Actions=actions)

    deploy(0, 100)
    space.run("plan", "-var=step=2", "-out=saved").ok()
    deploy(100, 0)
    cloud, group = stage.cloud, ids["aws_security_group.a"]
    stage.elb("ModifyTargetGroup", TargetGroupArn=ids["aws_lb_target_group.checked"], HealthCheckPath="/theirs")
    cloud.call("ec2", "ModifySubnetAttribute", SubnetId=ids["aws_subnet.a"], MapPublicIpOnLaunch={"Value": True})
    cloud.call("ec2", "AuthorizeSecurityGroupIngress", GroupId=group, IpProtocol="-1", CidrIp="192.0.2.0/24")
    space.run("apply", "saved").ok()

    actions = [described(cloud, "Rule", rule)["Actions"] for rule in rules]
    for (action,) in [*actions, described(cloud, "Listener", ids["aws_lb_listener.a"])["DefaultActions"]]:
        assert sorted(
            (share["TargetGroupArn"], share["Weight"]) for share in action["ForwardConfig"]["TargetGroups"]
        ) == [
            (ids["aws_lb_target_group.g[0]"], 100),
            (ids["aws_lb_target_group.g[1]"], 0),
        ]
    assert actions[1][0]["ForwardConfig"]["TargetGroupStickinessConfig"] == {"Enabled": True, "DurationSeconds": 2}
    checked = described(cloud, "TargetGroup", ids["aws_lb_target_group.checked"])
    assert (checked["HealthCheckPath"], checked["HealthCheckIntervalSeconds"]) == ("/theirs", 42)
    assert cloud.call("ec2", "DescribeSubnets", SubnetIds=[ids["aws_subnet.a"]])["Subnets"][0]["MapPublicIpOnLaunch"]
    held = cloud.call("ec2", "DescribeSecurityGroups", GroupIds=[group])["SecurityGroups"][0]["IpPermissions"]
    assert [each["IpProtocol"] for each in held] == ["tcp", "-1"]
    assert held[0]["UserIdGroupPairs"][0]["Description"] == "step 2"
    assert cloud.actions("RevokeSecurityGroupIngress") == []
    drifted = {"aws_subnet.a": "update", "aws_security_group.a": "update"}
    assert space.plan(TF_VAR_step="2") == drifted


def test_an_imported_default_rule_changes_its_listener_and_only_leaves_the_state(stage):
    (rule,) = stage.elb("DescribeRules", ListenerArn=stage.listener)["Rules"]
    space = stage.space(f"""
        import {{
          to = aws_lb_listener_rule.default
          id = "{rule["RuleArn"]}"
        }}
        resource "aws_lb_listener_rule" "default" {{
          listener_arn = local.listener
          priority     = 99999
          condition {{}}
          action {ANSWER.replace("404", "503")}
        }}
    """)
    space.converge()
    assert "only left the state" in space.destroy().ok().text
    (action,) = described(stage.cloud, "Listener", stage.listener)["DefaultActions"]
    assert action["FixedResponseConfig"]["StatusCode"] == "503"
