//! A value's own serialization is for cassettes, and tags what is not a whole number. An API wants plain JSON.

use serde_json::Value as Json;
use tfwasm_model::Value;

/// An unknown becomes null.
pub fn to_json(value: &Value) -> Json {
    match value.untyped() {
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_str().parse().unwrap_or_default(),
        Value::String(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|(key, item)| (key.clone(), to_json(item))).collect(),
        _ => Json::Null,
    }
}
