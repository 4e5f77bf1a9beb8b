//! A sound life cycle for any type: the API stores its attributes as they are.

use tfwasm_model::Value;

use crate::api::{Result, fetch, object, request, text, to_wit, with_json};
use crate::tfwasm::plugin::host;

const NEVER_SENT: [&str; 3] = ["lock", "timeouts", "echo_status"];

fn collection(kind: &str) -> String {
    format!("/v1/{}", kind.trim_start_matches("probe_"))
}

fn member(kind: &str, known: &Value) -> String {
    format!("{}/{}", collection(kind), text(&known["id"]))
}

fn without(value: &Value, is_left_out: impl Fn(&str, &Value) -> bool) -> Value {
    let kept =
        value.entries().iter().filter(|(name, item)| !NEVER_SENT.contains(&name.as_str()) && !is_left_out(name, item));
    kept.map(|(name, item)| (name.clone(), item.clone())).collect()
}

/// `size` goes in a second request, so that a create can fail halfway.
pub fn create(kind: &str, planned: &Value) -> Result<Value> {
    if let Some(key) = planned["lock"].as_str() {
        host::lock(key)?;
    }
    let body = without(planned, |name, item| name == "size" || item.is_null());
    let mut made = fetch(&with_json(request("POST", &collection(kind)), &body))?;
    let key = object([("id", made["id"].clone())]);
    host::checkpoint(&to_wit(&key));
    if !planned["size"].is_null() {
        made = fetch(&with_json(request("PATCH", &member(kind, &key)), &object([("size", planned["size"].clone())])))?;
    }
    let mut attempt = 0;
    while !made["pending"].is_null() {
        host::back_off(attempt, "the object to be ready")?;
        (made, attempt) = (fetch(&request("GET", &member(kind, &key)))?, attempt + 1);
    }
    Ok(key)
}

pub fn read(kind: &str, prior: &Value) -> Result<Value> {
    let found = fetch(&request("GET", &member(kind, prior)))?;
    Ok(without(&found, |name, _| ["pending", "session"].contains(&name)))
}

pub fn update(kind: &str, planned: &Value, changed: &[String]) -> Result<()> {
    let body = without(planned, |name, _| !changed.iter().any(|listed| listed == name));
    fetch(&with_json(request("PATCH", &member(kind, planned)), &body)).map(drop)
}

pub fn delete(kind: &str, prior: &Value) -> Result<()> {
    fetch(&request("DELETE", &member(kind, prior))).map(drop)
}

pub fn look_up(kind: &str, planned: &Value) -> Result<Option<Value>> {
    let mut search = request("GET", &collection(kind));
    search.query.push(("name".into(), text(&planned["name"])));
    Ok(fetch(&search)?.items().first().map(|found| object([("id", found["id"].clone())])))
}
