//! What the API is certain to refuse in a load balancer, beyond what the schema states.

use std::collections::BTreeSet;

use tfwasm_sdk::prelude::*;

use crate::balancer::BalancerPlan;
use crate::parts::{Idle, Listener, Pool};

pub fn check(config: &BalancerPlan, report: &Report) {
    let is_private = config.options.as_ref().is_some_and(|options| options.private_network_only == Some(true));
    if is_private == config.external_address.is_some() {
        report.error(
            "external_address",
            "set exactly one of `external_address` and `options.private_network_only = true`",
        );
    }
    check_pools(&config.target_pools, report);
    let has_pool =
        |name: &str| config.target_pools.iter().any(|pool| pool.name == name || pool.name == Report::UNKNOWN);
    for (index, listener) in config.listeners.iter().enumerate() {
        let refuse = |name: &str, message: String| report.error(&format!("listeners.{index}.{name}"), message);
        if !has_pool(&listener.target_pool) {
            refuse("target_pool", format!("`target_pools` has no pool named {:?}", listener.target_pool));
        }
        if config.listeners[..index].iter().any(|earlier| clash(earlier, listener)) {
            refuse("port", format!("another listener has port {}; give each its own", listener.port));
        }
        for (name, idle, applies, most) in
            [("tcp", &listener.tcp, !listener.is_udp(), 3600.0), ("udp", &listener.udp, listener.is_udp(), 120.0)]
        {
            match idle.as_ref().and_then(Idle::seconds) {
                Some(_) if !applies => {
                    refuse(name, format!("`{name}` does not apply to {}; remove it", listener.protocol))
                }
                Some(seconds) if seconds > most => {
                    refuse(&format!("{name}.idle_timeout"), format!("it must be at most {most}s"))
                }
                _ => {}
            }
        }
    }
}

fn check_pools(pools: &[Pool], report: &Report) {
    let mut names = BTreeSet::new();
    for (index, pool) in pools.iter().enumerate() {
        if !names.insert(&pool.name) {
            report.error(
                &format!("target_pools.{index}.name"),
                format!("another pool is named {:?}; rename one", pool.name),
            );
        }
        let mut addresses = BTreeSet::new();
        for (place, target) in pool.targets.iter().enumerate() {
            if target.ip.parse::<IpAddr>().is_ok_and(|address| !addresses.insert(address)) {
                let message = format!("the pool lists {} twice; remove one", target.ip);
                report.error(&format!("target_pools.{index}.targets.{place}.ip"), message);
            }
        }
    }
}

/// Only TLS passthrough listeners may share a port, and only for different domains.
fn clash(one: &Listener, other: &Listener) -> bool {
    let both_pass_through = [one, other].iter().all(|listener| listener.protocol == "PROTOCOL_TLS_PASSTHROUGH");
    let share_a_domain = || one.domains().iter().any(|name| name != Report::UNKNOWN && other.domains().contains(name));
    one.port == other.port && one.is_udp() == other.is_udp() && (!both_pass_through || share_a_domain())
}
