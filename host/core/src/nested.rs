//! Walks the objects inside a block or a nested attribute.

use tfwasm_model::schema::{Nested, Nesting};
use tfwasm_model::{Path, Value};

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
