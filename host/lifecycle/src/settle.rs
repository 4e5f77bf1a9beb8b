//! One read path: after a write, the state comes from `read`, once that shows what was written.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tfwasm_core::diagnostic::{Cause, Diagnostic, Failure};
use tfwasm_core::guards::{self, Mismatch, ReadBack};
use tfwasm_core::operation::{Inputs, Outcome};
use tfwasm_core::plan::{self, legacy};
use tfwasm_model::Value;
use tfwasm_sandbox::Change;
use tfwasm_system::timing::Waits;

use crate::session::Session;

pub const TAINTED: &str = "The object exists and is in the state, marked as tainted, so the next apply replaces it. \
                           To keep it instead, run `terraform untaint` on its address.";

/// The most that is waited before an update is tried, and for a difference that is only a warning.
const SHORT_WAIT: Duration = Duration::from_secs(20);

/// What one read after a write found.
struct Reading {
    state: Value,
    mismatches: Vec<Mismatch>,
}

impl Reading {
    fn has_failed(&self) -> bool {
        self.mismatches.iter().any(|mismatch| mismatch.is_error)
    }
}

struct Settling<'a> {
    session: &'a Arc<Session>,
    inputs: &'a Inputs,
    planned: &'a Value,
    invisible: Waits,
    stale: Waits,
}

/// Reads until the guards hold or the time for settling is up. On the way it tries one update.
pub async fn settle(session: &Arc<Session>, inputs: &Inputs, planned: &Value) -> Result<Outcome, Failure> {
    let mut settling = Settling { session, inputs, planned, invisible: Waits::default(), stale: Waits::default() };
    let lag = session.shared.manifest.timing.settled_within.0;
    let first = settling.read().await?;
    let mut reading = settling.wait(first, lag.min(SHORT_WAIT)).await?;
    if reading.has_failed() && session.may_go_on() && settling.update(&reading).await {
        settling.stale = Waits::default();
        let again = settling.read().await?;
        reading = settling.wait(again, lag.min(SHORT_WAIT)).await?;
    }
    if reading.has_failed() && !settling.is_final(&reading) {
        reading = settling.wait(reading, session.lengthened(lag)).await?;
    }
    Ok(conclude(session, inputs.prior.is_null(), planned, reading))
}

/// Reads an object that may be too new to be seen.
pub async fn read_when_visible(session: &Arc<Session>, known: &Value, waits: &mut Waits) -> Result<Value, Failure> {
    let limit = session.lengthened(session.shared.manifest.timing.visible_within.0);
    loop {
        match session.read(known).await {
            Err(gone) if gone.is_gone() && session.back_off(waits, limit, "the object to become visible").await? => {}
            ended => return ended,
        }
    }
}

