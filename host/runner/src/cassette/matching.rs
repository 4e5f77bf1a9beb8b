//! Matches what is asked now against what was recorded, where some recorded text stands for other text.
//!
//! A placeholder stands for whatever secret is in its place. And Terraform does not say which of two identical
//! instances it is creating, so a replay may hand each the other's result. The values in which they differ, such as
//! their ids, are then interchangeable.

use std::collections::{BTreeMap, BTreeSet};

use tfwasm_core::nested::map_elements;
use tfwasm_core::operation::Kind;
use tfwasm_core::plan::compare::counterparts;
use tfwasm_core::secrets::{self, Reach, SHORT, Table, hidden_number, is_placeholder, placeholder, spellings};
use tfwasm_model::Value;
use tfwasm_model::schema::{Attribute, Attributes};

use super::format::{Answer, Record, in_packed_text};
use super::stand_ins::is_stand_in;

/// The longest interchangeable value that is looked for inside other text.
const LONGEST_INTERCHANGEABLE: usize = 300;

/// From recorded text to today's.
#[derive(Clone, Default)]
pub struct Bindings(BTreeMap<String, String>);

/// The values in which the results of identical creates differ.
pub fn interchangeable_values(records: &[Record]) -> BTreeSet<String> {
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

/// The configuration, with the state's placeholder or stand-in wherever that has one in place of a configured value.
pub fn with_prior_placeholders(attributes: &Attributes, prior: &Value, config: &Value) -> Value {
    let member = |name: &String, attribute: &Attribute| match (&attribute.nested, &prior[name], &config[name]) {
        (Some(nested), old, new) => {
            let priors = counterparts(attribute, nested, new, old);
            map_elements(nested, new, |position, element| {
                with_prior_placeholders(&nested.attributes, priors[position], element)
            })
        }
        (None, old @ Value::String(text), Value::String(_)) if is_placeholder(text) => old.clone(),
        (None, old, Value::Number(_)) if attribute.sensitive && is_stand_in(old) => old.clone(),
        (None, _, new) => new.clone(),
    };
    attributes.iter().map(|(name, attribute)| (name.clone(), member(name, attribute))).collect()
}

impl Bindings {
    /// With these for the placeholders that are not bound.
    pub(super) fn or(self, mut others: BTreeMap<String, String>) -> Bindings {
        others.extend(self.0);
        Bindings(others)
    }

    /// Whether the two are the same, binding what it must. A failure may leave bindings behind.
    pub fn unify(&mut self, recorded: &Value, now: &Value, interchangeable: &BTreeSet<String>) -> bool {
        // Text that holds a secret can be judged only once the secret has been seen whole.
        self.clone().walk(recorded, now, interchangeable, true).is_some_and(|bound| {
            *self = bound;
            self.clone().walk(recorded, now, interchangeable, false).map(|bound| *self = bound).is_some()
        })
    }

    fn walk(
        mut self,
        recorded: &Value,
        now: &Value,
        interchangeable: &BTreeSet<String>,
        is_first_pass: bool,
    ) -> Option<Bindings> {
        match (recorded.untyped(), now.untyped()) {
            (Value::String(recorded), Value::String(now)) => {
                let is_variable = is_placeholder(recorded)
                    || recorded != now && differ_interchangeably(recorded, now, interchangeable);
                let fits = match is_variable {
                    true => self.0.entry(recorded.clone()).or_insert_with(|| now.clone()) == now,
                    false => {
                        recorded == now
                            || is_first_pass && recorded.contains("__secret_")
                            || self.to_recorded().text(now) == *recorded
                            || self.bind_inside(recorded, now)
                    }
                };
                fits.then_some(self)
            }
            (Value::String(recorded), Value::Number(now)) => {
                let bound = self.0.entry(placeholder(hidden_number(recorded)?)).or_insert_with(|| now.to_string());
                (bound == now.as_str()).then_some(self)
            }
            (Value::Map(recorded), Value::Map(now)) if recorded.keys().eq(now.keys()) => recorded
                .values()
                .zip(now.values())
                .try_fold(self, |bound, (recorded, now)| bound.walk(recorded, now, interchangeable, is_first_pass)),
            (Value::List(recorded), Value::List(now)) if recorded.len() == now.len() => {
                let in_order = recorded.iter().zip(now).try_fold(self.clone(), |bound, (recorded, now)| {
                    bound.walk(recorded, now, interchangeable, is_first_pass)
                });
                // A set is sorted by its contents, so other text in it can mean another order.
                in_order.or_else(|| {
                    has_variable(recorded, interchangeable)
                        .then(|| self.walk_in_any_order(recorded, now, interchangeable, is_first_pass))?
                })
            }
            (recorded, now) => (recorded == now).then_some(self),
        }
    }

    /// For text around placeholders that stand nowhere by themselves, as where another provider made the secret.
    fn bind_inside(&mut self, recorded: &str, now: &str) -> bool {
        let mut pieces = recorded.split("__secret_");
        let Some(mut rest) = now.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
        let mut pieces = pieces.peekable();
        while let Some((number, after)) = pieces.next().and_then(|piece| piece.split_once("__")) {
            let split = if pieces.peek().is_some() {
                rest.split_once(after)
            } else {
                rest.strip_suffix(after).map(|secret| (secret, ""))
            };
            let Some((secret, later)) = split.filter(|(secret, _)| !secret.is_empty()) else { return false };
            if self.0.entry(format!("__secret_{number}__")).or_insert_with(|| secret.into()) != secret {
                return false;
            }
            rest = later;
        }
        rest.is_empty()
    }

    fn walk_in_any_order(
        self,
        recorded: &[Value],
        now: &[Value],
        interchangeable: &BTreeSet<String>,
        is_first_pass: bool,
    ) -> Option<Bindings> {
        let mut unused: Vec<&Value> = now.iter().collect();
        recorded.iter().try_fold(self, |bound, recorded| {
            let (position, bound) = unused.iter().enumerate().find_map(|(position, now)| {
                Some((position, bound.clone().walk(recorded, now, interchangeable, is_first_pass)?))
            })?;
            unused.remove(position);
            Some(bound)
        })
    }

    /// Each spelling of today's secrets, with the recorded one.
    fn secrets(&self) -> impl Iterator<Item = (String, String)> {
        let bound = self.0.iter().filter(|(recorded, now)| is_placeholder(recorded) && recorded != now);
        bound.flat_map(|(recorded, now)| spellings(now, recorded))
    }

    fn interchangeable(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .filter(|(recorded, _)| !is_placeholder(recorded))
            .map(|(recorded, now)| (now.as_str(), recorded.as_str()))
    }

    fn to_recorded(&self) -> Translation<'_> {
        Translation {
            secrets: Table::new(self.secrets().collect(), Reach::Data),
            interchangeable: self.interchangeable().collect(),
        }
    }

    fn to_today(&self, escape: fn(String) -> String) -> Translation<'_> {
        // Today's value takes the recorded one's place in turn, so that a list of all objects still holds both.
        let interchangeable =
            self.interchangeable().chain(self.interchangeable().map(|(now, recorded)| (recorded, now))).collect();
        Translation {
            secrets: Table::new(self.secrets().map(|(now, recorded)| (recorded, escape(now))).collect(), Reach::Data),
            interchangeable,
        }
    }

    pub fn value_as_recorded(&self, now: &Value) -> Value {
        self.to_recorded().value(now)
    }

    pub fn restore(&self, recorded: &Value) -> Value {
        self.to_today(|plain| plain).value(&self.with_numbers(recorded))
    }

    fn with_numbers(&self, recorded: &Value) -> Value {
        let bound = |leaf: &Value| self.0.get(&placeholder(hidden_number(leaf.as_str()?)?))?.parse().ok();
        recorded.map_leaves(&mut |leaf| bound(leaf).map_or_else(|| leaf.clone(), Value::Number))
    }

    pub fn restore_answer(&self, recorded: &Answer) -> Answer {
        let translation = match recorded.text.trim_start().starts_with('<') {
            true => self.to_today(|plain| plain.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")),
            false => self.to_today(|plain| plain),
        };
        let json = translation.value(&self.with_numbers(&recorded.json));
        let headers = recorded.headers.iter().map(|(name, value)| (name.clone(), translation.text(value))).collect();
        let base64 = in_packed_text(&recorded.base64, |text| translation.text(text));
        Answer { status: recorded.status, json, headers, text: translation.text(&recorded.text), base64 }
    }
}

