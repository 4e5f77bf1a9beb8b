//! When two values mean the same, and which elements of two sets belong together.

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;

use ipnet::IpNet;
use tfwasm_model::schema::{Attribute, Attributes, Equivalence, Nested, Nesting};
use tfwasm_model::{Number, Type, Value};

use crate::nested::{beside, elements};

/// What an unknown in the first value equals.
#[derive(Clone, Copy, PartialEq)]
enum Unknowns {
    Nothing,
    Anything,
}

/// Whether only their spelling differs. An unknown may be anything, so it always differs.
pub fn equivalent(attribute: &Attribute, one: &Value, other: &Value) -> bool {
    compare(attribute, one, other, Unknowns::Nothing)
}

/// Whether `found` is equivalent to `wanted` wherever that is known.
pub fn satisfies(attribute: &Attribute, wanted: &Value, found: &Value) -> bool {
    compare(attribute, wanted, found, Unknowns::Anything)
}

fn compare(attribute: &Attribute, wanted: &Value, found: &Value, unknowns: Unknowns) -> bool {
    if wanted.is_unknown() || found.is_unknown() {
        return wanted.is_unknown() && unknowns == Unknowns::Anything;
    }
    let Some(nested) = &attribute.nested else {
        return plain(attribute, attribute.ty.as_ref().unwrap_or(&Type::Dynamic), wanted, found, unknowns, true);
    };
    if nested.nesting == Nesting::Single {
        return objects(&nested.attributes, wanted, found, unknowns);
    }
    let (wanted_elements, count) = (elements(nested, wanted), found.children().count());
    wanted_elements.len() == count
        && wanted_elements.iter().zip(partners(attribute, nested, wanted, found)).all(|((_, element), partner)| {
            partner.is_some_and(|(_, partner)| objects(&nested.attributes, element, partner, unknowns))
        })
}

fn objects(attributes: &Attributes, wanted: &Value, found: &Value, unknowns: Unknowns) -> bool {
    attributes.iter().all(|(name, attribute)| compare(attribute, &wanted[name], &found[name], unknowns))
}

pub fn is_unordered(attribute: &Attribute) -> bool {
    match (attribute.nested.as_ref().map(|nested| nested.nesting), &attribute.ty) {
        (Some(Nesting::Set), _) | (_, Some(Type::Set(_))) => true,
        (Some(Nesting::List), _) | (_, Some(Type::List(_) | Type::Tuple(_) | Type::Dynamic)) => {
            attribute.equivalence.contains(&Equivalence::Unordered)
        }
        _ => false,
    }
}

fn plain(attribute: &Attribute, ty: &Type, wanted: &Value, found: &Value, unknowns: Unknowns, is_whole: bool) -> bool {
    let inside = |step: &str, wanted, found| {
        plain(attribute, ty.at(step).unwrap_or(&Type::Dynamic), wanted, found, unknowns, false)
    };
    match (wanted.untyped(), found.untyped()) {
        (Value::Unknown, _) => unknowns == Unknowns::Anything,
        (Value::String(wanted), Value::String(found)) => same_text(&attribute.equivalence, wanted, found),
        (Value::Number(wanted), Value::Number(found)) => same_number(wanted, found),
        (Value::List(wanted), Value::List(found))
            if matches!(ty, Type::Set(_)) || is_whole && is_unordered(attribute) =>
        {
            if !wanted.iter().all(Value::is_known) {
                return unknowns == Unknowns::Anything;
            }
            let sorted = |items| {
                let mut items: Vec<&Value> = Vec::from_iter(items);
                items.sort_by_cached_key(|item| fingerprint(&attribute.equivalence, item));
                items
            };
            wanted.len() == found.len()
                && sorted(wanted).into_iter().zip(sorted(found)).all(|(wanted, found)| inside("0", wanted, found))
        }
        (Value::List(wanted), Value::List(found)) => {
            wanted.len() == found.len()
                && wanted
                    .iter()
                    .zip(found)
                    .enumerate()
                    .all(|(index, (wanted, found))| inside(&index.to_string(), wanted, found))
        }
        // A null is no entry of a map, and so differs from an entry that is empty.
        (Value::Map(_) | Value::Null, Value::Map(_) | Value::Null) if matches!(ty, Type::Map(_)) => {
            found.entries().iter().all(|(key, item)| item.is_null() || !wanted[key].is_null())
                && wanted.entries().iter().all(|(key, item)| match (item, &found[key]) {
                    (Value::Null, _) => true,
                    (item, Value::Null) => item.is_unknown() && unknowns == Unknowns::Anything,
                    (item, found) => inside(key, item, found),
                })
        }
        (Value::Map(wanted), Value::Map(found)) => {
            let within = |one: &tfwasm_model::Map, other: &tfwasm_model::Map| {
                one.iter().all(|(key, item)| item.is_null() || other.contains_key(key))
            };
            within(found, wanted)
                && within(wanted, found)
                && wanted.iter().all(|(key, item)| inside(key, item, found.get(key).unwrap_or(&Value::Null)))
        }
        (wanted, found) => wanted == found || wanted.is_zero() && found.is_zero(),
    }
}

