"""What is refused or warned of at plan, and how bad input is answered."""

import json

from e2e.aws_elb_kit import ANSWER, attributes, cloud_with_network, described, diagnostics

ARN = "arn:aws:elasticloadbalancing:us-east-1:123456789012"
GROUP = f'"{ARN}:targetgroup/web/0123456789abcdef"'


def block(name, *lines):
    return "\n".join([f"{name} {{", *lines, "}"])


def group(protocol, *lines):
    return "aws_lb_target_group", "vpc_id = local.vpc", "port = 80", f'protocol = "{protocol}"', *lines


def balancer(kind, *lines):
    return "aws_lb", "subnets = local.two", f'load_balancer_type = "{kind}"', *lines


def listener(*lines, action=f"default_action {ANSWER}"):
    return "aws_lb_listener", f'load_balancer_arn = "{ARN}:loadbalancer/app/a/0123"', "port = 80", action, *lines


def rule(*lines):
    return "aws_lb_listener_rule", f'listener_arn = "{ARN}:listener/app/a/0123/4567"', f"action {ANSWER}", *lines


def action(kind, *lines):
    return block("default_action", f'type = "{kind}"', *lines)


PATH = block("path_pattern", 'values = ["/a"]')
HOST = block("host_header", 'values = ["a.example"]')
FORWARD = action("forward", f"target_group_arn = {GROUP}")
CLOSES, DRAINS = "enable_unhealthy_connection_termination = true", "unhealthy_draining_interval = 5"
REFUSED = {
    # Faults not to copy: the original lets these four pass the plan.
    "timeout_above_interval": (group("TCP", block("health_check", "interval = 5", "timeout = 6")), "at most 5"),
    "cookie_on_tcp": (group("TCP", block("stickiness", 'type = "lb_cookie"')), "source_ip"),
    "https_without_certificate": (listener('protocol = "https"'), "`certificate_arn` is required"),
    "two_matchers": (rule(block("condition", PATH, HOST)), "exactly one of"),
    # The original refuses these four too.
    "no_port": (("aws_lb_target_group", "vpc_id = local.vpc", 'protocol = "TCP"'), "`port` is required"),
    "path_on_tcp": (group("TCP", block("health_check", 'protocol = "TCP"', 'path = "/"')), "path` may be set only"),
    "tcp_check_on_http": (group("HTTP", block("health_check", 'protocol = "tcp"')), "checked by HTTP"),
    "redirect_without_block": (listener(action=action("redirect")), "redirect` is required"),
    "checks_off": (group("HTTP", block("health_check", "enabled = false")), "Lambda function"),
    "proxy_protocol_on_http": (group("HTTP", "proxy_protocol_v2 = true"), "has no `proxy_protocol_v2`"),
    "short_slow_start": (group("HTTP", "slow_start = 5"), "from 30"),
    "mitigation": (
        group("HTTP", 'load_balancing_anomaly_mitigation = "on"', 'load_balancing_algorithm_type = "round_robin"'),
        "weighted_random",
    ),
    "long_delay": (group("HTTP", "deregistration_delay = 3601"), "at most 3600"),
    "sticky_tls": (group("TLS", block("stickiness", 'type = "source_ip"')), "TLS cannot be sticky"),
    "source_ip_on_http": (group("HTTP", block("stickiness", 'type = "source_ip"')), "sticks by a cookie"),
    "hidden_udp_client": (group("UDP", "preserve_client_ip = false"), "UDP always"),
    "balancer_by_http": (group("HTTP", 'target_type = "alb"'), "only of TCP"),
    "balancer_by_ipv6": (group("TCP", 'target_type = "alb"', 'ip_address_type = "ipv6"'), "only by IPv4"),
    "slow_random": (
        group("HTTP", "slow_start = 30", 'load_balancing_algorithm_type = "weighted_random"'),
        "needs round_robin",
    ),
    "closed_and_draining": (group("TCP", block("target_health_state", CLOSES, DRAINS)), "None are left open"),
    "two_health_states": (group("TCP", *[block("target_health_state", CLOSES)] * 2), "one such block"),
    "geneve_port": (group("GENEVE"), "6081"),
    "address_type": (group("TCP", 'ip_address_type = "ipv5"'), "ipv6"),
    "name_with_space": (group("TCP", 'name = "a b"'), "`name` must match"),
    "empty_subnets": (("aws_lb", "subnets = []", block("subnet_mapping", 'subnet_id = "a"')), "make it null"),
    "reserved_name": (balancer("application", 'name = "internal-a"'), "internal-"),
    "guarded_gateway": (balancer("gateway", "security_groups = [local.group]"), "no security groups"),
    "network_without_ipv4": (balancer("network", 'ip_address_type = "dualstack-without-public-ipv4"'), "public"),
    "log_prefix": (
        balancer("network", block("access_logs", "enabled = true", 'bucket = "b"', 'prefix = "a/"')),
        "start or end",
    ),
    "certificate_on_http": (listener('protocol = "HTTP"', "certificate_arn = local.certificate"), "Only HTTPS"),
    "policy_on_http": (listener('ssl_policy = "ELBSecurityPolicy-2016-08"'), "ssl_policy` may be set only"),
    "answer_on_tcp": (listener('protocol = "TCP"'), "does not work with TCP"),
    "two_last_actions": (listener(FORWARD), "The last action"),
    "forward_to_nothing": (listener(action=action("forward")), "needs `target_group_arn`"),
    "loop": (listener(action=action("redirect", block("redirect", 'status_code = "HTTP_301"'))), "would loop"),
    "two_paths": (
        rule(block("condition", PATH), block("condition", PATH.replace("/a", "/b"))),
        "one `path_pattern` condition",
    ),
    "no_values": (rule(block("condition", block("path_pattern"))), "has no values"),
}
INEFFECTIVE = {
    "idle_network": (balancer("network", "idle_timeout = 90"), "`idle_timeout` has no effect"),
    "delay_on_lambda": (
        ("aws_lb_target_group", 'target_type = "lambda"', "deregistration_delay = 5"),
        "`deregistration_delay` has no effect",
    ),
    "cookie_on_balancer": (
        group("TCP", 'target_type = "alb"', block("stickiness", 'type = "lb_cookie"')),
        "`stickiness` has no effect",
    ),
    "all_tags": (group("HTTP", 'tags_all = { a = "b" }'), "`tags_all` has no effect"),
    "headers_on_http": (group("HTTP", "lambda_multi_value_headers_enabled = true"), "has no effect"),
    "header_on_tcp": (
        listener('protocol = "TCP"', "routing_http_response_server_enabled = true", action=FORWARD),
        "has no effect",
    ),
}


