//! Between a machine's arguments and the `config` that Fly keeps for it.

use tfwasm_sdk::prelude::*;

use super::lifecycle::Live;
use super::merge::merge;
use super::{Machine, MachinePlan, ownership};
use crate::api::json_of;
use crate::size::Size;

/// The arguments that have the same name and place in Fly's config.
const PLAIN: [&str; 11] = [
    "auto_destroy",
    "checks",
    "env",
    "files",
    "image",
    "metadata",
    "mounts",
    "restart",
    "schedule",
    "services",
    "stop_config",
];
const INIT: [&str; 3] = ["cmd", "entrypoint", "exec"];

pub fn for_create(plan: &MachinePlan) -> Result<Json> {
    let planned = plan.to_value();
    let config = config(&planned, &Size::from_value(&planned)?.completed(None));
    let mut request = request(plan, &merge(&Value::Null, &config, &Value::Null));
    request["name"] = json!(plan.name);
    request["region"] = json!(plan.region);
    Ok(request)
}

/// Fly replaces the whole config, so what changed is applied to the one that it has. None if that changes nothing.
pub fn for_update(change: &Change<Machine>, live: &Live) -> Result<Option<Json>> {
    let planned = change.plan.to_value();
    let prior = ownership::owned(change.prior.to_value(), &planned);
    let old = config(&prior, &Size::from_value(&prior)?);
    let current_memory = Convert::from_value(&live.config["guest"]["memory_mb"])?;
    let new = config(&planned, &Size::from_value(&planned)?.completed(current_memory));
    let merged = merge(&old, &new, &live.config);
    let needs_secrets = change.changed.min_secrets_version && change.plan.min_secrets_version.is_some();
    Ok((needs_secrets || merged != live.config).then(|| request(&change.plan, &merged)))
}

fn request(plan: &MachinePlan, config: &Value) -> Json {
    let mut request = json!({ "config": json_of(config) });
    if let Some(version) = plan.min_secrets_version {
        request["min_secrets_version"] = version.into();
    }
    request
}

fn config(arguments: &Value, size: &Size) -> Value {
    let mut config = picked(arguments, &PLAIN);
    config.set("init", picked(arguments, &INIT));
    config.set("guest", size.guest());
    config
}

/// All that a config says of a machine's arguments. Fly leaves out what is empty, or gives null.
pub fn arguments(config: &Value) -> Value {
    let mut arguments = respelled("", &picked(config, &PLAIN));
    for name in INIT {
        arguments.set(name, config["init"][name].clone());
    }
    let guest = &config["guest"];
    // Old machines have a blank kind.
    arguments.set("cpu_type", guest["cpu_kind"].as_str().filter(|kind| !kind.is_empty()).unwrap_or("shared"));
    for (argument, name) in [("cpus", "cpus"), ("memory", "memory_mb"), ("gpu_kind", "gpu_kind"), ("gpus", "gpus")] {
        arguments.set(argument, guest[name].clone());
    }
    for name in ["env", "metadata"] {
        arguments.set(name, Value::Map(config[name].entries().clone()));
    }
    arguments
}

/// Turns the older forms that Fly still answers with into those that the arguments take.
fn respelled(name: &str, value: &Value) -> Value {
    match (name, value) {
        ("autostop", Value::Bool(stops)) => Value::from(if *stops { "stop" } else { "off" }),
        ("interval" | "timeout" | "grace_period", Value::Number(nanoseconds)) => format!("{nanoseconds}ns").into(),
        (_, Value::Map(members)) => {
            members.iter().map(|(name, member)| (name.clone(), respelled(name, member))).collect()
        }
        (_, Value::List(items)) => items.iter().map(|item| respelled("", item)).collect(),
        _ => value.clone(),
    }
}

fn picked(object: &Value, names: &[&str]) -> Value {
    names.iter().map(|name| (name.to_string(), object[*name].clone())).collect()
}
