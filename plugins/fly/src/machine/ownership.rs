//! Settings that the configuration shares with flyctl. The state holds only what the configuration names in them, so
//! that deleting an argument removes just that, and the rest is no drift.
//!
//! An import cannot see the configuration, so it stores each setting whole and lists it in `imported_settings`. Such a
//! setting stays as it is until the configuration gives it a value of its own.

use tfwasm_sdk::prelude::*;

use super::Machine;
use super::merge::KEPT_WHEN_UNSET;
use super::pairing::{counterparts, is_shared};

const IMPORTED: &str = "imported_settings";
const OF_MACHINE: [&str; 8] = ["checks", "files", "gpu_kind", "gpus", "metadata", "restart", "schedule", "stop_config"];
const OF_SERVICE: [&str; 3] = ["checks", "concurrency", "min_machines_running"];

/// One setting of a machine, beside the same setting of another version of it.
struct Setting {
    argument: &'static str,
    path: String,
    /// How `imported_settings` lists it, in this version and in the other.
    label: String,
    other_label: String,
    value: Value,
    other: Value,
}

fn settings(machine: &Value, other: &Value) -> Vec<Setting> {
    let of_machine = OF_MACHINE.map(|argument| Setting {
        argument,
        path: argument.into(),
        label: argument.into(),
        other_label: argument.into(),
        value: machine[argument].clone(),
        other: other[argument].clone(),
    });
    let services = machine["services"].items();
    let pairs = services.iter().zip(counterparts("services", services, other["services"].items()));
    let of_services = pairs.enumerate().flat_map(|(index, (service, other))| {
        OF_SERVICE.map(|argument| Setting {
            argument,
            path: format!("services.{index}.{argument}"),
            label: service_label(service, argument),
            other_label: service_label(other, argument),
            value: service[argument].clone(),
            other: other[argument].clone(),
        })
    });
    of_machine.into_iter().chain(of_services).collect()
}

fn service_label(service: &Value, argument: &str) -> String {
    let [protocol, port] = ["protocol", "internal_port"].map(|name| service[name].as_text().unwrap_or_default());
    format!("services.{protocol}/{port}.{argument}")
}

fn is_imported(machine: &Value, label: &str) -> bool {
    machine[IMPORTED].items().iter().any(|listed| listed.as_str() == Some(label))
}

/// What the state may hold of the arguments that were read.
pub fn visible(mut found: Value, prior: &Value) -> Value {
    let is_import = prior["image"].is_null();
    let mut imported = Vec::new();
    for setting in settings(&found, prior) {
        let value = if is_import || is_imported(prior, &setting.other_label) {
            let whole = without_blanks(&setting.value);
            imported.extend((!whole.is_null()).then(|| setting.label.into()));
            whole
        } else {
            named(setting.argument, &setting.value, &setting.other)
        };
        put(&mut found, &setting.path, value);
    }
    found.set(IMPORTED, Value::List(imported));
    found
}

/// The prior state without the imported parts that the plan does not name, since those are not ours to remove.
pub fn owned(mut prior: Value, planned: &Value) -> Value {
    for setting in settings(&prior, planned) {
        if is_imported(&prior, &setting.label) {
            put(&mut prior, &setting.path, named(setting.argument, &setting.value, &setting.other));
        }
    }
    prior
}

/// The host has carried over every unset setting, as it does for whatever is computed. Only imported ones may stay.
pub fn plan(draft: &mut Draft<Machine>) {
    let prior = draft.prior_value.clone();
    let mut amended = draft.plan_value.clone();
    let has_imports = !prior[IMPORTED].is_empty();
    let are_services_identified = amended["services"].items().iter().all(is_identified);
    let mut still_imported = Vec::new();
    for Setting { argument, path, label, other_label, value, other } in settings(&draft.plan_value, &prior) {
        let was_imported = is_imported(&prior, &other_label);
        let is_configured = draft.is_configured(&path);
        let stays_imported = was_imported && !(is_configured && without_blanks(&value) == without_blanks(&other));
        let planned = if is_configured {
            // Terraform lets a plan keep only what the state has at the same path.
            let may_keep = was_imported && *prior.at(&path.as_str().into()) == other;
            if !(may_keep && agrees(argument, &other, &value)) {
                continue;
            }
            other
        } else if has_imports && path != argument && !are_services_identified {
            // There is no telling yet which service this is.
            Value::Unknown
        } else if was_imported {
            other
        } else {
            Value::Null
        };
        still_imported.extend(stays_imported.then(|| label.into()));
        put(&mut amended, &path, planned.clone());
        draft.set(&path, planned);
    }
    // The list is never the only change, so that an import plans nothing. A new region is either kept or replaces.
    amended.set("region", prior["region"].clone());
    if has_imports && amended != prior {
        draft.set(IMPORTED, if awaits_apply(&amended) { Value::Unknown } else { Value::List(still_imported) });
    }
}

fn is_identified(service: &Value) -> bool {
    ["protocol", "internal_port", "ports"].iter().all(|name| service[name].is_known())
}

/// Whether a value of the configuration is unknown, and not just one that Fly will choose.
fn awaits_apply(value: &Value) -> bool {
    let is_ours = |(name, _): &(&String, &Value)| !KEPT_WHEN_UNSET.contains(&name.as_str());
    let members = value.entries().iter().filter(is_ours).map(|(_, member)| member);
    value.is_unknown() || members.chain(value.items()).any(awaits_apply)
}

/// Whether `whole` agrees with all that `part` names.
fn agrees(argument: &str, whole: &Value, part: &Value) -> bool {
    without_blanks(&named(argument, whole, part)) == without_blanks(part)
}

/// The parts of `found` that `wanted` names.
fn named(name: &str, found: &Value, wanted: &Value) -> Value {
    match (found, wanted) {
        (_, Value::Null) => Value::Null,
        (Value::Map(_), Value::Map(members)) => {
            let parts = members.iter().map(|(key, member)| (key.clone(), named(key, &found[key.as_str()], member)));
            parts.filter(|(_, part)| !part.is_null()).collect()
        }
        (Value::List(items), Value::List(elements)) if is_shared(name) => {
            let pairs = counterparts(name, elements, items).into_iter().zip(elements);
            pairs.map(|(item, element)| named(name, item, element)).filter(|part| !part.is_null()).collect()
        }
        _ => found.clone(),
    }
}

fn without_blanks(value: &Value) -> Value {
    let kept: Value = match value {
        Value::Map(members) => {
            let parts = members.iter().map(|(key, member)| (key.clone(), without_blanks(member)));
            parts.filter(|(_, part)| !part.is_null()).collect()
        }
        Value::List(items) => items.iter().map(without_blanks).collect(),
        Value::Bool(false) => Value::Null,
        _ => return value.clone(),
    };
    if kept.is_empty() { Value::Null } else { kept }
}

fn put(machine: &mut Value, path: &str, value: Value) {
    if let Some(place) = machine.at_mut(&path.into()) {
        *place = value;
    }
}
