//! One operation's replay. Nothing here can reach the network.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;
use tfwasm_core::codec::{ExtraKeys, conform, with_empty_blocks};
use tfwasm_core::operation::Outcome;
use tfwasm_model::schema::Attributes;

use async_trait::async_trait;
use parking_lot::Mutex;
use tfwasm_core::diagnostic::{Diagnostic, Failure};
use tfwasm_core::http::Response;
use tfwasm_core::secrets::Secrets;
use tfwasm_core::text;
use tfwasm_manifest::world::{Call, World};
use tfwasm_model::{Type, Value};

use super::format::{Exchange, Fact, Record, request_value};
use super::matching::Bindings;

pub(super) const RECORD_AGAIN: &str = "record again, with `tfwasm test --module --record` or TFWASM_RECORD";

/// Terraform wraps any line of a diagnostic that does not start with a space.
pub(super) fn indented(diff: &str) -> String {
    diff.lines().take(200).map(|line| format!("  {line}\n")).collect()
}

/// How a run departed from its recording.
pub struct Departure {
    pub text: String,
    /// It made no wrong request, but not every recorded one.
    pub has_ended_early: bool,
}

/// The world as one operation once saw it.
pub struct Replay {
    record: Record,
    /// The arguments in which the configuration differs from the recorded one.
    edited: Vec<String>,
    progress: Mutex<Progress>,
}

struct Progress {
    bindings: Bindings,
    unused: VecDeque<Exchange>,
    clock: usize,
    random: usize,
    waits: usize,
    difference: Option<String>,
}

impl Replay {
    pub fn new(record: Record) -> Replay {
        Replay::bound(record, Bindings::default())
    }

    pub(super) fn bound(mut record: Record, bindings: Bindings) -> Replay {
        let bindings = bindings.or(record.stand_ins());
        let unused = std::mem::take(&mut record.exchanges).into();
        Replay {
            record,
            edited: Vec::new(),
            progress: Mutex::new(Progress { bindings, unused, clock: 0, random: 0, waits: 0, difference: None }),
        }
    }

    pub fn result(&self) -> Value {
        self.progress.lock().bindings.restore(self.record.state())
    }

    /// Whether it says only that the state is still the prior one.
    pub fn is_unchanged(&self) -> bool {
        self.record.unchanged
    }

    pub(super) fn edited(self, edited: Vec<String>) -> Replay {
        Replay { edited, ..self }
    }

    /// The recorded outcome, for an operation in which no plugin runs.
    pub fn outcome(&self, ty: &Type, attributes: &Attributes) -> Outcome {
        let recorded = Outcome { is_relaxed: self.record.legacy, ..self.record.result.clone() };
        match conform(ty, &with_numbers(ty, &self.result()), ExtraKeys::Refuse) {
            Ok(state) => Outcome { state: with_empty_blocks(attributes, state), ..recorded },
            Err(mismatch) => {
                let detail = format!(
                    "Its `{}` {}. It is of another version of the provider, so {RECORD_AGAIN}.",
                    mismatch.path, mismatch.cause
                );
                Outcome::default()
                    .with(Diagnostic::error(format!("The recorded {} does not fit", self.record.type_name), detail))
            }
        }
    }

    /// For a run that has ended.
    pub fn departure(&self, secrets: &Secrets) -> Option<Departure> {
        let progress = self.progress.lock();
        let unused = || {
            let names: Vec<&str> = progress.unused.iter().map(|exchange| exchange.operation.as_str()).collect();
            (!names.is_empty())
                .then(|| format!("These recorded requests were never made: {}.", text::excerpt(&names.join(", "), 500)))
        };
        let complaint = progress.difference.clone().or_else(unused)?;
        let complaint = match &self.edited[..] {
            [] => complaint,
            names => format!(
                "The configuration differs in {}. Undo that, or {RECORD_AGAIN}. {complaint}",
                text::quoted(names, ", ")
            ),
        };
        let text = secrets.redact(&format!("{} {}: {complaint}", self.record.kind.verb(), self.record.type_name));
        Some(Departure { text, has_ended_early: progress.difference.is_none() })
    }
}

