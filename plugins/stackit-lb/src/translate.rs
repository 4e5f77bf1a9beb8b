//! A load balancer as the API takes and gives it.

use tfwasm_sdk::prelude::*;

use crate::balancer::{Balancer, BalancerPlan, BalancerPrior};
use crate::parts::{Idle, Listener, Options, Persistence, Pool};
use crate::wire;

pub fn request(plan: &BalancerPlan) -> Result<Json> {
    let mut body = wire::write(plan)?;
    let mut take = |name| body.as_object_mut().and_then(|members| members.remove(name));
    take("projectId");
    take("region");
    if let Some(disabled) = take("disableSecurityGroupAssignment") {
        body["disableTargetSecurityGroupAssignment"] = disabled;
    }
    if let Some(acl) = body.get_mut("options").and_then(|options| options.as_object_mut()?.remove("acl")) {
        body["options"]["accessControl"] = json!({ "allowedSourceRanges": acl });
    }
    Ok(body)
}

/// `live` with the difference between `old` and `new`. Pools are matched by name, and other lists are taken whole.
fn merged(old: &Json, new: &Json, live: &Json) -> Json {
    match new {
        _ if old == new => live.clone(),
        Json::Object(members) => {
            let names = members.keys().chain(live.as_object().into_iter().flat_map(|members| members.keys()));
            let all = names.map(|name| (name.clone(), merged(&old[name], &new[name], &live[name])));
            all.filter(|(_, member)| !member.is_null()).collect()
        }
        Json::Array(pools) if pools.iter().all(|pool| pool.get("targets").is_some()) => {
            let merged_pool = |pool: &Json| match (namesake(old, pool), namesake(live, pool)) {
                (Some(old), Some(live)) => merged(old, pool, live),
                _ => pool.clone(),
            };
            pools.iter().map(merged_pool).collect()
        }
        _ => new.clone(),
    }
}

fn namesake<'a>(pools: &'a Json, pool: &Json) -> Option<&'a Json> {
    wire::items(pools).iter().find(|other| other["name"] == pool["name"])
}

/// An update replaces the whole balancer, so what it does not change, and what has no attribute, is carried over
/// from `live`. Another tool may be keeping the targets, for one.
pub fn replacement(prior: &BalancerPrior, plan: &BalancerPlan, live: &Json) -> Result<Json> {
    let prior = prior.to_value();
    let current = state(live, String::new(), plan.region.clone(), Convert::from_value(&prior)?)?.to_value();
    let request_for = |state: &Value| request(&Convert::from_value(state)?);
    let mut body = merged(&request_for(&prior)?, &request(plan)?, &request_for(&current)?);
    body["version"] = live["version"].clone();
    let labels = live["labels"].as_object().into_iter().flatten();
    for (name, label) in labels.filter(|(name, _)| !name.starts_with("stackit-")) {
        body["labels"][name] = label.clone();
    }
    if live["options"]["ephemeralAddress"] == true {
        body["options"]["ephemeralAddress"] = true.into();
        body.as_object_mut().map(|members| members.remove("externalAddress"));
    }
    for pool in body["targetPools"].as_array_mut().into_iter().flatten() {
        let Some(old) = namesake(&live["targetPools"], pool) else { continue };
        for name in ["altPort", "httpHealthChecks"] {
            if !wire::is_empty(&old["activeHealthCheck"][name]) {
                pool["activeHealthCheck"][name] = old["activeHealthCheck"][name].clone();
            }
        }
    }
    Ok(body)
}

pub fn state(live: &Json, id: String, region: String, prior: BalancerPrior) -> Result<Balancer> {
    let text = |json: &Json| json.as_str().filter(|text| !text.is_empty()).map(String::from);
    let options = &live["options"];
    Ok(Balancer {
        id,
        region,
        project_id: prior.project_id,
        name: prior.name,
        external_address: text(&live["externalAddress"]),
        private_address: text(&live["privateAddress"]),
        plan_id: text(&live["planId"]),
        disable_security_group_assignment: live["disableTargetSecurityGroupAssignment"] == true,
        security_group_id: text(&live["targetSecurityGroup"]["id"]),
        load_balancer_security_group_id: text(&live["loadBalancerSecurityGroup"]["id"]),
        version: text(&live["version"]).unwrap_or_default(),
        networks: wire::read(&live["networks"])?,
        listeners: listeners(wire::read(&live["listeners"])?, &prior.listeners),
        target_pools: pools(wire::read(&live["targetPools"])?, &prior.target_pools),
        options: Some(Options {
            acl: Some(wire::read::<Vec<_>>(&options["accessControl"]["allowedSourceRanges"])?)
                .filter(|acl| !acl.is_empty()),
            private_network_only: Some(options["privateNetworkOnly"] == true),
            observability: Some(wire::read(&options["observability"])?),
        }),
    })
}

fn listeners(mut live: Vec<Listener>, prior: &[Listener]) -> Vec<Listener> {
    let identity = |listener: &Listener| (listener.port, listener.is_udp(), listener.domains());
    order_like(&mut live, prior, identity);
    for listener in &mut live {
        let known = prior.iter().find(|known| identity(known) == identity(listener));
        hide_default(&mut listener.tcp, known.and_then(|known| known.tcp.as_ref()), 300.0);
        hide_default(&mut listener.udp, known.and_then(|known| known.udp.as_ref()), 60.0);
    }
    live
}

/// The API may spell out a timeout that nobody set, and these attributes are not computed.
fn hide_default(live: &mut Option<Idle>, known: Option<&Idle>, default: f64) {
    if known.and_then(Idle::seconds).is_none() {
        live.take_if(|idle| idle.seconds().is_some_and(|seconds| seconds == default || seconds == 0.0));
    }
}

fn pools(mut live: Vec<Pool>, prior: &[Pool]) -> Vec<Pool> {
    order_like(&mut live, prior, |pool| pool.name.clone());
    for pool in &mut live {
        pool.session_persistence.get_or_insert(Persistence::OFF);
        let known = prior.iter().find(|known| known.name == pool.name);
        if let Some(check) = &mut pool.active_health_check {
            check.hide_zeros(known.and_then(|known| known.active_health_check.as_ref()));
        }
        if let Some(known) = known {
            order_like(&mut pool.targets, &known.targets, |target| target.ip.parse::<IpAddr>().ok());
        }
    }
    live
}

/// The API promises no order, and a list in another order would be a change. New elements go last.
fn order_like<T, K: Ord>(live: &mut [T], prior: &[T], identity: impl Fn(&T) -> K) {
    let places: BTreeMap<K, usize> = prior.iter().map(&identity).zip(0..).collect();
    live.sort_by_cached_key(|element| places.get(&identity(element)).copied().unwrap_or(usize::MAX));
}