/// Terraform's state has only the shortest spelling of a fraction that is a float.
fn same_number(one: &Number, other: &Number) -> bool {
    let shortens_to = |exact: &Number, short: &Number| {
        let float = exact.as_f64();
        Number::from_f64(float).as_ref() == Some(short) && format!("{float:.1074}").parse().as_ref() == Ok(exact)
    };
    one == other || !one.is_whole() && (shortens_to(one, other) || shortens_to(other, one))
}

fn same_text(rules: &[Equivalence], one: &str, other: &str) -> bool {
    if one == other || rules.is_empty() {
        return one == other;
    }
    let (one, other) = (canonical(rules, one), canonical(rules, other));
    let ends =
        |long: &str, short: &str| !short.is_empty() && long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
    one == other || rules.contains(&Equivalence::Reference) && (ends(&one, &other) || ends(&other, &one))
}

fn canonical(rules: &[Equivalence], text: &str) -> String {
    rules.iter().fold(text.to_owned(), |text, rule| {
        let respelled = match rule {
            Equivalence::Case => Some(text.to_lowercase()),
            Equivalence::Trimmed => Some(text.trim().into()),
            Equivalence::Cidr => text
                .parse()
                .ok()
                .or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
                .map(|net: IpNet| net.to_string()),
            Equivalence::Json => {
                crate::codec::json::parse(text.as_bytes()).and_then(|json| crate::codec::json::print(&json)).ok()
            }
            Equivalence::Duration => crate::text::parse_duration(&text).map(|time| format!("{time:?}")),
            // Links to one object may differ in their host and API version.
            Equivalence::Reference => url::Url::parse(&text).ok().filter(url::Url::has_host).map(|link| {
                let segments: Vec<&str> = link.path().split('/').collect();
                let is_version =
                    |segment: &&str| matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..] | b"beta" | b"alpha");
                segments[segments.iter().position(is_version).map_or(1, |version| version + 1)..].join("/")
            }),
            _ => None,
        };
        respelled.unwrap_or(text)
    })
}

/// Equivalent values have equal fingerprints, so large sets can be matched by hashing.
fn fingerprint(rules: &[Equivalence], value: &Value) -> Value {
    let printed = match value.untyped() {
        Value::String(text) if rules.contains(&Equivalence::Reference) => {
            canonical(rules, text).rsplit('/').next().into()
        }
        Value::String(text) => canonical(rules, text).into(),
        collection @ (Value::List(_) | Value::Map(_)) => {
            let mut parts: Vec<Value> =
                collection.children().map(|part| fingerprint(rules, part)).filter(|part| !part.is_null()).collect();
            parts.sort();
            Value::List(parts)
        }
        Value::Number(number) if !number.is_whole() => {
            Number::from_f64(number.as_f64()).map_or(Value::Null, Value::Number)
        }
        other => other.clone(),
    };
    if printed.is_zero() { Value::Null } else { printed }
}

