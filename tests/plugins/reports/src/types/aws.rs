//! hashicorp/terraform-provider-aws#35010: the address type is sent only for one kind of target.

use tfwasm_sdk::prelude::*;

use super::api::Client;
use crate::FAULTY;

#[derive(Schema)]
#[tf(resource = "probe_target_group", import = "{id}")]
pub struct TargetGroup {
    #[tf(computed, key)]
    id: String,
    #[tf(replace, default = "instance", one_of = "instance, ip")]
    target_type: String,
    #[tf(replace, default = "ipv4", one_of = "ipv4, ipv6")]
    ip_address_type: String,
}

impl Resource for TargetGroup {
    type Api = Client;

    fn create(api: &Client, plan: &TargetGroupPlan) -> Result<TargetGroupKey> {
        let mut body = plan.to_value();
        if FAULTY && plan.target_type != "ip" {
            body.take("ip_address_type");
        }
        api.create("target_group", &body)
    }

    fn read(api: &Client, prior: TargetGroupPrior) -> Result<Option<TargetGroup>> {
        api.read("target_group", &prior.id)
    }

    fn delete(api: &Client, prior: TargetGroupPrior) -> Result<()> {
        api.delete("target_group", &prior.id)
    }
}
