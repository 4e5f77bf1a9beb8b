//! Between attributes and the API's JSON, which has the same names in camel case.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::serde_json::{self, Map};

/// Without what is unset.
pub fn write(attributes: &impl Convert) -> Result<Json> {
    Ok(respell(&serde_json::to_value(attributes.to_value())?, camel_case))
}

pub fn read<T: Convert>(json: &Json) -> Result<T> {
    T::from_value(&serde_json::from_value(respell(json, snake_case))?)
}

pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// The API cannot tell these from a member that is left out, and sends each of them for one.
pub fn is_empty(json: &Json) -> bool {
    match json {
        Json::Null => true,
        Json::Bool(flag) => !flag,
        Json::Number(number) => number.as_i64() == Some(0),
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(members) => members.values().all(is_empty),
    }
}

/// Renames every member, and drops the empty ones.
fn respell(json: &Json, rename: fn(&str) -> String) -> Json {
    match json {
        Json::Array(items) => items.iter().map(|item| respell(item, rename)).collect(),
        Json::Object(members) => {
            let kept = members.iter().filter(|(_, member)| !is_empty(member));
            kept.map(|(name, member)| (rename(name), respell(member, rename))).collect::<Map<_, _>>().into()
        }
        _ => json.clone(),
    }
}

fn camel_case(name: &str) -> String {
    heck::AsLowerCamelCase(name).to_string()
}

fn snake_case(name: &str) -> String {
    heck::AsSnakeCase(name).to_string()
}
