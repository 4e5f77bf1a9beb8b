//! Values, paths and diagnostics, to and from their messages.

use anyhow::Result;
use tfwasm_core::codec::{ExtraKeys, conform, flatmap, json, msgpack, with_empty_blocks};
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::schema::identity_type;
use tfwasm_model::schema::Schema;
use tfwasm_model::{Path, Type, Value};
use tfwasm_package::Route;

use crate::wire::attribute_path::Step;
use crate::wire::attribute_path::step::Selector;
use crate::wire::{self, DynamicValue};

pub fn decode(ty: &Type, value: &Option<DynamicValue>) -> Result<Value> {
    match value {
        Some(value) if !value.msgpack.is_empty() => msgpack::decode(ty, &value.msgpack),
        Some(value) if !value.json.is_empty() => json::decode(ty, &value.json),
        _ => Ok(Value::Null),
    }
}

pub fn encode(ty: &Type, value: &Value) -> Result<Option<DynamicValue>> {
    Ok(Some(DynamicValue { msgpack: msgpack::encode(ty, value)?, json: Vec::new() }))
}

/// One of a route's objects, without the former names that Terraform is told of.
pub fn decode_object(route: &Route, value: &Option<DynamicValue>) -> Result<Value> {
    match &route.with_former_names {
        Some((_, declared)) => retyped(&route.ty, &decode(declared, value)?),
        None => decode(&route.ty, value),
    }
}

/// The same for a block that may be left out altogether.
pub fn decode_config(route: &Route, value: &Option<DynamicValue>) -> Result<Value> {
    match decode_object(route, value)? {
        Value::Null => {
            Ok(with_empty_blocks(&route.schema.attributes, retyped(&route.ty, &Value::Map(Default::default()))?))
        }
        config => Ok(config),
    }
}

pub fn encode_object(route: &Route, value: &Value) -> Result<Option<DynamicValue>> {
    match &route.with_former_names {
        Some((_, declared)) => encode(declared, &retyped(declared, value)?),
        None => encode(&route.ty, value),
    }
}

fn retyped(ty: &Type, value: &Value) -> Result<Value> {
    conform(ty, value, ExtraKeys::Drop).map_err(|mismatch| anyhow::anyhow!("`{}` {}", mismatch.path, mismatch.cause))
}

/// A stored state, with the keys that `ty` lacks still in it.
pub fn decode_stored(ty: &Type, stored: Option<wire::RawState>) -> Result<Value> {
    let stored = stored.unwrap_or_default();
    if stored.json.is_empty() {
        Ok(flatmap::decode(ty, &stored.flatmap))
    } else {
        json::with_dynamic_types(ty, json::parse(&stored.json)?)
    }
}

pub fn decode_identity(schema: &Schema, identity: &Option<wire::Identity>) -> Result<Value> {
    identity_type(schema).zip(identity.as_ref()).map_or(Ok(Value::Null), |(ty, identity)| decode(&ty, &identity.data))
}

pub fn encode_identity(schema: &Schema, identity: &Value) -> Result<Option<wire::Identity>> {
    identity_type(schema)
        .filter(|_| !identity.is_null())
        .map(|ty| Ok(wire::Identity { data: encode(&ty, identity)? }))
        .transpose()
}

/// As far as the type goes. A path cannot lead into a set.
pub fn path(mut ty: &Type, path: &Path) -> wire::AttributePath {
    let step = |step: &String| {
        let selector = match ty {
            Type::Object(_) => Selector::Name(step.clone()),
            Type::Map(_) => Selector::Key(step.clone()),
            Type::List(_) | Type::Tuple(_) => Selector::Index(step.parse().ok()?),
            _ => return None,
        };
        ty = ty.at(step)?;
        Some(Step { selector: Some(selector) })
    };
    wire::AttributePath { steps: path.steps().iter().map_while(step).collect() }
}

pub fn diagnostics(ty: &Type, found: Vec<Diagnostic>) -> Vec<wire::Diagnostic> {
    let convert = |found: Diagnostic| wire::Diagnostic {
        severity: if found.is_error() {
            wire::diagnostic::Severity::Error
        } else {
            wire::diagnostic::Severity::Warning
        }
        .into(),
        attribute: Some(path(ty, &found.path)).filter(|path| !path.steps.is_empty()),
        summary: found.summary,
        detail: found.detail,
    };
    found.into_iter().map(convert).collect()
}