/// Where no plugin runs, a secret number is stored as text, however short it is. One that nothing has bound becomes 0.
fn with_numbers(ty: &Type, value: &Value) -> Value {
    let inside = |step: &str, member: &Value| ty.at(step).map_or_else(|| member.clone(), |ty| with_numbers(ty, member));
    match (ty, value) {
        (Type::Number, Value::String(text)) => text.parse().map_or(0.into(), Value::Number),
        (_, Value::Typed(typed)) => Value::Typed(Box::new((typed.0.clone(), with_numbers(&typed.0, &typed.1)))),
        (_, Value::List(items)) => {
            items.iter().enumerate().map(|(index, item)| inside(&index.to_string(), item)).collect()
        }
        (_, Value::Map(members)) => members.iter().map(|(name, member)| (name.clone(), inside(name, member))).collect(),
        _ => value.clone(),
    }
}

fn next<T: Copy>(values: &[T], used: &mut usize) -> Option<T> {
    *used += 1;
    values.get(*used - 1).or(values.last()).copied()
}

#[async_trait]
impl World for Replay {
    async fn send(&self, call: &Call<'_>) -> Result<Response, Failure> {
        let request = request_value(call.request);
        let progress = &mut *self.progress.lock();
        let matched = progress.unused.iter().enumerate().find_map(|(position, exchange)| {
            let mut bindings = progress.bindings.clone();
            bindings.unify(&exchange.request, &request, &BTreeSet::new()).then_some((position, bindings))
        });
        let Some((mut exchange, bindings)) =
            matched.and_then(|(position, bindings)| Some((progress.unused.remove(position)?, bindings)))
        else {
            let sent = call.secrets.redact_value(&progress.bindings.value_as_recorded(&request));
            let nearest = progress
                .unused
                .iter()
                .find(|exchange| exchange.operation == call.operation())
                .or(progress.unused.front());
            let diff =
                text::diff(["recorded", "sent"], &nearest.map_or(&Value::Null, |exchange| &exchange.request), &sent);
            let what = if nearest.is_some() {
                "A request differs from the recorded one"
            } else {
                "A request is missing from the recording"
            };
            progress
                .difference
                .get_or_insert(format!("{what}. If that is intended, record again.\n\n{}", indented(&diff)));
            return Err(Failure::new(format!("{} is not in the recording.", call.name())));
        };
        exchange.response = exchange.response.map(|answer| bindings.restore_answer(&answer));
        progress.bindings = bindings;
        let answer = exchange.answer();
        call.log_exchange(answer.as_ref().map_err(|failure| failure.message.as_str()));
        answer
    }

    async fn fact(&self, name: &str) -> Result<Option<String>, Failure> {
        self.record
            .facts
            .get(name)
            .map(Fact::answer)
            .unwrap_or_else(|| Err(Failure::new(format!("The fact `{name}` is not in the recording."))))
    }

    async fn wait(&self, _: Duration, _: &str) -> Result<(), Failure> {
        let mut progress = self.progress.lock();
        progress.waits += 1;
        match &self.record.stopped {
            Some(stopped) if progress.waits > stopped.after_waits => Err(stopped.failure.clone()),
            _ => Ok(()),
        }
    }

    fn is_replacement(&self) -> bool {
        self.record.replacement
    }

    fn plan_note(&self, key: &str) -> Option<String> {
        self.record.plan_notes.get(key).cloned()
    }

    fn is_live(&self) -> bool {
        false
    }

    fn is_exhausted(&self) -> bool {
        self.progress.lock().unused.is_empty() && self.record.stopped.is_none()
    }

    fn now(&self) -> u64 {
        next(&self.record.clock, &mut self.progress.lock().clock).unwrap_or_default()
    }

    fn random(&self) -> u64 {
        next(&self.record.random, &mut self.progress.lock().random).map_or(0, |bits| bits.0)
    }
}
