//! Terraform plans again during apply, and holds that plan to all that the first one knew. A value that is partly
//! unknown may turn out equivalent to the prior one, and then keeps the prior spelling. So the first plan may promise
//! neither spelling, and leaves such a value unknown.

use tfwasm_model::schema::{Attribute, Attributes, Nested, Nesting};
use tfwasm_model::{Type, Value};

use super::compare::{counterparts, is_unordered, lacking, satisfies};
use crate::nested::{beside, elements, map_elements};

pub fn spellings(attributes: &Attributes, prior: &Value, config: &Value, planned: &Value) -> Value {
    let member = |(name, attribute): (&String, &Attribute)| {
        (name.clone(), in_place(attribute, &prior[name], &config[name], &planned[name]))
    };
    attributes.iter().map(member).collect()
}

/// A value whose prior one is certain.
fn in_place(attribute: &Attribute, prior: &Value, config: &Value, planned: &Value) -> Value {
    match &attribute.nested {
        _ if config.is_known() || prior.is_null() || planned.is_unknown() => planned.clone(),
        Some(nested) if !is_unordered(attribute) => {
            let steps = elements(nested, planned);
            let priors = counterparts(attribute, nested, planned, prior);
            map_elements(nested, planned, |position, element| {
                spellings(&nested.attributes, priors[position], beside(nested, config, &steps[position].0), element)
            })
        }
        // The whole list may turn out to be the prior one, in that one's order.
        Some(nested) if nested.nesting == Nesting::List && !attribute.is_block() => Value::Unknown,
        Some(nested) => unordered(nested, prior, planned),
        None => among(attribute, &[prior], planned),
    }
}

/// An element that is not known yet may turn out to be any prior one that it could be taken for.
fn unordered(nested: &Nested, prior: &Value, planned: &Value) -> Value {
    map_elements(nested, planned, |_, element| {
        if element.is_known() && prior.items().contains(element) {
            return element.clone();
        }
        let candidates: Vec<&Value> = prior.items().iter().filter(|old| may_match(nested, element, old)).collect();
        object_among(&nested.attributes, &candidates, element)
    })
}

/// Elements are matched by their keys, or else by all that they hold.
fn may_match(nested: &Nested, planned: &Value, prior: &Value) -> bool {
    let is_key = |inner: &Attribute| inner.key && inner.is_argument();
    let has_keys = nested.attributes.values().any(is_key);
    let tells_apart = |inner: &Attribute| {
        let is_conditional = inner.applies_when.is_some() || inner.allowed_when.is_some();
        inner.nested.is_none() && !is_conditional && (is_key(inner) || !has_keys)
    };
    let mut telling = nested.attributes.iter().filter(|(_, inner)| tells_apart(inner));
    telling.all(|(name, inner)| satisfies(inner, &planned[name], &prior[name]))
}

fn object_among(attributes: &Attributes, priors: &[&Value], planned: &Value) -> Value {
    let member = |(name, attribute): (&String, &Attribute)| {
        let priors: Vec<&Value> = priors.iter().map(|prior| &prior[name]).collect();
        let is_conditional = attribute.applies_when.is_some() || attribute.allowed_when.is_some();
        let may_be_carried = is_conditional || attribute.keep_unset || attribute.unsupported.is_some();
        let value = if may_be_carried && priors.iter().any(|prior| **prior != planned[name]) {
            Value::Unknown
        } else {
            among(attribute, &priors, &planned[name])
        };
        (name.clone(), value)
    };
    attributes.iter().map(member).collect()
}

/// A value whose prior one may be any of these.
fn among(attribute: &Attribute, priors: &[&Value], planned: &Value) -> Value {
    let Some(nested) = &attribute.nested else {
        let may_take = |prior: &&Value| !prior.is_null() && may_become(attribute, planned, prior);
        let is_open = priors.iter().copied().filter(may_take).any(|prior| !foresees(attribute, planned, prior));
        return if is_open { Value::Unknown } else { planned.clone() };
    };
    if priors.iter().all(|prior| prior.is_null() || *prior == planned) {
        return planned.clone();
    }
    if is_unordered(attribute) && nested.nesting == Nesting::List || attribute.has_default() {
        return Value::Unknown;
    }
    let inner: Vec<&Value> = priors.iter().flat_map(|prior| elements(nested, prior)).map(|(_, old)| old).collect();
    map_elements(nested, planned, |_, element| object_among(&nested.attributes, &inner, element))
}

fn may_become(attribute: &Attribute, planned: &Value, prior: &Value) -> bool {
    satisfies(attribute, planned, prior)
        && (!is_unordered(attribute) || lacking(attribute, planned.items(), prior.items()).is_empty())
}

/// Whether Terraform would accept the prior value in place of the planned one.
fn foresees(attribute: &Attribute, planned: &Value, prior: &Value) -> bool {
    fn fits(ty: &Type, planned: &Value, prior: &Value) -> bool {
        let inner = |step: &str| ty.at(step).unwrap_or(&Type::Dynamic);
        match (planned, prior) {
            (Value::Unknown, _) => true,
            (Value::List(planned), Value::List(prior)) if matches!(ty, Type::Set(_)) => {
                prior.len() <= planned.len()
                    && planned.iter().all(|one| prior.iter().any(|other| fits(inner("0"), one, other)))
                    && prior.iter().all(|other| planned.iter().any(|one| fits(inner("0"), one, other)))
            }
            (Value::List(planned), Value::List(prior)) => {
                let mut pairs = planned.iter().zip(prior).enumerate();
                planned.len() == prior.len()
                    && pairs.all(|(index, (one, other))| fits(inner(&index.to_string()), one, other))
            }
            (Value::Map(planned), Value::Map(prior)) => {
                planned.keys().eq(prior.keys()) && planned.iter().all(|(key, one)| fits(inner(key), one, &prior[key]))
            }
            _ => planned == prior,
        }
    }
    planned == prior || fits(&attribute.value_type(), planned, prior)
}
