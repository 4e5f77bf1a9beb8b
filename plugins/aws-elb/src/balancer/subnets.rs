//! Where a load balancer is: `subnets`, or `subnet_mapping`.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use super::{Balancer, BalancerPlan};
use crate::api::given;

#[derive(Schema, PartialEq)]
pub struct Mapping {
    /// The subnet.
    #[tf(key)]
    subnet_id: String,
    /// The Elastic IP address of a public Network Load Balancer.
    allocation_id: Option<String>,
    /// The address of an internal Network Load Balancer.
    #[tf(format = "ip")]
    private_ipv4_address: Option<String>,
    /// The address of a dual-stack Network Load Balancer.
    #[tf(format = "ip", equivalence = "cidr")]
    ipv6_address: Option<String>,
    /// The Outpost that the subnet is on.
    #[tf(computed)]
    outpost_id: Option<String>,
}

impl Mapping {
    pub fn read(zone: &Xml) -> Mapping {
        let address = |name| zone.list("LoadBalancerAddresses").iter().find_map(|address| address.get(name));
        Mapping {
            subnet_id: zone.text("SubnetId"),
            allocation_id: address("AllocationId"),
            private_ipv4_address: address("PrivateIPv4Address"),
            ipv6_address: address("IPv6Address"),
            outpost_id: zone.get("OutpostId"),
        }
    }

    /// What AWS cannot change in a Network or Gateway Load Balancer.
    fn fixed(&self) -> (&str, Option<&String>, Option<&String>) {
        (&self.subnet_id, given(&self.allocation_id), given(&self.private_ipv4_address))
    }
}

/// The one of the two arguments that is not configured is unknown in a plan that sends either.
pub fn parameters(plan: &BalancerPlan) -> Json {
    let mapping = |mapping: &Mapping| {
        json!({
            "SubnetId": mapping.subnet_id,
            "AllocationId": given(&mapping.allocation_id),
            "PrivateIPv4Address": given(&mapping.private_ipv4_address),
            "IPv6Address": given(&mapping.ipv6_address),
        })
    };
    match given(&plan.subnet_mapping) {
        Some(mappings) => json!({ "SubnetMappings": mappings.iter().map(mapping).collect::<Json>() }),
        None => json!({ "Subnets": plan.subnets }),
    }
}

/// Only an Application Load Balancer gives up a subnet in place.
pub fn plan(draft: &mut Draft<Balancer>) {
    let Some(prior) = draft.prior.as_ref().filter(|_| draft.plan.load_balancer_type != "application") else { return };
    let loses_subnet = given(&draft.plan.subnets).is_some_and(|kept| prior.subnets.iter().any(|id| !kept.contains(id)));
    let loses_mapping = given(&draft.plan.subnet_mapping)
        .is_some_and(|kept| prior.subnet_mapping.iter().any(|old| kept.iter().all(|new| new.fixed() != old.fixed())));
    // An unknown may turn out to be what is there, but a shorter list cannot.
    let is_certain = |name: &str| {
        let (old, new) = (&draft.prior_value[name], &draft.plan_value[name]);
        let is_settled =
            |item: &Value| item.entries().iter().all(|(part, value)| part == "outpost_id" || value.is_known());
        new.items().len() < old.items().len() || new.items().iter().all(|item| !item.is_unknown() && is_settled(item))
    };
    let lost = [("subnets", loses_subnet), ("subnet_mapping", loses_mapping)];
    if let Some((name, _)) = lost.into_iter().find(|(name, is_lost)| *is_lost && is_certain(name)) {
        draft.replace(name);
    }
}

pub fn validate(config: &BalancerPlan, report: &Report) {
    let (is_network, is_internal) = (config.load_balancer_type == "network", config.internal == Some(true));
    if config.subnets.as_ref().is_some_and(Vec::is_empty) && given(&config.subnet_mapping).is_some() {
        report.error("subnets", "Beside `subnet_mapping`, leave `subnets` out or make it null, not empty.");
    }
    for Mapping { allocation_id, private_ipv4_address, ipv6_address, .. } in config.subnet_mapping.iter().flatten() {
        let is_set = |address| given::<String>(address).is_some_and(|address| address != Report::UNKNOWN);
        if !is_network && [allocation_id, private_ipv4_address, ipv6_address].into_iter().any(is_set) {
            report.error("subnet_mapping", "Only a Network Load Balancer can be given its addresses.");
        } else if is_internal && is_set(allocation_id) {
            report.error("subnet_mapping", "An internal load balancer cannot have an `allocation_id`.");
        } else if config.internal == Some(false) && is_set(private_ipv4_address) {
            report.error("subnet_mapping", "Only an internal load balancer can have a `private_ipv4_address`.");
        }
    }
}
