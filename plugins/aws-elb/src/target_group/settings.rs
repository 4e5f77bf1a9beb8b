//! The arguments that the API keeps as attributes.

use tfwasm_sdk::prelude::*;

use self::Traffic::{Balancer, Function, Gateway, Network, Web};
use crate::attributes::{self, Attributes, Block, Key};

/// What a group carries, which decides the attributes that it has.
#[derive(Clone, Copy, PartialEq)]
pub enum Traffic {
    Web,
    Network,
    Gateway,
    Function,
    Balancer,
}

impl Traffic {
    pub fn of(target_type: &str, protocol: &str) -> Traffic {
        match (target_type, protocol) {
            ("lambda", _) => Function,
            ("alb", _) => Balancer,
            (_, "HTTP" | "HTTPS") => Web,
            (_, "GENEVE") => Gateway,
            _ => Network,
        }
    }

    /// Whether its targets are instances or IP addresses.
    fn has_addresses(self) -> bool {
        !matches!(self, Function | Balancer)
    }
}

const KEYS: &[(Key, &[Traffic])] = &[
    (("deregistration_delay", "deregistration_delay.timeout_seconds"), &[Web, Network, Gateway]),
    (("connection_termination", "deregistration_delay.connection_termination.enabled"), &[Network]),
    (("lambda_multi_value_headers_enabled", "lambda.multi_value_headers.enabled"), &[Function]),
    (("load_balancing_algorithm_type", "load_balancing.algorithm.type"), &[Web]),
    (("load_balancing_anomaly_mitigation", "load_balancing.algorithm.anomaly_mitigation"), &[Web]),
    (("load_balancing_cross_zone_enabled", "load_balancing.cross_zone.enabled"), &[Web, Network]),
    (("preserve_client_ip", "preserve_client_ip.enabled"), &[Network]),
    (("proxy_protocol_v2", "proxy_protocol_v2.enabled"), &[Network]),
    (("slow_start", "slow_start.duration_seconds"), &[Web]),
];
const HEALTH_STATE: &[Key] = &[
    ("enable_unhealthy_connection_termination", "unhealthy.connection_termination.enabled"),
    ("unhealthy_draining_interval", "unhealthy.draining_interval_seconds"),
];
const THRESHOLDS: &[Key] = &[
    ("minimum_healthy_targets_count", "minimum_healthy_targets.count"),
    ("minimum_healthy_targets_percentage", "minimum_healthy_targets.percentage"),
];
const LB_COOKIE: &[Key] = &[("cookie_duration", "lb_cookie.duration_seconds")];
const APP_COOKIE: &[Key] =
    &[("cookie_duration", "app_cookie.duration_seconds"), ("cookie_name", "app_cookie.cookie_name")];
const PERCENTAGE: &str = r"off|100|[1-9]\d?";

