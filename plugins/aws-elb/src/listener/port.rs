//! No two listeners of a load balancer share a port. One that wants another's waits for it, as the manifest says,
//! but listeners that exchange ports would wait for each other.

use tfwasm_sdk::prelude::*;

use super::{KIND, Listener};
use crate::api::Elb;

/// Tells the other listeners of the same apply where this one is going.
pub fn note_plan(draft: &Draft<Listener>) {
    if let Some(prior) = &draft.prior {
        let moved_to = draft.plan.port.filter(|_| draft.changed.port).map(|port| port.to_string());
        host::note_plan(&note_key(&prior.arn), moved_to.as_deref());
    }
}

fn note_key(arn: &str) -> String {
    format!("port of {arn}")
}

/// If the plan exchanges ports and this listener has the least ARN in the exchange, it steps aside to a spare port.
pub fn break_cycle(elb: &Elb, balancer: &str, arn: &str, wanted: u16) -> Result<()> {
    let listeners = elb.list(&KIND, json!({ "LoadBalancerArn": balancer }))?;
    let mut holders: BTreeMap<u16, String> =
        listeners.iter().filter_map(|listener| Some((listener.get("Port")?, listener.get("ListenerArn")?))).collect();
    let Some(spare) = (1..=u16::MAX).rev().find(|port| !holders.contains_key(port)) else { return Ok(()) };
    let mut next = holders.remove(&wanted).filter(|holder| holder != arn);
    while let Some(holder) = next.filter(|holder| holder.as_str() >= arn) {
        if holder == arn {
            return elb.act(&KIND, "ModifyListener", arn, json!({ "Port": spare }));
        }
        next = host::planned(&note_key(&holder)).and_then(|port| holders.remove(&port.parse().ok()?));
    }
    Ok(())
}
