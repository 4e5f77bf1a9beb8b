"""Where AWS differs from moto, on the fake that answers as AWS does.

The scenarios, which are recorded from it, cover the rows on address types, attributes, logs, addresses in subnet
mappings, capacity, IPAM pools, transforms and `jwt-validation`.
"""

from e2e.aws_elb_kit import attributes, cloud_with_network, described, diagnostics, load_balancing

SECURE_STACK = """
resource "aws_lb" "a" {
  name            = "a"
  subnets         = local.two
  security_groups = []
  tags            = { for n in range(var.step == 1 ? 12 : 50) : "key-${var.step}-${n}" => n }
}

resource "aws_lb_target_group" "a" {
  name        = "a"
  target_type = "lambda"
}

resource "aws_lb_trust_store" "a" {
  ca_certificates_bundle_s3_bucket = "pki"
  ca_certificates_bundle_s3_key    = "roots.pem"
}

resource "aws_lb_listener" "a" {
  load_balancer_arn = aws_lb.a.arn
  port              = 443
  certificate_arn   = local.certificate

  mutual_authentication {
    mode                             = "verify"
    trust_store_arn                  = aws_lb_trust_store.a.arn
    ignore_client_certificate_expiry = var.step == 1
    advertise_trust_store_ca_names   = "on"
  }

  default_action {
    type = "authenticate-oidc"
    authenticate_oidc {
      issuer                 = "https://id.example.com"
      authorization_endpoint = "https://id.example.com/authorize"
      token_endpoint         = "https://id.example.com/token"
      user_info_endpoint     = "https://id.example.com/user"
      client_id              = "shop"
      client_secret          = "secret-${var.step}"
    }
  }

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.a.arn
  }
}

resource "aws_lb_listener_rule" "a" {
  listener_arn = aws_lb_listener.a.arn
  priority     = 5

  condition {
    path_pattern { regex_values = ["^/v${var.step}/.*$"] }
  }

  action {
    type = "forward"
    forward {
      target_group { arn = aws_lb_target_group.a.arn }
    }
  }

  dynamic "transform" {
    for_each = var.step == 1 ? [1] : []
    content {
      type = "url-rewrite"
      url_rewrite_config {
        rewrite {
          regex   = "^/v1"
          replace = ""
        }
      }
    }
  }
}
"""


def test_what_aws_adds_or_withholds_is_no_change(workspace):
    with cloud_with_network() as (cloud, head):
        cloud.provisioning_for = cloud.interfaces_linger_for = 3
        space = workspace("aws", cloud, head + SECURE_STACK)
        space.converge()
        space.converge(TF_VAR_step="2")
        state = space.instances()
        live = described(cloud, "Listener", state["aws_lb_listener.a"]["arn"])
        assert live["MutualAuthentication"]["TrustStoreArn"] == state["aws_lb_trust_store.a"]["arn"]
        assert live["MutualAuthentication"]["IgnoreClientCertificateExpiry"] is False
        ((_, sent),) = cloud.actions("ModifyListener")
        assert sent["DefaultActions.member.1.AuthenticateOidcConfig.ClientSecret"] == "secret-2"
        sign_in, forward = state["aws_lb_listener.a"]["default_action"]
        assert sign_in["authenticate_oidc"][0]["client_secret"] == "secret-2" and forward["forward"] == []
        live = described(cloud, "Rule", state["aws_lb_listener_rule.a"]["arn"])
        assert (live["Conditions"][0]["RegexValues"], live["Transforms"]) == (["^/v2/.*$"], [])
        assert cloud.actions("SetRulePriorities") == []
        (tagged,) = cloud.call("elbv2", "DescribeTags", ResourceArns=[state["aws_lb.a"]["arn"]])["TagDescriptions"]
        assert len(tagged["Tags"]) == 50

        space.destroy(TF_VAR_step="2").ok()
        assert load_balancing(cloud) == []
        assert cloud.call("ec2", "DescribeNetworkInterfaces")["NetworkInterfaces"] == []


