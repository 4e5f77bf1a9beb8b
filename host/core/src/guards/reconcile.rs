//! Makes a state from what `read` found, keeping what the API cannot tell and how the user spelled things.

use tfwasm_model::Value;
use tfwasm_model::schema::{Attribute, Attributes, Mode, Nested, Nesting, Schema};

use crate::nested::map_elements;
use crate::plan::compare::{counterparts, equivalent, is_unordered, partners, satisfies};
use crate::plan::legacy;

/// `expected` is the prior state on a refresh, and the plan after a write.
pub fn reconcile(schema: &Schema, expected: &Value, found: &Value) -> Value {
    let state = Reconciler { legacy: schema.legacy, root: found }.object(&schema.attributes, expected, found);
    crate::codec::with_empty_blocks(&schema.attributes, legacy::with_zero_members(schema, state))
}

struct Reconciler<'a> {
    legacy: bool,
    root: &'a Value,
}

impl Reconciler<'_> {
    fn object(&self, attributes: &Attributes, expected: &Value, found: &Value) -> Value {
        let value = |name: &String, attribute: &Attribute| {
            self.attribute(attribute, attribute.applies(found, self.root) != Some(false), &expected[name], &found[name])
        };
        attributes.iter().map(|(name, attribute)| (name.clone(), value(name, attribute))).collect()
    }

    fn attribute(&self, attribute: &Attribute, applies: bool, expected: &Value, found: &Value) -> Value {
        let known = expected.as_known();
        let default = if applies { &attribute.default } else { &Value::Null };
        let is_stated = attribute.mode != Mode::Optional || attribute.keep_unset || attribute.has_default();
        match &attribute.nested {
            _ if attribute.write_only => Value::Null,
            // It cannot be configured, but a plugin may still report what the API chose.
            _ if attribute.unsupported.is_some() && attribute.is_computed() && !found.is_empty() => found.clone(),
            _ if !attribute.is_returned() && !known.is_null() => known.into_owned(),
            _ if !attribute.is_returned() => {
                if default.is_null() && attribute.is_computed() { found } else { default }.clone()
            }
            // The legacy SDK does not store an argument that does not apply, and its plans let that pass.
            _ if self.legacy && !applies && found.is_null() && !known.is_zero() => Value::Null,
            _ if !applies
                && !expected.is_unknown()
                && (found.is_null() || !self.legacy && (found.is_zero() || !attribute.is_computed())) =>
            {
                known.into_owned()
            }
            Some(nested) if !found.is_null() && found.children().next().is_some() => {
                let is_blank_object = nested.nesting == Nesting::Single
                    && expected.is_null()
                    && !is_stated
                    && equivalent(attribute, expected, found);
                if is_blank_object { Value::Null } else { self.nested(attribute, nested, expected, found) }
            }
            _ if !equivalent(attribute, expected, found) && !found.is_null() => found.clone(),
            // From here on the two mean the same, or the API said nothing.
            _ if found.is_null() && !satisfies(attribute, expected, found) => Value::Null,
            _ if found.is_null() => {
                if known.is_null() && default.is_zero() {
                    default.clone()
                } else {
                    known.into_owned()
                }
            }
            _ if expected.is_null() && is_stated => found.clone(),
            _ if self.legacy && found.as_text().is_some() => found.clone(),
            _ if self.legacy && !found.is_empty() && attribute.nested.is_none() && !is_unordered(attribute) => {
                found.clone()
            }
            _ => known.into_owned(),
        }
    }

    fn nested(&self, attribute: &Attribute, nested: &Nested, expected: &Value, found: &Value) -> Value {
        if !is_unordered(attribute) {
            let partners = counterparts(attribute, nested, found, expected);
            return map_elements(nested, found, |position, element| {
                // The legacy SDK stores a block of which the API says nothing as nulls, without its defaults.
                match self.legacy && [element, partners[position]].into_iter().all(legacy::has_only_nulls) {
                    true => element.clone(),
                    false => self.object(&nested.attributes, partners[position], element),
                }
            });
        }
        let sought = map_elements(nested, expected, |_, element| self.sought(&nested.attributes, element));
        let mut unmatched: Vec<Option<&Value>> = found.items().iter().map(Some).collect();
        let mut elements = Vec::new();
        for (element, partner) in expected.items().iter().zip(partners(attribute, nested, &sought, found)) {
            if let Some((position, partner)) = partner {
                unmatched[position] = None;
                elements.push(self.object(&nested.attributes, element, partner));
            }
        }
        elements
            .into_iter()
            .chain(unmatched.into_iter().flatten().map(|new| self.object(&nested.attributes, &Value::Null, new)))
            .collect()
    }

    /// An element as it is looked for in a set: by what was configured and can be read back.
    fn sought(&self, attributes: &Attributes, element: &Value) -> Value {
        let value = |name: &String, attribute: &Attribute| match &attribute.nested {
            _ if !attribute.is_returned() || attribute.is_computed() && !attribute.key => Value::Unknown,
            _ if !attribute.is_argument() || attribute.applies(element, self.root) == Some(false) => Value::Unknown,
            Some(nested) => map_elements(nested, &element[name], |_, inner| self.sought(&nested.attributes, inner)),
            None => element[name].clone(),
        };
        attributes.iter().map(|(name, attribute)| (name.clone(), value(name, attribute))).collect()
    }
}

/// Terraform holds a non-legacy type to every value that its plan knew. One that the API has changed since,
/// such as a fingerprint, reaches the state with the next refresh.
pub fn as_planned(attributes: &Attributes, planned: &Value, state: &Value) -> Value {
    let value = |name: &String, attribute: &Attribute| match (&attribute.nested, &planned[name]) {
        (_, known) if known.is_known() => known.clone(),
        (Some(nested), partly) if !partly.is_unknown() => {
            let found = counterparts(attribute, nested, partly, &state[name]);
            map_elements(nested, partly, |position, element| as_planned(&nested.attributes, element, found[position]))
        }
        _ => state[name].clone(),
    };
    attributes.iter().map(|(name, attribute)| (name.clone(), value(name, attribute))).collect()
}
