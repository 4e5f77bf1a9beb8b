//! Between a block's members and the API's fields.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema::{self, Attributes, Equivalence, Mode};
use tfwasm_sdk::{Map, Type};

use super::Kind;
use crate::api::{is_on, text};

/// Numbers for which 0 stands for "unset".
const UNSET_WHEN_ZERO: [&str; 5] = ["file_max_bytes", "gzip_level", "keepalive_time", "max_lifetime", "max_use"];

/// A kind with its schema at hand.
pub struct Members {
    pub kind: &'static Kind,
    attributes: Attributes,
}

impl Members {
    pub fn of(kind: &'static Kind) -> Members {
        Members { kind, attributes: kind.attributes() }
    }

    fn api_name<'a>(&self, member: &'a str) -> &'a str {
        let renamed = self.kind.api_names.iter().chain(&[("processing_region", "log_processing_region")]);
        renamed.into_iter().find(|(name, _)| *name == member).map_or(member, |(_, field)| field)
    }

    /// A block as the API lists it, with the schema's names and types.
    pub fn parse(&self, listed: &Value) -> Result<Value> {
        let mut block = Value::Null;
        for (name, attribute) in &self.attributes {
            let value = typed(attribute, &listed[self.api_name(name)]);
            let is_unset = match name.as_str() {
                "processing_region" => value.as_ref().is_ok_and(Value::is_empty),
                // There is no level under a codec, whatever Fastly reports.
                "gzip_level" => value.as_ref().is_ok_and(Value::is_zero) || !listed["compression_codec"].is_empty(),
                _ => false,
            };
            block.set(name, if is_unset { attribute.default.clone() } else { value? });
        }
        Ok(block)
    }

    /// Gives a block that was read the spelling of the state's, wherever the two mean the same.
    pub fn respell(&self, block: &mut Value, prior: &Value) -> Result<()> {
        let found = self.arguments(block)?;
        for (name, value) in self.arguments(prior)? {
            // Fastly fills an empty list of a gzip block with its own choice.
            let is_left_to_fastly = self.kind.name == "gzip" && value == Value::List(Vec::new());
            if is_left_to_fastly || found.get(&name) == Some(&value) {
                block.set(&name, typed(&self.attributes[&name], &prior[&name])?);
            }
        }
        Ok(())
    }

    /// What a block asks of Fastly, in the one spelling that is compared and sent. What is left to Fastly is absent.
    pub fn arguments(&self, block: &Value) -> Result<Map> {
        let mut arguments = Map::new();
        for (name, attribute) in self.attributes.iter().filter(|(_, each)| each.is_argument() && !each.local) {
            let value = canonical(name, attribute, typed(attribute, &block[name])?);
            arguments.extend((!value.is_null()).then(|| (name.clone(), value)));
        }
        Ok(arguments)
    }

    /// The form that makes a block.
    pub fn addition(&self, mut arguments: Map) -> Vec<(String, String)> {
        arguments.retain(|name, value| {
            let attribute = &self.attributes[name];
            // Fastly refuses some fields blank, and would put a default of its own in others that are left out.
            let is_sent_blank = attribute.mode == Mode::Required || !attribute.default.is_empty() || name == "path";
            if value.is_empty() {
                is_sent_blank
            } else {
                !(value.is_zero() && UNSET_WHEN_ZERO.contains(&name.as_str()))
            }
        });
        if self.kind.path == "/snippet" {
            arguments.insert("dynamic".into(), (self.kind.name == "dynamicsnippet").into());
            arguments.entry("content".into()).or_insert_with(|| "".into());
        }
        self.form(&arguments)
    }

    pub fn form(&self, arguments: &Map) -> Vec<(String, String)> {
        let mut form = Vec::new();
        for (name, value) in arguments {
            let field = self.api_name(name);
            match (self.kind.name, field) {
                ("director", "backends") => {}
                ("healthcheck", "headers") => form.push((field.into(), json!(value).to_string())),
                ("rate_limiter", "client_key" | "http_methods") => {
                    form.extend(text(value).split(',').map(|item| (format!("{field}[]"), item.into())));
                }
                ("rate_limiter", "response") => {
                    let parts = value["0"].entries().iter();
                    form.extend(parts.map(|(part, value)| (format!("response[{part}]"), form_text(value))));
                }
                _ => form.push((field.into(), form_text(value))),
            }
        }
        form
    }

    /// The body that changes a logger. It is JSON, since only a null resets `placement`.
    pub fn logger_change(&self, changes: &Map) -> Value {
        // Fastly refuses a codec and a level together. Either ends the other.
        let is_chosen = |name: &str| changes.get(name).is_some_and(|value| !value.is_zero());
        let is_sent = |name: &str| match name {
            "gzip_level" => !is_chosen("compression_codec"),
            "compression_codec" => !is_chosen("gzip_level"),
            _ => true,
        };
        let field = |(name, value): (&String, &Value)| {
            let value = match value {
                Value::Bool(_) => form_text(value).into(),
                _ if name == "placement" && value.is_empty() => Value::Null,
                _ => value.clone(),
            };
            (self.api_name(name).into(), value)
        };
        changes.iter().filter(|(name, _)| is_sent(name)).map(field).collect()
    }
}

fn form_text(value: &Value) -> String {
    match value {
        Value::Bool(flag) => u8::from(*flag).to_string(),
        Value::List(items) => items.iter().map(text).collect::<Vec<_>>().join(" "),
        _ => value.as_text().unwrap_or_default().into(),
    }
}

/// A value of the API or of a state in the schema's type. Only what Fastly is left to choose stays null.
fn typed(attribute: &schema::Attribute, value: &Value) -> Result<Value> {
    if let Some(nested) = &attribute.nested {
        let objects = if let Value::Map(_) = value { std::slice::from_ref(value) } else { value.items() };
        let object = |object: &Value| -> Result<Value> {
            nested.attributes.iter().map(|(name, inner)| Ok((name.clone(), typed(inner, &object[name])?))).collect()
        };
        return objects.iter().filter(|object| !object.children().all(Value::is_null)).map(object).collect();
    }
    Ok(match (&attribute.ty, value) {
        (_, Value::Null) if attribute.is_computed() => Value::Null,
        (Some(Type::Bool), _) => is_on(value).into(),
        (Some(Type::Number), _) => i64::from_value(value)?.into(),
        (Some(Type::String), Value::List(items)) => items.iter().map(text).collect::<Vec<_>>().join(",").into(),
        (Some(Type::String), _) => String::from_value(value)?.into(),
        (_, Value::String(words)) => words.split_whitespace().map(Value::from).collect(),
        _ => Value::List(value.items().to_vec()),
    })
}

fn canonical(name: &str, attribute: &schema::Attribute, value: Value) -> Value {
    let is = |rule: Equivalence| attribute.equivalence.contains(&rule);
    match value {
        Value::String(text) if is(Equivalence::Trimmed) => text.trim().into(),
        Value::String(text) if is(Equivalence::Case) => text.to_ascii_lowercase().into(),
        Value::List(items) if matches!(attribute.ty, Some(Type::Set(_))) => {
            // Fastly puts a space after a header's colon, but only in a new health check.
            let respelled = |item: &Value| match text(item).split_once(':') {
                Some((header, value)) if name == "headers" => format!("{header}:{}", value.trim()),
                _ => text(item).into(),
            };
            let sorted: std::collections::BTreeSet<String> = items.iter().map(respelled).collect();
            sorted.into_iter().map(Value::from).collect()
        }
        _ if name == "gzip_level" && value == Value::from(-1) => 0.into(),
        other => other,
    }
}