/// Bindings in one direction.
struct Translation<'a> {
    secrets: Table,
    interchangeable: BTreeMap<&'a str, &'a str>,
}

impl Translation<'_> {
    fn text(&self, text: &str) -> String {
        let longest = self.interchangeable.keys().map(|value| value.len()).max().unwrap_or_default();
        let swapped = replace_words(text, longest, |word| self.interchangeable.get(word).copied());
        secrets::replace(&swapped, &self.secrets)
    }

    fn value(&self, value: &Value) -> Value {
        value.map_leaves(&mut |leaf| leaf.as_str().map_or_else(|| leaf.clone(), |text| self.text(text).into()))
    }
}

/// As `192.0.2.1/32` and `192.0.2.2/32` do, if those addresses are interchangeable.
fn differ_interchangeably(one: &str, other: &str, interchangeable: &BTreeSet<String>) -> bool {
    let blanked = |text: &str| {
        replace_words(text, text.len().min(LONGEST_INTERCHANGEABLE), |word| {
            interchangeable.contains(word).then_some("\0")
        })
    };
    !interchangeable.is_empty()
        && (interchangeable.contains(one) && interchangeable.contains(other) || blanked(one) == blanked(other))
}

/// Replaces what stands on its own, longest first: `192.0.2.1` is not in `192.0.2.12`, nor `1` in either.
fn replace_words<'a>(text: &str, longest: usize, replacement: impl Fn(&str) -> Option<&'a str>) -> String {
    let word_at = |start: usize| {
        let ends = (start + 1..=text.len().min(start + longest)).rev().filter(|end| text.is_char_boundary(*end));
        let stands_alone = |end: &usize| {
            let joins =
                |character: char| character.is_alphanumeric() || end - start < SHORT && ".-_:".contains(character);
            !text[..start].ends_with(joins) && !text[*end..].starts_with(joins)
        };
        ends.filter(stands_alone).find_map(|end| Some((end, replacement(&text[start..end])?)))
    };
    let (mut replaced, mut done) = (String::new(), 0);
    for (start, _) in
        text.char_indices().filter(|(start, _)| longest > 0 && !text[..*start].ends_with(char::is_alphanumeric))
    {
        if let Some((end, word)) = (start >= done).then(|| word_at(start)).flatten() {
            replaced.extend([&text[done..start], word]);
            done = end;
        }
    }
    replaced + &text[done..]
}

fn has_variable(values: &[Value], interchangeable: &BTreeSet<String>) -> bool {
    fn inside(value: &Value, interchangeable: &BTreeSet<String>) -> bool {
        value.as_str().is_some_and(|text| text.contains("__secret_") || interchangeable.contains(text))
            || value.children().any(|child| inside(child, interchangeable))
    }
    values.iter().any(|value| inside(value, interchangeable))
}
