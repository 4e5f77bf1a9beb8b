//! What a replay can still answer after the configuration has been edited.

use std::collections::BTreeSet;

use tfwasm_core::operation::{Inputs, Operation, Outcome};
use tfwasm_model::Value;
use tfwasm_model::schema::Attributes;

use super::format::Record;
use super::matching::Bindings;

/// The two, without each member that only one of them sets. Such a member may be a default that is spelled out.
pub fn in_common(recorded: &Value, now: &Value) -> (Value, Value) {
    match (recorded, now) {
        (Value::Map(recorded), Value::Map(_)) => {
            let is_set = |value: &Value| !value.is_empty() && !value.is_unknown();
            let shared = recorded.iter().filter(|(name, value)| is_set(value) && is_set(&now[name]));
            let (recorded, now) = shared
                .map(|(name, value)| (name, in_common(value, &now[name])))
                .map(|(name, (recorded, now))| ((name.clone(), recorded), (name.clone(), now)))
                .unzip();
            (Value::Map(recorded), Value::Map(now))
        }
        (Value::List(recorded), Value::List(now)) if recorded.len() == now.len() => {
            let (recorded, now) = recorded.iter().zip(now).map(|(recorded, now)| in_common(recorded, now)).unzip();
            (Value::List(recorded), Value::List(now))
        }
        _ => (recorded.clone(), now.clone()),
    }
}

/// The members in which two objects differ.
pub fn differing(recorded: &Value, now: &Value, interchangeable: &BTreeSet<String>) -> Vec<String> {
    let names: BTreeSet<&String> = recorded.entries().keys().chain(now.entries().keys()).collect();
    names
        .into_iter()
        .filter(|name| !Bindings::default().unify(&recorded[name], &now[name], interchangeable))
        .cloned()
        .collect()
}

/// `recorded`, with an unknown wherever `now` has one.
fn as_unknown(recorded: &Value, now: &Value) -> Value {
    match (recorded, now) {
        (_, Value::Unknown) => Value::Unknown,
        (Value::Map(members), Value::Map(others)) => {
            let open = others
                .iter()
                .filter(|(_, other)| other.is_unknown())
                .map(|(name, other)| (name.clone(), other.clone()));
            members.iter().map(|(name, member)| (name.clone(), as_unknown(member, &now[name]))).chain(open).collect()
        }
        (Value::List(items), Value::List(others)) if items.len() == others.len() => {
            items.iter().zip(others).map(|(item, other)| as_unknown(item, other)).collect()
        }
        _ => recorded.clone(),
    }
}

/// A native provider's plan that follows from its recorded ones.
pub fn implied_plan(
    plans: &[&Record],
    attributes: &Attributes,
    operation: &Operation,
    interchangeable: &BTreeSet<String>,
) -> Option<Record> {
    let Inputs { prior, config, settings, .. } = &operation.inputs;
    let sound = plans.iter().filter(|plan| plan.inputs.settings == *settings && plan.result.error().is_none());
    let implied = |like: &Record, state: Value| Record {
        legacy: like.legacy,
        ..Record::new(operation.clone(), Outcome::of(state))
    };
    if prior.is_null() {
        // A refactoring may make a value known later. The apply plans again, and that plan must match in full.
        let mut alike = sound.filter(|plan| plan.inputs.prior.is_null()).filter_map(|plan| {
            let mut bindings = Bindings::default();
            bindings
                .unify(&as_unknown(&plan.inputs.config, config), config, interchangeable)
                .then(|| (plan, bindings.restore(plan.state())))
        });
        let (like, mut planned) = alike.next()?;
        let mut open: Vec<String> =
            alike.flat_map(|(_, other)| differing(&planned, &other, &BTreeSet::new())).collect();
        open.extend(config.entries().iter().filter(|(_, value)| !value.is_known()).map(|(name, _)| name.clone()));
        for name in open.iter().filter(|name| attributes.get(*name).is_some_and(|attribute| !attribute.write_only)) {
            planned.set(
                name,
                if config[name].is_null() && attributes[name].is_computed() {
                    Value::Unknown
                } else {
                    config[name].clone()
                },
            );
        }
        return Some(implied(like, planned));
    }
    // It planned no change for this configuration, and the object has changed only where that has no say.
    let has_no_say = |name: &String| {
        config[name].is_null() && name != "id" && attributes.get(name).is_some_and(|attribute| attribute.is_computed())
    };
    let still_holds = |plan: &&&Record| {
        let moved = differing(&plan.inputs.prior, prior, interchangeable);
        let is_harmless =
            |name: &String| has_no_say(name) || plan.inputs.prior[name].is_zero() && prior[name].is_zero();
        plan.unchanged
            && Bindings::default().unify(&plan.inputs.config, config, interchangeable)
            && moved.iter().all(is_harmless)
    };
    sound.into_iter().find(still_holds).map(|like| implied(like, prior.clone()))
}
