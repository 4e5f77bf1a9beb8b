//! The arguments that the API keeps as attributes.

use tfwasm_sdk::prelude::*;

use self::Traffic::{Balancer, Function, Gateway, Network, Web};
use crate::attributes::{self, Attributes, Key};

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
    pub fn has_addresses(self) -> bool {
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
const FAILOVER: &[Key] =
    &[("on_deregistration", "target_failover.on_deregistration"), ("on_unhealthy", "target_failover.on_unhealthy")];
const HEALTH_STATE: &[Key] = &[
    ("enable_unhealthy_connection_termination", "target_health_state.unhealthy.connection_termination.enabled"),
    ("unhealthy_draining_interval", "target_health_state.unhealthy.draining_interval_seconds"),
];
const DNS_FAILOVER: &[Key] = &[
    ("minimum_healthy_targets_count", "target_group_health.dns_failover.minimum_healthy_targets.count"),
    ("minimum_healthy_targets_percentage", "target_group_health.dns_failover.minimum_healthy_targets.percentage"),
];
const ROUTING: &[Key] = &[
    ("minimum_healthy_targets_count", "target_group_health.unhealthy_state_routing.minimum_healthy_targets.count"),
    (
        "minimum_healthy_targets_percentage",
        "target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage",
    ),
];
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
    preserve_client_ip: Option<String>,
    /// Whether a Network Load Balancer starts each connection with a Proxy Protocol header.
    #[tf(default = false)]
    proxy_protocol_v2: Option<bool>,
    /// The seconds, from 30, over which a new target works up to its full share. 0 turns this off.
    #[tf(default = 0, max = 900)]
    slow_start: Option<u32>,
    /// Keeps each client with one target.
    #[tf(block, optional, computed, applies_when = "/target_type == instance|ip")]
    stickiness: Option<Stickiness>,
    /// What a Gateway Load Balancer does with the flows of a target that it loses.
    #[tf(block, optional, computed, applies_when = "/protocol == GENEVE")]
    target_failover: Vec<Failover>,
    /// What a Network Load Balancer does with the connections of an unhealthy target.
    #[tf(block, optional, computed, applies_when = "/target_type == instance|ip && /protocol == TCP|TLS")]
    target_health_state: Vec<HealthState>,
    /// What happens when too few targets are healthy.
    #[tf(block, optional, computed, applies_when = "/target_type == instance|ip && /protocol != GENEVE")]
    target_group_health: Option<GroupHealth>,
}

#[derive(Schema)]
struct Stickiness {
    /// Whether it is on.
    #[tf(default = true)]
    enabled: bool,
    /// What tells clients apart.
    #[tf(one_of = "lb_cookie, app_cookie, source_ip, source_ip_dest_ip, source_ip_dest_ip_proto")]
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

fn defaults() -> Value {
    attributes::defaults::<Settings>(&Value::Null)
}

fn keys(wanted: impl Fn(&[Traffic]) -> bool) -> Vec<Key<'static>> {
    KEYS.iter().filter(|(_, kinds)| wanted(kinds)).map(|(key, _)| *key).collect()
}

fn stickiness_keys(kind: &str) -> Vec<Key<'static>> {
    let cookie: &[Key] = match kind {
        "lb_cookie" => &[("cookie_duration", "stickiness.lb_cookie.duration_seconds")],
        "app_cookie" => &[
            ("cookie_duration", "stickiness.app_cookie.duration_seconds"),
            ("cookie_name", "stickiness.app_cookie.cookie_name"),
        ],
        _ => &[],
    };
    [&[("enabled", "stickiness.enabled"), ("type", "stickiness.type")], cookie].concat()
}

impl Settings {
    /// What a new group has without being told.
    pub fn initial() -> Result<Settings> {
        Settings::from_value(&defaults())
    }

