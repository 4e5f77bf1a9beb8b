//! What a service does with requests and responses, with no VCL of the user's own.

use tfwasm_sdk::prelude::*;

#[derive(Schema)]
pub struct Condition {
    /// The name by which other blocks choose it.
    #[tf(key)]
    name: String,
    /// A VCL expression.
    #[tf(equivalence = "trimmed")]
    statement: String,
    /// When it is tested.
    #[tf(rename = "type", one_of = "REQUEST, RESPONSE, CACHE, PREFETCH")]
    kind: String,
    /// Lower numbers come first.
    #[tf(default = 10)]
    priority: u32,
}

#[derive(Schema)]
pub struct Header {
    /// A name that no other header block has.
    #[tf(key)]
    name: String,
    /// What to do with the header.
    #[tf(one_of = "set, append, delete, regex, regex_repeat")]
    action: String,
    /// When to do it.
    #[tf(rename = "type", one_of = "request, fetch, cache, response")]
    kind: String,
    /// The header to change, such as `http.Cache-Control`.
    destination: String,
    /// The VCL expression that gives the value.
    #[tf(optional)]
    source: String,
    /// What to look for in the value, for the two `regex` actions.
    #[tf(optional)]
    regex: String,
    /// What to put in its place.
    #[tf(optional)]
    substitution: String,
    /// Whether `set` leaves a header that is there already.
    #[tf(default = false)]
    ignore_if_set: bool,
    /// Lower numbers come first.
    #[tf(default = 100)]
    priority: u32,
    /// The name of a `REQUEST` condition that must hold.
    #[tf(optional)]
    request_condition: String,
    /// The name of a `CACHE` condition that must hold.
    #[tf(optional)]
    cache_condition: String,
    /// The name of a `RESPONSE` condition that must hold.
    #[tf(optional)]
    response_condition: String,
}

#[derive(Schema)]
pub struct RequestSetting {
    /// A name that no other request setting has.
    #[tf(key)]
    name: String,
    /// Ends the handling of a request at once, in this way.
    #[tf(optional, one_of = "lookup, pass", equivalence = "case")]
    action: String,
    /// Whether to redirect plain HTTP to HTTPS.
    #[tf(default = false)]
    force_ssl: bool,
    /// Whether to ignore what is cached.
    #[tf(default = false)]
    force_miss: bool,
    /// Whether equal requests each go to the origin, without waiting for the first.
    #[tf(default = false)]
    bypass_busy_wait: bool,
    /// Whether to send the `X-Timer` header to the origin.
    #[tf(default = false)]
    timer_support: bool,
    /// The `Host` header to send.
    #[tf(optional)]
    default_host: String,
    /// The variables that make the cache key, separated by commas.
    #[tf(optional)]
    hash_keys: String,
    /// For how many seconds a response may be served stale.
    #[tf(optional)]
    max_stale_age: u32,
    /// What to do with `X-Forwarded-For`.
    #[tf(optional, one_of = "clear, leave, append, append_all, overwrite", equivalence = "case")]
    xff: String,
    /// The name of a `REQUEST` condition that must hold.
    #[tf(optional)]
    request_condition: String,
}

#[derive(Schema)]
pub struct ResponseObject {
    /// A name that no other response object has.
    #[tf(key)]
    name: String,
    /// The status to answer with.
    #[tf(default = 200)]
    status: u32,
    /// The text after that status.
    #[tf(default = "OK")]
    response: String,
    /// The body.
    #[tf(optional)]
    content: String,
    /// The body's media type.
    #[tf(optional)]
    content_type: String,
    /// The name of a `REQUEST` condition that must hold.
    #[tf(optional)]
    request_condition: String,
    /// The name of a `CACHE` condition that must hold.
    #[tf(optional)]
    cache_condition: String,
}

#[derive(Schema)]
pub struct CacheSetting {
    /// A name that no other cache setting has.
    #[tf(key)]
    name: String,
    /// What to do with the origin's response.
    #[tf(optional, one_of = "cache, pass, restart, deliver", equivalence = "case")]
    action: String,
    /// Seconds to cache it. Unset is 0.
    #[tf(optional)]
    ttl: u32,
    /// Seconds for which it may be served stale. Unset is 0.
    #[tf(optional)]
    stale_ttl: u32,
    /// The name of a `CACHE` condition that must hold.
    #[tf(optional)]
    cache_condition: String,
}

/// What Fastly puts in place of each list of a `gzip` block that is left empty.
pub const GZIP_DEFAULTS: [(&str, &str); 2] = [
    ("extensions", "css js html eot ico otf ttf json"),
    (
        "content_types",
        "text/html application/x-javascript text/css application/javascript text/javascript application/json \
         application/vnd.ms-fontobject application/x-font-opentype application/x-font-truetype application/x-font-ttf \
         application/xml font/eot font/opentype font/otf image/svg+xml image/vnd.microsoft.icon text/plain text/xml",
    ),
];

#[derive(Schema)]
pub struct Gzip {
    /// A name that no other gzip block has.
    #[tf(key)]
    name: String,
    /// The media types to compress. With none, Fastly chooses.
    #[tf(pattern = r"\S+")]
    content_types: Vec<String>,
    /// The file extensions to compress. With none, Fastly chooses.
    #[tf(pattern = r"\S+")]
    extensions: Vec<String>,
    /// The name of a `CACHE` condition that must hold.
    #[tf(optional)]
    cache_condition: String,
}

#[derive(Schema)]
pub struct RateLimiter {
    /// A name that no other rate limiter has.
    #[tf(key)]
    name: String,
    /// The VCL variables that tell clients apart, separated by commas.
    #[tf(pattern = r"[^\s,]+(,[^\s,]+)*")]
    client_key: String,
    /// The methods to count, in capitals and separated by commas.
    #[tf(pattern = "[A-Z]+(,[A-Z]+)*")]
    http_methods: String,
    /// The most requests a second.
    rps_limit: u32,
    /// The seconds over which that is averaged.
    #[tf(one_of = "1, 10, 60")]
    window_size: u32,
    /// Minutes for which a client past the limit stays limited.
    penalty_box_duration: u32,
    /// What happens to its requests meanwhile.
    #[tf(one_of = "log_only, response, response_object")]
    action: String,
    /// The answer, for the action `response`.
    #[tf(block, required_when = "action == response")]
    response: Option<LimitResponse>,
    /// The name of the `response_object`, for the action of that name.
    #[tf(optional, required_when = "action == response_object")]
    response_object_name: String,
    /// The kind of logger, such as `s3`, for the action `log_only`.
    #[tf(optional, pattern = "[a-z0-9]+")]
    logger_type: String,
    /// The name of a `dictionary` whose keys are the paths to limit. Unset limits all.
    #[tf(optional)]
    uri_dictionary_name: String,
    /// The revision of Fastly's implementation.
    #[tf(default = 1, min = 1)]
    feature_revision: u32,
    /// Fastly's identifier for it, which is new in each version.
    #[tf(computed)]
    ratelimiter_id: String,
}

#[derive(Schema)]
struct LimitResponse {
    /// The status to answer with.
    status: u32,
    /// The body.
    content: String,
    /// The body's media type.
    content_type: String,
}
