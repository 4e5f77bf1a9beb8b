//! A load balancer's capacity reservation.

use aws_core::{Call, Xml};
use tfwasm_sdk::prelude::*;

use super::KIND;
use crate::api::Elb;

#[derive(Schema)]
pub struct Capacity {
    /// The load balancer capacity units to reserve.
    capacity_units: u32,
}

pub fn units(capacity: &Option<Capacity>) -> u32 {
    capacity.as_ref().map_or(0, |capacity| capacity.capacity_units)
}

pub fn describe<'a>(elb: &'a Elb, arn: &str) -> Call<'a> {
    elb.call("DescribeCapacityReservation", KIND.naming(arn))
}

pub fn read(reply: Result<Xml>, prior: &Option<Capacity>) -> Result<Option<Capacity>> {
    let capacity_units = match reply {
        // Older policies and some partitions lack the action, which matters only to those who reserve.
        Err(error) if prior.is_none() && (error.has_code("AccessDenied") || error.has_code("InvalidAction")) => 0,
        reply => reply?.get("MinimumLoadBalancerCapacity/CapacityUnits").unwrap_or_default(),
    };
    let is_spelled_as_zero = prior.is_some() && units(prior) == 0;
    Ok((capacity_units > 0 || is_spelled_as_zero).then_some(Capacity { capacity_units }))
}

pub fn reserve(elb: &Elb, arn: &str, capacity: &Option<Capacity>) -> Result<()> {
    let wanted = match units(capacity) {
        0 => json!({ "ResetCapacityReservation": true }),
        units => json!({ "MinimumLoadBalancerCapacity": { "CapacityUnits": units } }),
    };
    elb.act(&KIND, "ModifyCapacityReservation", arn, wanted)?;
    poll("the capacity to be reserved", || {
        let reply = describe(elb, arn).send()?;
        let zones = reply.list("CapacityReservationState");
        if let Some(zone) = zones.iter().find(|zone| zone.text("State/Code") == "failed") {
            bail!("AWS could not reserve capacity in {}: {}", zone.text("AvailabilityZone"), zone.text("State/Reason"));
        }
        Ok(zones.iter().all(|zone| zone.text("State/Code") == "provisioned").then_some(()))
    })
}
