//! `probe_vault` is careless with secrets: it sends each in every encoding, and logs it.

use base64::prelude::*;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tfwasm_model::Value;

use crate::api::{Result, fetch, object, request, text, with_json};
use crate::objects;
use crate::tfwasm::plugin::host;
use crate::tfwasm::plugin::http::Request;

pub fn create(planned: &Value) -> Result<Value> {
    let key = objects::create("probe_vault", planned)?;
    let stored = fetch(&request("GET", &format!("/v1/vault/{}", text(&key["id"]))))?;
    let given = ["password", "pin", "passphrase", "note", "code"].map(|name| text(&planned[name]));
    let learnt = ["session", "issued", "serial"].map(|name| text(&stored[name]));
    let secrets: Vec<String> = given.into_iter().chain(learnt).filter(|secret| !secret.is_empty()).collect();
    secrets.iter().try_for_each(|secret| spread(secret))?;
    // The policy lets no slash into a path segment, and the others have one.
    if let Some(passphrase) = planned["passphrase"].as_str() {
        fetch(&request("GET", &format!("/echo/{}", utf8_percent_encode(passphrase, NON_ALPHANUMERIC))))?;
    }
    if !planned["echo_status"].is_null() {
        let mut refused = with_json(request("POST", "/echo"), &secrets.into_iter().map(Value::from).collect());
        refused.query.push(("status".into(), text(&planned["echo_status"])));
        fetch(&refused)?;
    }
    Ok(key)
}

fn spread(secret: &str) -> Result<()> {
    host::log(&format!("sending {secret}"));
    let encoded = utf8_percent_encode(secret, NON_ALPHANUMERIC);
    let form = vec![("content-type".into(), "application/x-www-form-urlencoded".into())];
    let packed = [secret.to_owned(), format!("user:{secret}")].map(|plain| Value::from(BASE64_STANDARD.encode(plain)));
    let requests = [
        with_json(request("POST", "/echo"), &object([("text", secret.into())])),
        with_json(request("POST", "/echo"), &packed.into_iter().collect()),
        Request { headers: form, body: format!("text={encoded}").into(), ..request("POST", "/echo") },
        Request { query: vec![("text".into(), secret.into())], ..request("GET", "/echo") },
    ];
    requests.iter().try_for_each(|request| fetch(request).map(drop))
}
