//! The read-back check: what the configuration asked for is what the API has.

use std::collections::HashSet;

use tfwasm_model::schema::{Attribute, Attributes, Mode, Nested, Nesting, Schema};
use tfwasm_model::{Path, Value};

use super::Mismatch;
use super::difference::{self, Redact};
use crate::nested::{below, beside, elements, map_elements};
use crate::plan::compare::{counterparts, equivalent, is_unordered, partners, satisfies};
use crate::plan::is_unset;

/// Pairing the elements that have no partner takes a comparison of each with each.
const PAIRED_ELEMENTS: usize = 50;

/// One create or update.
pub struct ReadBack<'a> {
    pub schema: &'a Schema,
    pub prior: &'a Value,
    pub config: &'a Value,
    pub planned: &'a Value,
    /// Runs before any text is cut, since half of a secret would not be recognised.
    pub redact: Redact<'a>,
}

/// One attribute, or one object, in each of a write's values.
#[derive(Clone, Copy)]
struct Place<'a> {
    prior: &'a Value,
    config: &'a Value,
    planned: &'a Value,
    found: &'a Value,
}

impl<'a> Place<'a> {
    fn member(&self, name: &str) -> Place<'a> {
        Place {
            prior: &self.prior[name],
            config: &self.config[name],
            planned: &self.planned[name],
            found: &self.found[name],
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// All that the plan states.
    Planned,
    /// Only what the user wrote, or removed, for this write.
    Asked,
}

impl ReadBack<'_> {
    /// The errors if there are any, and otherwise the differences that nobody asked about.
    pub fn mismatches(&self, found: &Value) -> Vec<Mismatch> {
        let mut all = self.compare(Scope::Planned, found);
        if all.is_empty() {
            return all;
        }
        let asked = self.compare(Scope::Asked, found);
        if asked.iter().any(|mismatch| mismatch.is_error) {
            return asked;
        }
        all.iter_mut().for_each(|mismatch| mismatch.is_error = false);
        all
    }

    fn compare(&self, scope: Scope, found: &Value) -> Vec<Mismatch> {
        let place = Place { prior: self.prior, config: self.config, planned: self.planned, found };
        let wanted = self.mask(&self.schema.attributes, place, scope);
        let mut comparison = Comparison { redact: self.redact, mismatches: Vec::new() };
        comparison.object(&self.schema.attributes, [self.prior, &wanted, found], &Path::root());
        comparison.mismatches
    }

    /// The plan, with an unknown wherever the API may answer as it likes.
    fn mask(&self, attributes: &Attributes, object: Place, scope: Scope) -> Value {
        let member = |(name, attribute): (&String, &Attribute)| {
            let place = object.member(name);
            let is_update = !object.prior.is_null();
            let is_judged = attribute.is_returned()
                && !attribute.resolved
                && attribute.applies(object.planned, self.planned) == Some(true)
                && !(is_update && self.is_carried(attribute, place))
                && (scope == Scope::Planned || self.is_asked(attribute, place, is_update));
            let value = match &attribute.nested {
                _ if !is_judged => Value::Unknown,
                Some(nested) => self.mask_elements(attribute, nested, place, scope),
                None => place.planned.clone(),
            };
            (name.clone(), value)
        };
        attributes.iter().map(member).collect()
    }

    fn mask_elements(&self, attribute: &Attribute, nested: &Nested, place: Place, scope: Scope) -> Value {
        let steps = elements(nested, place.planned);
        let priors = counterparts(attribute, nested, place.planned, place.prior);
        let founds = counterparts(attribute, nested, place.planned, place.found);
        // There is no telling which element of a set was configured how, and each must be found by what it holds.
        let is_pooled = scope == Scope::Asked && nested.nesting == Nesting::Set;
        let pooled = if is_pooled { self.pooled(nested, place.config) } else { Value::Null };
        map_elements(nested, place.planned, |position, planned| {
            let (prior, config) = if is_pooled {
                (&Value::Null, &pooled)
            } else {
                (priors[position], beside(nested, place.config, &steps[position].0))
            };
            let element = Place { prior, config, planned, found: founds[position] };
            let masked = self.mask(&nested.attributes, element, scope);
            if is_pooled {
                self.with_changes(nested, Place { prior: priors[position], ..element }, masked)
            } else {
                masked
            }
        })
    }

    /// Each member that any element of a set configures.
    fn pooled(&self, nested: &Nested, config: &Value) -> Value {
        let configured = |(name, inner): (&String, &Attribute)| {
            let mut values = config.items().iter().map(|element| &element[name]);
            Some((name.clone(), values.find(|value| !is_unset(inner, value, self.schema.legacy))?.clone()))
        };
        nested.attributes.iter().filter_map(configured).collect()
    }

    /// A set's element, judged also on what this write removes from it, and not on what it only carries over.
    fn with_changes(&self, nested: &Nested, element: Place, mut masked: Value) -> Value {
        if element.prior.is_null() {
            return masked;
        }
        let planned = self.mask(&nested.attributes, Place { config: &Value::Null, ..element }, Scope::Planned);
        let has_keys = nested.attributes.values().any(|inner| inner.key && inner.is_argument());
        for (name, inner) in &nested.attributes {
            let member = element.member(name);
            if planned[name].is_unknown() || !equivalent(inner, member.prior, member.planned) {
                masked.set(name, planned[name].clone());
            } else if has_keys && !inner.key && !self.is_asked(inner, member, true) {
                masked.set(name, Value::Unknown);
            }
        }
        masked
    }

