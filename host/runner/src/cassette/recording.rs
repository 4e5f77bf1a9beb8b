//! The live world, taking notes.

use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tfwasm_core::diagnostic::Failure;
use tfwasm_core::http::Response;
use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_core::secrets::Secrets;
use tfwasm_manifest::world::{Call, World};
use tfwasm_net::Live;

use super::format::{Answer, Bits, Exchange, Fact, Record, Stopped, request_value};

pub struct Recording {
    live: Live,
    compares_listings: bool,
    record: Mutex<Record>,
    waits: Mutex<usize>,
}

impl Recording {
    pub fn new(live: Live, compares_listings: bool) -> Recording {
        let blank = Record::new(Operation::new(Kind::Read, "", Inputs::default()), Outcome::default());
        Recording { live, compares_listings, record: Mutex::new(blank), waits: Mutex::default() }
    }

    pub fn finish(
        &self,
        Operation { kind, type_name, inputs }: Operation,
        result: Outcome,
        secrets: &Secrets,
    ) -> Record {
        // It may have made no request, and so not have looked.
        self.live.given_credentials(secrets);
        Record { kind, type_name, inputs, result, ..self.record.lock().clone() }
    }
}

#[async_trait]
impl World for Recording {
    async fn send(&self, call: &Call<'_>) -> Result<Response, Failure> {
        // The place is taken before the answer comes, so that parallel requests keep their order.
        let place = {
            let failure = Some(Failure::new("The operation ended before the answer came."));
            let exchanges = &mut self.record.lock().exchanges;
            exchanges.push(Exchange {
                operation: call.operation(),
                request: request_value(call.request),
                response: None,
                listed: None,
                failure,
            });
            exchanges.len() - 1
        };
        let answer = self.live.send(call).await;
        let listed = match &answer {
            Ok(own) if self.compares_listings => self.live.listed(call, own).await,
            _ => None,
        };
        let exchange = &mut self.record.lock().exchanges[place];
        exchange.listed = listed.as_ref().map(Answer::of);
        (exchange.response, exchange.failure) = (answer.as_ref().ok().map(Answer::of), answer.clone().err());
        answer
    }

    async fn fact(&self, name: &str) -> Result<Option<String>, Failure> {
        let fact = self.live.fact(name).await;
        self.record.lock().facts.insert(name.into(), fact.clone().map_or_else(Fact::Failure, Fact::Value));
        fact
    }

    async fn wait(&self, time: Duration, awaited: &str) -> Result<(), Failure> {
        let waited = self.live.wait(time, awaited).await;
        let (mut record, mut waits) = (self.record.lock(), self.waits.lock());
        match &waited {
            Ok(()) => *waits += 1,
            Err(failure) => {
                record.stopped.get_or_insert(Stopped { after_waits: *waits, failure: failure.clone() });
            }
        }
        waited
    }

    fn is_replacement(&self) -> bool {
        self.record.lock().replacement = self.live.is_replacement();
        self.live.is_replacement()
    }

    fn plan_note(&self, key: &str) -> Option<String> {
        self.live.plan_note(key).inspect(|note| drop(self.record.lock().plan_notes.insert(key.into(), note.clone())))
    }

    fn now(&self) -> u64 {
        let now = self.live.now();
        self.record.lock().clock.push(now);
        now
    }

    fn random(&self) -> u64 {
        let random = self.live.random();
        self.record.lock().random.push(Bits(random));
        random
    }
}
