//! The blocks that describe the machine and how it is scheduled.

use google_core::json::Members;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::serde_json;

use crate::api::Place;

/// The API reports no minimum CPU platform for this one.
pub fn is_automatic(platform: &str) -> bool {
    platform.is_empty() || platform.eq_ignore_ascii_case("automatic")
}

/// A block that the API spells as the schema does. One that says nothing is there only if it `is_expected`.
pub fn block<T: Convert + Default + DeserializeOwned>(live: &Json, is_expected: bool) -> Result<Option<T>> {
    let block = serde_json::from_value::<Option<T>>(live.clone())?.unwrap_or_default();
    Ok(Some(block).filter(|block| is_expected || !block.to_value().children().all(Value::is_zero)))
}

#[derive(Schema)]
pub struct Scheduling {
    /// Whether Google starts the instance again after a failure of its host.
    #[tf(default = true)]
    automatic_restart: bool,
    /// Whether it moves to another host for maintenance, or stops.
    #[tf(optional, computed, one_of = "MIGRATE, TERMINATE")]
    on_host_maintenance: Option<String>,
    /// Whether Google may stop it at any time, for a lower price.
    #[tf(replace, default = false)]
    preemptible: bool,
    /// Such as `STANDARD` or `SPOT`.
    #[tf(optional, computed, replace)]
    provisioning_model: Option<String>,
    /// What becomes of it when it is preempted or its time is up.
    #[tf(keep_unset, one_of = "STOP, DELETE")]
    instance_termination_action: Option<String>,
    /// How long it may run.
    #[tf(block, replace)]
    max_run_duration: Option<Duration>,
}

#[derive(Schema)]
struct Duration {
    /// Whole seconds.
    seconds: i64,
    /// Nanoseconds beyond those.
    nanos: Option<i64>,
}

impl Scheduling {
    pub fn validate(&self, report: &Report) {
        if self.preemptible && self.automatic_restart {
            report.error("scheduling.0.automatic_restart", "A preemptible instance needs `automatic_restart = false`.");
        }
        if self.provisioning_model.as_deref() == Some("SPOT") && !self.preemptible {
            report.error("scheduling.0.preemptible", "A SPOT instance needs `preemptible = true`.");
        }
    }

    pub fn body(&self) -> Json {
        json!({
            "automaticRestart": self.automatic_restart,
            "onHostMaintenance": self.on_host_maintenance,
            "preemptible": self.preemptible,
            "provisioningModel": self.provisioning_model,
            "instanceTerminationAction": self.instance_termination_action,
            "maxRunDuration": self.max_run_duration.as_ref().map(|time| json!({ "seconds": time.seconds, "nanos": time.nanos })),
        })
    }

    pub fn read(live: &Json) -> Scheduling {
        let time = &live["maxRunDuration"];
        Scheduling {
            automatic_restart: live.flag("automaticRestart"),
            on_host_maintenance: live.optional("onHostMaintenance"),
            preemptible: live.flag("preemptible"),
            provisioning_model: live.optional("provisioningModel"),
            instance_termination_action: live.optional("instanceTerminationAction"),
            max_run_duration: time.number("seconds").map(|seconds| Duration { seconds, nanos: time.number("nanos") }),
        }
    }
}

#[derive(Schema, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Shielding {
    /// Whether only signed software may boot.
    #[tf(default = false)]
    enable_secure_boot: bool,
    /// Whether it has a virtual trusted platform module.
    #[tf(default = true)]
    enable_vtpm: bool,
    /// Whether each boot is compared with the first.
    #[tf(default = true)]
    enable_integrity_monitoring: bool,
}

#[derive(Schema, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Features {
    /// Whether it can run virtual machines itself.
    enable_nested_virtualization: Option<bool>,
    /// Whether its firmware can use the network.
    enable_uefi_networking: Option<bool>,
    /// Which performance counters it sees.
    #[tf(one_of = "ARCHITECTURAL, STANDARD, ENHANCED")]
    performance_monitoring_unit: Option<String>,
    /// 1 turns simultaneous multithreading off.
    threads_per_core: Option<i64>,
    /// `ALL_CORE_MAX` holds every core at its turbo frequency.
    turbo_mode: Option<String>,
    /// How many of its cores the operating system sees.
    visible_core_count: Option<i64>,
}

impl Features {
    /// The state holds 0 for a count that is unset, which the API would refuse.
    pub fn body(&self) -> Json {
        let members = json!(self).as_object().cloned().unwrap_or_default();
        members.into_iter().filter(|(_, value)| *value != 0).collect()
    }