/// For each of the [`elements`] of `wanted`, its counterpart in `found`, with that one's position. In a set
/// the counterpart satisfies it, or else has the same declared key.
pub fn partners<'a>(
    attribute: &Attribute,
    nested: &Nested,
    wanted: &Value,
    found: &'a Value,
) -> Vec<Option<(usize, &'a Value)>> {
    if !is_unordered(attribute) {
        let at_step = |(position, (step, _))| {
            Some((position, beside(nested, found, &step))).filter(|(_, partner)| !partner.is_null())
        };
        return elements(nested, wanted).into_iter().enumerate().map(at_step).collect();
    }
    let (wanted, found) = (wanted.items(), found.items());
    let is_key = |inner: &Attribute| inner.key && inner.is_argument();
    let has_key = nested.attributes.values().any(is_key);
    let is_certain = |name: &String| wanted.iter().all(|element| element[name].is_known());
    let identifying: Vec<_> = nested
        .attributes
        .iter()
        .filter(|(name, inner)| inner.nested.is_none() && (is_key(inner) || !has_key) && is_certain(name))
        .collect();
    let identity = |element: &Value| -> Vec<Value> {
        identifying.iter().map(|(name, inner)| fingerprint(&inner.equivalence, &element[name])).collect()
    };

    let mut unclaimed: HashMap<Vec<Value>, VecDeque<usize>> = HashMap::new();
    for (position, element) in found.iter().enumerate() {
        unclaimed.entry(identity(element)).or_default().push_back(position);
    }
    let mut partners = vec![None; wanted.len()];
    // Exact matches go first, so that an element with unknowns cannot take another's only partner.
    let is_same: &dyn Fn(&Value, &Value) -> bool =
        &|one, other| objects(&nested.attributes, one, other, Unknowns::Nothing);
    let is_satisfied: &dyn Fn(&Value, &Value) -> bool =
        &|one, other| objects(&nested.attributes, one, other, Unknowns::Anything);
    let has_same_key: &dyn Fn(&Value, &Value) -> bool = &|one, other| {
        has_key
            && nested
                .attributes
                .iter()
                .filter(|(_, inner)| is_key(inner))
                .all(|(name, inner)| satisfies(inner, &one[name], &other[name]))
    };
    let mut order: Vec<(usize, Vec<Value>)> = wanted.iter().map(identity).enumerate().collect();
    order.sort_by_cached_key(|(index, _)| wanted[*index].children().filter(|member| !member.is_known()).count());
    for belongs in [is_same, is_satisfied, has_same_key] {
        for (index, identity) in &order {
            let Some(candidates) = unclaimed.get_mut(identity).filter(|_| partners[*index].is_none()) else { continue };
            let chosen = candidates.iter().position(|position| belongs(&wanted[*index], &found[*position]));
            partners[*index] =
                chosen.and_then(|chosen| candidates.remove(chosen)).map(|position| (position, &found[position]));
        }
    }
    partners
}

/// As [`partners`], with null where there is none.
pub fn counterparts<'a>(attribute: &Attribute, nested: &Nested, wanted: &Value, found: &'a Value) -> Vec<&'a Value> {
    partners(attribute, nested, wanted, found)
        .into_iter()
        .map(|partner| partner.map_or(&Value::Null, |(_, partner)| partner))
        .collect()
}

/// Whether two elements of a plain collection mean the same.
pub fn same_element(attribute: &Attribute, one: &Value, other: &Value) -> bool {
    let ty = attribute.ty.as_ref().and_then(|ty| ty.at("0")).unwrap_or(&Type::Dynamic);
    plain(attribute, ty, one, other, Unknowns::Anything, false)
}

/// The elements of one plain collection that another has no equivalent of.
pub fn lacking<'a>(attribute: &Attribute, sought: &'a [Value], among: &[Value]) -> Vec<&'a Value> {
    let mut by_fingerprint: HashMap<Value, Vec<&Value>> = HashMap::new();
    among
        .iter()
        .for_each(|item| by_fingerprint.entry(fingerprint(&attribute.equivalence, item)).or_default().push(item));
    let is_there = |item: &Value| {
        let candidates = by_fingerprint.get(&fingerprint(&attribute.equivalence, item));
        candidates.into_iter().flatten().any(|other| same_element(attribute, item, other))
    };
    sought.iter().filter(|item| item.is_known() && !is_there(item)).collect()
}
