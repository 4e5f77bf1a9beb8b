use tfwasm_sdk::prelude::*;

use crate::api::Fly;

/// A dedicated IP address of an app.
#[derive(Schema)]
#[tf(resource = "fly_ip", import = "{app},{address}", import = "{app},{id}", mirror_by = "app, id")]
pub struct Ip {
    /// The name of the app that holds the address.
    #[tf(replace)]
    app: String,
    /// The kind of address. `private_v6` is reachable only within the organization.
    #[tf(replace, rename = "type")]
    kind: IpKind,
    /// A region code, such as `ord`, or `global` for an anycast address.
    #[tf(replace, optional, computed, default = "global")]
    region: String,
    /// Fly's identifier for the allocation.
    #[tf(computed, key)]
    id: String,
    /// The address itself.
    #[tf(computed)]
    address: IpAddr,
}

#[derive(Attribute, Clone, Copy)]
pub enum IpKind {
    V4,
    V6,
    PrivateV6,
}

impl Resource for Ip {
    type Api = Fly;

    fn create(fly: &Fly, plan: &IpPlan) -> Result<IpKey> {
        Ok(IpKey { id: fly.allocate_ip(&plan.app, plan.kind.as_str(), &plan.region)? })
    }

    fn read(fly: &Fly, prior: IpPrior) -> Result<Option<Ip>> {
        let Some(live) = fly.find_ip(&prior.app, prior.id, prior.address)? else {
            return Ok(None);
        };
        // Fly may leave the region out; taking that for drift would replace the address.
        let region = live.region.filter(|region| !region.is_empty()).or(prior.region).unwrap_or("global".into());
        Ok(Some(Ip { app: prior.app, kind: live.kind.parse()?, region, id: live.id, address: live.address }))
    }

    fn delete(fly: &Fly, prior: IpPrior) -> Result<()> {
        match fly.find_ip(&prior.app, prior.id, prior.address)? {
            Some(live) => fly.release_ip(&prior.app, live.address),
            None => Ok(()),
        }
    }
}
