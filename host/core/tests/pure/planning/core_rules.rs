//! Terraform's documented rules for plans, written with none of the planner's code.

use tfwasm_model::schema::{Attribute, Attributes, Mode, Nested, Nesting};
use tfwasm_model::{Type, Value};

/// The first attribute for which Terraform would say "Provider produced invalid plan".
pub fn invalid(attributes: &Attributes, prior: &Value, config: &Value, planned: &Value) -> Option<String> {
    let broken =
        attributes.iter().find(|(name, attribute)| !is_valid(attribute, &prior[name], &config[name], &planned[name]));
    broken.map(|(name, _)| name.clone())
}

fn is_valid(attribute: &Attribute, prior: &Value, config: &Value, planned: &Value) -> bool {
    if attribute.write_only {
        return planned.is_null();
    }
    // `docs/schema.md`: Terraform is told that an argument with a default is computed.
    let has_default = !attribute.default.is_null() || attribute.default_from.is_some();
    let is_computed = match attribute.mode {
        Mode::Required => false,
        Mode::Optional => has_default,
        Mode::Computed | Mode::OptionalComputed => true,
    };
    let is_free = config.is_null() && is_computed || !config.is_null() && !prior.is_null() && planned == prior;
    if planned == config || is_free && !attribute.is_block() {
        return true;
    }
    attribute.nested.as_ref().is_some_and(|nested| is_valid_inside(nested, prior, config, planned))
}

fn is_valid_inside(nested: &Nested, prior: &Value, config: &Value, planned: &Value) -> bool {
    let object = |prior, config, planned: &Value| {
        matches!(planned, Value::Map(_)) && invalid(&nested.attributes, prior, config, planned).is_none()
    };
    match (nested.nesting, config, planned) {
        (Nesting::Single, Value::Map(_), _) => object(prior, config, planned),
        // Configured elements with unknowns may turn out equal.
        (Nesting::Set, Value::List(given), Value::List(found)) => {
            found.len() == given.len() || !config.is_known() && (1..given.len()).contains(&found.len())
        }
        (Nesting::List, Value::List(given), Value::List(found)) => {
            given.len() == found.len()
                && (0..given.len()).all(|index| object(&prior[&index.to_string()], &given[index], &found[index]))
        }
        (Nesting::Map, Value::Map(given), Value::Map(found)) => {
            given.keys().eq(found.keys())
                && given.iter().all(|(key, element)| object(&prior[key], element, &found[key]))
        }
        _ => false,
    }
}

/// False where Terraform would say "Provider produced inconsistent final plan".
pub fn compatible(ty: &Type, saved: &Value, last: &Value) -> bool {
    match (ty, saved, last) {
        (_, Value::Unknown, _) => true,
        (Type::Set(element), Value::List(saved), Value::List(last)) => {
            last.len() <= saved.len()
                && saved.iter().all(|one| last.iter().any(|other| compatible(element, one, other)))
                && last.iter().all(|other| saved.iter().any(|one| compatible(element, one, other)))
        }
        (Type::List(element), Value::List(saved), Value::List(last)) => {
            saved.len() == last.len() && saved.iter().zip(last).all(|(one, other)| compatible(element, one, other))
        }
        (_, Value::Map(saved), Value::Map(last)) => {
            saved.keys().eq(last.keys())
                && saved.iter().all(|(key, one)| compatible(ty.at(key).unwrap(), one, &last[key]))
        }
        _ => saved == last,
    }
}