def test_what_was_deleted_by_hand_is_planned_again_and_can_be_destroyed(workspace):
    """AWS, unlike moto, refuses to describe the tags of what has gone, and a group forgets its load balancer."""
    with cloud_with_network() as (cloud, head):
        space = workspace("aws", cloud, head + SECURE_STACK)
        space.apply().ok()
        stored, arns = space.state.read_text(), {address: each["arn"] for address, each in space.instances().items()}
        space.apply("-refresh-only").ok()
        assert space.instances()["aws_lb_target_group.a"]["load_balancer_arns"] == [arns["aws_lb.a"]]
        cloud.call("elbv2", "DeleteLoadBalancer", LoadBalancerArn=arns["aws_lb.a"])
        cloud.call("elbv2", "DeleteTrustStore", TrustStoreArn=arns["aws_lb_trust_store.a"])
        space.apply("-refresh-only").ok()
        assert {address: each["load_balancer_arns"] for address, each in space.instances().items()} == {
            "aws_lb_target_group.a": []
        }

        cloud.call("elbv2", "DeleteTargetGroup", TargetGroupArn=arns["aws_lb_target_group.a"])
        space.state.write_text(stored)
        assert space.plan() == dict.fromkeys(arns, "create")
        space.destroy("-refresh=false").ok()
        assert space.instances() == {}


def test_network_and_gateway_listeners(workspace):
    config = """
        locals { kinds = { TLS = "network", QUIC = "network", GENEVE = "gateway" } }
        resource "aws_lb" "a" {
          for_each           = toset(values(local.kinds))
          load_balancer_type = each.key
          subnets            = local.two
        }
        resource "aws_lb_target_group" "a" {
          for_each    = local.kinds
          vpc_id      = local.vpc
          target_type = "ip"
          protocol    = each.key
          port        = 6081
        }
        resource "aws_lb_target_group_attachment" "a" {
          target_group_arn = aws_lb_target_group.a["QUIC"].arn
          target_id        = "10.0.0.9"
          quic_server_id   = "0x0123456789abcdef"
        }
        resource "aws_lb_listener" "a" {
          for_each                 = local.kinds
          load_balancer_arn        = aws_lb.a[each.value].arn
          port                     = { TLS = 443 + var.step, QUIC = 443, GENEVE = null }[each.key]
          protocol                 = each.key == "GENEVE" ? null : each.key
          certificate_arn          = each.key == "TLS" ? local.certificate : null
          alpn_policy              = each.key == "TLS" && var.step == 1 ? "HTTP2Only" : null
          tcp_idle_timeout_seconds = each.key == "GENEVE" ? 100 * var.step : null
          default_action {
            type = "forward"
            forward {
              target_group { arn = aws_lb_target_group.a[each.key].arn }
            }
          }
        }
    """
    with cloud_with_network() as (cloud, head):
        space = workspace("aws", cloud, head + config)
        space.converge()
        tls, gateway = (space.instances()[f'aws_lb_listener.a["{kind}"]']["arn"] for kind in ("TLS", "GENEVE"))
        assert described(cloud, "Listener", tls)["AlpnPolicy"] == ["HTTP2Only"]
        assert cloud.actions("RegisterTargets")[0][1]["Targets.member.1.QuicServerId"] == "0x0123456789abcdef"
        space.converge(TF_VAR_step="2")
        live = described(cloud, "Listener", tls)
        assert (live["Port"], live["AlpnPolicy"]) == (445, ["None"])
        assert attributes(cloud, "Listener", gateway)["tcp.idle_timeout.seconds"] == "200"
        assert space.instances()['aws_lb.a["network"]']["arn_suffix"].startswith("net/tf-lb-")


