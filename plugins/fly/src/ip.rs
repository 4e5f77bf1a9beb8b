use tfwasm_sdk::prelude::*;

use crate::api::{DEFAULT_NETWORK, Fly};
use crate::region;

/// A dedicated IP address of an app.
#[derive(Schema)]
#[tf(resource = "fly_ip", import = "{app},{address}", import = "{app},{id}", mirror_by = "app, id")]
#[tf(identity = "app, id")]
pub struct Ip {
    /// The name of the app that holds the address.
    #[tf(replace, min_length = 1)]
    app: String,
    /// The kind of address. `private_v6` is reachable only from one private network.
    #[tf(replace, rename = "type")]
    kind: IpKind,
    /// A region code, such as `ord`, or `global` for an anycast address.
    #[tf(replace, optional, computed, default = "global", min_length = 1)]
    region: String,
    /// The network from which a `private_v6` address is reached; `default` is the organization's. A new one gets the app's.
    #[tf(replace, optional, computed, allowed_when = "type == private_v6", min_length = 1)]
    network: Option<String>,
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
        let network = match (plan.kind, &plan.network) {
            // Fly would choose the organization's, from which an app with a network of its own cannot be reached.
            (IpKind::PrivateV6, None) => fly.network_of(&plan.app)?,
            _ => plan.network.clone(),
        };
        Ok(IpKey { id: fly.allocate_ip(&plan.app, plan.kind.as_str(), &plan.region, network.as_deref())? })
    }

    fn read(fly: &Fly, prior: IpPrior) -> Result<Option<Ip>> {
        let Some(live) = fly.find_ip(&prior.app, prior.id, prior.address)? else {
            return Ok(None);
        };
        // Fly may leave the region or network out; taking that for drift would replace the address.
        let placed =
            live.region.filter(|region| !region.is_empty()).or(prior.region.clone()).unwrap_or("global".into());
        let region = region::stored(prior.region, &placed, prior.address.is_some());
        let kind = live.kind.parse()?;
        let network = match live.network {
            Some(network) => Some(network.name).filter(|name| !name.is_empty()),
            None => prior.network,
        };
        let network = matches!(kind, IpKind::PrivateV6).then(|| network.unwrap_or(DEFAULT_NETWORK.into()));
        Ok(Some(Ip { app: prior.app, kind, region, network, id: live.id, address: live.address }))
    }

    fn delete(fly: &Fly, prior: IpPrior) -> Result<()> {
        match fly.find_ip(&prior.app, prior.id, prior.address)? {
            Some(live) => fly.release_ip(&prior.app, live.address),
            None => Ok(()),
        }
    }
}
