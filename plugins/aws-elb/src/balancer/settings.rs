//! The arguments that the API keeps as attributes.

use tfwasm_sdk::prelude::*;

use super::logs::Logs;
use super::{Balancer, KIND};
use crate::api::Elb;
use crate::arn;
use crate::attributes::{self, Attributes, Key};

const CROSS_ZONE: &str = "enable_cross_zone_load_balancing";
const KEYS: &[Key] = &[
    ("client_keep_alive", "client_keep_alive.seconds"),
    ("desync_mitigation_mode", "routing.http.desync_mitigation_mode"),
    ("dns_record_client_routing_policy", "dns_record.client_routing_policy"),
    ("drop_invalid_header_fields", "routing.http.drop_invalid_header_fields.enabled"),
    ("enable_cross_zone_load_balancing", "load_balancing.cross_zone.enabled"),
    ("enable_deletion_protection", "deletion_protection.enabled"),
    ("enable_http2", "routing.http2.enabled"),
    ("enable_tls_version_and_cipher_suite_headers", "routing.http.x_amzn_tls_version_and_cipher_suite.enabled"),
    ("enable_waf_fail_open", "waf.fail_open.enabled"),
    ("enable_xff_client_port", "routing.http.xff_client_port.enabled"),
    ("enable_zonal_shift", "zonal_shift.config.enabled"),
    ("idle_timeout", "idle_timeout.timeout_seconds"),
    ("preserve_host_header", "routing.http.preserve_host_header.enabled"),
    ("secondary_ips_auto_assigned_per_subnet", "secondary_ips.auto_assigned.per_subnet"),
    ("xff_header_processing_mode", "routing.http.xff_header_processing.mode"),
];

#[derive(Schema)]
pub struct Settings {
    /// Whether AWS refuses to delete it.
    #[tf(default = false)]
    enable_deletion_protection: Option<bool>,
    /// Whether traffic may cross into other zones; false by default. In an Application Load Balancer it always may.
    enable_cross_zone_load_balancing: Option<bool>,
    /// Whether Application Recovery Controller may shift traffic away from a zone.
    #[tf(default = false, applies_when = "/load_balancer_type != gateway")]
    enable_zonal_shift: Option<bool>,
    /// The seconds for which a connection may be idle.
    #[tf(default = 60, min = 1, max = 4000, applies_when = "/load_balancer_type == application")]
    idle_timeout: Option<u32>,
    /// The seconds for which a client may keep one connection.
    #[tf(default = 3600, min = 60, max = 604800, applies_when = "/load_balancer_type == application")]
    client_keep_alive: Option<u32>,
    /// Whether clients may speak HTTP/2.
    #[tf(default = true, applies_when = "/load_balancer_type == application")]
    enable_http2: Option<bool>,
    /// How it treats requests that could be used to smuggle others.
    #[tf(default = "defensive", one_of = "monitor, defensive, strictest")]
    #[tf(applies_when = "/load_balancer_type == application")]
    desync_mitigation_mode: Option<String>,
    /// Whether it removes headers whose names are not valid.
    #[tf(default = false, applies_when = "/load_balancer_type == application", quiet)]
    drop_invalid_header_fields: Option<bool>,
    /// Whether targets get the `Host` header exactly as the client sent it.
    #[tf(default = false, applies_when = "/load_balancer_type == application")]
    preserve_host_header: Option<bool>,
    /// Whether targets get headers with the client's TLS version and cipher suite.
    #[tf(default = false, applies_when = "/load_balancer_type == application")]
    enable_tls_version_and_cipher_suite_headers: Option<bool>,
    /// Whether requests pass while AWS WAF cannot be reached.
    #[tf(default = false, applies_when = "/load_balancer_type == application")]
    enable_waf_fail_open: Option<bool>,
    /// Whether `X-Forwarded-For` includes the client's port.
    #[tf(default = false, applies_when = "/load_balancer_type == application")]
    enable_xff_client_port: Option<bool>,
    /// What it does to `X-Forwarded-For`.
    #[tf(default = "append", one_of = "append, preserve, remove", applies_when = "/load_balancer_type == application")]
    xff_header_processing_mode: Option<String>,
    /// How strongly DNS steers a client to an address in its own zone.
    #[tf(default = "any_availability_zone", applies_when = "/load_balancer_type == network")]
    #[tf(one_of = "any_availability_zone, availability_zone_affinity, partial_availability_zone_affinity")]
    dns_record_client_routing_policy: Option<String>,
    /// Further IPv4 addresses in each subnet. Lowering it replaces the load balancer.
    #[tf(optional, computed, max = 7, applies_when = "/load_balancer_type == network")]
    secondary_ips_auto_assigned_per_subnet: Option<u32>,
    /// A log of each request or TLS connection.
    #[tf(block, applies_when = "/load_balancer_type != gateway")]
    access_logs: Option<Logs>,
    /// A log of each connection from a client.
    #[tf(block, applies_when = "/load_balancer_type == application")]
    connection_logs: Option<Logs>,
    /// A log of each health check.
    #[tf(block, applies_when = "/load_balancer_type == application")]
    health_check_logs: Option<Logs>,
}

