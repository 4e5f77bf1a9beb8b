//! Changing an instance in place: first all that can be done while it runs, then stop, change and start.

use google_core::json::{Members, changes, overlaid, without_nulls};
use tfwasm_sdk::prelude::*;

use super::disks::AttachedDisk;
use super::machine::{Features, Scheduling};
use super::network::Interface;
use super::power::{self, Status};
use super::service_account::ServiceAccount;
use super::{INSTANCES, Instance, metadata, planning};
use crate::api::{Object, Place};

impl Update for Instance {
    fn update(zone: &Place, change: &Change<Self>) -> Result<()> {
        let (plan, instance) = (&change.plan, zone.object(INSTANCES, &change.plan.name));
        let before = power::settled(&instance)?;
        let after = plan.desired_status().unwrap_or(before);
        let needs_stop =
            planning::needs_stop(&change.changed) || interfaces(change).any(|(new, old)| new.moves_from(old));
        let interrupts = before != Status::Terminated && after != Status::Terminated;
        if needs_stop && interrupts && !plan.allow_stopping_for_update {
            let message = "This change needs the instance to stop, so nothing was changed. Set \
                           `allow_stopping_for_update = true`, or `desired_status = \"TERMINATED\"` to leave it stopped.";
            return Err(Error::new(message).at("allow_stopping_for_update"));
        }
        while_running(&instance, change)?;
        if !needs_stop {
            return if after == before { Ok(()) } else { power::bring(&instance, after) };
        }
        // A change that the API refuses must not leave the instance stopped.
        let changed = power::bring(&instance, Status::Terminated).and_then(|()| while_stopped(&instance, change));
        let restored = power::bring(&instance, after).inspect_err(|_| {
            host::warn(
                "",
                "The instance may have been left stopped. Start it, or set `desired_status` and apply again.",
            );
        });
        changed.and(restored)
    }
}

fn interfaces(change: &Change<Instance>) -> impl Iterator<Item = (&Interface, &Interface)> {
    change.plan.network_interface.iter().zip(&change.prior.network_interface)
}

/// For the fields that have no method of their own.
fn rewrite(instance: &Object, fields: impl Fn(&Json) -> Json) -> Result<()> {
    instance.revise(|live| Some(instance.request("PUT").json(&overlaid(live, fields(live)))))
}

fn while_running(instance: &Object, change: &Change<Instance>) -> Result<()> {
    let Change { prior, plan, changed, .. } = change;
    if changed.description {
        rewrite(instance, |_| json!({ "description": plan.description }))?;
    }
    if changed.can_ip_forward {
        rewrite(instance, |_| json!({ "canIpForward": plan.can_ip_forward }))?;
    }
    if changed.metadata {
        instance.revise(|live| {
            let items = metadata::updated_items(live, prior, plan);
            Some(
                instance.post("setMetadata", json!({ "items": items, "fingerprint": live["metadata"]["fingerprint"] })),
            )
        })?;
    }
    if changed.tags {
        instance.revise(|live| {
            let mut tags = live["tags"].texts("items");
            tags.retain(|tag| !prior.tags.contains(tag) && !plan.tags.contains(tag));
            tags.extend_from_slice(&plan.tags);
            Some(instance.post("setTags", json!({ "items": tags, "fingerprint": live["tags"]["fingerprint"] })))
        })?;
    }
    if changed.labels {
        instance.set_labels(|live| plan.labels.onto(live, &prior.labels))?;
    }
    if let Some(scheduling) = plan.scheduling.as_ref().filter(|_| changed.scheduling) {
        let fields = changes(&prior.scheduling.as_ref().map(Scheduling::body).unwrap_or_default(), &scheduling.body());
        instance.revise(|live| Some(instance.post("setScheduling", overlaid(&live["scheduling"], fields.clone()))))?;
    }
    if changed.deletion_protection {
        instance.run(
            instance.call("POST", "setDeletionProtection").query("deletionProtection", plan.deletion_protection),
        )?;
    }
    if let Some(old) = prior.boot_disk.as_ref().filter(|_| changed.boot_disk) {
        plan.boot_disk.update(old, instance)?;
    }
    if changed.attached_disk || !plan.attached_disk.is_empty() {
        AttachedDisk::update(&prior.attached_disk, &plan.attached_disk, instance)?;
    }
    for (new, old) in interfaces(change) {
        new.update_access(old, instance)?;
        if !new.moves_from(old) {
            new.update_addresses(old, instance)?;
        }
    }
    Ok(())
}

fn while_stopped(instance: &Object, change: &Change<Instance>) -> Result<()> {
    let Change { prior, plan, changed, .. } = change;
    // The old minimum may rule out the new machine type.
    if changed.min_cpu_platform {
        instance.run(instance.post("setMinCpuPlatform", json!({ "minCpuPlatform": plan.min_cpu_platform })))?;
    }
    if changed.machine_type {
        let machine_type = instance.place.refer("machineTypes", &plan.machine_type);
        instance.run(instance.post("setMachineType", json!({ "machineType": machine_type })))?;
    }
    if changed.service_account {
        let [old, new] = [&prior.service_account, &plan.service_account]
            .map(|account| account.as_ref().and_then(ServiceAccount::body));
        instance.revise(|live| {
            let account = match (&old, &new) {
                (_, None) => json!({ "email": "" }),
                (None, Some(new)) => new.clone(),
                (Some(old), Some(new)) => overlaid(&live["serviceAccounts"][0], changes(old, new)),
            };
            Some(instance.post("setServiceAccount", account))
        })?;
    }
    if changed.enable_display {
        instance.run(
            instance.call("PATCH", "updateDisplayDevice").json(&json!({ "enableDisplay": plan.enable_display })),
        )?;
    }
    if changed.shielded_instance_config {
        let body =
            without_nulls(changes(&json!(prior.shielded_instance_config), &json!(plan.shielded_instance_config)));
        instance.run(instance.call("PATCH", "updateShieldedInstanceConfig").json(&body))?;
    }
    if changed.advanced_machine_features {
        let [old, new] = [&prior.advanced_machine_features, &plan.advanced_machine_features]
            .map(|features| features.as_ref().map(Features::body).unwrap_or_default());
        let features = |live: &Json| overlaid(&live["advancedMachineFeatures"], changes(&old, &new));
        rewrite(instance, |live| json!({ "advancedMachineFeatures": features(live) }))?;
    }
    interfaces(change).filter(|(new, old)| new.moves_from(old)).try_for_each(|(new, old)| new.relocate(old, instance))
}
