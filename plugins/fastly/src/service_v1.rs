use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::Fastly;
use crate::blocks::{SharedBackend, SharedS3};
use crate::service::{self, Shared};
use crate::{read, rules, write};

/// A VCL service, with the name and defaults of the original's 0.x releases. A `moved` block turns it into a
/// `fastly_service_vcl`.
#[derive(Schema)]
#[tf(resource = "fastly_service_v1", legacy, natural_key = "name")]
#[tf(import = "{id}@{cloned_version}", import = "{id}")]
pub struct ServiceV1 {
    #[tf(flatten)]
    shared: Shared,
    /// The `Host` header to send to every origin. Unset leaves it as it is.
    #[tf(optional, computed)]
    default_host: Option<String>,
    /// The origins.
    #[tf(block, set)]
    backend: Vec<Backend>,
    /// Loggers that write to Amazon S3.
    #[tf(block, set)]
    s3logging: Vec<S3Logger>,
    /// Fastly's identifier for the service.
    #[tf(computed, key, pattern = "[A-Za-z0-9]+")]
    id: String,
}

#[derive(Schema)]
struct Backend {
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
struct S3Logger {
    #[tf(flatten)]
    shared: SharedS3,
    /// How hard to compress, from 1 to 9; 0 does not.
    #[tf(default = 0, min = 0, max = 9)]
    gzip_level: i64,
    /// The pattern of a log line.
    #[tf(default = "%h %l %u %t %r %>s")]
    format: String,
    /// The version of that pattern's syntax.
    #[tf(default = 1, min = 1, max = 2)]
    format_version: u32,
    /// Where the generated VCL logs. With `none`, your own VCL does.
    #[tf(optional, one_of = "none, waf_debug")]
    placement: String,
}

impl Resource for ServiceV1 {
    type Api = Fastly;

    fn create(fastly: &Fastly, plan: &ServiceV1Plan) -> Result<ServiceV1Key> {
        Ok(ServiceV1Key { id: write::create::<Self>(fastly, &plan.to_value())? })
    }

    fn read(fastly: &Fastly, prior: ServiceV1Prior) -> Result<Option<Self>> {
        let mut service: Self = read::read(fastly, &prior.id, &prior.to_value())?;
        // This type has no -1 for "no level".
        service.s3logging.iter_mut().for_each(|logger| logger.gzip_level = logger.gzip_level.max(0));
        Ok(Some(service))
    }

    fn delete(fastly: &Fastly, prior: ServiceV1Prior) -> Result<()> {
        service::delete(fastly, &prior.id, prior.shared.force_destroy)
    }

    fn validate(config: &ServiceV1Plan, report: &Report) {
        rules::validate(&config.to_value(), report);
    }

    fn plan(_: &Fastly, draft: &mut Draft<Self>) -> Result<()> {
        service::keep_unmoved_versions(draft);
        Ok(())
    }

    fn amend(_: &str, schema: &mut schema::Schema) {
        service::tie_versions_to_arguments(schema);
        if let Some(domain) = schema.attributes.get_mut("domain") {
            domain.min_items = 1;
        }
    }
}

impl Update for ServiceV1 {
    fn update(fastly: &Fastly, change: &Change<Self>) -> Result<()> {
        write::update::<Self>(fastly, &change.prior.id, &change.prior.to_value(), &change.plan.to_value())
    }
}

impl LookUp for ServiceV1 {
    fn look_up(fastly: &Fastly, plan: &ServiceV1Plan) -> Result<Option<ServiceV1Key>> {
        Ok(service::look_up(fastly, &plan.shared.name)?.map(|id| ServiceV1Key { id }))
    }
}
