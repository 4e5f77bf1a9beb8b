//! stackitcloud/terraform-provider-stackit#265: a null of the wrong type fails a create, and the balancer is lost.
//!
//! A plugin's null has no type, so only the second half can be repeated: work that may fail before the id is handed over.

use tfwasm_sdk::prelude::*;

use super::api::Client;
use crate::FAULTY;

#[derive(Schema)]
#[tf(resource = "probe_balancer", import = "{id}")]
pub struct Balancer {
    #[tf(computed, key)]
    id: String,
    #[tf(replace)]
    target_pools: Vec<Pool>,
}

#[derive(Schema)]
pub struct Pool {
    name: String,
    session_persistence: Option<Persistence>,
}

#[derive(Schema)]
pub struct Persistence {
    use_source_ip_address: bool,
}

impl Resource for Balancer {
    type Api = Client;

    fn create(api: &Client, plan: &BalancerPlan) -> Result<BalancerKey> {
        let key: BalancerKey = api.create("balancer", plan)?;
        if !FAULTY {
            Self::checkpoint(&key);
        }
        poll("the balancer to be ready", || api.read::<Value>("balancer", &key.id))?;
        Ok(key)
    }

    fn read(api: &Client, prior: BalancerPrior) -> Result<Option<Balancer>> {
        api.read("balancer", &prior.id)
    }

    fn delete(api: &Client, prior: BalancerPrior) -> Result<()> {
        api.delete("balancer", &prior.id)
    }
}
