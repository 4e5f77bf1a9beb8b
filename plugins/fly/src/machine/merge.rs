//! A three-way merge of machine configs.

use std::collections::BTreeSet;

use tfwasm_sdk::prelude::*;

use super::pairing::{counterparts, is_shared, partners};

/// A null for one of these leaves Fly's value. Any other null removes it.
pub const KEPT_WHEN_UNSET: [&str; 2] = ["autostart", "autostop"];

/// `live` with the changes that lead from `old` to `new`. All else in it passes through untouched.
pub fn merge(old: &Value, new: &Value, live: &Value) -> Value {
    member("", old, new, live)
}

fn member(name: &str, old: &Value, new: &Value, live: &Value) -> Value {
    match (old, new) {
        _ if old == new => live.clone(),
        // Removing an argument removes what it named. Without its policy, the rest of `restart` means nothing.
        (Value::Map(_), Value::Null) if name == "restart" => Value::Null,
        (_, Value::Map(_)) | (Value::Map(_), Value::Null) => object(name, old, new, live),
        (_, Value::List(_)) | (Value::List(_), Value::Null) => list(name, old.items(), new.items(), live.items()),
        _ => new.clone(),
    }
}

fn object(name: &str, old: &Value, new: &Value, live: &Value) -> Value {
    let mut merged = live.entries().clone();
    let keys: BTreeSet<&String> = old.entries().keys().chain(new.entries().keys()).collect();
    for key in keys {
        let (before, after) = (&old[key.as_str()], &new[key.as_str()]);
        let is_left = name == "services" && after.is_null() && KEPT_WHEN_UNSET.contains(&key.as_str());
        if before == after || is_left {
            continue;
        }
        let value = match name {
            "checks" if after.is_null() => Value::Null,
            _ => member(key, before, after, &live[key.as_str()]),
        };
        // Fly leaves out empty collections, but an empty variable is a value.
        if value.is_empty() && value.as_str().is_none() {
            merged.remove(key);
        } else {
            merged.insert(key.clone(), value);
        }
    }
    if name == "guest" && !merged.contains_key("gpu_kind") {
        merged.remove("gpus");
    }
    Value::Map(merged)
}

fn list(name: &str, old: &[Value], new: &[Value], live: &[Value]) -> Value {
    let pairs = counterparts(name, new, old).into_iter().zip(counterparts(name, new, live));
    let merged = new.iter().zip(pairs).map(|(element, (before, current))| match element {
        Value::Map(_) if current.is_null() => object(name, &Value::Null, element, &Value::Null),
        Value::Map(_) => object(name, before, element, current),
        _ => element.clone(),
    });
    let ours: BTreeSet<usize> = [old, new].into_iter().flat_map(|side| partners(name, side, live)).flatten().collect();
    let theirs = live.iter().enumerate().filter(|(position, _)| is_shared(name) && !ours.contains(position));
    merged.chain(theirs.map(|(_, element)| element.clone())).collect()
}
