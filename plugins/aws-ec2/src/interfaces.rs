//! The network interfaces that keep a subnet or a security group from being deleted.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use crate::api::{Ec2, Kind, filters};

/// Deletes a subnet or group, whose interfaces `filter` finds. The manifest retries its refusal for a while. Only
/// Lambda's interfaces are worth more: they can stay for over half an hour, and some are left behind for good.
pub fn delete_owner(api: &Ec2, kind: &Kind, action: &'static str, id: &str, filter: &str) -> Result<()> {
    let refusal = match api.delete(kind, action, id) {
        Err(error) if error.has_code("DependencyViolation") => error,
        deleted => return deleted,
    };
    let list = || api.call("DescribeNetworkInterfaces", filters(&[(filter, id)])).pages("networkInterfaceSet");
    let Ok(holders) = list() else { return Err(refusal) };
    if holders.is_empty() {
        return Err(refusal);
    }
    if let Some(other) = holders.iter().find(|interface| !is_lambdas(interface)) {
        let (interface, description) = (other.text("networkInterfaceId"), other.text("description"));
        bail!(
            "{refusal}. The network interface {interface} ({description:?}) uses it. Delete or move its owner first."
        );
    }
    poll("Lambda to release its network interfaces", || {
        let left: Vec<Xml> = list()?.into_iter().filter(is_lambdas).collect();
        for detached in left.iter().filter(|interface| interface.text("status") == "available") {
            let naming = json!({ "NetworkInterfaceId": detached.text("networkInterfaceId") });
            let deletion = api.call("DeleteNetworkInterface", naming).gone_on(&["InvalidNetworkInterfaceID.NotFound"]);
            http::unless_gone(deletion.send())?;
        }
        Ok(left.is_empty().then_some(()))
    })?;
    api.delete(kind, action, id)
}

fn is_lambdas(interface: &Xml) -> bool {
    interface.text("description").starts_with("AWS Lambda VPC ENI")
}
