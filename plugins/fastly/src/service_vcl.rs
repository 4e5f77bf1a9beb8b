use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::Fastly;
use crate::blocks::{SharedBackend, SharedS3};
use crate::service::{self, Shared};
use crate::{read, rules, write};

/// The original's default, to the byte: any other would change the logs of every service that relies on it.
const LOG_FORMAT: &str = r#"{
    "timestamp": "%{strftime(\{"%Y-%m-%dT%H:%M:%S%z"\}, time.start)}V",
    "client_ip": "%{req.http.Fastly-Client-IP}V",
    "geo_country": "%{client.geo.country_name}V",
    "geo_city": "%{client.geo.city}V",
    "host": "%{if(req.http.Fastly-Orig-Host, req.http.Fastly-Orig-Host, req.http.Host)}V",
    "url": "%{json.escape(req.url)}V",
    "request_method": "%{json.escape(req.method)}V",
    "request_protocol": "%{json.escape(req.proto)}V",
    "request_referer": "%{json.escape(req.http.referer)}V",
    "request_user_agent": "%{json.escape(req.http.User-Agent)}V",
    "response_state": "%{json.escape(fastly_info.state)}V",
    "response_status": %{resp.status}V,
    "response_reason": %{if(resp.response, "%22"+json.escape(resp.response)+"%22", "null")}V,
    "response_body_size": %{resp.body_bytes_written}V,
    "fastly_server": "%{json.escape(server.identity)}V",
    "fastly_is_edge": %{if(fastly.ff.visits_this_service == 0, "true", "false")}V
  }"#;

/// A VCL service. A change to its configuration makes a new version, which is validated and then activated.
#[derive(Schema)]
#[tf(resource = "fastly_service_vcl", legacy, natural_key = "name", moved_from = "fastly_service_v1")]
#[tf(import = "{id}@{cloned_version}", import = "{id}")]
pub struct ServiceVcl {
    #[tf(flatten)]
    shared: Shared,
    /// The `Host` header to send to every origin.
    #[tf(optional)]
    default_host: String,
    /// Whether to serve a stale response when the origin fails.
    #[tf(default = false)]
    stale_if_error: bool,
    /// For how many seconds a response may be served stale.
    #[tf(default = 43200)]
    stale_if_error_ttl: u32,
    /// Whether to offer HTTP/3.
    #[tf(default = false)]
    http3: bool,
    /// Whether each new version goes to the staging environment.
    #[tf(default = false)]
    stage: bool,
    /// Makes a destroy deactivate the service and leave it, to be imported elsewhere.
    #[tf(optional, local, conflicts_with = "force_destroy")]
    reuse: bool,
    /// The origins.
    #[tf(block, set)]
    backend: Vec<Backend>,
    /// Loggers that write to Amazon S3.
    #[tf(block, set)]
    logging_s3: Vec<S3Logger>,
    /// Fastly's identifier for the service.
    #[tf(computed, key, pattern = "[A-Za-z0-9]+")]
    id: String,
    /// The version in the staging environment, or 0.
    #[tf(computed)]
    staged_version: u32,
    /// Always false. The original provider needs it in the state.
    #[tf(computed)]
    force_refresh: bool,
    /// Always false. The original provider needs it in the state.
    #[tf(computed)]
    imported: bool,
}

#[derive(Schema)]
struct Backend {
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
struct S3Logger {
    #[tf(flatten)]
    shared: SharedS3,
    /// The ARN of a role for Fastly to assume, in place of the keys. Unset, it comes from `FASTLY_S3_IAM_ROLE`.
    #[tf(default_from = "s3_iam_role")]
    s3_iam_role: String,
    /// How hard to compress, from 1 to 9; 0 and -1 do not. Not with `compression_codec`.
    #[tf(default = -1, min = -1, max = 9)]
    gzip_level: i64,
    /// How to compress.
    #[tf(optional, one_of = "zstd, snappy, gzip")]
    compression_codec: String,
    /// The pattern of a log line.
    #[tf(default = LOG_FORMAT)]
    format: String,
    /// The version of that pattern's syntax.
    #[tf(default = 2, min = 1, max = 2)]
    format_version: u32,
    /// With `none`, the generated VCL does not log, and your own does.
    #[tf(optional, one_of = "none")]
    placement: String,
    /// The canned access list of each file.
    #[tf(optional)]
    #[tf(one_of = "private, public-read, public-read-write, aws-exec-read, authenticated-read, bucket-owner-read, \
                   bucket-owner-full-control")]
    acl: String,
    /// How S3 encrypts the files.
    #[tf(optional, one_of = "AES256, aws:kms")]
    server_side_encryption: String,
    /// The KMS key for `aws:kms`.
    #[tf(optional)]
    server_side_encryption_kms_key_id: String,
    /// A PGP key with which Fastly encrypts the files before it sends them.
    #[tf(optional, equivalence = "trimmed")]
    public_key: String,
    /// The largest file, in bytes: at least 1048576, or 0 for no limit.
    #[tf(optional, min = 0)]
    file_max_bytes: i64,
    /// Where Fastly processes the logs.
    #[tf(default = "none", one_of = "none, us, eu")]
    processing_region: String,
}

impl Resource for ServiceVcl {
    type Api = Fastly;

    fn create(fastly: &Fastly, plan: &ServiceVclPlan) -> Result<ServiceVclKey> {
        Ok(ServiceVclKey { id: write::create::<Self>(fastly, &plan.to_value())? })
    }

    fn read(fastly: &Fastly, prior: ServiceVclPrior) -> Result<Option<Self>> {
        read::read(fastly, &prior.id, &prior.to_value()).map(Some)
    }

    fn delete(fastly: &Fastly, prior: ServiceVclPrior) -> Result<()> {
        match prior.reuse {
            Some(true) => service::deactivate(fastly, &prior.id),
            _ => service::delete(fastly, &prior.id, prior.shared.force_destroy),
        }
    }

    fn validate(config: &ServiceVclPlan, report: &Report) {
        rules::validate(&config.to_value(), report);
    }

    fn plan(_: &Fastly, draft: &mut Draft<Self>) -> Result<()> {
        service::keep_unmoved_versions(draft);
        Ok(())
    }

    fn upgrade(stored_type: &str, _: u32, mut stored: Value) -> Result<Value> {
        if stored_type == "fastly_service_v1" {
            let mut loggers = stored.take("s3logging").items().to_vec();
            // "No level" is 0 by default there, and -1 here.
            let uncompressed = loggers.iter_mut().filter(|logger| logger["gzip_level"].is_zero());
            uncompressed.for_each(|logger| logger.set("gzip_level", -1));
            stored.set("logging_s3", Value::List(loggers));
        }
        Ok(stored)
    }

    fn amend(_: &str, schema: &mut schema::Schema) {
        service::tie_versions_to_arguments(schema);
    }
}

impl Update for ServiceVcl {
    fn update(fastly: &Fastly, change: &Change<Self>) -> Result<()> {
        write::update::<Self>(fastly, &change.prior.id, &change.prior.to_value(), &change.plan.to_value())
    }
}

impl LookUp for ServiceVcl {
    fn look_up(fastly: &Fastly, plan: &ServiceVclPlan) -> Result<Option<ServiceVclKey>> {
        Ok(service::look_up(fastly, &plan.shared.name)?.map(|id| ServiceVclKey { id }))
    }
}