def test_what_aws_would_refuse_or_ignore_is_named_before_any_write(workspace):
    with cloud_with_network() as (cloud, head):
        cases = REFUSED | INEFFECTIVE
        resources = [block(f'resource "{kind}" "{name}"', *lines) for name, ((kind, *lines), _) in cases.items()]
        config = head + "\n".join(resources)
        found = json.loads(workspace("aws", cloud, config).run("validate", "-json").out)["diagnostics"]
        for severity, expected in (("error", REFUSED), ("warning", INEFFECTIVE)):
            told = {}
            for each in (each for each in found if each["severity"] == severity):
                name = each["address"].rpartition(".")[2]
                told[name] = told.get(name, "") + each["detail"]
            assert {
                name: told.get(name) for name, (_, text) in expected.items() if text not in told.get(name, "")
            } == {}
            assert told.keys() == expected.keys()
        assert cloud.actions() == []


def test_a_malformed_import_id_shows_the_expected_form(workspace):
    ids = {
        "aws_lb": ("web", "arn"),
        "aws_lb_listener": (GROUP.strip('"'), "arn"),
        "aws_lb_target_group_attachment": (GROUP.strip('"'), "target_id"),
        "aws_lb_listener_certificate": ("one_two", "certificate_arn"),
        "aws_lb_trust_store_revocation": (f"{ARN}:truststore/a/0123,first", "revocation_id"),
        "aws_lb_target_group": (GROUP.strip('"') + "@eu-west-1", "leave the region out"),
    }
    with cloud_with_network() as (cloud, head):
        imports = [block("import", f"to = {kind}.{kind}", f'id = "{id}"') for kind, (id, _) in ids.items()]
        run = workspace("aws", cloud, head + "\n".join(imports)).run("plan", "-generate-config-out=new.tf")
        run.fails(*(text for _, text in ids.values()), *(id for id, _ in list(ids.values())[:-1]))
        assert run.text.count("Error: ") == len(ids)


