//! Says how two values differ, and shows no more of them than that. Terraform does not tell a provider which values
//! come from sensitive variables.

use tfwasm_model::schema::{Attribute, Nested};
use tfwasm_model::{Path, Type, Value};

use super::Mismatch;
use crate::plan::compare::{is_unordered, lacking, same_element};
use crate::text::printable;

pub type Redact<'a> = &'a (dyn Fn(&str) -> String + Sync);

/// The longest text that is shown where it differs from another.
const DIFFERING_LENGTH: usize = 48;
/// The same where there is nothing to compare it with, so that showing it would add little.
const LONE_LENGTH: usize = 18;

/// For an attribute with a plain type. `values` are its prior, wanted and found ones.
pub fn of(attribute: &Attribute, values: [&Value; 3], path: &Path, redact: Redact) -> Vec<Mismatch> {
    let findings = match &attribute.ty {
        Some(Type::Map(_)) => map(attribute, values, path, redact),
        Some(Type::Set(_) | Type::List(_)) if is_unordered(attribute) => set(attribute, values, path, redact),
        _ => vec![(true, ordered(values[1].untyped(), values[2].untyped(), path, redact))],
    };
    findings.into_iter().map(|(is_error, finding)| Mismatch { path: path.clone(), finding, is_error }).collect()
}

/// A key that was neither planned nor removed is someone else's, such as a tag that the account adds.
fn map(attribute: &Attribute, [prior, wanted, found]: [&Value; 3], path: &Path, redact: Redact) -> Vec<(bool, String)> {
    let mut findings = Vec::new();
    for (key, item) in wanted.entries().iter().filter(|(_, item)| !item.is_null() && !item.is_unknown()) {
        if found[key].is_null() {
            findings.push((true, format!("`{path}` lacks the planned key {key:?}.")));
        } else if !same_element(attribute, item, &found[key]) {
            // An entry that this write leaves as it was may be another tool's to change.
            findings.push((*item != prior[key], ordered(item, &found[key], &path.join(key), redact)));
        }
    }
    let was_removed = |key: &&String| wanted[*key].is_null() && !prior[*key].is_null() && !found[*key].is_null();
    let kept = found.entries().keys().filter(was_removed);
    findings.extend(kept.map(|key| (true, format!("`{path}` still has the key {key:?}."))));
    findings
}

fn set(attribute: &Attribute, [prior, wanted, found]: [&Value; 3], path: &Path, redact: Redact) -> Vec<(bool, String)> {
    let mut findings = Vec::new();
    for item in lacking(attribute, wanted.items(), found.items()) {
        findings.push((true, format!("`{path}` lacks the planned element {}.", short(item, DIFFERING_LENGTH, redact))));
    }
    let extra: Vec<Value> = lacking(attribute, found.items(), wanted.items()).into_iter().cloned().collect();
    let new = lacking(attribute, &extra, prior.items());
    for item in &extra {
        let finding =
            format!("`{path}` has an element that was not planned: {}.", short(item, DIFFERING_LENGTH, redact));
        findings.push((item.is_empty() || !new.contains(&item), finding));
    }
    findings
}

/// Follows lists and objects to the first place where they differ.
fn ordered(wanted: &Value, found: &Value, path: &Path, redact: Redact) -> String {
    let differs = |one: &Value, other: &Value| !one.is_unknown() && one != other && !(one.is_zero() && other.is_zero());
    let step = match (wanted, found) {
        (Value::List(wanted), Value::List(found)) if wanted.len() == found.len() => {
            wanted.iter().zip(found).position(|(one, other)| differs(one, other)).map(|index| index.to_string())
        }
        (Value::Map(one), Value::Map(other)) => {
            one.keys().chain(other.keys()).find(|key| differs(&wanted[*key], &found[*key])).cloned()
        }
        _ => None,
    };
    if let Some(step) = step {
        return ordered(wanted[&step].untyped(), found[&step].untyped(), &path.join(&step), redact);
    }
    let [wanted, found] = match (wanted.as_str(), found.as_str()) {
        (Some(one), Some(other)) if !one.is_empty() && !other.is_empty() => {
            differing_words(&redact(one), &redact(other))
        }
        _ => [wanted, found].map(|value| short(value, LONE_LENGTH, redact)),
    };
    format!("`{path}` was planned as {wanted}, but reads back as {found}.")
}

/// Both texts, without the words that they start and end with alike.
fn differing_words(one: &str, other: &str) -> [String; 2] {
    let [one, other] = [one, other].map(words);
    let before = one.iter().zip(&other).take_while(|(one, other)| one == other).count();
    let after = one[before..].iter().rev().zip(other[before..].iter().rev()).take_while(|(a, b)| a == b).count();
    [one, other].map(|words| {
        let part = words[before..words.len() - after].concat();
        let shown = short(&part.into(), DIFFERING_LENGTH, &str::to_owned);
        format!("{}{shown}{}", if before > 0 { "…" } else { "" }, if after > 0 { "…" } else { "" })
    })
}

/// Each run of letters and digits, and each other character.
fn words(text: &str) -> Vec<&str> {
    let pieces = text.split_inclusive(|character: char| !character.is_alphanumeric());
    let split = pieces.flat_map(|piece| {
        <[&str; 2]>::from(piece.split_at(piece.trim_end_matches(|character: char| !character.is_alphanumeric()).len()))
    });
    split.filter(|word| !word.is_empty()).collect()
}

fn short(value: &Value, limit: usize, redact: Redact) -> String {
    match value.untyped() {
        Value::String(text) if text.chars().count() > limit => format!("a text of {} characters", text.chars().count()),
        Value::String(text) => printable(&format!("{:?}", redact(text)), usize::MAX),
        Value::List(items) if !items.is_empty() => format!("a list of {}", items.len()),
        Value::Map(entries) if !entries.is_empty() => format!("an object of {}", entries.len()),
        other => other.to_string(),
    }
}

/// An element by its keys, or else by its short members.
pub fn element(nested: &Nested, element: &Value, redact: Redact) -> String {
    let has_keys = nested.attributes.values().any(|inner| inner.key && !inner.sensitive);
    let limit = if has_keys { DIFFERING_LENGTH } else { LONE_LENGTH };
    let is_shown = |(name, inner): &(&String, &Attribute)| {
        let value = &element[*name];
        !inner.sensitive && inner.nested.is_none() && (inner.key || !has_keys) && value.is_known() && !value.is_empty()
    };
    let members = nested.attributes.iter().filter(is_shown);
    let shown: Vec<String> =
        members.map(|(name, _)| format!("{name} = {}", short(&element[name], limit, redact))).collect();
    format!("{{{}}}", shown.join(", "))
}
