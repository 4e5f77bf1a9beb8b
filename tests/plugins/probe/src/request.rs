//! `probe_request` sends whatever its configuration says, and keeps the answer as the plugin saw it.

use tfwasm_model::Value;

use crate::api::{Result, text};
use crate::tfwasm::plugin::http::{self, Request};

pub fn send_during(step: &str, config: &Value) -> Result<Value> {
    if config["during"].as_str() == Some(step) { send(config) } else { Ok(Value::Null) }
}

pub fn send(config: &Value) -> Result<Value> {
    let pairs = |name: &str| config[name].entries().iter().map(|(name, item)| (name.clone(), text(item))).collect();
    let request = Request {
        service: text(&config["service"]),
        region: config["region"].as_str().map(String::from),
        method: text(&config["method"]),
        path: text(&config["path"]),
        query: pairs("query"),
        headers: pairs("headers"),
        body: text(&config["body"]).into_bytes(),
    };
    let mut answer = String::new();
    for response in http::send_all(&vec![request; text(&config["copies"]).parse().unwrap_or(1)]) {
        let http::Response { status, headers, body } = response?;
        answer = format!("{status} {headers:?} {}", String::from_utf8_lossy(&body));
    }
    Ok(answer.into())
}
