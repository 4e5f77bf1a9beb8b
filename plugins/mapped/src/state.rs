//! From a reply to Terraform's values.

use tfwasm_mapping::{Collection, Leaf, Mapping, Member, pointer};
use tfwasm_sdk::prelude::*;

pub fn decoded(mapping: &Mapping, member: Member, json: &Json) -> Result<Value> {
    let misfit = || {
        let cause = format!(
            "the API's reply has something else there than the mapping's `{}`. Correct its type",
            member.field.shape
        );
        Error::new(cause).at(member.path)
    };
    let one = |json: &Json| match (member.field.shape.leaf, json) {
        (_, Json::Null) => Ok(Value::Null),
        (Leaf::Json, _) => Ok(json.to_string().into()),
        (Leaf::String, _) => Ok(pointer::text(json).unwrap_or_else(|| json.to_string()).into()),
        (_, Json::String(text)) if text.is_empty() => Ok(Value::Null),
        (Leaf::Object, Json::Object(_)) => {
            let inner = |inner: Member| {
                Ok((inner.name.to_owned(), decoded(mapping, inner, &pointer::get(json, &inner.read_at()))?))
            };
            mapping.members(member.path).map(inner).collect()
        }
        (Leaf::Object, _) => Err(misfit()),
        (Leaf::Bool, _) => match pointer::text(json).as_deref() {
            Some("true" | "1") => Ok(true.into()),
            Some("false" | "0") => Ok(false.into()),
            _ => Err(misfit()),
        },
        (Leaf::Integer | Leaf::Number, _) => {
            pointer::text(json).and_then(|text| text.parse().ok()).map(Value::Number).ok_or_else(misfit)
        }
    };
    match (member.field.shape.collection, json) {
        (None, _) | (_, Json::Null) => one(json),
        (Some(Collection::List | Collection::Set), Json::Array(items)) => items.iter().map(one).collect(),
        (Some(Collection::Map), Json::Object(entries)) => {
            entries.iter().map(|(key, item)| Ok((key.clone(), one(item)?))).collect()
        }
        _ => Err(misfit()),
    }
}