def test_every_list_is_read_to_its_last_page(workspace):
    config = """
        resource "aws_lb" "a" {
          count   = 3
          subnets = local.two
          tags    = { number = count.index }
        }
        resource "aws_lb_target_group" "a" {
          count       = 3
          target_type = "lambda"
          tags        = { number = count.index }
        }
        resource "aws_lb_listener" "a" {
          count             = 3
          load_balancer_arn = aws_lb.a[0].arn
          port              = 440 + count.index
          certificate_arn   = local.certificate
          default_action {
            type             = "forward"
            target_group_arn = aws_lb_target_group.a[0].arn
          }
        }
        resource "aws_lb_listener_certificate" "a" {
          count           = 3
          listener_arn    = aws_lb_listener.a[0].arn
          certificate_arn = "${local.certificate}-${count.index}"
        }
        resource "aws_lb_listener_rule" "a" {
          count        = 3
          listener_arn = aws_lb_listener.a[0].arn
          condition {
            path_pattern { values = ["/${count.index}"] }
          }
          action {
            type             = "forward"
            target_group_arn = aws_lb_target_group.a[0].arn
          }
        }
    """
    lookups = """
        data "aws_lbs" "all" {}
        data "aws_lb_target_group" "each" {
          count = 3
          tags  = { number = count.index }
        }
        data "aws_lb_listener" "each" {
          count             = 3
          load_balancer_arn = aws_lb.a[0].arn
          port              = 440 + count.index
        }
        data "aws_lb_listener_rule" "each" {
          count        = 3
          listener_arn = aws_lb_listener.a[0].arn
          priority     = aws_lb_listener_rule.a[count.index].priority
        }
    """
    with cloud_with_network() as (cloud, head):
        cloud.page_size = 1
        space = workspace("aws", cloud, head + config)
        space.apply().ok()
        space.write(head + config + lookups)
        assert "0 added, 0 changed, 0 destroyed" in space.apply().ok().text
        state = space.instances()
        assert sorted(state["data.aws_lbs.all"]["arns"]) == sorted(state[f"aws_lb.a[{n}]"]["arn"] for n in range(3))
        for kind in ("aws_lb_target_group", "aws_lb_listener", "aws_lb_listener_rule"):
            assert all(state[f"data.{kind}.each[{n}]"]["arn"] == state[f"{kind}.a[{n}]"]["arn"] for n in range(3))


def test_a_refusal_has_the_code_the_message_and_the_request_id(workspace):
    config = """
        resource "aws_lb" "failed" {
          subnets                    = local.two
        }
        resource "aws_lb" "one_subnet" { subnets = [local.subnets[0]] }
        resource "aws_lb_target_group" "no_ipv6" {
          vpc_id          = local.vpc
          protocol        = "TCP"
          port            = 80
          ip_address_type = "ipv6"
        }
    """
    with cloud_with_network() as (cloud, head):
        cloud.provisioning_fails = "No room in the subnet"
        space = workspace("aws", cloud, head + config)
        errors = diagnostics(space.apply("-json"), "error")
        assert "No room in the subnet" in errors["failed"]
        assert "ValidationError: At least two subnets" in errors["one_subnet"]
        assert "InvalidConfigurationRequest: The VPC" in errors["no_ipv6"] and "request id " in errors["no_ipv6"]
        assert load_balancing(cloud) == [f"load-balancer {space.instances()['aws_lb.failed']['arn']}"]
        assert "tainted" in space.state.read_text()


def test_deletion_protection_keeps_a_balancer_in_another_region_and_its_state(workspace):
    config = """
        resource "aws_lb" "a" {
          region                     = "eu-west-1"
          subnets                    = local.two
          enable_deletion_protection = true
        }
    """
    with cloud_with_network("eu-west-1") as (cloud, head):
        space = workspace("aws", cloud, head.replace('region = "eu-west-1"', 'region = "us-east-1"') + config)
        space.apply().ok()
        arn = space.instances()["aws_lb.a"]["arn"]
        space.state.unlink()
        space.run("import", "aws_lb.a", arn).ok()
        assert space.plan() == {}
        space.destroy().fails("OperationNotPermitted", "deletion protection")
        assert load_balancing(cloud) == [f"load-balancer {space.instances()['aws_lb.a']['arn']}"]
