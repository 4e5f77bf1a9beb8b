//! A machine's nested arguments. They have the names that Fly's API gives them.

use tfwasm_sdk::prelude::*;

#[derive(Schema)]
pub struct Mount {
    /// Where the volume appears in the machine.
    #[tf(pattern = "/.*")]
    path: String,
    /// The id of the volume.
    #[tf(replace, min_length = 1)]
    pub volume: String,
}

#[derive(Schema)]
pub struct ProxiedService {
    /// The transport protocol.
    #[tf(one_of = "tcp, udp")]
    protocol: String,
    /// The port on which the machine listens.
    #[tf(min = 1)]
    internal_port: u16,
    /// The public ports.
    #[tf(required)]
    pub ports: Vec<Port>,
    /// Whether the proxy starts a stopped machine when a request comes. Unset leaves it as it is.
    #[tf(optional, computed, changes_with = "services")]
    autostart: Option<bool>,
    /// What the proxy does to an idle machine. Unset leaves it as it is.
    #[tf(optional, computed, changes_with = "services", one_of = "off, stop, suspend")]
    autostop: Option<String>,
    /// How many machines `autostop` leaves running in the app's primary region.
    #[tf(optional, computed)]
    min_machines_running: Option<u32>,
    /// How much load the proxy sends to the machine.
    #[tf(optional, computed)]
    pub concurrency: Option<Concurrency>,
    /// Health checks. The proxy sends nothing to a machine that fails one.
    #[tf(optional, computed)]
    checks: Option<Vec<ServiceCheck>>,
}

#[derive(Schema)]
pub struct Port {
    /// One public port.
    #[tf(min = 1, exactly_one_of = "port, start_port")]
    port: Option<u16>,
    /// The first port of a range.
    #[tf(min = 1, requires = "end_port")]
    pub start_port: Option<u16>,
    /// The last port of a range.
    #[tf(min = 1, requires = "start_port")]
    pub end_port: Option<u16>,
    /// What the proxy does with a connection, such as `tls` and `http`.
    #[tf(min_length = 1)]
    handlers: Vec<String>,
    /// Whether HTTP is redirected to HTTPS.
    #[tf(optional, computed, default = false)]
    force_https: bool,
}

#[derive(Schema)]
pub struct Concurrency {
    /// What the limits count. Fly's default is `connections`.
    #[tf(rename = "type", one_of = "connections, requests")]
    kind: Option<String>,
    /// Above this, the proxy prefers other machines.
    #[tf(min = 1)]
    pub soft_limit: Option<u32>,
    /// At this, the proxy sends no more.
    #[tf(min = 1)]
    pub hard_limit: Option<u32>,
}

#[derive(Schema)]
pub struct MachineCheck {
    /// The port to connect to.
    #[tf(min = 1)]
    port: u16,
    /// With `readiness`, the proxy sends nothing to a machine that fails it. Fly's default is `informational`.
    #[tf(one_of = "informational, readiness")]
    kind: Option<String>,
    #[tf(flatten)]
    probe: Probe,
}

#[derive(Schema)]
pub struct ServiceCheck {
    /// The port to connect to, if it is not the service's `internal_port`.
    #[tf(min = 1)]
    port: Option<u16>,
    #[tf(flatten)]
    probe: Probe,
}

#[derive(Schema)]
pub struct Probe {
    /// Whether it only connects, or makes a request.
    #[tf(rename = "type", one_of = "tcp, http")]
    check_type: String,
    /// The time between checks, such as `15s`.
    #[tf(equivalence = "duration", pattern = r"([0-9]+(\.[0-9]+)?(ms|s|m|h))+")]
    interval: Option<String>,
    /// How long one check may take.
    #[tf(equivalence = "duration", pattern = r"([0-9]+(\.[0-9]+)?(ms|s|m|h))+")]
    timeout: Option<String>,
    /// How long after a start the checks begin.
    #[tf(equivalence = "duration", pattern = r"([0-9]+(\.[0-9]+)?(ms|s|m|h))+")]
    grace_period: Option<String>,
    /// The path to request.
    #[tf(allowed_when = "type == http", required_when = "type == http", min_length = 1)]
    path: Option<String>,
    /// The request's method.
    #[tf(allowed_when = "type == http", equivalence = "case", min_length = 1)]
    method: Option<String>,
    /// Whether the request uses TLS.
    #[tf(allowed_when = "type == http", one_of = "http, https")]
    protocol: Option<String>,
    /// The request's headers.
    #[tf(allowed_when = "type == http")]
    headers: Option<Vec<Header>>,
    /// The name that the certificate must have.
    #[tf(allowed_when = "type == http", min_length = 1)]
    tls_server_name: Option<String>,
    /// Whether any certificate will do.
    #[tf(allowed_when = "type == http")]
    tls_skip_verify: Option<bool>,
}

#[derive(Schema)]
pub struct Header {
    /// The header's name.
    #[tf(min_length = 1)]
    name: String,
    /// Its values.
    #[tf(required, min_items = 1)]
    values: Vec<String>,
}

#[derive(Schema)]
pub struct Restart {
    /// After which exits Fly starts the machine again.
    #[tf(one_of = "no, always, on-failure")]
    policy: String,
    /// How often it tries within five minutes. Fly's default is 10.
    #[tf(min = 1, allowed_when = "policy == on-failure")]
    max_retries: Option<u32>,
}

#[derive(Schema)]
pub struct File {
    /// Where the file is written.
    #[tf(pattern = "/.+")]
    pub guest_path: String,
    /// Its contents in base64, as `base64encode` and `filebase64` give them.
    #[tf(sensitive, exactly_one_of = "raw_value, secret_name", pattern = "[A-Za-z0-9+/]*={0,2}")]
    raw_value: Option<String>,
    /// The name of a secret that holds its contents in base64.
    #[tf(min_length = 1)]
    secret_name: Option<String>,
    /// Its permissions as a decimal number, such as `parseint("600", 8)`.
    #[tf(min = 1, max = 4095)]
    mode: Option<u32>,
}

#[derive(Schema)]
pub struct StopConfig {
    /// The signal that asks the process to end. Fly's default is `SIGINT`.
    #[tf(one_of = "SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGUSR1, SIGUSR2, SIGTERM")]
    signal: Option<String>,
    /// How long it then has before it is killed, such as `30s`.
    #[tf(equivalence = "duration", pattern = r"([0-9]+(\.[0-9]+)?(ms|s|m|h))+")]
    timeout: Option<String>,
}
