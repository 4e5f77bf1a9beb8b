//! Validation and planning: pure functions of a schema and values.

pub mod compare;
mod draft;
mod finish;
pub mod generate;
pub mod legacy;
mod open;
pub mod rules;
pub mod unreturned;
mod validate;

use tfwasm_model::schema::{Attribute, Attributes, Nesting, Schema};
use tfwasm_model::{Path, Value};

use crate::nested::{below, beside, elements, map_elements};

pub use draft::{Unset, draft};
pub use finish::{Plan, changed, finish};
pub use validate::{check_text, duplicates, validate};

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

/// Whether Terraform may take a number of this value for another once it has travelled here and back. It compares
/// numbers at the precision that each was computed with, which the protocol does not carry.
pub fn has_inexact_number(value: &Value) -> bool {
    match value.untyped() {
        Value::Number(number) => {
            let digits = number.as_str().trim_start_matches(['-', '0', '.']).len();
            number.as_i64().is_none() && digits > 15
        }
        other => other.children().any(has_inexact_number),
    }
}
