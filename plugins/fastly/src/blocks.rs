//! The blocks that both types have, or the parts of them that are the same in both.

use tfwasm_sdk::prelude::*;

/// Each block's name in a configuration, and its path below a version.
pub const KINDS: [(&str, &str); 6] = [
    ("domain", "/domain"),
    ("backend", "/backend"),
    ("logging_s3", S3),
    ("s3logging", S3),
    ("vcl", "/vcl"),
    ("snippet", "/snippet"),
];

pub const S3: &str = "/logging/s3";

/// The arguments that the API knows by another name.
pub const API_NAMES: [(&str, &str); 4] = [
    ("s3_access_key", "access_key"),
    ("s3_secret_key", "secret_key"),
    ("s3_iam_role", "iam_role"),
    ("processing_region", "log_processing_region"),
];

pub const SETTINGS: [&str; 4] = ["default_host", "default_ttl", "stale_if_error", "stale_if_error_ttl"];

/// The kinds that the type of this state or plan has.
pub fn kinds_in(service: &Value) -> impl Iterator<Item = (&'static str, &'static str)> {
    KINDS.into_iter().filter(|(block, _)| service.entries().contains_key(*block))
}

pub fn namesake<'a>(blocks: &'a Value, block: &Value) -> Option<&'a Value> {
    blocks.items().iter().find(|other| other["name"] == block["name"])
}

#[derive(Schema)]
pub struct Domain {
    /// The domain name, which may start with `*.`.
    #[tf(key)]
    name: String,
    /// A note for people.
    #[tf(optional)]
    comment: String,
}

#[derive(Schema)]
pub struct Vcl {
    /// The name by which other files include this one.
    #[tf(key)]
    name: String,
    /// The source text.
    content: String,
    /// Whether Fastly starts from this file. Exactly one file must be the main one.
    #[tf(default = false)]
    main: bool,
}

#[derive(Schema)]
pub struct Snippet {
    /// A name that no other snippet has.
    #[tf(key)]
    name: String,
    /// The source text.
    content: String,
    /// The subroutine that it goes into. With `none`, your own VCL includes it.
    #[tf(rename = "type", one_of = "init, recv, hash, hit, miss, pass, fetch, error, deliver, log, none")]
    kind: String,
    /// Lower numbers come first.
    #[tf(default = 100)]
    priority: u32,
}

#[derive(Schema)]
pub struct SharedBackend {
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
    /// The name of a health check that the service already has.
    #[tf(optional)]
    healthcheck: String,
    /// The name of a condition, which the service already has, for choosing this backend.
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
pub struct SharedS3 {
    /// A name that no other logger has.
    #[tf(key)]
    name: String,
    /// The bucket that receives the logs.
    bucket_name: String,
    /// The id of an AWS access key that may write there. Unset, it comes from `FASTLY_S3_ACCESS_KEY`.
    #[tf(sensitive, default_from = "s3_access_key")]
    s3_access_key: String,
    /// That key's secret. Unset, it comes from `FASTLY_S3_SECRET_KEY`.
    #[tf(sensitive, default_from = "s3_secret_key")]
    s3_secret_key: String,
    /// The S3 endpoint of the bucket's region.
    #[tf(default = "s3.amazonaws.com")]
    domain: String,
    /// What the files' names start with.
    #[tf(optional)]
    path: String,
    /// Seconds between two files.
    #[tf(default = 3600)]
    period: u32,
    /// The `strftime` pattern of the time in the files' names.
    #[tf(default = "%Y-%m-%dT%H:%M:%S.000")]
    timestamp_format: String,
    /// What each line is prefixed with.
    #[tf(default = "classic", one_of = "classic, loggly, logplex, blank")]
    message_type: String,
    /// The name of a condition, which the service already has, for logging a request.
    #[tf(optional)]
    response_condition: String,
    /// The S3 storage class.
    #[tf(optional)]
    #[tf(one_of = "standard, intelligent_tiering, standard_ia, onezone_ia, glacier_ir, glacier, deep_archive, \
                   reduced_redundancy")]
    redundancy: String,
}
