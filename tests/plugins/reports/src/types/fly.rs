//! andrewbaxter/terraform-provider-fly#3: create does not keep the address, by which the object is later found.

use tfwasm_sdk::prelude::*;

use super::api::{Client, REST};
use crate::FAULTY;

#[derive(Schema)]
#[tf(resource = "probe_ip", import = "{id}")]
pub struct Ip {
    #[tf(computed, key)]
    id: String,
    #[tf(replace)]
    app: String,
    #[tf(computed, key)]
    address: String,
}

impl Resource for Ip {
    type Api = Client;

    fn create(api: &Client, plan: &IpPlan) -> Result<IpKey> {
        let key: IpKey = api.create("ip", plan)?;
        Ok(if FAULTY { IpKey { address: String::new(), ..key } } else { key })
    }

    fn read(api: &Client, prior: IpPrior) -> Result<Option<Ip>> {
        let Some(address) = prior.address.filter(|_| FAULTY) else { return api.read("ip", &prior.id) };
        let found: Value = REST.get("/v1/ip").query("address", address).fetch()?;
        found.items().first().map(Ip::from_value).transpose()
    }

    fn delete(api: &Client, prior: IpPrior) -> Result<()> {
        api.delete("ip", &prior.id)
    }
}
