//! JSON pointers, in which a step `*` stands for each element of a list.

use serde_json::Value as Json;

/// A field's name as a pointer. One that starts with a slash is a pointer already.
pub fn of(field: &str) -> String {
    if field.starts_with('/') || field.is_empty() {
        return field.into();
    }
    format!("/{}", field.replace('~', "~0").replace('/', "~1"))
}

/// Null if nothing is there.
pub fn get(json: &Json, pointer: &str) -> Json {
    match pointer.split_once("/*").filter(|(_, rest)| rest.is_empty() || rest.starts_with('/')) {
        Some((list, rest)) => match json.pointer(list) {
            Some(Json::Array(items)) => items.iter().map(|item| get(item, rest)).collect(),
            _ => Json::Null,
        },
        None => json.pointer(pointer).cloned().unwrap_or_default(),
    }
}

/// Makes the objects on the way.
pub fn set(json: &mut Json, pointer: &str, value: Json) {
    let mut place = json;
    for step in pointer.split('/').skip(1) {
        if !place.is_object() {
            *place = Json::Object(Default::default());
        }
        place = &mut place[step.replace("~1", "/").replace("~0", "~")];
    }
    *place = value;
}

/// A string, number or bool as text.
pub fn text(json: &Json) -> Option<String> {
    match json {
        Json::String(text) => Some(text.clone()),
        Json::Number(_) | Json::Bool(_) => Some(json.to_string()),
        _ => None,
    }
}
