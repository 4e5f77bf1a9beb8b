//! Honoured and Whole sets: what was asked for reads back, with no element invented, merged or dropped.

use std::collections::HashSet;

use tfwasm_model::schema::{Attribute, Attributes, Nested, Nesting, Schema};
use tfwasm_model::{Path, Value};

use super::{Fault, below};
use crate::plan::compare::{counterparts, equivalent, is_unordered, partners, satisfies};
use crate::plan::{beside, elements, is_unset, map_elements};
use crate::text::printable;

/// The plan with an unknown wherever the API may answer as it likes.
pub fn wanted(schema: &Schema, prior: &Value, config: &Value, planned: &Value) -> Value {
    mask(&schema.attributes, schema.legacy, [prior, config, planned], planned)
}

fn mask(attributes: &Attributes, legacy: bool, [prior, config, planned]: [&Value; 3], root: &Value) -> Value {
    let value = |name: &String, attribute: &Attribute| {
        let (old, configured, new) = (&prior[name], &config[name], &planned[name]);
        let is_carried = !prior.is_null()
            && attribute.is_computed()
            && attribute.default.is_null()
            && is_unset(attribute, configured, legacy);
        match &attribute.nested {
            _ if !attribute.is_returned() || attribute.resolved || attribute.applies(planned, root) != Some(true) => {
                Value::Unknown
            }
            _ if is_carried && (equivalent(attribute, old, new) || !new.is_known()) => Value::Unknown,
            Some(nested) => {
                let (steps, priors) = (elements(nested, new), counterparts(attribute, nested, new, old));
                map_elements(nested, new, |position, element| {
                    mask(
                        &nested.attributes,
                        legacy,
                        [priors[position], beside(nested, configured, &steps[position].0), element],
                        root,
                    )
                })
            }
            None => new.clone(),
        }
    };
    attributes.iter().map(|(name, attribute)| (name.clone(), value(name, attribute))).collect()
}

pub fn unhonoured(attributes: &Attributes, wanted: &Value, found: &Value) -> Vec<Fault> {
    let mut faults = Vec::new();
    object(attributes, wanted, found, &Path::root(), &mut faults);
    faults
}

fn object(attributes: &Attributes, wanted: &Value, found: &Value, path: &Path, faults: &mut Vec<Fault>) {
    for (name, attribute) in
        attributes.iter().filter(|(name, attribute)| !satisfies(attribute, &wanted[name], &found[name]))
    {
        let (wanted, found, path) = (&wanted[name], &found[name], path.join(name));
        match &attribute.nested {
            Some(nested) if !attribute.sensitive => collection(attribute, nested, wanted, found, &path, faults),
            _ if attribute.sensitive => faults.push(Fault {
                finding: format!("The sensitive `{path}` reads back with another value than was planned."),
                path,
            }),
            _ => faults.push(Fault {
                finding: format!("`{path}` was planned as {}, but reads back as {}.", shown(wanted), shown(found)),
                path,
            }),
        }
    }
}

fn collection(
    attribute: &Attribute,
    nested: &Nested,
    wanted: &Value,
    found: &Value,
    path: &Path,
    faults: &mut Vec<Fault>,
) {
    if nested.nesting == Nesting::Single {
        return object(&nested.attributes, wanted, found, path, faults);
    }
    let described = |element: &Value| {
        let told = |(name, inner): &(&String, &Attribute)| {
            !inner.sensitive && inner.nested.is_none() && element[name].is_known() && !element[name].is_empty()
        };
        shown(&nested.attributes.iter().filter(told).map(|(name, _)| (name.clone(), element[name].clone())).collect())
    };
    let mut matched = HashSet::new();
    for ((step, element), partner) in
        elements(nested, wanted).into_iter().zip(partners(attribute, nested, wanted, found))
    {
        let Some((position, partner)) = partner else {
            faults.push(Fault {
                path: path.clone(),
                finding: format!("`{path}` lacks the planned element {}.", described(element)),
            });
            continue;
        };
        matched.insert(if is_unordered(attribute) { Some(position.to_string()) } else { step.clone() });
        object(&nested.attributes, element, partner, &below(path, &step), faults);
    }
    for (_, element) in elements(nested, found).into_iter().filter(|(step, _)| !matched.contains(step)) {
        faults.push(Fault {
            path: path.clone(),
            finding: format!("`{path}` has an element that was not planned: {}.", described(element)),
        });
    }
}

/// Whole, since half of a secret would not be recognised. The session redacts it, and then cuts it.
fn shown(value: &Value) -> String {
    printable(&value.to_string(), usize::MAX)
}
