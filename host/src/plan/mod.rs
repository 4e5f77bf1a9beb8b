//! Validation and planning: pure functions of a schema and values.

pub mod compare;
mod draft;
mod finish;
pub mod legacy;
pub mod rules;
mod validate;

use tfwasm_model::schema::{Attribute, Attributes, Nested, Nesting, Schema};
use tfwasm_model::{Path, Value};

pub use draft::{Unset, draft};
pub use finish::{Plan, changed, finish};
pub use validate::{check_text, validate};

/// The objects in a nested value, each with the step that leads to it. A single object needs none.
pub fn elements<'a>(nested: &Nested, value: &'a Value) -> Vec<(Option<String>, &'a Value)> {
    match (nested.nesting, value) {
        (Nesting::Single, Value::Map(_)) => vec![(None, value)],
        (Nesting::Map, Value::Map(entries)) => {
            entries.iter().map(|(key, element)| (Some(key.clone()), element)).collect()
        }
        _ => value.items().iter().enumerate().map(|(index, element)| (Some(index.to_string()), element)).collect(),
    }
}

/// The path of one of the [`elements`].
pub fn below(path: &Path, step: &Option<String>) -> Path {
    step.as_ref().map_or_else(|| path.clone(), |step| path.join(step))
}

/// The write-only attributes that a configuration sets.
pub fn write_only_paths(attributes: &Attributes, config: &Value, path: &Path) -> Vec<Path> {
    let inside = |(name, attribute): (&String, &Attribute)| match &attribute.nested {
        _ if attribute.write_only => Vec::from_iter((!config[name].is_null()).then(|| path.join(name))),
        Some(nested) => elements(nested, &config[name])
            .iter()
            .flat_map(|(step, element)| write_only_paths(&nested.attributes, element, &below(&path.join(name), step)))
            .collect(),
        None => Vec::new(),
    };
    attributes.iter().flat_map(inside).collect()
}

/// The same shape with each object changed. `change` is also given its position among the [`elements`].
pub fn map_elements(nested: &Nested, value: &Value, mut change: impl FnMut(usize, &Value) -> Value) -> Value {
    let mut object = |position, element: &Value| {
        if let Value::Map(_) = element { change(position, element) } else { element.clone() }
    };
    match (nested.nesting, value) {
        (Nesting::Map, Value::Map(entries)) => entries
            .iter()
            .enumerate()
            .map(|(position, (key, element))| (key.clone(), object(position, element)))
            .collect(),
        (_, Value::List(items)) => {
            items.iter().enumerate().map(|(position, element)| object(position, element)).collect()
        }
        _ => object(0, value),
    }
}

/// Changes each object of a nested value where it lies.
pub fn change_elements(nested: &Nested, value: &mut Value, change: impl FnMut(&mut Value)) {
    let is_object = |element: &&mut Value| matches!(element, Value::Map(_));
    match (nested.nesting, value) {
        (Nesting::Map, Value::Map(entries)) => entries.values_mut().filter(is_object).for_each(change),
        (_, Value::List(items)) => items.iter_mut().filter(is_object).for_each(change),
        (_, single) => std::iter::once(single).filter(is_object).for_each(change),
    }
}

/// What lies at the same step of another value, as far as positions mean anything: never in a set.
pub fn beside<'a>(nested: &Nested, other: &'a Value, step: &Option<String>) -> &'a Value {
    match step {
        _ if nested.nesting == Nesting::Set => &Value::Null,
        Some(step) => &other[step],
        None => other,
    }
}

/// Whether a configuration leaves this attribute out.
pub fn is_unset(attribute: &Attribute, configured: &Value, legacy: bool) -> bool {
    let is_absent_block = attribute.is_block() && configured.is_empty() && !is_single(attribute);
    configured.is_null() || is_absent_block || legacy && legacy::leaves_unset(attribute, configured)
}

fn is_single(attribute: &Attribute) -> bool {
    attribute.nested.as_ref().is_some_and(|nested| nested.nesting == Nesting::Single)
}

/// A plan as a plugin is given it: without what does not apply, and with the configuration's write-only values.
pub fn for_plugin(schema: &Schema, planned: &Value, config: &Value) -> Value {
    fn object(attributes: &Attributes, planned: &Value, config: &Value, root: &Value) -> Value {
        let value = |name: &str, attribute: &Attribute| match &attribute.nested {
            _ if attribute.applies(planned, root) == Some(false) => Value::Null,
            _ if attribute.write_only => config[name].clone(),
            Some(nested) => {
                let steps = elements(nested, &planned[name]);
                map_elements(nested, &planned[name], |position, element| {
                    object(&nested.attributes, element, beside(nested, &config[name], &steps[position].0), root)
                })
            }
            None => planned[name].clone(),
        };
        attributes.iter().map(|(name, attribute)| (name.clone(), value(name, attribute))).collect()
    }
    legacy::without_blanks(schema, object(&schema.attributes, planned, config, planned))
}
