//! A plugin for testing the host. It uses the WIT bindings without the SDK, so that it can send what the SDK never would.

mod api;
mod mischief;
mod objects;
mod request;
mod vault;

use tfwasm_model::Value;

use api::{Result, from_wit, to_wit};
use exports::tfwasm::plugin::resources::{Amendments, Change, Guest, Value as Nodes};

wit_bindgen::generate!({ path: "../../../wit" });

#[cfg(target_arch = "wasm32")]
export!(Probe);

/// What every block and nested attribute of `probe_shapes` holds.
const MEMBERS: &str = r#"{
    "label": {"type": "string", "mode": "required"},
    "port": {"type": "number", "default": 80, "max": 65535},
    "extras": {"nested": {"nesting": "list", "attributes": {"tags": {"type": ["map", "string"]}}}}
}"#;

pub struct Probe;

impl Guest for Probe {
    fn describe() -> String {
        let types = include_str!("schema.json").replace(r#""MEMBERS""#, MEMBERS);
        let types: serde_json::Value = serde_json::from_str(&types).unwrap_or_default();
        let data_sources = serde_json::json!({ "probe_request": types["probe_request"] });
        serde_json::json!({ "format": 1, "resources": types, "data_sources": data_sources }).to_string()
    }

    fn validate(_: String, _: bool, config: Nodes) -> Result<()> {
        request::send_during("validate", &from_wit(config)).map(drop)
    }

    fn plan(_: String, change: Change) -> Result<Amendments> {
        request::send_during("plan", &from_wit(change.planned))?;
        Ok(Amendments { values: Vec::new(), replace: Vec::new() })
    }

    fn create(kind: String, planned: Nodes) -> Result<Nodes> {
        let planned = from_wit(planned);
        let key = match kind.as_str() {
            "probe_request" => api::object([("answer", request::send_during("create", &planned)?)]),
            "probe_vault" => vault::create(&planned)?,
            "probe_misfit" => return mischief::in_create(&objects::create(&kind, &planned)?, &planned),
            _ => objects::create(&kind, &planned)?,
        };
        Ok(to_wit(&key))
    }

    fn read(kind: String, prior: Nodes) -> Result<Nodes> {
        let prior = from_wit(prior);
        let found = match kind.as_str() {
            "probe_request" => request::send_during("read", &prior).map(|_| prior)?,
            "probe_misfit" => mischief::in_read(objects::read(&kind, &prior), &prior)?,
            _ => objects::read(&kind, &prior)?,
        };
        Ok(to_wit(&found))
    }

    fn update(kind: String, change: Change) -> Result<()> {
        objects::update(&kind, &from_wit(change.planned), &change.changed)
    }

    fn delete(kind: String, prior: Nodes) -> Result<()> {
        if kind == "probe_request" { Ok(()) } else { objects::delete(&kind, &from_wit(prior)) }
    }

    fn import(_: String, parsed: Nodes) -> Result<Nodes> {
        Ok(parsed)
    }

    fn look_up(kind: String, planned: Nodes) -> Result<Option<Nodes>> {
        Ok(objects::look_up(&kind, &from_wit(planned))?.as_ref().map(to_wit))
    }

    fn upgrade(_: String, _: String, _: u32, stored: Nodes) -> Result<Nodes> {
        Ok(stored)
    }

    fn read_data(_: String, config: Nodes) -> Result<Nodes> {
        let mut state: Value = from_wit(config);
        state.set("answer", request::send(&state)?);
        Ok(to_wit(&state))
    }
}
