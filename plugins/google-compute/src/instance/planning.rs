//! What an instance's plan needs beyond its schema: above all, which addresses will change.
//!
//! The schema lets a computed address go stale on any change that might affect it, since only the host knows
//! whether it was configured. This module holds on to each one that the change in hand leaves alone.

use google_core::{labels, links};
use tfwasm_sdk::prelude::*;

use super::{Instance, InstanceFields, alias, disks, machine, machine_type, metadata, service_account};
use crate::api::Place;
use crate::handover::{self, Claim};
use crate::{disk, image};

/// Whether a change outside the network interfaces needs a stopped instance.
pub fn needs_stop(changed: &InstanceFields) -> bool {
    changed.machine_type
        || changed.min_cpu_platform
        || changed.service_account
        || changed.enable_display
        || changed.shielded_instance_config
        || changed.advanced_machine_features
}

pub fn amend(zone: &Place, draft: &mut Draft<Instance>) -> Result<()> {
    labels::plan(draft);
    draft.changed.service_account = service_account::plan(draft);
    if draft.prior.is_none() {
        return Ok(());
    }
    image::plan(draft, disks::IMAGE, &zone.project)?;
    disk::plan_size(draft, disks::SIZE)?;
    metadata::plan(draft);
    keep_blanks(draft);
    keep_what_the_api_made(draft);
    hold_device_names(draft);
    plan_reattachment(zone, draft);
    note_public_addresses(draft);

    let count = draft.plan_value["network_interface"].items().len();
    if count != draft.prior_value["network_interface"].items().len() {
        draft.replace("network_interface");
        return Ok(());
    }
    let interfaces: Vec<_> = (0..count).map(|index| format!("network_interface.{index}")).collect();
    let moves = interfaces.iter().filter(|interface| plan_placement(draft, interface)).count() > 0;
    let (current, desired) = (&draft.prior_value["current_status"], &draft.plan_value["desired_status"]);
    let changes_status = !desired.is_empty() && desired != current;
    let restarts = changes_status || (moves || needs_stop(&draft.changed)) && current.as_str() != Some("TERMINATED");
    if changes_status {
        draft.set("current_status", Value::Unknown);
    }
    if restarts {
        // It may come up on another host. Ephemeral addresses go stale with this attribute.
        draft.set("cpu_platform", Value::Unknown);
    }
    for access in interfaces.iter().map(|interface| format!("{interface}.access_config.0")) {
        if !restarts && stays(draft, &format!("{access}.network_tier")) {
            hold(draft, &format!("{access}.nat_ip"));
        }
    }
    Ok(())
}

fn values<'a>(draft: &'a Draft<Instance>, path: &str) -> (&'a Value, &'a Value) {
    (draft.prior_value.at(&path.into()), draft.plan_value.at(&path.into()))
}

fn stays(draft: &Draft<Instance>, path: &str) -> bool {
    match values(draft, path) {
        (Value::String(old), Value::String(new)) => links::same(old, new),
        (old, new) => old.is_empty() && new.is_empty(),
    }
}

/// Stops a value that the plan carried over from going stale.
fn hold(draft: &mut Draft<Instance>, path: &str) {
    if matches!(values(draft, path), (old @ Value::String(_), new) if old == new) {
        draft.keep(path);
    }
}

/// Two ways to ask for nothing, which the API reports as nothing.
fn keep_blanks(draft: &mut Draft<Instance>) {
    let (old, new) = values(draft, "min_cpu_platform");
    if draft.changed.min_cpu_platform && old.is_empty() && new.as_str().is_some_and(machine::is_automatic) {
        draft.keep("min_cpu_platform");
        draft.changed.min_cpu_platform = false;
    }
    let (old, new) = values(draft, "guest_accelerator");
    let is_none = |list: &Value| !list.is_unknown() && list.items().iter().all(|one| one["count"].is_zero());
    if draft.changed.guest_accelerator && is_none(old) && is_none(new) {
        draft.keep("guest_accelerator");
    }
}

