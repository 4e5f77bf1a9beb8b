//! Taking a domain that another service gives up in the same apply.
//!
//! Fastly refuses a domain while another service's active version has it, and Terraform updates the two in any order.

use tfwasm_sdk::prelude::*;

use super::draft::DraftVersion;
use super::edits::Edit;
use crate::blocks::Kind;

/// About five minutes of the host's waits.
const ATTEMPTS: u32 = 64;

/// The domains that one state or plan has and the other lacks.
fn only_in(domains: &Kind, one: &Value, other: &Value) -> Vec<String> {
    let others = domains.blocks_in(other);
    domains.blocks_in(one).into_keys().filter(|name| !others.contains_key(name)).collect()
}

/// Tells the other services of this plan which domains this one gives up and takes.
pub fn announce(domains: &Kind, prior: &Value, plan: &Value) {
    if !prior.is_null() && plan[domains.name].is_known() {
        for (verb, one, other) in [("give", prior, plan), ("take", plan, prior)] {
            only_in(domains, one, other).iter().for_each(|name| host::note_plan(&format!("{verb} {name}"), Some("")));
        }
    }
}

fn is_announced(verb: &str, domain: &str) -> bool {
    host::planned(&format!("{verb} {domain}")).is_some()
}

/// Adds a domain to the draft. False if another service of this account has it.
pub fn try_take(draft: &DraftVersion, addition: &Edit) -> Result<bool> {
    let response = draft.request(addition)?.send()?;
    let said = response.text();
    // No source has the wording for a service of the same account.
    let is_taken = ["taken", "owned", "in use", "Duplicate"].iter().any(|words| said.contains(words));
    if matches!(response.status, 400 | 409) && is_taken && !said.contains("another customer") {
        return Ok(false);
    }
    draft.fastly.accepted(response).map(|_| true)
}

/// Adds the refused domains as they become free.
pub fn finish(draft: &mut DraftVersion, refused: &[&Edit], prior: &Value, plan: &Value) -> Result<()> {
    let Some(first) = refused.first() else { return Ok(()) };
    // Two services that swap domains would wait for each other, so each first serves what it has so far.
    let is_awaited = only_in(first.members.kind, prior, plan).iter().any(|name| is_announced("take", name));
    let is_swap = is_awaited && refused.iter().all(|addition| is_announced("give", &addition.name));
    if is_swap && plan["activate"] == true.into() {
        draft.fastly.validate(draft.id, draft.number)?;
        draft.fastly.activate(draft.id, draft.number)?;
        draft.number = draft.fastly.clone_version(draft.id, draft.number)?;
    }
    let mut attempt = 0;
    for addition @ Edit { name, .. } in refused {
        while !try_take(draft, addition)? {
            if attempt == ATTEMPTS {
                let remedy = "Remove it from that service and activate the change, then apply again";
                return Err(Error::new(format!("another service still has the domain {name}. {remedy}")).at("domain"));
            }
            host::back_off(attempt, &format!("another service to give up {name}"))?;
            attempt += 1;
        }
    }
    Ok(())
}
