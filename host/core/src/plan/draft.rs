//! The first step of a plan: the configuration, with defaults, and with what the prior state already knows.

use std::collections::BTreeSet;

use tfwasm_model::schema::{Attribute, Attributes, Nested, Nesting, Schema};
use tfwasm_model::{Condition, Value};

use super::compare::{counterparts, equivalent, is_unordered};
use super::{is_unset, legacy};
use crate::nested::map_elements;

/// What stands for a value that the API will choose.
#[derive(Clone, Copy, PartialEq)]
pub enum Unset {
    Unknown,
    Null,
}

/// `settings` is unknown before the provider is configured, and `prior` is null for a create.
pub fn draft(schema: &Schema, settings: &Value, prior: &Value, config: &Value, unset: Unset) -> Value {
    let open = if unset == Unset::Unknown { Value::Unknown } else { Value::Null };
    let mut drafter =
        Drafter { legacy: schema.legacy, settings, prior, open, is_config_known: config.is_known(), root: None };
    // What conditions test from the root is drafted first, without them.
    let mut tested = BTreeSet::new();
    find_tested_from_root(&schema.attributes, &mut tested);
    let first = tested.into_iter().filter_map(|name| {
        Some((name.clone(), drafter.attribute(schema.attributes.get(name)?, prior, name, &config[name])))
    });
    drafter.root = Some(first.collect());
    drafter.object(&schema.attributes, prior, config)
}

fn find_tested_from_root<'a>(attributes: &'a Attributes, found: &mut BTreeSet<&'a String>) {
    for attribute in attributes.values() {
        let paths = attribute.applies_when.iter().chain(&attribute.allowed_when).flat_map(Condition::paths);
        found.extend(paths.filter(|(_, from_root)| *from_root).filter_map(|(path, _)| path.steps().first()));
        attribute.nested.iter().for_each(|nested| find_tested_from_root(&nested.attributes, found));
    }
}

struct Drafter<'a> {
    legacy: bool,
    settings: &'a Value,
    prior: &'a Value,
    open: Value,
    is_config_known: bool,
    root: Option<Value>,
}