def test_a_data_source_says_whether_nothing_or_too_much_matched(workspace):
    with cloud_with_network() as (cloud, head):
        for name in ("one", "two"):
            cloud.call("elbv2", "CreateTargetGroup", Name=name, TargetType="lambda", Tags=[{"Key": "a", "Value": "b"}])
        config = """
            data "aws_lb" "none" { name = "shop" }
            data "aws_lb_trust_store" "no_store" { name = "clients" }
            data "aws_lb_target_group" "several" { tags = { a = "b" } }
            data "aws_lb_target_group" "other_tag" { tags = { a = "c" } }
        """
        errors = diagnostics(workspace("aws", cloud, head + config).run("plan", "-json"), "error")
        assert 'no load balancer in us-east-1 matches name = "shop"' in errors["none"].replace("No l", "no l")
        assert 'trust store in us-east-1 matches name = "clients"' in errors["no_store"]
        assert '2 target groups match tags = {a = "b"}' in errors["several"] and "targetgroup/two/" in errors["several"]
        assert 'target group in us-east-1 matches tags = {a = "c"}' in errors["other_tag"]


def test_awkward_text_arrives_and_comes_back_unchanged(workspace):
    text = " a+b &amp; <c> %2F ü 日本 "
    config = f"""
        locals {{ text = "{text}" }}
        resource "aws_lb" "a" {{
          subnets = local.two
          tags    = {{ (local.text) = local.text, empty = "" }}
        }}
        resource "aws_lb_listener" "a" {{
          load_balancer_arn = aws_lb.a.arn
          port              = 80
          tcp_idle_timeout_seconds = 100
          routing_http_response_content_security_policy_header_value = local.text
          default_action {ANSWER}
        }}
        resource "aws_lb_listener_rule" "a" {{
          listener_arn = aws_lb_listener.a.arn
          condition {{
            path_pattern {{ values = [local.text] }}
          }}
          action {{
            type = "fixed-response"
            fixed_response {{
              content_type = "text/plain"
              status_code  = "200"
              message_body = local.text
            }}
          }}
        }}
        data "aws_lb" "a" {{
          tags       = aws_lb.a.tags
          depends_on = [aws_lb.a]
        }}
    """
    with cloud_with_network() as (cloud, head):
        cloud.any_text = True
        space = workspace("aws", cloud, head + config)
        assert "no effect, because the protocol will be HTTP" in space.apply().ok().text
        assert space.plan() == {}
        state = space.instances()
        assert state["data.aws_lb.a"]["tags"] == {text: text, "empty": ""}
        live = described(cloud, "Rule", state["aws_lb_listener_rule.a"]["arn"])
        assert live["Conditions"][0]["Values"] == [text]
        assert live["Actions"][0]["FixedResponseConfig"]["MessageBody"] == text
        # Not to copy: the original creates a listener whose protocol it infers without its headers.
        headers = attributes(cloud, "Listener", state["aws_lb_listener.a"]["arn"])
        assert headers["routing.http.response.content_security_policy.header_value"] == text
