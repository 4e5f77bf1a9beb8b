//! The completeness check: no computed attribute is blank, unless its schema says when it may be.

use tfwasm_model::schema::{Attributes, Mode};
use tfwasm_model::{Path, Value};

use super::Mismatch;
use crate::nested::{below, elements};

pub fn missing_values(attributes: &Attributes, config: &Value, state: &Value) -> Vec<Mismatch> {
    let mut blank = Vec::new();
    find(attributes, false, state, state, &Path::root(), &mut blank);
    blank.retain(|path| config.at(path).as_str() != Some(""));
    let mismatch = |path: Path| Mismatch {
        finding: format!("`{path}` has no value, though its schema says that it always has one."),
        path,
        is_error: true,
    };
    blank.into_iter().map(mismatch).collect()
}

fn find(attributes: &Attributes, is_output: bool, object: &Value, root: &Value, path: &Path, blank: &mut Vec<Path>) {
    for (name, attribute) in attributes.iter().filter(|(_, attribute)| attribute.unsupported.is_none()) {
        let value = &object[name];
        let is_computed = matches!(attribute.mode, Mode::Computed | Mode::OptionalComputed)
            || is_output && attribute.mode == Mode::Required;
        let is_due = || match &attribute.filled_when {
            Some(when) => when.holds(object, root) == Some(true),
            None => !attribute.may_be_empty && attribute.applies(object, root) == Some(true),
        };
        if is_computed && (value.is_null() || value.as_str() == Some("")) && is_due() {
            blank.push(path.join(name));
        } else if let Some(nested) = &attribute.nested {
            for (step, element) in elements(nested, value) {
                find(
                    &nested.attributes,
                    is_output || attribute.mode == Mode::Computed,
                    element,
                    root,
                    &below(&path.join(name), &step),
                    blank,
                );
            }
        }
    }
}
