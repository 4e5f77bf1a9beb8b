//! An author's own equivalence. The host knows nothing of it, so it is shown the spelling that it already has.

use tfwasm_model::Value;

use crate::Attribute;

/// The elements of a list may have moved, so each is held against every known one, and last against that in its place.
pub(crate) fn in_elements(value: &mut Value, known: &Value, keep: &dyn Fn(&mut Value, &Value)) {
    match value {
        Value::Map(entries) => entries.iter_mut().for_each(|(key, element)| keep(element, &known[key])),
        Value::List(items) => {
            for (position, element) in items.iter_mut().enumerate() {
                known.items().iter().chain(known.items().get(position)).for_each(|other| keep(element, other));
            }
        }
        _ => {}
    }
}

/// For a field with the function: a string, or a collection of them.
pub fn in_text(value: Option<&mut Value>, known: &Value, is_same: fn(&str, &str) -> bool) {
    let Some(value) = value else { return };
    match (value.as_str(), known.as_str()) {
        (Some(one), Some(other)) if is_same(one, other) => *value = known.clone(),
        _ => in_elements(value, known, &|element, other| in_text(Some(element), other, is_same)),
    }
}

/// For any other field.
pub fn in_member<T: Attribute>(value: Option<&mut Value>, known: &Value) {
    value.into_iter().filter(|_| T::HAS_SPELLINGS).for_each(|value| T::keep_spelling(value, known));
}

/// The struct inside a block that Terraform sees as a list of one.
pub fn of_one(value: Option<&mut Value>) -> Option<&mut Value> {
    value?.at_mut(&"0".into())
}
