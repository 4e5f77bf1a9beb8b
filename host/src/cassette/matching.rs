//! Matches what is asked now against what was recorded, where some recorded text stands for other text.
//!
//! A placeholder stands for whatever secret is in its place. And Terraform does not say which of two identical
//! instances it is creating, so a replay may hand each the other's result; the values in which such twins
//! differ can then stand for each other.

use std::collections::{BTreeMap, BTreeSet};

use tfwasm_model::Value;

use super::{Answer, Record};
use crate::lifecycle::Kind;
use crate::secrets::{is_placeholder, replace_in_any_encoding, replace_in_value, spellings};

/// From recorded text to today's.
#[derive(Clone, Default)]
pub struct Bindings(BTreeMap<String, String>);

/// The values in which the results of identical creates differ.
pub fn twin_values(records: &[Record]) -> BTreeSet<String> {
    fn differing(one: &Value, other: &Value, found: &mut BTreeSet<String>) {
        match (one, other) {
            (Value::String(one), Value::String(other)) if one != other => found.extend([one.clone(), other.clone()]),
            _ => one.children().zip(other.children()).for_each(|(one, other)| differing(one, other, found)),
        }
    }
    let (mut first, mut found) = (BTreeMap::new(), BTreeSet::new());
    for record in records.iter().filter(|record| record.kind == Kind::Create) {
        let earlier = first.entry((&record.type_name, &record.inputs)).or_insert(&record.result.state);
        differing(earlier, &record.result.state, &mut found);
    }
    found
}

impl Bindings {
    /// Whether the two are the same, binding what it must. A failure may leave bindings behind.
    pub fn unify(&mut self, recorded: &Value, now: &Value, twins: &BTreeSet<String>) -> bool {
        // Text that holds a secret can be judged only once the secret has been seen whole.
        self.clone().walk(recorded, now, twins, true).is_some_and(|bound| {
            *self = bound;
            self.clone().walk(recorded, now, twins, false).map(|bound| *self = bound).is_some()
        })
    }

    fn walk(
        mut self,
        recorded: &Value,
        now: &Value,
        twins: &BTreeSet<String>,
        is_first_pass: bool,
    ) -> Option<Bindings> {
        match (recorded.untyped(), now.untyped()) {
            (Value::String(recorded), Value::String(now)) => {
                let is_variable = is_placeholder(recorded) || twins.contains(recorded) && twins.contains(now);
                let holds_variable =
                    || recorded.contains("__secret_") || twins.iter().any(|twin| recorded.contains(twin));
                let fits = match is_variable {
                    true => self.0.entry(recorded.clone()).or_insert_with(|| now.clone()) == now,
                    false => {
                        recorded == now
                            || if is_first_pass { holds_variable() } else { self.as_recorded(now) == *recorded }
                    }
                };
                fits.then_some(self)
            }
            (Value::Map(recorded), Value::Map(now)) if recorded.keys().eq(now.keys()) => recorded
                .values()
                .zip(now.values())
                .try_fold(self, |bound, (recorded, now)| bound.walk(recorded, now, twins, is_first_pass)),
            (Value::List(recorded), Value::List(now)) if recorded.len() == now.len() => {
                let in_order = recorded
                    .iter()
                    .zip(now)
                    .try_fold(self.clone(), |bound, (recorded, now)| bound.walk(recorded, now, twins, is_first_pass));
                // A set is sorted by its contents, so other text in it can mean another order.
                in_order.or_else(|| {
                    has_variable(recorded, twins)
                        .then(|| self.walk_in_any_order(recorded, now, twins, is_first_pass))?
                })
            }
            (recorded, now) => (recorded == now).then_some(self),
        }
    }

    fn walk_in_any_order(
        self,
        recorded: &[Value],
        now: &[Value],
        twins: &BTreeSet<String>,
        is_first_pass: bool,
    ) -> Option<Bindings> {
        let mut unused: Vec<&Value> = now.iter().collect();
        recorded.iter().try_fold(self, |bound, recorded| {
            let (position, bound) = unused.iter().enumerate().find_map(|(position, now)| {
                Some((position, bound.clone().walk(recorded, now, twins, is_first_pass)?))
            })?;
            unused.remove(position);
            Some(bound)
        })
    }

    /// Pairs of today's text and the recorded text for it.
    fn table(&self) -> Vec<(String, String)> {
        let spelled = |(recorded, now): (&String, &String)| {
            if is_placeholder(recorded) { spellings(now, recorded) } else { vec![(now.clone(), recorded.clone())] }
        };
        self.0.iter().flat_map(spelled).filter(|(now, recorded)| now != recorded).collect()
    }

    fn as_recorded(&self, now: &str) -> String {
        replace_in_any_encoding(now, &self.table()).unwrap_or_else(|| now.into())
    }

    pub fn value_as_recorded(&self, now: &Value) -> Value {
        replace_in_value(now, &self.table())
    }

    fn reversed(&self) -> Vec<(String, String)> {
        let mut table: Vec<_> = self.table().into_iter().map(|(now, recorded)| (recorded, now)).collect();
        // A list of all objects must still hold both twins.
        let displaced = self.0.iter().filter(|(recorded, now)| !is_placeholder(recorded) && !self.0.contains_key(*now));
        table.extend(displaced.map(|(recorded, now)| (now.clone(), recorded.clone())));
        table
    }

    pub fn restore(&self, recorded: &Value) -> Value {
        replace_in_value(recorded, &self.reversed())
    }

    pub fn restore_answer(&self, recorded: &Answer) -> Answer {
        let mut table = self.reversed();
        let json = replace_in_value(&recorded.json, &table);
        if recorded.text.trim_start().starts_with('<') {
            table
                .iter_mut()
                .for_each(|(_, now)| *now = now.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"));
        }
        let text = replace_in_any_encoding(&recorded.text, &table).unwrap_or_else(|| recorded.text.clone());
        Answer { json, text, ..recorded.clone() }
    }
}

fn has_variable(values: &[Value], twins: &BTreeSet<String>) -> bool {
    fn inside(value: &Value, twins: &BTreeSet<String>) -> bool {
        value.as_str().is_some_and(|text| is_placeholder(text) || twins.contains(text))
            || value.children().any(|child| inside(child, twins))
    }
    values.iter().any(|value| inside(value, twins))
}
