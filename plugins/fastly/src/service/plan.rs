//! What a service adds to the host's plan.

use tfwasm_sdk::prelude::*;

use super::handover;
use super::unmanaged::Unmanaged;
use crate::api::text;
use crate::blocks::{GZIP_DEFAULTS, Kind, Reference, references};

pub fn amend<R: Schema>(kinds: &[Kind], draft: &mut Draft<R>) -> Result<()> {
    for (path, value) in amendments(kinds, &draft.prior_value, &draft.plan_value)? {
        draft.set(&path, value);
    }
    Ok(())
}

fn amendments(kinds: &[Kind], prior: &Value, plan: &Value) -> Result<Vec<(String, Value)>> {
    require_named_blocks(kinds, prior, plan)?;
    if let Some(logger) = plan["logging_splunk"].items().iter().find(|logger| logger["token"].is_empty()) {
        let remedy = "Set `token`, or the variable FASTLY_SPLUNK_TOKEN";
        return Err(Error::new(format!("the logger {} has no token. {remedy}", logger["name"])).at("logging_splunk"));
    }
    let mut amendments = Vec::new();
    if prior.is_null() {
        return Ok(amendments);
    }
    for (switch, number) in [("activate", "active_version"), ("stage", "staged_version")] {
        amendments.extend((plan[switch] == false.into()).then(|| (number.into(), prior[number].clone())));
    }
    let mut unmanaged = prior["unmanaged_blocks"].items().to_vec();
    for kind in kinds {
        if kind.name == "domain" {
            handover::announce(kind, prior, plan);
        }
        let before = kind.blocks_in(prior);
        for (position, block) in plan[kind.name].items().iter().enumerate() {
            let Some(old) = before.get(&kind.key(block)) else {
                unmanaged.retain(|name| text(name) != format!("{}.{}", kind.name, text(&block["name"])));
                continue;
            };
            let amended = of_block(kind, old, block).into_iter();
            amendments.extend(amended.map(|(member, value)| (format!("{}.{position}.{member}", kind.name), value)));
        }
    }
    if unmanaged.len() < prior["unmanaged_blocks"].items().len() {
        amendments.push(("unmanaged_blocks".into(), Value::List(unmanaged)));
    }
    Ok(amendments)
}

fn of_block(kind: &Kind, old: &Value, new: &Value) -> Vec<(&'static str, Value)> {
    match kind.name {
        "dictionary" if old["write_only"].is_zero() != new["write_only"].is_zero() => {
            vec![("dictionary_id", Value::Unknown)]
        }
        // An import reads the lists that Fastly chose, which is what an empty one asks for.
        "gzip" => {
            let is_chosen = |(list, default): &(&str, &str)| {
                new[list].is_empty() && old[list].items().iter().map(text).eq(default.split(' '))
            };
            GZIP_DEFAULTS.into_iter().filter(is_chosen).map(|(list, _)| (list, old[list].clone())).collect()
        }
        _ => Vec::new(),
    }
}

/// Refuses a use of a name that no block of the service will have.
fn require_named_blocks(kinds: &[Kind], prior: &Value, plan: &Value) -> Result<()> {
    let unmanaged = Unmanaged::known_to(prior);
    let may_have = |service: &Value, named: &Reference| {
        let is_it = |block: &Value| !block["name"].is_known() || text(&block["name"]) == named.name;
        service[named.kind].is_unknown() || service[named.kind].items().iter().any(is_it)
    };
    let (mut faults, mut first) = (Vec::new(), None);
    for kind in kinds {
        let before = kind.blocks_in(prior);
        for block in plan[kind.name].items() {
            for named in references(block).filter(|named| !may_have(plan, named)) {
                // Fastly has accepted this very use, of a block that the state does not describe.
                let is_accepted = !may_have(prior, &named)
                    && before.get(&kind.key(block)).is_some_and(|old| references(old).any(|used| used == named));
                if !is_accepted && !unmanaged.has(named.kind, named.name) {
                    let Reference { member, kind: missing, name } = named;
                    let user = format!("{} {}", kind.name, block["name"]);
                    faults.push(format!("`{member}` of {user} names the {missing} {name:?}, which the service lacks"));
                    first.get_or_insert(kind.name);
                }
            }
        }
    }
    match first {
        Some(kind) => Err(Error::new(format!("{}. Add that block, or correct the name", faults.join(";\n"))).at(kind)),
        None => Ok(()),
    }
}