impl Settling<'_> {
    async fn read(&mut self) -> Result<Reading, Failure> {
        let Settling { session, inputs, planned, .. } = *self;
        let schema = session.schema();
        let known = session.known(&with_prior_for_unknowns(planned, &inputs.prior));
        let found = read_when_visible(session, &known, &mut self.invisible).await.map_err(|failure| {
            if !failure.is_gone() {
                return failure;
            }
            Failure::new(format!("The API accepted the write, but cannot find the object: {}", failure.message))
        })?;
        let state = guards::reconcile(schema, &expectation(session, planned, &known), &found);
        let redact = |text: &str| session.secrets.redact(text);
        let write = ReadBack { schema, prior: &inputs.prior, config: &inputs.config, planned, redact: &redact };
        let mut mismatches = write.mismatches(&found);
        mismatches.extend(guards::missing_values(&schema.attributes, &inputs.config, &state));
        mismatches.sort_by_key(|mismatch| !mismatch.is_error);
        Ok(Reading { state, mismatches })
    }

    /// Reads again while anything differs. A timeout or Ctrl-C leaves the last reading, whose findings say more.
    async fn wait(&mut self, mut reading: Reading, limit: Duration) -> Result<Reading, Failure> {
        loop {
            let limit = if reading.has_failed() { limit } else { limit.min(SHORT_WAIT) };
            if reading.mismatches.is_empty()
                || self.session.back_off(&mut self.stale, limit, "the write to show in reads").await != Ok(true)
            {
                return Ok(reading);
            }
            reading = self.read().await?;
        }
    }

    /// An argument that nothing can change has had its value from the start, so another value there is no lag.
    fn is_final(&self, Reading { state, mismatches }: &Reading) -> bool {
        let attributes = &self.session.schema().attributes;
        let mut names =
            mismatches.iter().filter(|mismatch| mismatch.is_error).filter_map(|mismatch| mismatch.path.steps().first());
        names.any(|name| {
            state[name].as_text().is_some()
                && !state[name].is_zero()
                && attributes.get(name).is_some_and(|fixed| fixed.replace)
        })
    }

    /// Sends what did not take effect as an update, if it can change in place. False if that was not tried.
    async fn update(&self, Reading { state, mismatches }: &Reading) -> bool {
        let (session, config) = (self.session, &self.inputs.config);
        let schema = session.schema();
        let wanted = guards::as_planned(&schema.attributes, self.planned, state);
        let errors = mismatches.iter().filter(|mismatch| mismatch.is_error);
        let names: BTreeSet<&String> = errors.filter_map(|mismatch| mismatch.path.steps().first()).collect();
        let mut planned = state.clone();
        names.into_iter().for_each(|name| planned.set(name, wanted[name].clone()));
        let changed = plan::changed(&schema.attributes, state, &planned);
        if changed.is_empty() || !plan::finish(schema, state, config, planned.clone(), &[]).replace.is_empty() {
            return false;
        }
        let (prior, planned) = (legacy::for_plugin(schema, state), plan::for_plugin(schema, &planned, config));
        let change = || Change { prior: &prior, planned: &planned, changed: &changed };
        if !session.plan(change()).await.is_ok_and(|amendments| amendments.replace.is_empty()) {
            return false;
        }
        // Whether it worked shows in the next read, and the first difference is the better thing to report.
        let _ = session.update(change()).await;
        true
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

fn conclude(session: &Session, is_create: bool, planned: &Value, reading: Reading) -> Outcome {
    let (schema, has_failed) = (session.schema(), reading.has_failed());
    let succeeds = !has_failed || session.shared.options.guards_warn;
    let Reading { state, mismatches } = reading;
    let state =
        if succeeds && !schema.legacy { guards::as_planned(&schema.attributes, planned, &state) } else { state };
    let Some(first) = mismatches.first() else { return Outcome::of(state) };
    let findings: Vec<String> = mismatches.iter().take(10).map(|found| session.shown(&found.finding, 1200)).collect();
    let findings = findings.join("\n");
    let summary = format!("{} is not as it was planned", session.route.name);
    let blame = format!(
        "Check what you wrote, since an API may drop or change a value that it does not know. If that is right, the plugin {} \
         or the API is at fault; for a value that is only respelled, its schema needs an `equivalence`. To report it, run again with TFWASM_RECORD=DIR and send that folder.",
        session.route.plugin.name
    );
    let diagnostic = if !has_failed {
        let advice = "This apply did not ask for that. It is the API's own default or someone else's change, and the next \
                      plan shows it as drift.";
        Diagnostic::warning(summary, format!("{findings}\n\n{advice}"))
    } else if succeeds {
        Diagnostic::warning(summary, format!("{findings}\n\n{blame}"))
    } else {
        let fate = if is_create { TAINTED } else { "The state holds what the API has." };
        let remedy = "If this is a false alarm, TFWASM_GUARDS=warn makes it a warning.";
        Diagnostic::error(summary, format!("{findings}\n\n{blame}\n\n{fate} {remedy}"))
    };
    Outcome::of(state).with(Diagnostic { cause: Cause::Guard(findings), ..diagnostic.at(first.path.clone()) })
}

/// The state after a failure: a fresh read if one can be had, and otherwise what was known.
pub async fn current_state(session: &Arc<Session>, known: Value) -> Value {
    match session.read(&known).await {
        Ok(found) => guards::reconcile(session.schema(), &known, &found),
        Err(_) => known,
    }
}
