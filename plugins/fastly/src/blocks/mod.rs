//! The kinds of named block that a version holds.
//!
//! A block's struct only declares its schema. Blocks are handled as untyped values, by code that all kinds share,
//! which keeps the component small.

mod code;
mod fields;
mod log_formats;
mod loggers;
mod origins;
mod traffic;

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema::{self, Attributes, Mode, Nesting, Syntax};

pub use fields::Members;
pub use traffic::GZIP_DEFAULTS;

use crate::api::text;

pub struct Kind {
    /// Its name in a configuration.
    pub name: &'static str,
    /// Its path below a version.
    pub path: &'static str,
    description: &'static str,
    declare: fn() -> schema::Attribute,
    /// The members that the API knows by another name.
    api_names: &'static [(&'static str, &'static str)],
}

const DOMAIN: Kind = Kind::of::<origins::Domain>(
    "domain",
    "/domain",
    "The domains that the service answers for. An account opened since 16 September 2025 needs `fastly_domain`.",
);
const VCL: Kind = Kind::of::<code::Vcl>("vcl", "/vcl", "VCL files, in place of the VCL that Fastly generates.");
const SNIPPET: Kind = Kind::of::<code::Snippet>("snippet", "/snippet", "Pieces of VCL, added to the generated VCL.");
const S3_NAMES: &[(&str, &str)] =
    &[("s3_access_key", "access_key"), ("s3_secret_key", "secret_key"), ("s3_iam_role", "iam_role")];

pub const V1_KINDS: &[Kind] = &[
    DOMAIN,
    Kind::of::<origins::BackendV1>("backend", "/backend", "The origins."),
    Kind::of::<loggers::S3V1>("s3logging", "/logging/s3", "Loggers that write to Amazon S3.").renaming(S3_NAMES),
    VCL,
    SNIPPET,
];

/// A kind comes after every kind that its blocks can name.
pub const VCL_KINDS: &[Kind] = &[
    DOMAIN,
    Kind::of::<traffic::Condition>("condition", "/condition", "Tests that other blocks can depend on."),
    Kind::of::<origins::Healthcheck>("healthcheck", "/healthcheck", "Checks that take a failing backend out of use."),
    Kind::of::<origins::Backend>("backend", "/backend", "The origins."),
    Kind::of::<origins::Director>("director", "/director", "Groups of backends that share the load."),
    Kind::of::<traffic::Header>("header", "/header", "Changes to headers.")
        .renaming(&[("destination", "dst"), ("source", "src")]),
    Kind::of::<traffic::Gzip>("gzip", "/gzip", "Which responses to compress."),
    Kind::of::<traffic::RequestSetting>("request_setting", "/request_settings", "How to handle requests."),
    Kind::of::<traffic::CacheSetting>("cache_setting", "/cache_settings", "How to cache responses."),
    Kind::of::<traffic::ResponseObject>("response_object", "/response_object", "Responses that need no origin."),
    Kind::of::<code::Dictionary>("dictionary", "/dictionary", "Tables for `fastly_service_dictionary_items` to fill.")
        .renaming(&[("dictionary_id", "id")]),
    Kind::of::<code::Acl>("acl", "/acl", "Lists of addresses for `fastly_service_acl_entries` to fill.")
        .renaming(&[("acl_id", "id")]),
    Kind::of::<traffic::RateLimiter>("rate_limiter", "/rate-limiters", "Limits on each client's rate of requests.")
        .renaming(&[("ratelimiter_id", "id")]),
    Kind::of::<loggers::S3>("logging_s3", "/logging/s3", "Loggers that write to Amazon S3.").renaming(S3_NAMES),
    Kind::of::<loggers::Gcs>("logging_gcs", "/logging/gcs", "Loggers that write to Google Cloud Storage."),
    Kind::of::<loggers::BigQuery>("logging_bigquery", "/logging/bigquery", "Loggers that write to BigQuery.")
        .renaming(&[("email", "user"), ("template", "template_suffix")]),
    Kind::of::<loggers::Datadog>("logging_datadog", "/logging/datadog", "Loggers that send to Datadog."),
    Kind::of::<loggers::Splunk>("logging_splunk", "/logging/splunk", "Loggers that send to Splunk."),
    Kind::of::<loggers::Https>("logging_https", "/logging/https", "Loggers that send to any HTTPS server."),
    Kind::of::<loggers::Syslog>("logging_syslog", "/logging/syslog", "Loggers that send to a syslog server."),
    VCL,
    SNIPPET,
    Kind::of::<code::DynamicSnippet>("dynamicsnippet", "/snippet", "Snippets whose content needs no new version.")
        .renaming(&[("snippet_id", "id")]),
];

