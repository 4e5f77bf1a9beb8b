//! The IPAM pools from which VPCs and subnets get their blocks.

use std::time::Duration;

use aws_core::wait;
use tfwasm_sdk::prelude::*;

use crate::api::Ec2;
use crate::blocks;

/// As in hashicorp/aws.
const LONGEST_RELEASE: Duration = Duration::from_secs(35 * 60);

/// The blocks that a pool has given to an object.
fn allocations(api: &Ec2, pool: &str, id: &str) -> Result<Vec<String>> {
    let call = api.call("GetIpamPoolAllocations", json!({ "IpamPoolId": pool }));
    let all = http::unless_gone(call.gone_on(&["InvalidIpamPoolId.NotFound"]).pages("ipamPoolAllocationSet"))?;
    Ok(all.iter().flatten().filter(|each| each.text("resourceId") == id).map(|each| each.text("cidr")).collect())
}

/// IPAM frees a deleted object's blocks late, and until then its pools can be neither reused nor deleted.
pub fn wait_for_release(api: &Ec2, id: &str, pools: [Option<String>; 2]) -> Result<()> {
    for pool in pools.into_iter().flatten().filter(|pool| pool.starts_with("ipam-pool-")) {
        let awaited = format!("{pool} to release the blocks of {id}");
        if !wait::up_to(LONGEST_RELEASE, &awaited, || Ok(allocations(api, &pool, id)?.is_empty()))? {
            host::warn("", &format!("{id} is deleted, but {pool} still holds its block."));
        }
    }
    Ok(())
}

/// Replaces an object for another pool or netmask of `family`, which is `ipv4` or `ipv6`. EC2 returns neither, so an
/// imported object lacks them. It only learns them from the configuration, if that pool did give it such a block.
pub fn plan<R: Schema>(api: &Ec2, draft: &mut Draft<R>, family: &str) -> Result<()> {
    let [pool, length] = ["ipam_pool_id", "netmask_length"].map(|name| format!("{family}_{name}"));
    let (prior, planned) = (&draft.prior_value, &draft.plan_value);
    let differs = |name: &String| prior[name] != planned[name] && !(prior[name].is_zero() && planned[name].is_zero());
    let changed: Vec<&String> = [&pool, &length].into_iter().filter(|name| differs(name)).collect();
    let Some(id) = prior["id"].as_str().filter(|_| !changed.is_empty()) else { return Ok(()) };
    if let Some(named) = planned[&pool].as_str().filter(|_| prior[&pool].is_empty() && planned[&length].is_known()) {
        let wanted = u32::from_value(&planned[&length])?;
        let fits = |block: &String| wanted == 0 || blocks::netmask_length(block) == Some(wanted);
        if allocations(api, named, id)?.iter().any(fits) {
            return Ok(());
        }
    }
    changed.into_iter().for_each(|name| draft.replace(name));
    Ok(())
}
