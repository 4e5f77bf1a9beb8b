//! The world for a mutated run: it answers any request as nearly as the recordings allow.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tfwasm_core::diagnostic::{Cause, Failure, FailureKind};
use tfwasm_core::http::Response;
use tfwasm_core::operation::{Operation, Outcome};
use tfwasm_manifest::Access;
use tfwasm_manifest::world::{Call, World};
use tfwasm_model::Value;
use tfwasm_runner::cassette::{Exchange, Fact, request_value};

use super::{Case, Subject};

/// A mutated reply may never say "ready".
const WAITS: usize = 30;

/// The answers for one run.
#[derive(Clone, Default)]
pub struct Script {
    /// Each is given once, to the next request of its operation.
    pub next: Vec<Exchange>,
    /// Every write gets this answer instead.
    pub to_writes: Option<Response>,
}

impl Script {
    pub fn of(case: &Case) -> Script {
        Script { next: case.record.exchanges.clone(), to_writes: None }
    }
}

pub struct Sent {
    pub request: Value,
    pub is_write: bool,
    pub access: Access,
    /// As the manifest grants it.
    pub operation: String,
}

pub struct Run {
    pub outcome: Outcome,
    pub sent: Vec<Sent>,
    /// Whether a request had no recorded answer at all.
    pub ran_dry: bool,
}

impl Run {
    /// The requests up to the last write. What follows only reads the result back.
    pub fn causes(&self) -> Vec<&Value> {
        let end = self.sent.iter().rposition(|sent| sent.is_write).map_or(0, |last| last + 1);
        self.sent[..end].iter().map(|sent| &sent.request).collect()
    }

    pub fn has_crashed(&self) -> bool {
        self.outcome.error().is_some_and(|error| error.cause == Cause::Crash)
    }
}

struct Stage {
    /// The case's first time and random number, so that a generated name is the recorded one.
    drawn: (Option<u64>, Option<u64>),
    script: Mutex<Script>,
    /// Tried from the end: the case's own exchanges, then one of each operation from the type's other cases.
    fallback: Mutex<Vec<Exchange>>,
    facts: Vec<(String, Fact)>,
    is_replacement: bool,
    plan_notes: BTreeMap<String, String>,
    sent: Mutex<(Vec<Sent>, bool)>,
    waits: Mutex<usize>,
}

impl Subject {
    pub async fn run(&self, case: &Case, operation: &Operation, script: Script) -> Run {
        let mut fallback: Vec<Exchange> = Vec::new();
        for exchange in self.cases.iter().flat_map(|other| &other.record.exchanges) {
            let is_success = exchange.response.as_ref().is_some_and(|answer| answer.status < 300);
            if is_success
                && !fallback.iter().chain(&case.record.exchanges).any(|known| known.operation == exchange.operation)
            {
                fallback.push(exchange.clone());
            }
        }
        if script.next.is_empty() {
            fallback.extend(case.record.exchanges.iter().cloned());
        }
        let facts = self.cases.iter().flat_map(|other| other.record.facts.clone()).collect();
        let drawn = (case.record.clock.first().copied(), case.record.random.first().map(|bits| bits.0));
        let stage = Arc::new(Stage {
            drawn,
            script: script.into(),
            fallback: fallback.into(),
            facts,
            is_replacement: case.record.replacement,
            plan_notes: case.record.plan_notes.clone(),
            sent: Mutex::default(),
            waits: Mutex::default(),
        });
        let outcome = self.provider.run_in(operation, stage.clone()).await;
        self.runs.fetch_add(1, Ordering::Relaxed);
        let (sent, ran_dry) = std::mem::take(&mut *stage.sent.lock());
        Run { outcome, sent, ran_dry }
    }
}

#[async_trait]
impl World for Stage {
    async fn send(&self, call: &Call<'_>) -> Result<Response, Failure> {
        let (request, is_write) = (request_value(call.request), call.access != Access::Read);
        let operation = call.operation();
        let (mut script, mut fallback, mut sent) = (self.script.lock(), self.fallback.lock(), self.sent.lock());
        sent.0.push(Sent { request: request.clone(), is_write, access: call.access, operation: operation.clone() });
        if let Some(response) = script.to_writes.as_ref().filter(|_| is_write) {
            return Ok(response.clone());
        }
        if let Some(position) = script.next.iter().position(|exchange| exchange.operation == operation) {
            fallback.push(script.next.remove(position));
            return fallback.last().map_or_else(|| Err(Failure::new("no answer")), Exchange::answer);
        }
        let mut latest = fallback.iter().rev().filter(|exchange| exchange.operation == operation);
        match latest.clone().find(|exchange| exchange.request == request).or_else(|| latest.next()) {
            Some(exchange) => exchange.answer(),
            None => {
                sent.1 = true;
                Err(Failure::new(format!("No recording has an answer to {operation}.")))
            }
        }
    }

    async fn fact(&self, name: &str) -> Result<Option<String>, Failure> {
        self.facts.iter().find(|(known, _)| known == name).map_or(Ok(None), |(_, fact)| fact.answer())
    }

    async fn wait(&self, _: Duration, awaited: &str) -> Result<(), Failure> {
        let mut waits = self.waits.lock();
        *waits += 1;
        if *waits > WAITS {
            Err(Failure::of(FailureKind::Stopped, format!("Timed out waiting for {awaited}.")))
        } else {
            Ok(())
        }
    }

    fn is_replacement(&self) -> bool {
        self.is_replacement
    }

    fn plan_note(&self, key: &str) -> Option<String> {
        self.plan_notes.get(key).cloned()
    }

    fn is_live(&self) -> bool {
        false
    }

    fn is_exhausted(&self) -> bool {
        self.script.lock().next.is_empty()
    }

    /// The same in every run, so that only a mutation makes requests differ.
    fn now(&self) -> u64 {
        self.drawn.0.unwrap_or(1_800_000_000_000)
    }

    fn random(&self) -> u64 {
        self.drawn.1.unwrap_or(0x1234_5678_9abc_def0)
    }
}
