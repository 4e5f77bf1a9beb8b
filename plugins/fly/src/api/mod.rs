//! Fly's two APIs.

mod addresses;
mod graphql;

use tfwasm_sdk::prelude::*;

pub const MACHINES: Service = Service::new("machines").error_message("/error");

/// What REST calls the organization's own network. GraphQL gives it no name.
pub const DEFAULT_NETWORK: &str = "default";

pub struct Fly;

impl Api for Fly {
    fn connect(_: &Value) -> Result<Fly> {
        Ok(Fly)
    }
}

/// Plain JSON. A value's own serialisation would tag a fraction, such as one in a config that is passed through.
pub fn json_of(value: &Value) -> Json {
    match value {
        Value::Bool(flag) => Json::Bool(*flag),
        Value::Number(number) => number.as_str().parse().unwrap_or_default(),
        Value::String(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(json_of).collect(),
        Value::Map(members) => members.iter().map(|(name, member)| (name.clone(), json_of(member))).collect(),
        _ => Json::Null,
    }
}

impl Fly {
    /// An app that the token may not see is an error, not `false`.
    pub fn has_app(&self, app: &str) -> Result<bool> {
        Ok(MACHINES.get(path!("/v1/apps/{}", app)).find::<Json>()?.is_some())
    }
}
