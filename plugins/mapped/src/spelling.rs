//! What an API makes of a value without changing its meaning, beyond the host's own equivalences.

use tfwasm_mapping::{Collection, Field, Leaf, Mapping, Member};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema::Equivalence;
use tfwasm_sdk::serde_json;

pub fn is_same(field: &Field, one: &str, other: &str) -> bool {
    let instant = |text: &str| text.parse::<jiff::Timestamp>().ok().filter(|_| field.time);
    let [one, other] = [one, other].map(|text| text.trim_matches(|character| field.trim.contains(character)));
    one == other
        || field.options.equivalence.contains(&Equivalence::Case) && one.to_lowercase() == other.to_lowercase()
        || instant(one).is_some_and(|one| instant(other) == Some(one))
}

/// `found`, in the spelling of `known` wherever the two mean the same, and without what the API has added.
pub fn as_known(mapping: &Mapping, member: Member, known: &Value, found: Value) -> Value {
    let field = member.field;
    let one = |known: &Value, found: Value| match (field.shape.leaf, known, &found) {
        (Leaf::Json, Value::String(known), Value::String(text)) if field.adds => {
            pruned_text(known, text).map_or(found, Value::from)
        }
        (Leaf::String, Value::String(text), Value::String(other)) if is_same(field, text, other) => known.clone(),
        (Leaf::Object, Value::Map(_), Value::Map(_)) => {
            let mut object = found;
            for inner in mapping.members(member.path) {
                let value = object.take(inner.name);
                object.set(inner.name, as_known(mapping, inner, &known[inner.name], value));
            }
            object
        }
        _ => found,
    };
    match (field.shape.collection, found) {
        (None, found) => one(known, found),
        (Some(Collection::Map), found) if !known.is_null() => {
            let is_kept = |(key, _): &(String, Value)| !field.adds || !known[key].is_null();
            let entries = found
                .into_entries()
                .into_iter()
                .filter(is_kept)
                .map(|(key, item)| (key.clone(), one(&known[&key], item)));
            let hidden = field.unreturned_keys.iter().filter(|key| !known[key].is_null());
            entries.chain(hidden.map(|key| (key.clone(), known[key].clone()))).collect()
        }
        (Some(_), Value::List(items)) if !known.is_null() && (field.adds || !field.trim.is_empty() || field.time) => {
            let partner = |item: &Value| known.items().iter().find(|own| holds(own, &one(own, item.clone())));
            let spelled =
                |item: Value| partner(&item).map(|own| one(own, item.clone())).or((!field.adds).then_some(item));
            items.into_iter().filter_map(spelled).collect()
        }
        (Some(_), Value::List(items)) if field.shape.leaf == Leaf::Object => {
            items.into_iter().enumerate().map(|(position, item)| one(&known[&position.to_string()], item)).collect()
        }
        (_, found) => found,
    }
}

/// Whether `found` has all that `known` states.
fn holds(known: &Value, found: &Value) -> bool {
    match known {
        Value::Map(members) => members.iter().all(|(name, member)| member.is_null() || holds(member, &found[name])),
        Value::List(items) => items.iter().all(|item| found.items().iter().any(|other| holds(item, other))),
        _ => known == found || known.is_zero() && found.is_zero(),
    }
}

fn pruned_text(known: &str, found: &str) -> Option<String> {
    Some(pruned(&serde_json::from_str(known).ok()?, serde_json::from_str(found).ok()?).to_string())
}

fn pruned(known: &Json, found: Json) -> Json {
    match (known, found) {
        (Json::Object(known), Json::Object(found)) => {
            found.into_iter().filter_map(|(key, item)| Some((key.clone(), pruned(known.get(&key)?, item)))).collect()
        }
        (Json::Array(known), Json::Array(found)) if known.len() == found.len() => {
            known.iter().zip(found).map(|(known, found)| pruned(known, found)).collect()
        }
        (_, found) => found,
    }
}
