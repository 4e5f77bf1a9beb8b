//! From an object's state to a configuration that has it.

use tfwasm_model::schema::{Attribute, Attributes, Mode, Schema, along};
use tfwasm_model::{Path, Value};

use super::compare::equivalent;
use crate::codec::with_empty_blocks;
use crate::nested::map_elements;

/// The arguments that say something. Rules between them may still be broken; see [`reductions`].
pub fn arguments(schema: &Schema, state: &Value) -> Value {
    fn object(attributes: &Attributes, siblings: &Value, root: &Value, is_legacy: bool) -> Value {
        let member = |name: &str, attribute: &Attribute| match (&attribute.nested, &siblings[name]) {
            (_, value) if is_left_out(attribute, value, is_legacy) => Value::Null,
            _ if attribute.applies(siblings, root) == Some(false) => Value::Null,
            (Some(nested), value) => {
                map_elements(nested, value, |_, element| object(&nested.attributes, element, root, is_legacy))
            }
            (None, value) => value.clone(),
        };
        attributes.iter().map(|(name, attribute)| (name.clone(), member(name, attribute))).collect()
    }
    with_empty_blocks(&schema.attributes, object(&schema.attributes, state, state, schema.legacy))
}

fn is_left_out(attribute: &Attribute, value: &Value, is_legacy: bool) -> bool {
    match attribute.mode {
        Mode::Required => false,
        Mode::Computed => true,
        _ if attribute.write_only || attribute.unsupported.is_some() => true,
        _ if !attribute.default.is_null() => equivalent(attribute, value, &attribute.default),
        _ if attribute.is_computed() && (attribute.no_effect.is_some() || attribute.deprecated.is_some()) => true,
        _ if attribute.is_computed() => value.is_empty() || is_legacy && value.is_zero(),
        _ => is_legacy && value.is_zero(),
    }
}

/// The configurations that might end a complaint about `path`, the best first. Each lacks that argument, one that it
/// conflicts with, or a block around it.
pub fn reductions(schema: &Schema, config: &Value, path: &Path) -> Vec<Value> {
    let above = |count: usize| Path::from_iter(path.steps()[..count].iter().cloned());
    let length = path.steps().len();
    let own = along(&schema.attributes, path).pop();
    let rivals = own.iter().flat_map(|own| own.conflicts_with.iter().chain(&own.exactly_one_of));
    let mut places: Vec<Path> =
        [path.clone()].into_iter().chain(rivals.map(|name| above(length - 1).join(name))).collect();
    // A name is worth more than a prefix of one, and a plain argument reads better than a block that repeats it.
    places.sort_by_key(|place| {
        let is_block = along(&schema.attributes, place).pop().is_some_and(|last| last.nested.is_some());
        (schema.natural_key.contains(&place.to_string()), !is_block)
    });
    places.extend((1..length).rev().map(above));
    let without = |place: &Path| {
        let mut smaller = config.clone();
        *smaller.at_mut(place)? = Value::Null;
        Some(with_empty_blocks(&schema.attributes, smaller)).filter(|smaller| smaller != config && !place.is_root())
    };
    places.iter().filter(|place| !config.at(place).is_null()).filter_map(without).collect()
}
