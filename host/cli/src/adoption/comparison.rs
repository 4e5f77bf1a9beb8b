//! Whether two plans make the same changes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use tfwasm_core::codec::json;
use tfwasm_model::Value;

use crate::module::shadow::Shadow;

/// Each change by its address.
pub struct Plan(BTreeMap<String, Value>);

impl Plan {
    /// It takes no lock, and a plan never writes the state.
    pub async fn make(shadow: &Shadow, arguments: &[String]) -> Result<Plan> {
        let file = shadow.scratch.path().join("plan").to_string_lossy().into_owned();
        shadow
            .module
            .run([&["plan", "-no-color", "-lock=false", "-out", &file].map(String::from), arguments].concat())
            .await?;
        let shown =
            json::parse(&shadow.module.run(["show", "-json", &file]).await?).context("the plan cannot be read")?;
        let resources = shown["resource_changes"]
            .items()
            .iter()
            .map(|each| (each["address"].as_str().unwrap_or_default().to_owned(), each["change"].clone()));
        let outputs =
            shown["output_changes"].entries().iter().map(|(name, change)| (format!("output.{name}"), change.clone()));
        Ok(Plan(resources.chain(outputs).filter(|(_, change)| actions(change) != "no-op").collect()))
    }

    pub fn changes(&self) -> usize {
        self.0.len()
    }

    /// A line for each place where ours departs from this one. It has no value, since any may be a secret.
    pub fn differences(&self, ours: &Plan) -> Vec<String> {
        let addresses: BTreeSet<&String> = self.0.keys().chain(ours.0.keys()).collect();
        let difference = |address: &String| {
            let [theirs, ours] = [self, ours].map(|plan| plan.0.get(address).unwrap_or(&Value::Null));
            let names: BTreeSet<&String> =
                [theirs, ours].into_iter().flat_map(|change| change["after"].entries().keys()).collect();
            let is_create = theirs["before"].is_null() || actions(theirs).contains("create");
            let differs = |name: &&String| {
                let is_changed = |change: &Value| {
                    !is_alike(&change["before"][name], &change["after"][name], false) && !change.is_null()
                };
                !is_alike(&theirs["after"][name], &ours["after"][name], true)
                    || !is_create
                        && is_changed(theirs) != is_changed(ours)
                        && [theirs, ours].iter().all(|change| change["after_unknown"][name] != true.into())
            };
            let differing = tfwasm_core::text::quoted(names.into_iter().filter(differs), ", ");
            match (actions(theirs), actions(ours)) {
                (theirs, ours) if theirs != ours => {
                    Some(format!("{address}: the original plans {theirs}, and tfwasm plans {ours}. {differing}"))
                }
                (action, _) if !differing.is_empty() => {
                    Some(format!("{address}: both plan {action}, but differ in {differing}"))
                }
                _ => None,
            }
        };
        addresses.into_iter().filter_map(difference).collect()
    }
}

fn actions(change: &Value) -> String {
    let all = Vec::from_iter(change["actions"].items().iter().filter_map(Value::as_str));
    if all.is_empty() { "no-op".into() } else { all.join(" and ") }
}

/// Null is like a zero value. Between two plans, one may also leave open what the other knows.
fn is_alike(one: &Value, other: &Value, may_be_open: bool) -> bool {
    match (one, other) {
        _ if may_be_open && (one.is_empty() || other.is_empty()) => true,
        (Value::Map(members), Value::Map(others)) => {
            members.keys().chain(others.keys()).all(|name| is_alike(&one[name], &other[name], may_be_open))
        }
        // A set's order depends on what is known of its elements.
        (Value::List(items), Value::List(others)) => {
            items.len() == others.len()
                && items.iter().all(|item| others.iter().any(|other| is_alike(item, other, may_be_open)))
        }
        _ => one == other || one.is_zero() && other.is_zero(),
    }
}