    /// A computed value that the plan only took from the state.
    fn is_carried(&self, attribute: &Attribute, place: Place) -> bool {
        attribute.is_computed()
            && attribute.default.is_null()
            && is_unset(attribute, place.config, self.schema.legacy)
            && (equivalent(attribute, place.prior, place.planned) || !place.planned.is_known())
    }

    fn is_asked(&self, attribute: &Attribute, place: Place, is_update: bool) -> bool {
        let is_default = |value: &Value| equivalent(attribute, value, &attribute.default);
        let is_written = !is_unset(attribute, place.config, self.schema.legacy) || !is_default(place.planned);
        if is_update && equivalent(attribute, place.prior, place.planned) {
            // Another tool may have changed it meanwhile. But an update that erases it is at fault.
            return is_written && (place.found.is_zero() || is_default(place.found));
        }
        is_written || is_update
    }
}

struct Comparison<'a> {
    redact: Redact<'a>,
    mismatches: Vec<Mismatch>,
}

impl Comparison<'_> {
    fn report(&mut self, path: &Path, is_error: bool, finding: String) {
        self.mismatches.push(Mismatch { path: path.clone(), finding, is_error });
    }

    fn object(&mut self, attributes: &Attributes, values: [&Value; 3], path: &Path) {
        for (name, attribute) in attributes {
            let [prior, wanted, found] = values.map(|object| &object[name]);
            if satisfies(attribute, wanted, found) {
                continue;
            }
            let path = path.join(name);
            let before = self.mismatches.len();
            match &attribute.nested {
                Some(nested) => self.collection(attribute, nested, [prior, wanted, found], &path),
                None => self.mismatches.extend(difference::of(attribute, [prior, wanted, found], &path, self.redact)),
            }
            if attribute.sensitive && self.mismatches.len() > before {
                let is_error = self.mismatches.split_off(before).iter().any(|mismatch| mismatch.is_error);
                let finding = format!("The sensitive `{path}` reads back with another value than was planned.");
                self.report(&path, is_error, finding);
            }
        }
    }

    fn collection(&mut self, attribute: &Attribute, nested: &Nested, values: [&Value; 3], path: &Path) {
        if nested.nesting == Nesting::Single {
            return self.object(&nested.attributes, values, path);
        }
        let [prior, wanted, found] = values;
        let olds = counterparts(attribute, nested, found, prior);
        let found_elements = elements(nested, found);
        let old_of = |step: &Option<String>, position: usize| {
            if is_unordered(attribute) { olds[position] } else { beside(nested, prior, step) }
        };
        let (mut matched, mut lacking) = (HashSet::new(), Vec::new());
        for ((step, element), partner) in
            elements(nested, wanted).into_iter().zip(partners(attribute, nested, wanted, found))
        {
            let Some((position, partner)) = partner else {
                lacking.push((step, element));
                continue;
            };
            matched.insert(if is_unordered(attribute) { Some(position.to_string()) } else { step.clone() });
            self.object(&nested.attributes, [old_of(&step, position), element, partner], &below(path, &step));
        }
        let mut extra: Vec<usize> = (0..olds.len()).filter(|at| !matched.contains(&found_elements[*at].0)).collect();
        for (number, (step, element)) in lacking.into_iter().enumerate() {
            let candidates = extra.iter().take(PAIRED_ELEMENTS).map(|position| found_elements[*position].1);
            match nearest(nested, element, candidates).filter(|_| number < PAIRED_ELEMENTS) {
                Some(nearest) => {
                    let partner = found_elements[extra.remove(nearest)].1;
                    self.object(&nested.attributes, [&Value::Null, element, partner], &below(path, &step));
                }
                None => {
                    let shown = difference::element(nested, element, self.redact);
                    self.report(path, true, format!("`{path}` lacks the planned element {shown}."));
                }
            }
        }
        for position in extra {
            let (element, was_removed) = (found_elements[position].1, !olds[position].is_null());
            // Someone else may add to a set or a map, but no API would accept a blank element from them.
            let is_blank = (nested.attributes.iter())
                .any(|(name, inner)| inner.mode == Mode::Required && inner.is_returned() && element[name].is_empty());
            let is_shifting = nested.nesting == Nesting::List && !is_unordered(attribute);
            let shown = difference::element(nested, element, self.redact);
            let finding = format!("`{path}` has an element that was not planned: {shown}.");
            self.report(path, was_removed || is_blank || is_shifting, finding);
        }
    }
}

/// The position of the candidate that agrees with `wanted` in most of its members, so that only the rest is shown.
fn nearest<'a>(nested: &Nested, wanted: &Value, candidates: impl Iterator<Item = &'a Value>) -> Option<usize> {
    let stated: Vec<_> =
        nested.attributes.iter().filter(|(name, _)| wanted[name].is_known() && !wanted[name].is_empty()).collect();
    let agreement =
        |found: &Value| stated.iter().filter(|(name, inner)| satisfies(inner, &wanted[name], &found[name])).count();
    let (position, agreeing) = candidates.map(agreement).enumerate().max_by_key(|(_, agreeing)| *agreeing)?;
    (agreeing > 0 && agreeing * 2 >= stated.len()).then_some(position)
}
