use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use super::{Shared, plan, read, rules, write};
use crate::api::Fastly;
use crate::blocks::V1_KINDS;

/// A VCL service, with the name and defaults of the original's 0.x releases. A `moved` block turns it into a
/// `fastly_service_vcl`.
#[derive(Schema)]
#[tf(resource = "fastly_service_v1", legacy, natural_key = "name")]
#[tf(import = "{id}@{cloned_version}", import = "{id}")]
#[tf(identity = "id")]
pub struct ServiceV1 {
    #[tf(flatten)]
    shared: Shared,
    /// The `Host` header to send to every origin. Unset leaves it as it is.
    #[tf(optional, computed)]
    default_host: Option<String>,
    /// Fastly's identifier for the service.
    #[tf(computed, key, pattern = "[A-Za-z0-9]+")]
    id: String,
}

impl Resource for ServiceV1 {
    type Api = Fastly;

    fn create(fastly: &Fastly, plan: &ServiceV1Plan) -> Result<ServiceV1Key> {
        Ok(ServiceV1Key { id: write::create(fastly, V1_KINDS, &plan.to_value())? })
    }

    fn read(fastly: &Fastly, prior: ServiceV1Prior) -> Result<Option<Self>> {
        Self::from_value(&read::read(fastly, V1_KINDS, &prior.id, &prior.to_value())?).map(Some)
    }

    fn delete(fastly: &Fastly, prior: ServiceV1Prior) -> Result<()> {
        super::delete(fastly, &prior.id, prior.shared.force_destroy)
    }

    fn validate(config: &ServiceV1Plan, report: &Report) {
        rules::validate(V1_KINDS, &config.to_value(), report);
    }

    fn plan(_: &Fastly, draft: &mut Draft<Self>) -> Result<()> {
        plan::amend(V1_KINDS, draft)
    }

    fn amend(_: &str, schema: &mut schema::Schema) {
        super::complete_schema(V1_KINDS, schema);
    }
}

impl Update for ServiceV1 {
    fn update(fastly: &Fastly, change: &Change<Self>) -> Result<()> {
        write::update(fastly, V1_KINDS, &change.prior.id, &change.prior.to_value(), &change.plan.to_value())
    }
}

impl LookUp for ServiceV1 {
    fn look_up(fastly: &Fastly, plan: &ServiceV1Plan) -> Result<Option<ServiceV1Key>> {
        Ok(super::look_up(fastly, &plan.shared.name)?.map(|id| ServiceV1Key { id }))
    }
}