/// Each member that names other blocks, and their kind.
const REFERENCES: [(&str, &str); 7] = [
    ("request_condition", "condition"),
    ("cache_condition", "condition"),
    ("response_condition", "condition"),
    ("healthcheck", "healthcheck"),
    ("backends", "backend"),
    ("response_object_name", "response_object"),
    ("uri_dictionary_name", "dictionary"),
];

impl Kind {
    const fn of<T: Attribute>(name: &'static str, path: &'static str, description: &'static str) -> Kind {
        Kind { name, path, description, declare: T::declare, api_names: &[] }
    }

    const fn renaming(self, api_names: &'static [(&'static str, &'static str)]) -> Kind {
        Kind { api_names, ..self }
    }

    /// Its set of blocks in a service's schema.
    pub fn attribute(&self) -> schema::Attribute {
        let attributes = self.attributes();
        let nested = schema::Nested { attributes, nesting: Nesting::Set, syntax: Syntax::Block };
        let description = self.description.into();
        schema::Attribute { description, nested: Some(nested), mode: Mode::Optional, ..Default::default() }
    }

    pub fn attributes(&self) -> Attributes {
        let mut attributes = (self.declare)().nested.map(|nested| nested.attributes).unwrap_or_default();
        // The only logger for which the original has no such argument.
        if self.name == "logging_bigquery" {
            attributes.remove("format_version");
        }
        attributes
    }

    pub fn is_logger(&self) -> bool {
        self.path.starts_with("/logging/")
    }

    /// Whether a block of this kind is managed even in a service whose configuration has none.
    pub fn is_always_managed(&self) -> bool {
        V1_KINDS.iter().any(|old| old.path == self.path) && self.name != "dynamicsnippet"
    }

    /// What tells a block from the others of its kind.
    pub fn key(&self, block: &Value) -> String {
        let name = text(&block["name"]);
        if self.name == "domain" { name.to_ascii_lowercase() } else { name.into() }
    }

    /// A state's or a plan's blocks of this kind, by their keys.
    pub fn blocks_in<'a>(&self, service: &'a Value) -> BTreeMap<String, &'a Value> {
        service[self.name].items().iter().map(|block| (self.key(block), block)).collect()
    }
}

/// One block's use of another's name.
#[derive(PartialEq)]
pub struct Reference<'a> {
    pub member: &'static str,
    pub kind: &'static str,
    pub name: &'a str,
}

pub fn references(block: &Value) -> impl Iterator<Item = Reference<'_>> {
    REFERENCES.into_iter().flat_map(move |(member, kind)| {
        let names = block[member].items().iter().chain([&block[member]]).map(text);
        names.filter(|name| !name.is_empty()).map(move |name| Reference { member, kind, name })
    })
}

/// A service's blocks, as one flattened field. `Kind::attribute` declares them.
pub struct Blocks(Value);

impl Convert for Blocks {
    fn to_value(&self) -> Value {
        self.0.clone()
    }

    fn from_value(service: &Value) -> Result<Blocks> {
        let is_block = |name: &str| V1_KINDS.iter().chain(VCL_KINDS).any(|kind| kind.name == name);
        let blocks = service.entries().iter().filter(|(name, _)| is_block(name));
        Ok(Blocks(blocks.map(|(name, blocks)| (name.clone(), blocks.clone())).collect()))
    }
}

impl Attribute for Blocks {
    fn declare() -> schema::Attribute {
        schema::Attribute::default()
    }
}