/// A state from an import or from the original provider holds what the API made of the configuration.
fn keep_what_the_api_made(draft: &mut Draft<Instance>) {
    let (Some(prior), plan, unknown) = (&draft.prior, &draft.plan, &draft.unknown) else { return };
    let old_type = prior.machine_type.as_deref().unwrap_or_default();
    let same_type = !unknown.machine_type && machine_type::is_converted(&plan.machine_type, old_type);
    let same_ssds = machine_type::has_own_ssds(old_type)
        && machine_type::has_own_ssds(&plan.machine_type)
        && plan.scratch_disk.iter().zip(&prior.scratch_disk).all(|(new, old)| new.allows(old));
    let features = plan.advanced_machine_features.as_ref().zip(prior.advanced_machine_features.as_ref());
    let same_features = !unknown.advanced_machine_features && features.is_some_and(|(new, old)| new.is_same(old));
    if same_type {
        draft.keep("machine_type");
        draft.changed.machine_type = false;
    }
    if same_ssds {
        draft.keep("scratch_disk");
    }
    if same_features {
        draft.keep("advanced_machine_features");
        draft.changed.advanced_machine_features = false;
    }
}

/// A disk that is replaced under its old name leaves the instance's arguments as they were, so Terraform would skip
/// the update that attaches it. It plans again just before that update, and an unknown then keeps the update alive.
/// The attribute is volatile because the second plan may hold an unknown only where the first did.
fn plan_reattachment(zone: &Place, draft: &mut Draft<Instance>) {
    // A first plan that changes only these leaves even a volatile attribute known.
    let is_steered = ["allow_stopping_for_update", "deletion_policy"].iter().any(|name| {
        let (old, new) = values(draft, name);
        old != new && !(old.is_zero() && new.is_zero())
    });
    if draft.changed.attached_disk || is_steered {
        return;
    }
    // A disk that cannot be read must not fail the plan. The next refresh shows whether it is attached.
    if draft.plan.attached_disk.iter().any(|disk| disk.is_replaced(zone).unwrap_or(false)) {
        draft.set("metadata_fingerprint", Value::Unknown);
    }
}

fn note_public_addresses(draft: &Draft<Instance>) {
    for index in 0..draft.prior_value["network_interface"].items().len() {
        let path = format!("network_interface.{index}.access_config.0.nat_ip");
        let (Value::String(address), planned) = values(draft, &path) else { continue };
        let claim = if planned.as_str() != Some(address) {
            Claim::Dropped
        } else if draft.is_configured(&path) {
            Claim::Kept
        } else {
            Claim::Open
        };
        handover::note(address, draft.prior_value["id"].as_str().unwrap_or_default(), claim);
    }
}

/// A device name belongs to its disk, not to a position in the list.
fn hold_device_names(draft: &mut Draft<Instance>) {
    for index in 0..draft.plan_value["attached_disk"].items().len() {
        if stays(draft, &format!("attached_disk.{index}.source")) {
            hold(draft, &format!("attached_disk.{index}.device_name"));
        }
    }
}

/// Answers whether the interface moves to another network.
fn plan_placement(draft: &mut Draft<Instance>, interface: &str) -> bool {
    for index in 0..values(draft, interface).1["alias_ip_range"].items().len() {
        let path = format!("{interface}.alias_ip_range.{index}.ip_cidr_range");
        if matches!(values(draft, &path), (Value::String(range), Value::String(size)) if alias::is_placed(size, range))
        {
            draft.keep(&path);
        }
    }
    let places = ["network", "subnetwork", "subnetwork_project"].map(|member| format!("{interface}.{member}"));
    let [_, subnetwork, project] = &places;
    if let (old @ Value::String(link), new) = values(draft, subnetwork)
        && old == new
        && !stays(draft, project)
    {
        // The state's link stands in for a configured name, and would lead to the old project.
        draft.set(subnetwork, links::name(link).to_owned());
    }
    if !places.iter().all(|path| stays(draft, path)) {
        return true;
    }
    let address = format!("{interface}.network_ip");
    if !stays(draft, &address) {
        draft.replace(&address);
    }
    places.iter().chain([&address]).for_each(|path| hold(draft, path));
    false
}
