//! The nested attributes of a load balancer.

use tfwasm_sdk::prelude::*;

pub const NAME: &str = "[0-9a-z]([0-9a-z-]{0,61}[0-9a-z])?";
const SECONDS: &str = r"(0|[1-9][0-9]{0,11})(\.[0-9]{1,9})?s";

#[derive(Schema)]
pub struct Network {
    /// The network's id.
    #[tf(replace, format = "uuid")]
    network_id: String,
    /// What lies in the network.
    #[tf(replace, one_of = "ROLE_LISTENERS_AND_TARGETS")]
    role: String,
}

#[derive(Schema)]
pub struct Listener {
    /// A name for people. By default it is made of the protocol and the port, as `tcp-443`.
    #[tf(optional, computed, changes_with = "listeners")]
    display_name: Option<String>,
    /// The port that clients connect to.
    #[tf(min = 1)]
    pub port: u16,
    /// How traffic is passed on.
    #[tf(one_of = "PROTOCOL_TCP, PROTOCOL_UDP, PROTOCOL_TCP_PROXY, PROTOCOL_TLS_PASSTHROUGH")]
    pub protocol: String,
    /// The name of the pool that gets the traffic.
    pub target_pool: String,
    /// The domains that a TLS passthrough listener answers for.
    #[tf(deprecated = "STACKIT is withdrawing it; an application load balancer routes by domain")]
    pub server_name_indicators: Option<Vec<ServerName>>,
    /// Settings for every protocol but UDP. Connections may idle for 300 seconds by default, and 3600 at most.
    pub tcp: Option<Idle>,
    /// Settings for UDP. Sessions may idle for 60 seconds by default, and 120 at most.
    pub udp: Option<Idle>,
}

impl Listener {
    pub fn is_udp(&self) -> bool {
        self.protocol == "PROTOCOL_UDP"
    }

    /// Its domains; for a listener that takes any, one empty name.
    pub fn domains(&self) -> Vec<String> {
        let named = self.server_name_indicators.iter().flatten().map(|domain| domain.name.clone().unwrap_or_default());
        Some(named.collect::<Vec<_>>()).filter(|names| !names.is_empty()).unwrap_or_else(|| vec![String::new()])
    }
}

#[derive(Schema)]
pub struct ServerName {
    /// A domain name.
    #[tf(min_length = 1)]
    name: Option<String>,
}

#[derive(Schema)]
pub struct Idle {
    /// How long a connection may be silent before it is closed, in seconds, as `"30s"`.
    #[tf(pattern = SECONDS, equivalence = "duration")]
    idle_timeout: Option<String>,
}

impl Idle {
    pub fn seconds(&self) -> Option<f64> {
        self.idle_timeout.as_ref()?.strip_suffix('s')?.parse().ok()
    }
}

#[derive(Schema)]
pub struct Options {
    /// The address ranges that may connect. An empty set admits everyone.
    #[tf(optional, computed, set, format = "cidr", equivalence = "cidr")]
    pub acl: Option<Vec<String>>,
    /// Whether the balancer has only a private address.
    #[tf(optional, computed, replace)]
    pub private_network_only: Option<bool>,
    /// Where logs and metrics are pushed.
    #[tf(optional, computed)]
    pub observability: Option<Observability>,
}

#[derive(Schema)]
pub struct Observability {
    /// Where logs go.
    #[tf(optional, computed)]
    logs: Option<Push>,
    /// Where metrics go.
    #[tf(optional, computed)]
    metrics: Option<Push>,
}

#[derive(Schema)]
pub struct Push {
    /// The `credentials_ref` of the observability credential to log in with.
    #[tf(optional, computed)]
    credentials_ref: Option<String>,
    /// The address to push to.
    #[tf(optional, computed)]
    push_url: Option<String>,
}

#[derive(Schema)]
pub struct Pool {
    /// The name by which listeners refer to the pool.
    #[tf(pattern = NAME)]
    pub name: String,
    /// The port that the targets listen on.
    #[tf(min = 1)]
    target_port: u16,
    /// The servers that share the traffic.
    #[tf(required, min_items = 1, max_items = 1000)]
    pub targets: Vec<Target>,
    /// How targets are probed.
    #[tf(optional, computed, changes_with = "target_pools")]
    pub active_health_check: Option<HealthCheck>,
    /// Whether a client keeps reaching the same target.
    #[tf(computed, default = Persistence::OFF)]
    pub session_persistence: Option<Persistence>,
}

#[derive(Schema)]
pub struct Target {
    /// A name for people, which may repeat.
    #[tf(pattern = "[0-9a-zA-Z]([0-9a-zA-Z-]{0,61}[0-9a-zA-Z])?")]
    display_name: String,
    /// Its address, which no other target of the pool may have.
    #[tf(format = "ip", equivalence = "cidr")]
    pub ip: String,
}

#[derive(Schema)]
pub struct HealthCheck {
    /// How many probes must pass before a target gets traffic.
    #[tf(optional, computed, changes_with = "target_pools", min = 1, max = 1_000_000)]
    healthy_threshold: Option<u32>,
    /// How many probes must fail before a target gets none.
    #[tf(optional, computed, changes_with = "target_pools", min = 1, max = 1_000_000)]
    unhealthy_threshold: Option<u32>,
    /// The time between probes, in seconds, as `"3s"`.
    #[tf(optional, computed, changes_with = "target_pools", pattern = SECONDS, equivalence = "duration")]
    interval: Option<String>,
    /// The most that is added to the interval at random, in seconds.
    #[tf(optional, computed, changes_with = "target_pools", pattern = SECONDS, equivalence = "duration")]
    interval_jitter: Option<String>,
    /// How long a probe may take, in seconds.
    #[tf(optional, computed, changes_with = "target_pools", pattern = SECONDS, equivalence = "duration")]
    timeout: Option<String>,
}

impl HealthCheck {
    /// The API may send `"0s"` for a time that nobody set.
    pub fn hide_zeros(&mut self, known: Option<&HealthCheck>) {
        let set = known.map(|known| [&known.interval, &known.interval_jitter, &known.timeout].map(Option::is_some));
        let times = [&mut self.interval, &mut self.interval_jitter, &mut self.timeout];
        for (time, is_set) in times.into_iter().zip(set.unwrap_or_default()) {
            time.take_if(|time| !is_set && time == "0s");
        }
    }
}

#[derive(Schema)]
pub struct Persistence {
    /// Whether all connections from one address go to one target.
    #[tf(computed, default = false)]
    use_source_ip_address: bool,
}

impl Persistence {
    pub const OFF: Persistence = Persistence { use_source_ip_address: false };
}

impl From<Persistence> for Value {
    fn from(persistence: Persistence) -> Value {
        persistence.to_value()
    }
}