impl Drafter<'_> {
    fn object(&self, attributes: &Attributes, prior: &Value, config: &Value) -> Value {
        let drafted = |(name, attribute): (&String, &Attribute)| {
            (name.clone(), self.attribute(attribute, prior, name, &config[name]))
        };
        let mut object: Value = attributes.iter().map(drafted).collect();
        let Some(root) = &self.root else { return object };
        let mut amended = Vec::new();
        for (name, attribute) in
            attributes.iter().filter(|(_, each)| each.applies_when.is_some() || each.allowed_when.is_some())
        {
            let is_configured = !is_unset(attribute, &config[name], self.legacy);
            let is_supplied = attribute.has_default() || attribute.is_computed();
            let was_withdrawn = !prior.is_null() && attribute.applies(prior, self.prior) == Some(false);
            let withdrawn = match attribute.applies(&object, root) {
                Some(false) if was_withdrawn && (self.legacy || !is_configured && is_supplied) => &prior[name],
                Some(false) if !is_configured && attribute.is_computed() => &self.open,
                Some(false) if !is_configured => &config[name],
                // Whether it applies will be known at apply.
                None if !self.is_config_known => {
                    let may_keep_prior = self.legacy && was_withdrawn && prior[name] != object[name];
                    let may_be_withdrawn = !is_configured && is_supplied;
                    if !may_keep_prior && !may_be_withdrawn {
                        continue;
                    }
                    &self.open
                }
                _ => continue,
            };
            amended.push((name, withdrawn.clone()));
        }
        amended.into_iter().for_each(|(name, value)| object.set(name, value));
        object
    }

    fn attribute(&self, attribute: &Attribute, prior_object: &Value, name: &str, configured: &Value) -> Value {
        let prior = &prior_object[name];
        if attribute.write_only {
            return Value::Null;
        }
        let value = match &attribute.nested {
            // No plugin would carry out a change, so none is planned.
            _ if self.legacy && attribute.unsupported.is_some() => {
                return if prior_object.is_null() { configured } else { prior }.clone();
            }
            _ if is_unset(attribute, configured, self.legacy) => match self.default(attribute) {
                Some(_) if attribute.keep_unset && !prior.is_empty() => return prior.clone(),
                // A state from before the attribute existed lacks it until it is refreshed, which is no change.
                Some(_)
                    if self.legacy
                        && attribute.default_from.is_some()
                        && attribute.is_computed()
                        && !prior_object.is_null()
                        && prior.is_empty() =>
                {
                    return prior.clone();
                }
                Some(default) => default,
                None if !attribute.is_computed() => return configured.clone(),
                None if prior_object.is_null() => return self.open.clone(),
                None => return prior.clone(),
            },
            Some(nested) if self.legacy && nested.nesting == Nesting::Set => {
                return self.nested(attribute, nested, prior, &self.without_duplicates(nested, configured));
            }
            Some(nested) => return self.nested(attribute, nested, prior, configured),
            None => legacy::stored_form(attribute, configured),
        };
        // Terraform lets a plan keep the prior spelling, but not put it in place of null, or null in its place.
        if !prior.is_null() && equivalent(attribute, prior, &value) { prior.clone() } else { value }
    }

    fn default(&self, attribute: &Attribute) -> Option<Value> {
        let from_provider =
            attribute.default_from.as_ref().map(|setting| &self.settings[setting]).filter(|value| !value.is_empty());
        let default = from_provider.or(Some(&attribute.default).filter(|default| !default.is_null()))?;
        crate::codec::conform(&attribute.value_type(), default, crate::codec::ExtraKeys::Drop).ok()
    }

    fn nested(&self, attribute: &Attribute, nested: &Nested, prior: &Value, configured: &Value) -> Value {
        let anew =
            || map_elements(nested, configured, |_, element| self.object(&nested.attributes, &Value::Null, element));
        if prior.is_null() {
            return anew();
        }
        let is_unordered = is_unordered(attribute);
        let sought = if is_unordered { &self.sought(nested, anew()) } else { configured };
        let priors = counterparts(attribute, nested, sought, prior);
        let is_all_known = configured.is_known();
        let lacks_key = |element: &Value| {
            nested.attributes.iter().any(|(name, inner)| inner.key && inner.is_argument() && !element[name].is_known())
        };
        let drafted = map_elements(nested, configured, |position, element| {
            // Until an element is known, there is no telling which prior one it is. Nor can one be sure of its own if it
            // leaves its key to the API, since an unknown one may turn out to have that key.
            let is_in_doubt = is_unordered
                && !is_all_known
                && (!element.is_known() || sought.items().get(position).is_some_and(lacks_key));
            self.object(&nested.attributes, if is_in_doubt { &Value::Null } else { priors[position] }, element)
        });
        let is_reordered_list = is_unordered && nested.nesting == Nesting::List && !attribute.is_block();
        if is_reordered_list && equivalent(attribute, prior, &drafted) { prior.clone() } else { drafted }
    }

    /// The legacy SDK merges the elements of a set that differ only in spelling out a default.
    fn without_duplicates(&self, nested: &Nested, configured: &Value) -> Value {
        let elements @ [_, _, ..] = configured.items() else { return configured.clone() };
        let mut seen = BTreeSet::new();
        let is_first = |element: &&Value| {
            !element.is_known() || seen.insert(self.object(&nested.attributes, &Value::Null, element))
        };
        elements.iter().filter(is_first).cloned().collect()
    }

    /// New elements as they are looked for among the prior ones, where what does not apply may be anything.
    fn sought(&self, nested: &Nested, drafted: Value) -> Value {
        let Some(root) = &self.root else { return drafted };
        map_elements(nested, &drafted, |_, element| {
            let member = |(name, inner): (&String, &Attribute)| match &inner.nested {
                _ if inner.applies(element, root) == Some(false) => (name.clone(), Value::Unknown),
                Some(deeper) => (name.clone(), self.sought(deeper, element[name].clone())),
                None => (name.clone(), element[name].clone()),
            };
            nested.attributes.iter().map(member).collect()
        })
    }
}
