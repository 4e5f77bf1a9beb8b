//! Where requests come in, and where they go.

use tfwasm_sdk::prelude::*;

#[derive(Schema)]
pub struct Domain {
    /// The domain name, which may start with `*.`.
    #[tf(key, equivalence = "case")]
    name: String,
    /// A note for people.
    #[tf(optional)]
    comment: String,
}

#[derive(Schema)]
struct SharedBackend {
    /// A name that no other backend has.
    #[tf(key)]
    name: String,
    /// The origin's hostname or IP address.
    address: String,
    /// The origin's port.
    #[tf(default = 80)]
    port: u16,
    /// Its share of the traffic when load is balanced.
    #[tf(default = 100)]
    weight: u32,
    /// The most connections to keep open to it.
    #[tf(default = 200)]
    max_conn: u32,
    /// How many errors mark it as down.
    #[tf(default = 0)]
    error_threshold: u32,
    /// Milliseconds to wait for a connection.
    #[tf(default = 1000)]
    connect_timeout: u32,
    /// Milliseconds to wait for the first byte.
    #[tf(default = 15000)]
    first_byte_timeout: u32,
    /// Milliseconds to wait for each later byte.
    #[tf(default = 10000)]
    between_bytes_timeout: u32,
    /// The name of its `healthcheck`.
    #[tf(optional)]
    healthcheck: String,
    /// The name of the `condition` under which it is chosen.
    #[tf(optional)]
    request_condition: String,
    /// The point of presence through which all requests to the origin go.
    #[tf(optional)]
    shield: String,
    /// The `Host` header to send.
    #[tf(optional)]
    override_host: String,
    /// Whether to connect with TLS.
    #[tf(default = false)]
    use_ssl: bool,
    /// Whether to verify the origin's certificate.
    #[tf(default = true)]
    ssl_check_cert: bool,
    /// The oldest TLS version to accept, such as `1.2`.
    #[tf(optional)]
    min_tls_version: String,
    /// The newest TLS version to accept.
    #[tf(optional)]
    max_tls_version: String,
    /// The ciphers to offer, as an OpenSSL list.
    #[tf(optional)]
    ssl_ciphers: String,
    /// The authority that signs the origin's certificate, as PEM.
    #[tf(optional)]
    ssl_ca_cert: String,
    /// The name that the origin's certificate must have.
    #[tf(optional)]
    ssl_cert_hostname: String,
    /// The name to ask for in the TLS handshake.
    #[tf(optional)]
    ssl_sni_hostname: String,
    /// The certificate that Fastly shows to the origin, as PEM.
    #[tf(optional, sensitive)]
    ssl_client_cert: String,
    /// That certificate's private key, as PEM.
    #[tf(optional, sensitive)]
    ssl_client_key: String,
}

#[derive(Schema)]
pub struct Backend {
    #[tf(flatten)]
    shared: SharedBackend,
    /// Whether it shares the traffic with the other backends that say so.
    #[tf(default = false)]
    auto_loadbalance: bool,
    /// Seconds to keep an idle connection. Unset leaves it as it is.
    #[tf(optional, computed)]
    keepalive_time: Option<u32>,
    /// Milliseconds for which one connection may be reused; 0 is no limit.
    #[tf(default = 0)]
    max_lifetime: u32,
    /// How many requests one connection may carry; 0 is no limit.
    #[tf(default = 0)]
    max_use: u32,
    /// Whether to try the origin's IPv6 address first.
    #[tf(default = false)]
    prefer_ipv6: bool,
    /// Backends with the same key, in any service, share their health checks.
    #[tf(optional)]
    share_key: String,
}

#[derive(Schema)]
pub struct BackendV1 {
    #[tf(flatten)]
    shared: SharedBackend,
    /// Whether it shares the traffic with the other backends that say so.
    #[tf(default = true)]
    auto_loadbalance: bool,
    /// One name for both the handshake and the certificate.
    #[tf(optional, deprecated = "Use ssl_cert_hostname and ssl_sni_hostname.")]
    ssl_hostname: String,
}

#[derive(Schema)]
pub struct Healthcheck {
    /// The name by which backends choose it.
    #[tf(key)]
    name: String,
    /// The `Host` header to send.
    host: String,
    /// The path to ask for.
    path: String,
    /// The method to use.
    #[tf(default = "HEAD")]
    method: String,
    /// The version of HTTP to use.
    #[tf(default = "1.1")]
    http_version: String,
    /// More headers to send, each as `Name: value`.
    #[tf(set, pattern = r"[^:\s]+:.*")]
    headers: Vec<String>,
    /// The status of a healthy origin.
    #[tf(default = 200)]
    expected_response: u32,
    /// Milliseconds between two checks.
    #[tf(default = 5000)]
    check_interval: u32,
    /// Milliseconds to wait for an answer.
    #[tf(default = 5000)]
    timeout: u32,
    /// How many of the latest checks count.
    #[tf(default = 5)]
    window: u32,
    /// How many of those must pass.
    #[tf(default = 3)]
    threshold: u32,
    /// How many count as passed when a version is activated.
    #[tf(default = 3)]
    initial: u32,
}

#[derive(Schema)]
pub struct Director {
    /// A name that no other director has.
    #[tf(key)]
    name: String,
    /// The names of the backends that share its traffic.
    #[tf(required, set, min_length = 1)]
    backends: Vec<String>,
    /// How it chooses: 1 at random, 3 by the cache key, 4 by the client.
    #[tf(rename = "type", default = 1, one_of = "1, 3, 4")]
    kind: u32,
    /// The percentage of its backends that must be up.
    #[tf(default = 75, max = 100)]
    quorum: u32,
    /// How many backends to try after one fails.
    #[tf(default = 5)]
    retries: u32,
    /// The point of presence through which all its requests go.
    #[tf(optional)]
    shield: String,
    /// A note for people.
    #[tf(optional)]
    comment: String,
}
