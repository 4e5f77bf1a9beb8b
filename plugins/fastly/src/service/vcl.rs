use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use super::products::{self, Products};
use super::{Shared, plan, read, rules, write};
use crate::api::Fastly;
use crate::blocks::{Kind, V1_KINDS, VCL_KINDS};

/// A VCL service. A change to its configuration makes a new version, which is validated and then activated.
#[derive(Schema)]
#[tf(resource = "fastly_service_vcl", legacy, version = 1, natural_key = "name", moved_from = "fastly_service_v1")]
#[tf(import = "{id}@{cloned_version}", import = "{id}")]
#[tf(identity = "id")]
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
    /// The products to enable on the service. With no such block they are left as they are.
    #[tf(block, set, max_items = 1)]
    product_enablement: Vec<Products>,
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

impl Resource for ServiceVcl {
    type Api = Fastly;

    fn create(fastly: &Fastly, plan: &ServiceVclPlan) -> Result<ServiceVclKey> {
        Ok(ServiceVclKey { id: write::create(fastly, VCL_KINDS, &plan.to_value())? })
    }

    fn read(fastly: &Fastly, prior: ServiceVclPrior) -> Result<Option<Self>> {
        Self::from_value(&read::read(fastly, VCL_KINDS, &prior.id, &prior.to_value())?).map(Some)
    }

    fn delete(fastly: &Fastly, prior: ServiceVclPrior) -> Result<()> {
        if prior.reuse == Some(true) {
            host::leave_in_place();
            return super::deactivate(fastly, &prior.id);
        }
        super::delete(fastly, &prior.id, prior.shared.force_destroy)
    }

    fn validate(config: &ServiceVclPlan, report: &Report) {
        rules::validate(VCL_KINDS, &config.to_value(), report);
    }

    fn plan(_: &Fastly, draft: &mut Draft<Self>) -> Result<()> {
        plan::amend(VCL_KINDS, draft)
    }

    fn upgrade(stored_type: &str, _: u32, mut stored: Value) -> Result<Value> {
        if stored_type == "fastly_service_v1" {
            let mut loggers = stored.take("s3logging").items().to_vec();
            // "No level" is 0 by default there, and -1 here.
            let uncompressed = loggers.iter_mut().filter(|logger| logger["gzip_level"].is_zero());
            uncompressed.for_each(|logger| logger.set("gzip_level", -1));
            // Its other blocks had other members, so they are read anew.
            let is_shared = |kind: &&Kind| V1_KINDS.iter().any(|old| old.name == kind.name);
            VCL_KINDS.iter().filter(|kind| !is_shared(kind)).for_each(|kind| drop(stored.take(kind.name)));
            stored.set("logging_s3", Value::List(loggers));
        }
        products::upgrade(&mut stored);
        Ok(stored)
    }

    fn amend(_: &str, schema: &mut schema::Schema) {
        super::complete_schema(VCL_KINDS, schema);
    }
}

impl Update for ServiceVcl {
    fn update(fastly: &Fastly, change: &Change<Self>) -> Result<()> {
        write::update(fastly, VCL_KINDS, &change.prior.id, &change.prior.to_value(), &change.plan.to_value())
    }
}

impl LookUp for ServiceVcl {
    fn look_up(fastly: &Fastly, plan: &ServiceVclPlan) -> Result<Option<ServiceVclKey>> {
        Ok(super::look_up(fastly, &plan.shared.name)?.map(|id| ServiceVclKey { id }))
    }
}
