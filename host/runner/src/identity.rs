//! Terraform's resource identity.

use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_model::Value;
use tfwasm_net::Planned;
use tfwasm_package::Route;

use crate::runner::Runner;

impl Runner {
    /// Gives it as the outcome's state. An object stays in its account, so a fact that the prior identity has costs no call.
    pub async fn identity(&self, route: &Route, state: &Value, prior: &Value) -> Outcome {
        let mut outcome = Outcome::default();
        let Some(identity) = route.schema.identity.as_ref().filter(|_| !state.is_null()) else { return outcome };
        for name in identity.required.iter().chain(&identity.optional) {
            let is_attribute = route.schema.attributes.contains_key(name);
            let value = if is_attribute && !state[name].is_zero() {
                state[name].clone()
            } else if is_attribute || !prior[name].is_null() {
                prior[name].clone()
            } else {
                let fact = self.run(Operation::new(Kind::Fact, name, Inputs::default()), Planned::default()).await;
                // An error would taint an object that is sound.
                outcome.diagnostics.extend(fact.diagnostics.into_iter().filter(|diagnostic| !diagnostic.is_error()));
                fact.state
            };
            outcome.state.set(name, value);
        }
        outcome
    }
}