// The plain fields have no `applies_when`: hashicorp/aws expects them in the state even where they mean nothing.
#[derive(Schema)]
pub struct Settings {
    /// The seconds for which a deregistered target drains.
    #[tf(default = "300", pattern = r"\d+", max = 3600)]
    deregistration_delay: Option<String>,
    /// Whether a Network Load Balancer closes the connections that are left when draining ends.
    #[tf(optional, computed)]
    connection_termination: Option<bool>,
    /// Whether a Lambda function gets repeated headers and query parameters as lists.
    #[tf(default = false)]
    lambda_multi_value_headers_enabled: Option<bool>,
    /// How an Application Load Balancer picks a target.
    #[tf(optional, computed, one_of = "round_robin, least_outstanding_requests, weighted_random")]
    load_balancing_algorithm_type: Option<String>,
    /// Whether `weighted_random` sends less to targets that fail more than the others.
    #[tf(optional, computed, one_of = "on, off")]
    load_balancing_anomaly_mitigation: Option<String>,
    /// Whether traffic may cross into other zones.
    #[tf(optional, computed, one_of = "true, false, use_load_balancer_configuration")]
    load_balancing_cross_zone_enabled: Option<String>,
    /// Whether the targets of a Network Load Balancer see the client's address.
    #[tf(optional, computed, one_of = "true, false")]
    #[tf(refuse_when = "/protocol == UDP|TCP_UDP && preserve_client_ip == false: UDP always keeps the address.")]
    preserve_client_ip: Option<String>,
    /// Whether a Network Load Balancer starts each connection with a Proxy Protocol header.
    #[tf(default = false)]
    proxy_protocol_v2: Option<bool>,
    /// The seconds, from 30, over which a new target works up to its full share. 0 turns this off.
    #[tf(default = 0, max = 900)]
    #[tf(refuse_when = "slow_start && load_balancing_algorithm_type != round_robin: A slow start needs round_robin.")]
    slow_start: Option<u32>,
    /// Keeps each client with one target.
    #[tf(block, optional, computed, applies_when = "/target_type == instance|ip")]
    stickiness: Option<Stickiness>,
    /// What a Gateway Load Balancer does with the flows of a target that it loses.
    #[tf(block, optional, computed, applies_when = "/protocol == GENEVE")]
    #[tf(refuse_when = "target_failover.1: A group takes one such block.")]
    target_failover: Vec<Failover>,
    /// What a Network Load Balancer does with the connections of an unhealthy target.
    #[tf(block, optional, computed, applies_when = "/target_type == instance|ip && /protocol == TCP|TLS")]
    #[tf(refuse_when = "target_health_state.1: A group takes one such block.")]
    target_health_state: Vec<HealthState>,
    /// What happens when too few targets are healthy.
    #[tf(block, optional, computed, applies_when = "/target_type == instance|ip && /protocol != GENEVE")]
    target_group_health: Option<GroupHealth>,
}

#[derive(Schema)]
struct Stickiness {
    /// Whether it is on.
    #[tf(default = true, refuse_when = "enabled && /protocol == TLS: TLS cannot be sticky.")]
    enabled: bool,
    /// What tells clients apart.
    #[tf(one_of = "lb_cookie, app_cookie, source_ip, source_ip_dest_ip, source_ip_dest_ip_proto")]
    #[tf(refuse_when = "/protocol == HTTP|HTTPS && type != lb_cookie|app_cookie: HTTP sticks by a cookie.")]
    #[tf(refuse_when = "/protocol != HTTP|HTTPS|GENEVE && type != source_ip: TCP and UDP stick by source_ip.")]
    #[tf(refuse_when = "/protocol == GENEVE && type == lb_cookie|app_cookie|source_ip: GENEVE sticks by both ends.")]
    r#type: String,
    /// The seconds for which a cookie lasts.
    #[tf(default = 86400, max = 604800, applies_when = "/protocol == HTTP|HTTPS")]
    cookie_duration: Option<u32>,
    /// The name of the application's own cookie.
    #[tf(applies_when = "type == app_cookie", required_when = "type == app_cookie && enabled")]
    cookie_name: Option<String>,
}

#[derive(Schema)]
struct Failover {
    /// When the target is deregistered.
    #[tf(required, one_of = "rebalance, no_rebalance")]
    on_deregistration: Option<String>,
    /// When the target is unhealthy. The two must be the same.
    #[tf(required, one_of = "rebalance, no_rebalance")]
    on_unhealthy: Option<String>,
}

#[derive(Schema)]
struct HealthState {
    /// Whether they are closed at once.
    #[tf(required)]
    enable_unhealthy_connection_termination: Option<bool>,
    /// Otherwise, the seconds for which they drain.
    #[tf(default = 0, max = 360000)]
    #[tf(refuse_when = "enable_unhealthy_connection_termination && unhealthy_draining_interval: None are left open.")]
    unhealthy_draining_interval: Option<u32>,
}

#[derive(Schema)]
struct GroupHealth {
    /// Below these, the zone is taken out of DNS.
    #[tf(block, optional, computed)]
    dns_failover: Option<DnsFailover>,
    /// Below these, unhealthy targets get traffic too.
    #[tf(block, optional, computed)]
    unhealthy_state_routing: Option<Routing>,
}

