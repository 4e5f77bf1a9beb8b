//! One read path: after a write, the state comes from `read`, once that shows what was written.

use std::sync::Arc;
use std::time::Duration;

use tfwasm_model::Value;

use super::session::Session;
use super::{Inputs, Outcome};
use crate::codec::Strays;
use crate::diagnostic::{Diagnostic, Failure};
use crate::guards::{self, Fault};
use crate::plan::legacy;
use crate::sandbox::{Export, Imports};
use crate::timing;

/// Ends the summary of what Filled and Honoured say.
pub const NOT_AS_PLANNED: &str = "is not as it was planned";
pub const TAINTED: &str = "The object exists and is in the state, marked as tainted, so the next apply replaces it. \
                           To keep it instead, run `terraform untaint` on its address.";

pub async fn read(session: &Arc<Session>, known: &Value) -> Result<Value, Failure> {
    session.typed(&session.call(Export::Read(&legacy::for_plugin(session.schema(), known))).await?, Strays::Refuse)
}

/// Counts a series of waits at their full length, so that a replay makes as many.
#[derive(Default)]
pub struct Patience {
    attempts: u32,
    waited: Duration,
}

impl Patience {
    /// Waits once more, unless `limit` has been used up.
    pub async fn lasts(&mut self, session: &Session, limit: Duration, awaited: &str) -> Result<bool, Failure> {
        if self.waited >= limit || session.never_settles {
            return Ok(false);
        }
        let pause = timing::back_off(self.attempts);
        (self.attempts, self.waited) = (self.attempts + 1, self.waited + pause);
        session.wait(timing::jittered(pause), awaited).await.map(|()| true)
    }
}

/// Reads until the guards hold or the time for settling is up.
pub async fn settle(session: &Arc<Session>, inputs: &Inputs, planned: &Value) -> Result<Outcome, Failure> {
    let (schema, timing) = (session.schema(), &session.manifest.timing);
    let wanted = guards::wanted(schema, &inputs.prior, &inputs.config, planned);
    let known = session.known(&with_prior_for_unknowns(planned, &inputs.prior));
    let expected = expectation(session, planned, &known);
    let (mut invisible, mut stale) = (Patience::default(), Patience::default());
    loop {
        let found = match read(session, &known).await {
            Err(gone) if gone.is_gone() => {
                match invisible.lasts(session, timing.visible_within.0, "the object to become visible").await? {
                    true => continue,
                    false => {
                        return Err(Failure::new(format!(
                            "The API accepted the write, but cannot find the object: {}",
                            gone.message
                        )));
                    }
                }
            }
            other => other?,
        };
        let state = guards::reconcile(schema, &expected, &found);
        let mut faults = guards::unhonoured(&schema.attributes, &wanted, &found);
        faults.extend(guards::unfilled(&schema.attributes, &inputs.config, &state));
        if faults.is_empty() || !stale.lasts(session, timing.settled_within.0, "the write to show in reads").await? {
            return Ok(conclude(session, inputs.prior.is_null(), planned, state, faults));
        }
    }
}

/// An identity that an update may change is still the best guess until the plugin says otherwise.
fn with_prior_for_unknowns(planned: &Value, prior: &Value) -> Value {
    planned
        .entries()
        .iter()
        .map(|(name, value)| (name.clone(), if value.is_unknown() { &prior[name] } else { value }.clone()))
        .collect()
}

/// The plan, with what only the write could tell.
fn expectation(session: &Session, planned: &Value, known: &Value) -> Value {
    let mut expected = planned.clone();
    for (name, _) in session.schema().attributes.iter().filter(|(_, attribute)| !attribute.is_returned()) {
        expected.set(name, known[name].clone());
    }
    expected
}

fn conclude(session: &Session, is_create: bool, planned: &Value, state: Value, faults: Vec<Fault>) -> Outcome {
    let schema = session.schema();
    let succeeds = faults.is_empty() || session.guards_warn;
    let mut outcome = Outcome::of(if succeeds && !schema.legacy {
        guards::as_planned(&schema.attributes, planned, &state)
    } else {
        state
    });
    let Some(first) = faults.first() else { return outcome };
    let findings: Vec<String> = faults.iter().take(10).map(|fault| session.shown(&fault.finding, 1200)).collect();
    let summary = format!("{} {NOT_AS_PLANNED}", session.route.name);
    let blame = format!(
        "The plugin {} or the API is at fault, not your configuration. To report it, run again with TFWASM_RECORD=DIR and send that folder.",
        session.route.plugin.name
    );
    let detail = format!("{}\n\n{blame}", findings.join("\n"));
    let diagnostic = match succeeds {
        true => Diagnostic::warning(summary, detail),
        false => {
            let fate = if is_create { TAINTED } else { "The state holds what the API has." };
            Diagnostic::error(
                summary,
                format!("{detail}\n\n{fate} If this is a false alarm, TFWASM_GUARDS=warn makes it a warning."),
            )
        }
    };
    outcome.diagnostics.push(diagnostic.at(first.path.clone()));
    outcome
}

/// Truth after failure: a fresh read if one can be had, and otherwise what was known.
pub async fn truth(session: &Arc<Session>, known: Value) -> Value {
    match read(session, &known).await {
        Ok(found) => guards::reconcile(session.schema(), &known, &found),
        Err(_) => known,
    }
}
