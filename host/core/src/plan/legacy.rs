//! The habits of the legacy SDK, which a type that replaces one of its types must share.

use crate::codec::{ExtraKeys, conform};
use tfwasm_model::schema::{Attribute, Attributes, Case, Mode, Schema, Syntax};
use tfwasm_model::{Type, Value};

use super::compare::{counterparts, equivalent, satisfies};
use crate::nested::{change_elements, map_elements};

/// Modules pass `""` to mean "let the API choose".
pub fn leaves_unset(attribute: &Attribute, configured: &Value) -> bool {
    attribute.is_computed() && configured.as_str() == Some("")
}

pub fn stored_form(attribute: &Attribute, configured: &Value) -> Value {
    let Some(case) = attribute.store else { return configured.clone() };
    let stored = configured.map_leaves(&mut |leaf| match (leaf, case) {
        (Value::String(text), Case::Upper) => text.to_uppercase().into(),
        (Value::String(text), Case::Lower) => text.to_lowercase().into(),
        _ => leaf.clone(),
    });
    // Elements of a set may have become one.
    conform(&attribute.value_type(), &stored, ExtraKeys::Drop).unwrap_or(stored)
}

/// Its states hold null and zero values at random, so a plan keeps whichever the state has.
pub fn without_noise(schema: &Schema, prior: &Value, config: &Value, mut planned: Value) -> Value {
    if !schema.legacy {
        return planned;
    }
    for (name, attribute) in schema.attributes.iter().filter(|(name, _)| *name != "timeouts") {
        if equivalent(attribute, &prior[name], &planned[name]) {
            planned.set(name, prior[name].clone());
        } else if !config.is_known() && satisfies(attribute, &planned[name], &prior[name]) {
            planned.set(name, with_open_spellings(attribute, &prior[name], &planned[name]));
        }
    }
    let mut others = schema.attributes.iter().filter(|(name, _)| *name != "timeouts");
    if others.clone().all(|(name, _)| prior[name] == planned[name]) {
        return prior.clone();
    }
    let may_stay =
        !config.is_known() && others.all(|(name, attribute)| satisfies(attribute, &planned[name], &prior[name]));
    if may_stay && planned["timeouts"] != prior["timeouts"] {
        planned.set("timeouts", Value::Unknown);
    }
    planned
}

/// Once its unknowns are known, this value may turn out to be the prior one, and be spelled as that is. Terraform
/// holds even a legacy type to what its first plan knew, so that plan may not promise either spelling.
fn with_open_spellings(attribute: &Attribute, prior: &Value, planned: &Value) -> Value {
    match &attribute.nested {
        _ if planned == prior => planned.clone(),
        Some(nested) if !prior.is_empty() && !planned.is_empty() => {
            let priors = counterparts(attribute, nested, planned, prior);
            map_elements(nested, planned, |position, element| {
                let member = |(name, inner): (&String, &Attribute)| {
                    (name.clone(), with_open_spellings(inner, &priors[position][name], &element[name]))
                };
                nested.attributes.iter().map(member).collect()
            })
        }
        _ => Value::Unknown,
    }
}

/// A state as a plugin is given it.
pub fn for_plugin(schema: &Schema, state: &Value) -> Value {
    without_blanks(schema, state.clone())
}

/// Plugins are spared its blank strings.
pub(super) fn without_blanks(schema: &Schema, mut object: Value) -> Value {
    if schema.legacy {
        change_members(&schema.attributes, &mut object, &|_, value| {
            if value.as_str() == Some("") {
                *value = Value::Null;
            }
        });
    }
    object
}

/// It stores zero values for the unset members of a block, and configurations index into those.
pub fn with_zero_members(schema: &Schema, mut state: Value) -> Value {
    let zero = |attribute: &Attribute, value: &mut Value| {
        *value = match &attribute.ty {
            _ if !value.is_null() || attribute.write_only => return,
            Some(Type::String) => "".into(),
            Some(Type::Number) => 0.into(),
            Some(Type::Bool) => false.into(),
            Some(Type::List(_) | Type::Set(_)) => Value::List(Vec::new()),
            Some(Type::Map(_)) => Value::Map(Default::default()),
            _ => return,
        }
    };
    for (attribute, value) in members(&schema.attributes, &mut state) {
        let Some(nested) = &attribute.nested else { continue };
        if schema.legacy && !attribute.local && nested.syntax != Syntax::Attribute {
            change_elements(nested, value, |element| {
                if !has_only_nulls(element) {
                    change_members(&nested.attributes, element, &zero);
                }
            });
        }
    }
    state
}

pub fn has_only_nulls(value: &Value) -> bool {
    value.as_text().is_none() && value.children().all(has_only_nulls)
}

fn change_members(attributes: &Attributes, object: &mut Value, change: &dyn Fn(&Attribute, &mut Value)) {
    for (attribute, value) in members(attributes, object) {
        match &attribute.nested {
            Some(nested) => {
                change_elements(nested, value, |element| change_members(&nested.attributes, element, change))
            }
            None => change(attribute, value),
        }
    }
}

fn members<'a>(
    attributes: &'a Attributes,
    object: &'a mut Value,
) -> impl Iterator<Item = (&'a Attribute, &'a mut Value)> {
    let entries = if let Value::Map(entries) = object { Some(entries) } else { None };
    entries.into_iter().flatten().filter_map(|(name, value)| Some((attributes.get(name)?, value)))
}

/// The mode that Terraform is told. A non-legacy type may plan a default only for a computed attribute.
pub fn declared_mode(legacy: bool, is_id: bool, attribute: &Attribute) -> Mode {
    match attribute.mode {
        Mode::Computed if legacy && is_id => Mode::OptionalComputed,
        Mode::Optional if !legacy && attribute.has_default() => Mode::OptionalComputed,
        mode => mode,
    }
}
