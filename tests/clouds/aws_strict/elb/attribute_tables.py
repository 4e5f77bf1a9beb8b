"""Which attributes each load balancer, target group and listener has, with their defaults and legal values.

The keys and defaults are those of 39 recorded objects. The keys with `send_tcp_reset`, `x_amzn_tls_kx`, `rst_stream` or
`waf.http2` in them are in botocore's documents alone.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from clouds.aws_strict.elb.common import WEB
from clouds.aws_strict.store import Record


class Attribute(NamedTuple):
    default: str
    accepts: Callable[[str], bool]
    expected: str


Table = dict[str, Attribute]


def _choice(default: str, *others: str) -> Attribute:
    return Attribute(default, lambda value: value in (default, *others), f"one of {', '.join((default, *others))}")


def _switch(default: bool) -> Attribute:
    return _choice("true", "false") if default else _choice("false", "true")


def _number(default: int | str, low: int, high: int, *others: str) -> Attribute:
    def accepts(value: str) -> bool:
        return value in others or bool(re.fullmatch("[0-9]{1,10}", value)) and low <= int(value) <= high

    return Attribute(str(default), accepts, " or ".join((f"between {low} and {high}", *others)))


def _text(pattern: str = ".{0,1024}") -> Attribute:
    return Attribute("", lambda value: not value or bool(re.fullmatch(pattern, value)), f"of the form {pattern}")


def _logs(kind: str) -> Table:
    return {f"{kind}.s3.enabled": _switch(False), f"{kind}.s3.bucket": _text(), f"{kind}.s3.prefix": _text()}


def of_balancer(balancer: Record, partition: str) -> Table:
    table = {"deletion_protection.enabled": _switch(False), "load_balancing.cross_zone.enabled": _switch(False)}
    if balancer["Type"] == "gateway":
        return table
    table |= {**_logs("access_logs"), "zonal_shift.config.enabled": _switch(False)}
    if balancer["IpAddressType"] != "ipv4":
        table["ipv6.deny_all_igw_traffic"] = _switch(balancer["Scheme"] == "internal")
    if balancer["Type"] == "network":
        if partition != "aws-us-gov":
            table["dns_record.client_routing_policy"] = _choice(
                "any_availability_zone", "availability_zone_affinity", "partial_availability_zone_affinity"
            )
        return table | {"secondary_ips.auto_assigned.per_subnet": _number(0, 0, 7)}
    return table | {
        **_logs("connection_logs"),
        **_logs("health_check_logs"),
        "load_balancing.cross_zone.enabled": _choice("true"),
        "idle_timeout.timeout_seconds": _number(60, 1, 4000),
        "client_keep_alive.seconds": _number(3600, 60, 604800),
        "routing.http.desync_mitigation_mode": _choice("defensive", "monitor", "strictest"),
        "routing.http.drop_invalid_header_fields.enabled": _switch(False),
        "routing.http.preserve_host_header.enabled": _switch(False),
        "routing.http.x_amzn_tls_version_and_cipher_suite.enabled": _switch(False),
        "routing.http.x_amzn_tls_kx.enabled": _switch(False),
        "routing.http.xff_client_port.enabled": _switch(False),
        "routing.http.xff_header_processing.mode": _choice("append", "preserve", "remove"),
        "routing.http2.enabled": _switch(True),
        "waf.fail_open.enabled": _switch(False),
    }


def of_target_group(group: Record) -> Table:
    if group["TargetType"] == "lambda":
        return {"lambda.multi_value_headers.enabled": _switch(False)}
    table = {"deregistration_delay.timeout_seconds": _number(300, 0, 3600), "stickiness.enabled": _switch(False)}
    if group["Protocol"] == "GENEVE":
        return table | {
            "stickiness.type": _choice("source_ip_dest_ip_proto", "source_ip_dest_ip"),
            "target_failover.on_deregistration": _choice("no_rebalance", "rebalance"),
            "target_failover.on_unhealthy": _choice("no_rebalance", "rebalance"),
            "send_tcp_reset.on_deregistration.enabled": _switch(False),
            "send_tcp_reset.on_unhealthy.enabled": _switch(False),
        }
    table |= {
        "load_balancing.cross_zone.enabled": _choice("use_load_balancer_configuration", "true", "false"),
        "target_group_health.dns_failover.minimum_healthy_targets.count": _number(1, 1, 2**31 - 1, "off"),
        "target_group_health.dns_failover.minimum_healthy_targets.percentage": _number("off", 1, 100, "off"),
        "target_group_health.unhealthy_state_routing.minimum_healthy_targets.count": _number(1, 1, 2**31 - 1),
        "target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage": _number("off", 1, 100, "off"),
    }
    return table | (_of_web_group(group) if group["Protocol"] in WEB else _of_network_group(group))


def _of_web_group(group: Record) -> Table:
    table = {
        "load_balancing.algorithm.type": _choice("round_robin", "least_outstanding_requests", "weighted_random"),
        "load_balancing.algorithm.anomaly_mitigation": _choice("off", "on"),
        "slow_start.duration_seconds": _number(0, 30, 900, "0"),
        "stickiness.type": _choice("lb_cookie", "app_cookie"),
        "stickiness.app_cookie.cookie_name": _text("(?!AWSALB).+"),
        "stickiness.app_cookie.duration_seconds": _number(86400, 1, 604800),
        "stickiness.lb_cookie.duration_seconds": _number(86400, 1, 604800),
    }
    if group["ProtocolVersion"] != "HTTP1":
        table["routing.http2.rst_stream_error_forwarding.enabled"] = _switch(False)
    if group["ProtocolVersion"] == "HTTP2":
        table["waf.http2.traffic_inspection_behavior"] = _choice("inspect_immediately", "inspect_after_sufficient_data")
    return table


def _of_network_group(group: Record) -> Table:
    udp = group["Protocol"] in ("UDP", "TCP_UDP")
    preserves = group["TargetType"] != "ip" or group["Protocol"] not in ("TCP", "TLS")
    table = {
        "stickiness.type": _choice("source_ip"),
        "deregistration_delay.connection_termination.enabled": _switch(udp),
        "preserve_client_ip.enabled": _choice("true") if udp else _switch(preserves),
        "proxy_protocol_v2.enabled": _switch(False),
    }
    if group["TargetType"] == "alb":
        return table
    return table | {
        "target_health_state.unhealthy.connection_termination.enabled": _switch(True),
        "target_health_state.unhealthy.draining_interval_seconds": _number(0, 0, 360000),
    }


def of_listener(listener: Record) -> Table:
    protocol = listener.get("Protocol", "GENEVE")
    idle = {"tcp.idle_timeout.seconds": _number(350, 60, 6000)}
    if protocol == "GENEVE":
        return idle | {"send_tcp_reset.on_idle_timeout.enabled": _switch(False)}
    if protocol not in WEB:
        return idle if protocol.startswith("TCP") else {}
    values = {
        "strict_transport_security": _text(),
        "access_control_allow_origin": _text(),
        "access_control_allow_methods": _text(),
        "access_control_allow_headers": _text(),
        "access_control_allow_credentials": _text("true"),
        "access_control_expose_headers": _text(),
        "access_control_max_age": _number("", 0, 86400, ""),
        "content_security_policy": _text(),
        "x_content_type_options": _text("nosniff"),
        "x_frame_options": _text("DENY|SAMEORIGIN|ALLOW-FROM .+"),
    }
    table = {f"routing.http.response.{header}.header_value": value for header, value in values.items()}
    if protocol == "HTTPS":
        parts = ("", "_serial_number", "_issuer", "_subject", "_validity", "_leaf")
        for header in ["tls_version", "tls_cipher_suite", *(f"mtls_clientcert{part}" for part in parts)]:
            table[f"routing.http.request.x_amzn_{header}.header_name"] = _text(r"[\w!#$%&'*+.^`|~-]+")
    return table | {"routing.http.response.server.enabled": _switch(True)}