fn defaults(kind: &str) -> Value {
    let mut defaults =
        attributes::defaults::<Settings>(&Value::from_iter([("load_balancer_type".into(), kind.into())]));
    if kind == "network" {
        defaults.set("secondary_ips_auto_assigned_per_subnet", 0);
    }
    defaults.set(CROSS_ZONE, (kind != "application").then_some(false));
    defaults
}

/// Cross-zone balancing has a default, or no effect, by the kind of load balancer. It is not left to `applies_when`,
/// which would warn of the `true` that public modules pass to every kind.
pub fn plan(draft: &mut Draft<Balancer>) {
    let is_fixed = draft.plan.load_balancer_type == "application" || draft.unknown.load_balancer_type;
    match draft.prior {
        Some(_) if is_fixed => draft.keep(CROSS_ZONE),
        None if is_fixed => draft.set(CROSS_ZONE, Value::Unknown),
        _ if draft.plan_value[CROSS_ZONE].is_null() => draft.set(CROSS_ZONE, false),
        _ => {}
    }
}

impl Settings {
    fn logs(&self) -> [(&'static str, &Option<Logs>); 3] {
        [
            ("access_logs", &self.access_logs),
            ("connection_logs", &self.connection_logs),
            ("health_check_logs", &self.health_check_logs),
        ]
    }

    fn write(&self, kind: &str) -> Attributes {
        let logs = self.logs().into_iter().filter(|(name, _)| Logs::exist(name, kind));
        attributes::write(self, KEYS).into_iter().chain(logs.flat_map(|(name, logs)| Logs::write(logs, name))).collect()
    }

    /// Sends what differs from `prior`, which a new load balancer lacks.
    pub fn send(&self, elb: &Elb, arn: &str, kind: &str, prior: Option<&Settings>) -> Result<()> {
        let initial = Settings::from_value(&defaults(kind))?.write(kind);
        let mut planned = self.write(kind);
        let known = match prior {
            Some(prior) => prior.write(kind),
            // Other partitions lack some attributes, and refuse even their defaults.
            None if arn::partition(arn) != "aws" => initial.clone(),
            // As hashicorp/aws sends them: emulators report only the attributes that were sent.
            None => {
                planned = initial.clone().into_iter().chain(planned).filter(|(_, value)| !value.is_empty()).collect();
                Attributes::new()
            }
        };
        // Outposts, Local Zones and new regions lack some too. That is harmless for one that has its default.
        loop {
            let Err(error) = elb.set_attributes(&KIND, arn, &known, &planned) else { return Ok(()) };
            let says_lacking = ["not recognized", "not supported"].iter().any(|text| error.message.contains(text));
            let is_lacking = |key: &str| says_lacking && error.message.contains(key);
            let count = planned.len();
            planned.retain(|key, value| !(is_lacking(key) && initial.get(key) == Some(value)));
            if planned.len() == count {
                return Err(error);
            }
        }
    }

    /// With `with_defaults`, an attribute that the API leaves out has its default.
    pub fn read(live: &Attributes, kind: &str, with_defaults: bool) -> Result<Settings> {
        let logs = |name| Logs::exist(name, kind).then(|| Logs::read(live, name));
        Ok(Settings {
            access_logs: Some(Logs::read(live, "access_logs")),
            connection_logs: logs("connection_logs"),
            health_check_logs: logs("health_check_logs"),
            ..attributes::read_over(if with_defaults { defaults(kind) } else { Value::Null }, live, KEYS)?
        })
    }

    pub fn has_fewer_addresses_than(&self, prior: &Settings) -> bool {
        let counts = self.secondary_ips_auto_assigned_per_subnet.zip(prior.secondary_ips_auto_assigned_per_subnet);
        counts.is_some_and(|(planned, prior)| planned < prior)
    }

    pub fn validate(&self, kind: &str, report: &Report) {
        if kind == "application" && self.enable_cross_zone_load_balancing == Some(false) {
            let message = "It has no effect: an Application Load Balancer always balances across zones. To turn that \
                           off, set `load_balancing_cross_zone_enabled` on its target groups.";
            report.warn(CROSS_ZONE, message);
        }
        for (name, logs) in self.logs() {
            logs.iter().for_each(|logs| logs.validate(name, report));
        }
    }
}
