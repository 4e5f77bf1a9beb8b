//! Opens a stored state in today's schema.

use std::sync::Arc;

use tfwasm_core::codec::{ExtraKeys, conform, with_empty_blocks};
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::nested::map_elements;
use tfwasm_core::operation::Outcome;
use tfwasm_model::Value;
use tfwasm_model::schema::Attributes;

use crate::session::Session;

pub struct Stored<'a> {
    /// Another type's name, when a `moved` block brings it.
    pub type_name: &'a str,
    pub version: i64,
    pub state: Value,
}

pub async fn upgrade(session: &Arc<Session>, Stored { type_name, version, state }: Stored<'_>) -> Outcome {
    let (route, schema) = (&session.route, session.schema());
    let failed = |detail: String| {
        Outcome::default().with(Diagnostic::error(format!("Cannot open the state of {}", route.name), detail))
    };
    let is_moved = type_name != route.name;
    if is_moved && !schema.moved_from.iter().any(|source| source == type_name) {
        return failed(format!(
            "A {type_name} cannot be moved to this type. Remove it from the state and import it instead."
        ));
    }
    let Some(version) = u32::try_from(version).ok().filter(|version| is_moved || *version <= schema.version) else {
        return failed(format!(
            "It has version {version}, and this provider knows up to {}. Use a newer provider.",
            schema.version
        ));
    };
    let state = match is_moved || version < schema.version {
        true => match session.upgrade(type_name, version, &state).await {
            Ok(upgraded) if !upgraded.is_null() => upgraded.with_unknowns_as_null(),
            Ok(_) => return failed(format!("The plugin {} returned no state.", route.plugin.name)),
            Err(failure) => return failed(failure.message),
        },
        false => state,
    };
    match conform(&route.ty, &renamed(&schema.attributes, &state), ExtraKeys::Drop) {
        Ok(typed) => Outcome::of(with_empty_blocks(&schema.attributes, typed)),
        Err(mismatch) => failed(format!(
            "Its `{}` {}. Restore the state from a backup, or remove the resource and import it.",
            mismatch.path, mismatch.cause
        )),
    }
}

fn renamed(attributes: &Attributes, stored: &Value) -> Value {
    if stored.is_null() {
        return Value::Null;
    }
    let value = |name: &String, attribute: &tfwasm_model::schema::Attribute| {
        let mut candidates = [name].into_iter().chain(&attribute.renamed_from).map(|name| &stored[name]);
        match (candidates.find(|value| !value.is_null() && !attribute.write_only), &attribute.nested) {
            (Some(value), Some(nested)) => {
                map_elements(nested, value, |_, element| renamed(&nested.attributes, element))
            }
            (found, _) => found.cloned().unwrap_or_default(),
        }
    };
    attributes.iter().map(|(name, attribute)| (name.clone(), value(name, attribute))).collect()
}
