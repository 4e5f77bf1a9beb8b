//! A deleted load balancer's network interfaces linger, and hold its subnets, groups and Elastic IP addresses.

use std::time::Duration;

use aws_core::{Client, Dialect, wait};
use tfwasm_sdk::ErrorKind;
use tfwasm_sdk::prelude::*;

use crate::api::Elb;

/// Only spares later deletes a refusal, so a failure is a warning: the load balancer has gone.
pub fn await_release(elb: &Elb, arn_suffix: &str) -> Result<()> {
    let service = Service::new("ec2").in_region(Some(&elb.region));
    let ec2 = Client { service, version: "2016-11-15", dialect: Dialect::Ec2 };
    let filter = json!({ "Filter": [{ "Name": "description", "Value": [format!("ELB {arn_suffix}")] }] });
    let are_gone =
        || Ok(ec2.call("DescribeNetworkInterfaces", filter.clone()).pages("networkInterfaceSet")?.is_empty());
    // As in hashicorp/aws: IPAM can hold the addresses of an Application Load Balancer for half an hour.
    let minutes = if arn_suffix.starts_with("app/") { 35 } else { 5 };
    match wait::up_to(Duration::from_secs(minutes * 60), "its network interfaces to go", are_gone) {
        Ok(true) => {}
        Ok(false) => host::warn("", "The load balancer is deleted, but AWS has not yet released its interfaces."),
        Err(error) if error.kind == ErrorKind::Stopped => return Err(error),
        Err(error) => host::warn("", &format!("The load balancer is deleted, but its interfaces may linger: {error}")),
    }
    Ok(())
}
