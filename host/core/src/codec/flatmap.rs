//! The state format of Terraform 0.11 and earlier: one flat map of strings.

use std::collections::{BTreeMap, BTreeSet};

use tfwasm_model::{Type, Value};

const UNKNOWN: &str = "74D93920-ED26-11E3-AC10-0800200C9A66";

/// Rebuilds the tree. Its leaves are still strings.
pub fn decode(ty: &Type, flat: &BTreeMap<String, String>) -> Value {
    read(ty, flat, "")
}

fn read(ty: &Type, flat: &BTreeMap<String, String>, key: &str) -> Value {
    let prefix = if key.is_empty() { String::new() } else { format!("{key}.") };
    let inside = |ty: &Type, step: &str| read(ty, flat, &format!("{prefix}{step}"));
    let below = flat.range(prefix.clone()..).map_while(|(key, _)| key.strip_prefix(&prefix));
    let rests: Vec<&str> = below.collect();
    let members = rests.iter().copied().filter(|rest| !matches!(*rest, "#" | "%"));
    match ty {
        Type::Object(fields) => fields.iter().map(|(name, ty)| (name.clone(), inside(ty, name))).collect(),
        Type::List(_) | Type::Set(_) | Type::Map(_) if rests.is_empty() => Value::Null,
        Type::Map(element) => members.map(|name| (name.to_owned(), inside(element, name))).collect(),
        Type::List(element) | Type::Set(element) => {
            // Indexes, or a set's hashes. Sorting by length first puts 10 after 9.
            let steps: BTreeSet<_> =
                members.filter_map(|rest| rest.split('.').next()).map(|step| (step.len(), step)).collect();
            steps.into_iter().map(|(_, step)| inside(element, step)).collect()
        }
        _ => match (flat.get(key).map(String::as_str), ty) {
            (Some("0"), Type::Bool) => false.into(),
            (Some("1"), Type::Bool) => true.into(),
            (None | Some(UNKNOWN), _) | (Some(""), Type::Bool | Type::Number) => Value::Null,
            (Some(text), _) => text.into(),
        },
    }
}
