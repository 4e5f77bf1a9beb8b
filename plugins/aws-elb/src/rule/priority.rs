//! No two rules of a listener share a priority, even for a moment.

use std::collections::BTreeSet;
use std::time::Duration;

use aws_core::{Xml, wait};
use tfwasm_sdk::ErrorKind;
use tfwasm_sdk::prelude::*;

use super::{KIND, Rule, RulePlan, create_at, listener_of, of_listener};
use crate::api::Elb;

pub const HIGHEST: u32 = 50000;
/// As hashicorp/aws writes it.
pub const OF_DEFAULT_RULE: u32 = 99999;
const IN_USE: &str = "PriorityInUse";
/// How long a rule whose plan is not known has to give up its priority.
const HANDOVER: Duration = Duration::from_secs(2 * 60);

pub fn of(rule: &Xml) -> u32 {
    rule.get("Priority").unwrap_or(OF_DEFAULT_RULE)
}

pub fn create_last(elb: &Elb, plan: &RulePlan) -> Result<String> {
    host::lock(&format!("next priority of {}", plan.listener_arn))?;
    poll("a free priority", || {
        let rules = of_listener(elb, &plan.listener_arn)?;
        let next = rules.iter().map(of).filter(|taken| *taken != OF_DEFAULT_RULE).max().unwrap_or(0) + 1;
        match create_at(elb, plan, next) {
            // Taken by a rule that was not yet listed.
            Err(error) if error.has_code(IN_USE) => Ok(None),
            // The outcome is unknown, and the host cannot look up a priority that only this call knows.
            Err(error) if error.code.is_none() && error.kind != ErrorKind::Stopped => {
                let made = of_listener(elb, &plan.listener_arn)?.into_iter().find(|rule| of(rule) == next);
                KIND.arn_of(&made.ok_or(error)?).map(Some)
            }
            created => created.map(Some),
        }
    })
}

/// Tells the other rules of the same apply where this one is going.
pub fn note_plan(draft: &Draft<Rule>) {
    if let Some(prior) = &draft.prior {
        let moved_to = draft.plan.priority.filter(|_| draft.changed.priority).map(|priority| priority.to_string());
        host::note_plan(&note_key(&prior.arn), moved_to.as_deref());
    }
}

fn note_key(arn: &str) -> String {
    format!("priority of {arn}")
}

/// Moves a rule, together with the rules that are in its way and that the same plan moves or deletes. Waiting for
/// their own updates would not do: two may want each other's place, and Terraform starts only ten at a time.
pub fn change(elb: &Elb, arn: &str, priority: u32) -> Result<()> {
    if set(elb, &[(arn.into(), priority)])? {
        return Ok(());
    }
    let mut obstacle = String::new();
    let has_moved = wait::up_to(HANDOVER, &format!("the priority {priority} to be free"), || {
        let mut holders = holders(elb, &listener_of(arn))?;
        if holders.get(&priority).is_some_and(|holder| holder == arn) {
            return Ok(true);
        }
        holders.retain(|_, holder| holder != arn);
        match moves_to_free(holders, priority) {
            Ok(moves) => set(elb, &[moves, vec![(arn.into(), priority)]].concat()),
            Err((held, holder)) => {
                obstacle = format!(" The rule {holder} has the priority {held}, and this plan leaves it there.");
                Ok(false)
            }
        }
    })?;
    let refusal = format!("PriorityInUse: {priority} is not free.{obstacle} Choose another, or move that rule too.");
    has_moved.then_some(()).ok_or_else(|| Error::new(refusal).at("priority"))
}

/// The rule that has this priority, unless the same plan frees it.
pub fn lasting_holder(elb: &Elb, listener: &str, priority: u32) -> Result<Option<String>> {
    let holder = elb.arn_where(&KIND, json!({ "ListenerArn": listener }), |rule| of(rule) == priority)?;
    Ok(if holder.is_some() && moves_to_free(holders(elb, listener)?, priority).is_ok_and(|moves| !moves.is_empty()) {
        None
    } else {
        holder
    })
}

/// Creates a rule, first moving the rules that the same plan takes out of its way.
pub fn create_making_room(elb: &Elb, plan: &RulePlan, priority: u32) -> Result<String> {
    let mut created = create_at(elb, plan, priority);
    let is_refused = |created: &Result<String>| created.as_ref().is_err_and(|error| error.has_code(IN_USE));
    wait::up_to(HANDOVER, &format!("the priority {priority} to be free"), || {
        if is_refused(&created)
            && let Ok(moves) = moves_to_free(holders(elb, &plan.listener_arn)?, priority)
            && (moves.is_empty() || set(elb, &moves)?)
        {
            created = create_at(elb, plan, priority);
        }
        Ok(!is_refused(&created))
    })?;
    created
}

fn holders(elb: &Elb, listener: &str) -> Result<BTreeMap<u32, String>> {
    of_listener(elb, listener)?.iter().map(|rule| Ok((of(rule), KIND.arn_of(rule)?))).collect()
}

/// The planned moves that free a priority, or else the rule that stays in the way and its priority.
fn moves_to_free(mut holders: BTreeMap<u32, String>, priority: u32) -> Result<Vec<(String, u32)>, (u32, String)> {
    let (mut moves, mut needed) = (Vec::new(), priority);
    let mut taken = BTreeSet::from([priority]);
    while let Some(holder) = holders.remove(&needed) {
        let planned = planned_priority(&holder).or_else(|| {
            host::planned(&format!("delete {holder}"))?;
            // It waits for its delete at the first priority after its own that no rule has or is going to have.
            taken.extend(holders.values().filter_map(|other| planned_priority(other)));
            (needed..=HIGHEST)
                .chain((1..needed).rev())
                .find(|free| !holders.contains_key(free) && !taken.contains(free))
        });
        match planned {
            Some(next) if taken.insert(next) => {
                moves.push((holder, next));
                needed = next;
            }
            _ => return Err((needed, holder)),
        }
    }
    Ok(moves)
}

fn planned_priority(arn: &str) -> Option<u32> {
    host::planned(&note_key(arn))?.parse().ok()
}

/// AWS makes all the moves at once, or none. False if a priority is taken, or a rule has gone meanwhile.
fn set(elb: &Elb, moves: &[(String, u32)]) -> Result<bool> {
    let pairs: Json = moves.iter().map(|(arn, priority)| json!({ "RuleArn": arn, "Priority": priority })).collect();
    match elb.call("SetRulePriorities", json!({ "RulePriorities": pairs })).send() {
        Err(error) if error.has_code(IN_USE) || error.has_code("RuleNotFound") && moves.len() > 1 => Ok(false),
        sent => sent.map(|_| true),
    }
}