    /// As in the original, a standard monitoring unit and none are the same.
    pub fn is_same(&self, other: &Features) -> bool {
        let chosen = |features: &Features| {
            let mut members = features.to_value().into_entries();
            members.retain(|_, value| !value.is_zero() && value.as_str() != Some("STANDARD"));
            members
        };
        chosen(self) == chosen(other)
    }

    pub fn read(live: &Json, prior: Option<Features>) -> Result<Option<Features>> {
        let found: Option<Features> = block(live, prior.is_some())?;
        let is_as_before = found.as_ref().zip(prior.as_ref()).is_some_and(|(found, prior)| found.is_same(prior));
        Ok(if is_as_before { prior } else { found })
    }
}

#[derive(Schema, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Confidentiality {
    /// Whether its memory is encrypted.
    enable_confidential_compute: Option<bool>,
    /// The technology, such as `SEV` or `TDX`.
    confidential_instance_type: Option<String>,
}

impl Confidentiality {
    /// Either member turns the encryption on, and the API may fill in the other.
    pub fn read(live: &Json, prior: Option<Confidentiality>) -> Result<Option<Confidentiality>> {
        let mut found: Option<Confidentiality> = block(live, prior.is_some())?;
        if let Some((found, prior)) = found.as_mut().zip(prior) {
            match (prior.enable_confidential_compute, prior.confidential_instance_type) {
                (Some(true), None) => found.confidential_instance_type = None,
                (asked @ (None | Some(false)), Some(_)) => found.enable_confidential_compute = asked,
                _ => {}
            }
        }
        Ok(found)
    }
}

#[derive(Schema, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NetworkPerformance {
    /// `TIER_1` gives large machines more bandwidth.
    #[tf(one_of = "DEFAULT, TIER_1")]
    total_egress_bandwidth_tier: String,
}

#[derive(Schema)]
pub struct Accelerator {
    /// The model, such as `nvidia-tesla-t4`.
    #[tf(rename = "type", equivalence = "reference")]
    kind: String,
    /// How many. Modules write 0 for none.
    #[tf(min = 0)]
    pub count: i64,
}

impl Accelerator {
    pub fn bodies(planned: &[Accelerator], zone: &Place) -> Vec<Json> {
        let body = |one: &Accelerator| json!({ "acceleratorType": zone.refer("acceleratorTypes", &one.kind), "acceleratorCount": one.count });
        planned.iter().filter(|one| one.count > 0).map(body).collect()
    }

    pub fn read(live: &Json, prior: Vec<Accelerator>) -> Vec<Accelerator> {
        let one = |item: &Json| Accelerator {
            kind: item.text("acceleratorType"),
            count: item.number("acceleratorCount").unwrap_or_default(),
        };
        // Some machine types bring their own GPUs, also where a module asks for none.
        if !prior.is_empty() && prior.iter().all(|one| one.count == 0) {
            return prior;
        }
        let mut found: Vec<_> = live.items("guestAccelerators").iter().map(one).collect();
        for (index, none) in prior.into_iter().enumerate().filter(|(_, one)| one.count == 0) {
            found.insert(index.min(found.len()), none);
        }
        found
    }
}

#[derive(Schema)]
pub struct ReservationAffinity {
    /// Whether it takes any fitting reservation, a named one, or none.
    #[tf(rename = "type", one_of = "ANY_RESERVATION, SPECIFIC_RESERVATION, NO_RESERVATION")]
    kind: String,
    /// The reservations to choose from.
    #[tf(block, allowed_when = "type == SPECIFIC_RESERVATION", required_when = "type == SPECIFIC_RESERVATION")]
    specific_reservation: Option<Reservation>,
}

#[derive(Schema)]
struct Reservation {
    /// `compute.googleapis.com/reservation-name`, to choose by name.
    key: String,
    /// The names.
    #[tf(required, min_length = 1)]
    values: Vec<String>,
}

impl ReservationAffinity {
    pub fn body(&self) -> Json {
        let (key, values) = self.specific_reservation.as_ref().map(|chosen| (&chosen.key, &chosen.values)).unzip();
        json!({ "consumeReservationType": self.kind, "key": key, "values": values })
    }

    pub fn read(live: &Json) -> Option<ReservationAffinity> {
        let specific_reservation = live.optional("key").map(|key| Reservation { key, values: live.texts("values") });
        Some(ReservationAffinity { kind: live.optional("consumeReservationType")?, specific_reservation })
    }
}
