//! hashicorp/terraform-provider-google#519: the computed values inside a block stay blank.

use tfwasm_sdk::prelude::*;

use super::api::Client;
use crate::FAULTY;

#[derive(Schema)]
#[tf(resource = "probe_instance", import = "{id}")]
pub struct Instance {
    #[tf(computed, key)]
    id: String,
    #[tf(replace, block)]
    network_interface: Vec<Interface>,
}

#[derive(Schema)]
pub struct Interface {
    network: String,
    #[tf(computed)]
    network_ip: String,
    #[tf(block)]
    access_config: Vec<AccessConfig>,
}

#[derive(Schema)]
pub struct AccessConfig {
    #[tf(optional, computed)]
    nat_ip: String,
}

impl Resource for Instance {
    type Api = Client;

    fn create(api: &Client, plan: &InstancePlan) -> Result<InstanceKey> {
        api.create("instance", plan)
    }

    fn read(api: &Client, prior: InstancePrior) -> Result<Option<Instance>> {
        let mut found: Option<Instance> = api.read("instance", &prior.id)?;
        for interface in found.iter_mut().flat_map(|instance| &mut instance.network_interface).filter(|_| FAULTY) {
            interface.network_ip.clear();
            interface.access_config.iter_mut().for_each(|access| access.nat_ip.clear());
        }
        Ok(found)
    }

    fn delete(api: &Client, prior: InstancePrior) -> Result<()> {
        api.delete("instance", &prior.id)
    }
}