#[derive(Schema)]
struct DnsFailover {
    /// A number of healthy targets, or `off`.
    #[tf(default = "off", pattern = r"off|[1-9]\d*")]
    minimum_healthy_targets_count: Option<String>,
    /// A percentage of the targets, or `off`.
    #[tf(default = "off", pattern = PERCENTAGE)]
    minimum_healthy_targets_percentage: Option<String>,
}

#[derive(Schema)]
struct Routing {
    /// A number of healthy targets.
    #[tf(default = 1, min = 1)]
    minimum_healthy_targets_count: Option<u32>,
    /// A percentage of the targets, or `off`.
    #[tf(default = "off", pattern = PERCENTAGE)]
    minimum_healthy_targets_percentage: Option<String>,
}

/// What a new group has without being told.
fn keys(wanted: impl Fn(&[Traffic]) -> bool) -> Vec<Key<'static>> {
    KEYS.iter().filter(|(_, kinds)| wanted(kinds)).map(|(key, _)| *key).collect()
}

fn blocks(stickiness: &str) -> [Block<'static>; 6] {
    [
        ("stickiness", &[("enabled", "enabled"), ("type", "type")]),
        ("stickiness", if stickiness == "app_cookie" { APP_COOKIE } else { LB_COOKIE }),
        ("target_failover", &[("on_deregistration", "on_deregistration"), ("on_unhealthy", "on_unhealthy")]),
        ("target_health_state", HEALTH_STATE),
        ("target_group_health.dns_failover", THRESHOLDS),
        ("target_group_health.unhealthy_state_routing", THRESHOLDS),
    ]
}

impl Settings {
    pub fn write(&self, traffic: Traffic) -> Attributes {
        let mut all = attributes::write(self, &keys(|kinds| kinds.contains(&traffic)));
        all.extend(attributes::write_blocks(self, &blocks(self.stickiness.as_ref().map_or("", |block| &block.r#type))));
        all
    }

    /// What the API leaves out has its default or, if this kind of group lacks it, its prior value.
    pub fn read(live: &Attributes, traffic: Traffic, prior: Option<&Settings>) -> Result<Settings> {
        let unlisted = match prior {
            Some(prior) => {
                let lacking = keys(|kinds| !kinds.contains(&traffic));
                attributes::read_over::<Value>(Settings::defaults(), &attributes::write(prior, &lacking), &lacking)?
            }
            None => Value::Null,
        };
        let listed = keys(|kinds| kinds.contains(&traffic) || traffic.has_addresses() && kinds != [Function]);
        let blocks = blocks(live.get("stickiness.type").map_or("", String::as_str));
        attributes::read_over(attributes::with_blocks(unlisted, live, &blocks), live, &listed)
    }

    pub fn mitigates_in_vain(&self) -> bool {
        self.load_balancing_anomaly_mitigation.as_deref() == Some("on")
            && self.load_balancing_algorithm_type.as_ref().is_some_and(|algorithm| algorithm != "weighted_random")
    }

    pub fn validate(&self, traffic: Traffic, protocol: &str, report: &Report) {
        let (values, defaults) = (self.to_value(), Settings::defaults());
        let asks_for = |name: &str| !values[name].is_zero() && values[name] != defaults[name];
        for (name, _) in keys(|kinds| !kinds.contains(&traffic)).into_iter().filter(|(name, _)| asks_for(name)) {
            match traffic.has_addresses() && name != "lambda_multi_value_headers_enabled" {
                true => report.error(name, format!("A {protocol} target group has no `{name}`. Remove it.")),
                false => report.warn(name, format!("`{name}` has no effect with this `target_type`.")),
            }
        }
        if (1..30).contains(&self.slow_start.unwrap_or_default()) {
            report.error("slow_start", "A slow start lasts from 30 to 900 seconds, or 0.");
        }
        if self.mitigates_in_vain() {
            report.error("load_balancing_anomaly_mitigation", "Mitigation needs `weighted_random`.");
        }
        if self.target_failover.iter().any(|block| block.on_deregistration != block.on_unhealthy) {
            report.error("target_failover", "`on_deregistration` and `on_unhealthy` must be the same.");
        }
    }
}
