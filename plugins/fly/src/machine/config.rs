//! Between a machine's arguments and the `config` that Fly keeps for it.

use serde::Deserialize;
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::serde_json;

use super::lifecycle::Live;
use super::{Machine, MachinePlan};

/// Each list of objects, and the members that say which old element a new one continues.
const IDENTITIES: [(&str, &[&str]); 3] = [
    ("mounts", &["volume"]),
    ("services", &["protocol", "internal_port"]),
    ("ports", &["port", "start_port", "end_port"]),
];

pub fn for_create(plan: &MachinePlan) -> Result<Json> {
    let smallest = json!({ "guest": { "cpu_kind": "shared", "cpus": 1, "memory_mb": 256 } });
    let mut request = request(plan, &smallest)?;
    request["name"] = json!(plan.name);
    request["region"] = json!(plan.region);
    Ok(request)
}

/// Fly replaces the whole config, so the plan is laid over the one that it has.
pub fn for_update(plan: &MachinePlan, live: &Live) -> Result<Json> {
    request(plan, whole_config(live)?)
}

fn request(plan: &MachinePlan, base: &Json) -> Result<Json> {
    let planned = json!({
        "image": plan.image,
        "auto_destroy": plan.auto_destroy,
        "guest": { "cpu_kind": plan.cpu_type, "cpus": plan.cpus, "memory_mb": plan.memory },
        "init": { "cmd": plan.cmd, "entrypoint": plan.entrypoint, "exec": plan.exec },
        "mounts": serde_json::to_value(plan.mounts.to_value())?,
        "services": serde_json::to_value(plan.services.to_value())?,
    });
    let mut request = json!({ "config": laid_over(&planned, base) });
    if let Some(env) = &plan.env {
        request["config"]["env"] = json!(env);
    }
    if let Some(version) = plan.min_secrets_version {
        request["min_secrets_version"] = version.into();
    }
    Ok(request)
}

/// The object `old`, with each member of `new` that is not null.
fn laid_over(new: &Json, old: &Json) -> Json {
    let mut merged = old.as_object().cloned().unwrap_or_default();
    for (name, member) in new.as_object().into_iter().flatten() {
        let member = match (member, IDENTITIES.iter().find(|(list, _)| list == name)) {
            (Json::Null, _) => continue,
            (Json::Object(_), _) => laid_over(member, &old[name]),
            (Json::Array(elements), Some((_, identity))) => continued(elements, &old[name], identity),
            _ => member.clone(),
        };
        merged.insert(name.clone(), member);
    }
    merged.into()
}

fn continued(elements: &[Json], old: &Json, identity: &[&str]) -> Json {
    let mut unclaimed: Vec<&Json> = old.as_array().into_iter().flatten().collect();
    let continue_one = |element: &Json| {
        let found = unclaimed.iter().position(|old| identity.iter().all(|name| old[name] == element[name]));
        laid_over(element, found.map_or(&Json::Null, |index| unclaimed.remove(index)))
    };
    elements.iter().map(continue_one).collect()
}

fn whole_config(live: &Live) -> Result<&Json> {
    if !live.config["image"].is_string() {
        bail!("Fly gives no config for the machine, as when its host is unreachable; try again later");
    }
    Ok(&live.config)
}

pub fn machine(app: String, live: Live) -> Result<Machine> {
    let config = whole_config(&live)?;
    let (guest, init) = (&config["guest"], &config["init"]);
    let mut services = config["services"].clone();
    for autostop in services.as_array_mut().into_iter().flatten().filter_map(|service| service.get_mut("autostop")) {
        if let Json::Bool(stops) = *autostop {
            *autostop = json!(if stops { "stop" } else { "off" });
        }
    }
    Ok(Machine {
        app,
        image: parsed(&config["image"])?,
        // Old machines have a blank kind.
        cpu_type: guest["cpu_kind"].as_str().filter(|kind| !kind.is_empty()).unwrap_or("shared").into(),
        cpus: parsed(&guest["cpus"])?,
        memory: parsed(&guest["memory_mb"])?,
        env: Some(parsed(&config["env"])?),
        cmd: parsed(&init["cmd"])?,
        entrypoint: parsed(&init["entrypoint"])?,
        exec: parsed(&init["exec"])?,
        auto_destroy: parsed(&config["auto_destroy"])?,
        mounts: parsed(&config["mounts"])?,
        services: parsed(&services)?,
        min_secrets_version: None,
        region: live.region,
        name: live.name,
        id: live.id,
        private_ip: live.private_ip,
    })
}

/// Fly leaves out what is empty, or gives null; both read as zero.
fn parsed<T: Convert>(member: &Json) -> Result<T> {
    T::from_value(&Value::deserialize(member)?)
}
