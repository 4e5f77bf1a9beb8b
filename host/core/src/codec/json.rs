//! JSON with exact numbers, for stored state and for the bodies in cassettes.

use serde::de::{Deserializer, MapAccess, Visitor};
use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::value::RawValue;
use tfwasm_model::{MAX_DEPTH, Type, Value};

use super::{ExtraKeys, conform};

/// Reads any JSON, with no type.
pub fn parse(bytes: &[u8]) -> Result<Value> {
    read(serde_json::from_slice(bytes)?, 1)
}

fn read(raw: &RawValue, depth: usize) -> Result<Value> {
    ensure!(depth <= MAX_DEPTH, "it is nested more deeply than the limit of {MAX_DEPTH}");
    let text = raw.get();
    match text.as_bytes().first() {
        Some(b'[') => {
            serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(|item| read(item, depth + 1)).collect()
        }
        Some(b'{') => {
            let members = serde_json::Deserializer::from_str(text).deserialize_map(Members)?;
            members.into_iter().map(|(key, item)| Ok((key, read(item, depth + 1)?))).collect()
        }
        Some(b'-' | b'0'..=b'9') => text.parse().map(Value::Number).map_err(anyhow::Error::msg),
        _ => Ok(serde_json::from_str(text)?),
    }
}

/// Where a key is repeated, as in a state that was edited by hand, a null never hides a value.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = BTreeMap<String, &'de RawValue>;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Self::Value, A::Error> {
        let mut members = BTreeMap::new();
        while let Some((key, member)) = input.next_entry::<String, &RawValue>()? {
            if member.get() != "null" || !members.contains_key(&key) {
                members.insert(key, member);
            }
        }
        Ok(members)
    }
}

/// Turns each `{"type": ..., "value": ...}` that stands for a dynamic value into one. Keys that the type
/// lacks stay, for a state upgrade to see.
pub fn with_dynamic_types(ty: &Type, value: Value) -> Result<Value> {
    let inside = |step: &str, item| match ty.at(step) {
        Some(ty) => with_dynamic_types(ty, item),
        None => Ok(item),
    };
    match value {
        _ if !ty.has_dynamic() || value.is_null() => Ok(value),
        mut wrapped if *ty == Type::Dynamic => {
            let ty: Type = serde_json::from_str(&print(&wrapped["type"])?).context("a dynamic value has no type")?;
            let value = conform(&ty, &with_dynamic_types(&ty, wrapped.take("value"))?, ExtraKeys::Drop);
            Ok(Value::Typed(Box::new((
                ty,
                value.map_err(|mismatch| anyhow::anyhow!("a dynamic value {}", mismatch.cause))?,
            ))))
        }
        Value::List(items) => {
            items.into_iter().enumerate().map(|(index, item)| inside(&index.to_string(), item)).collect()
        }
        Value::Map(entries) => {
            entries.into_iter().map(|(key, item)| inside(&key, item).map(|item| (key, item))).collect()
        }
        other => Ok(other),
    }
}

pub fn decode(ty: &Type, bytes: &[u8]) -> Result<Value> {
    conform(ty, &with_dynamic_types(ty, parse(bytes)?)?, ExtraKeys::Drop)
        .map_err(|mismatch| anyhow::anyhow!("`{}` {}", mismatch.path, mismatch.cause))
}

pub fn print(value: &Value) -> Result<String> {
    Ok(match value {
        Value::Unknown => bail!("JSON cannot hold an unknown value"),
        Value::Number(number) if number.is_infinite() => bail!("JSON cannot hold an infinite number"),
        Value::Number(number) => number.to_string(),
        Value::List(items) => format!("[{}]", items.iter().map(print).collect::<Result<Vec<_>>>()?.join(",")),
        Value::Map(entries) => {
            let member =
                |(key, item): (&String, &Value)| Ok(format!("{}:{}", serde_json::to_string(key)?, print(item)?));
            format!("{{{}}}", entries.iter().map(member).collect::<Result<Vec<_>>>()?.join(","))
        }
        Value::Typed(typed) => {
            format!(r#"{{"type":{},"value":{}}}"#, serde_json::to_string(&typed.0)?, print(&typed.1)?)
        }
        Value::Null | Value::Bool(_) | Value::String(_) => serde_json::to_string(value)?,
    })
}