    pub fn write(&self, traffic: Traffic) -> Attributes {
        let mut all = attributes::write(self, &keys(|kinds| kinds.contains(&traffic)));
        all.extend(self.stickiness.iter().flat_map(|block| attributes::write(block, &stickiness_keys(&block.r#type))));
        all.extend(self.target_failover.iter().flat_map(|block| attributes::write(block, FAILOVER)));
        all.extend(self.target_health_state.iter().flat_map(|block| attributes::write(block, HEALTH_STATE)));
        if let Some(health) = &self.target_group_health {
            all.extend(attributes::write(&health.dns_failover, DNS_FAILOVER));
            all.extend(attributes::write(&health.unhealthy_state_routing, ROUTING));
        }
        all
    }

    /// What the API leaves out has its default or, if this kind of group lacks it, its prior value.
    pub fn read(live: &Attributes, traffic: Traffic, prior: Option<&Settings>) -> Result<Settings> {
        let unlisted = match prior {
            Some(prior) => {
                let lacking = keys(|kinds| !kinds.contains(&traffic));
                attributes::read_over::<Value>(defaults(), &attributes::write(prior, &lacking), &lacking)?
            }
            None => Value::Null,
        };
        let listed = keys(|kinds| kinds.contains(&traffic) || traffic.has_addresses() && kinds != [Function]);
        let stickiness = stickiness_keys(live.get("stickiness.type").map_or("", String::as_str));
        Ok(Settings {
            stickiness: Some(attributes::read(live, &stickiness)?),
            target_failover: vec![attributes::read(live, FAILOVER)?],
            target_health_state: vec![attributes::read(live, HEALTH_STATE)?],
            target_group_health: Some(GroupHealth {
                dns_failover: Some(attributes::read(live, DNS_FAILOVER)?),
                unhealthy_state_routing: Some(attributes::read(live, ROUTING)?),
            }),
            ..attributes::read_over(unlisted, live, &listed)?
        })
    }

    pub fn mitigates_in_vain(&self) -> bool {
        self.load_balancing_anomaly_mitigation.as_deref() == Some("on")
            && self.load_balancing_algorithm_type.as_ref().is_some_and(|algorithm| algorithm != "weighted_random")
    }

    pub fn validate(&self, traffic: Traffic, protocol: &str, report: &Report) {
        let (values, defaults) = (self.to_value(), defaults());
        let asks_for = |name: &str| !values[name].is_zero() && values[name] != defaults[name];
        for (name, _) in keys(|kinds| !kinds.contains(&traffic)).into_iter().filter(|(name, _)| asks_for(name)) {
            match traffic.has_addresses() && name != "lambda_multi_value_headers_enabled" {
                true => report.error(name, format!("A {protocol} target group has no `{name}`. Remove it.")),
                false => report.warn(name, format!("`{name}` has no effect with this `target_type`.")),
            }
        }
        for (_, path, message) in self.mistakes(traffic, protocol).into_iter().filter(|(is_made, ..)| *is_made) {
            report.error(path, message);
        }
    }

    /// What AWS refuses: whether the settings do it, where, and why it is wrong.
    fn mistakes(&self, traffic: Traffic, protocol: &str) -> Vec<(bool, &str, &str)> {
        let (kinds, sticks_by): (&[&str], _) = match traffic {
            Web => (&["lb_cookie", "app_cookie"], "HTTP and HTTPS stick by lb_cookie or app_cookie."),
            Network => (&["source_ip"], "TCP and UDP stick by source_ip."),
            Gateway => {
                (&["source_ip_dest_ip", "source_ip_dest_ip_proto"], "GENEVE sticks by source_ip_dest_ip[_proto].")
            }
            Function | Balancer => return Vec::new(),
        };
        let (sticky, slow_start) = (self.stickiness.as_ref(), self.slow_start.unwrap_or_default());
        let is_round_robin = self.load_balancing_algorithm_type.as_ref().is_none_or(|kind| kind == "round_robin");
        let hides_client = self.preserve_client_ip.as_deref() == Some("false");
        let differs = self.target_failover.iter().any(|block| block.on_deregistration != block.on_unhealthy);
        let closes_and_drains = self.target_health_state.iter().any(|block| {
            block.enable_unhealthy_connection_termination == Some(true) && block.unhealthy_draining_interval > Some(0)
        });
        vec![
            (sticky.is_some_and(|block| !kinds.contains(&block.r#type.as_str())), "stickiness.0.type", sticks_by),
            (sticky.is_some_and(|block| block.enabled) && protocol == "TLS", "stickiness", "TLS cannot be sticky."),
            ((1..30).contains(&slow_start), "slow_start", "A slow start lasts from 30 to 900 seconds, or 0."),
            (slow_start > 0 && !is_round_robin, "slow_start", "A slow start needs the algorithm `round_robin`."),
            (self.mitigates_in_vain(), "load_balancing_anomaly_mitigation", "Mitigation needs `weighted_random`."),
            (hides_client && protocol.contains("UDP"), "preserve_client_ip", "UDP always keeps the client's address."),
            (differs, "target_failover", "`on_deregistration` and `on_unhealthy` must be the same."),
            (closes_and_drains, "target_health_state", "Connections that are closed at once cannot drain."),
            (self.target_failover.len() > 1, "target_failover", "A group takes one such block."),
            (self.target_health_state.len() > 1, "target_health_state", "A group takes one such block."),
        ]
    }
}
