//! Terraform's rules for a valid plan. Checking them here lets an error name the plugin that broke one.

use tfwasm_model::schema::{Attribute, Attributes, Mode, Nesting};
use tfwasm_model::{Path, Value};

use super::legacy;
use crate::nested::{below, beside, elements};

/// The first place where a non-legacy type's plan departs from its configuration.
pub fn violation(attributes: &Attributes, prior: &Value, config: &Value, planned: &Value) -> Option<Path> {
    object(attributes, [prior, config, planned], &Path::root())
}

fn object(attributes: &Attributes, values: [&Value; 3], path: &Path) -> Option<Path> {
    attributes.iter().find_map(|(name, inner)| attribute(inner, values.map(|value| &value[name]), &path.join(name)))
}

fn attribute(attribute: &Attribute, [prior, config, planned]: [&Value; 3], path: &Path) -> Option<Path> {
    let is_computed = matches!(legacy::declared_mode(false, false, attribute), Mode::Computed | Mode::OptionalComputed);
    let keeps_prior = planned == prior && !prior.is_null() && !config.is_null();
    match &attribute.nested {
        _ if attribute.write_only => (!planned.is_null()).then(|| path.clone()),
        _ if planned == config => None,
        _ if !attribute.is_block() && (keeps_prior || is_computed && config.is_null()) => None,
        Some(nested) if ![config, planned].iter().any(|value| value.is_null() || value.is_unknown()) => {
            let (configured, found) = (elements(nested, config), elements(nested, planned));
            if configured.len() != found.len() {
                return Some(path.clone());
            }
            configured.iter().filter(|_| nested.nesting != Nesting::Set).find_map(|(step, element)| {
                let path = below(path, step);
                object(&nested.attributes, [beside(nested, prior, step), element, beside(nested, planned, step)], &path)
            })
        }
        _ => Some(path.clone()),
    }
}
