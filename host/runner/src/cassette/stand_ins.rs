//! A plugin needs a number where a cassette hides one. Where nothing is configured in that place, it gets a stand-in.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use tfwasm_core::secrets::{hidden_number, placeholder};
use tfwasm_model::Value;

use super::format::Record;
use super::matching::Bindings;

/// They fit in 16 bits, and few real secrets are among them.
const STAND_INS: RangeInclusive<usize> = 64001..=64999;

pub(super) fn is_stand_in(value: &Value) -> bool {
    matches!(value, Value::Number(number) if number.as_str().parse().is_ok_and(|whole| STAND_INS.contains(&whole)))
}

fn collect(value: &Value, found: &mut BTreeMap<String, String>) {
    if let Some(secret) = value.untyped().as_str().and_then(hidden_number) {
        let stand_in = STAND_INS.start() + secret.saturating_sub(1) % STAND_INS.count();
        found.insert(placeholder(secret), stand_in.to_string());
    }
    value.children().for_each(|child| collect(child, found));
}

impl Record {
    /// By placeholder.
    pub(super) fn stand_ins(&self) -> BTreeMap<String, String> {
        let replies = self.exchanges.iter().flat_map(|exchange| exchange.response.iter().chain(&exchange.listed));
        let (inputs, mut found) = (self.inputs.to_value(), BTreeMap::new());
        let values = [&inputs, &self.result.state].into_iter().chain(replies.map(|reply| &reply.json));
        values.for_each(|value| collect(value, &mut found));
        found
    }

    /// For a replay with no configuration.
    pub fn with_stand_ins(mut self) -> Record {
        let stand_ins = self.stand_ins();
        if stand_ins.is_empty() {
            return self;
        }
        let bindings = Bindings::default().or(stand_ins);
        self.inputs = self.inputs.map(|value| bindings.restore(value));
        self.result.state = bindings.restore(&self.result.state);
        for exchange in &mut self.exchanges {
            exchange.request = bindings.restore(&exchange.request);
            for answer in exchange.response.iter_mut().chain(&mut exchange.listed) {
                *answer = bindings.restore_answer(answer);
            }
        }
        self
    }
}
