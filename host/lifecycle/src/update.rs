//! Update: whatever fails, the state says what is true.

use std::sync::Arc;

use tfwasm_core::diagnostic::Failure;
use tfwasm_core::operation::{Inputs, Outcome};
use tfwasm_core::plan::{self, legacy};
use tfwasm_model::schema::Schema;
use tfwasm_sandbox::Change;

use crate::create::natural_key;
use crate::session::Session;
use crate::{placeholders, settle};

pub async fn update(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    if changed(session.schema(), inputs).is_empty() && inputs.planned.is_known() {
        return Outcome::of(inputs.planned.clone());
    }
    let concealed = placeholders::arguments(session, &inputs.planned);
    if concealed.is_empty() {
        return write(session, inputs).await;
    }
    let mut outcome = match placeholders::read_again(session, inputs, &concealed).await {
        Ok(fresh) => write(session, &fresh).await,
        Err(failure) => Outcome::of(inputs.prior.clone()).with(session.diagnose(failure)),
    };
    // Terraform holds the result to the plan.
    if outcome.error().is_none() {
        concealed
            .into_iter()
            .filter(|name| inputs.planned[name].is_known())
            .for_each(|name| outcome.state.set(name, inputs.planned[name].clone()));
    }
    outcome
}

fn changed(schema: &Schema, Inputs { prior, planned, .. }: &Inputs) -> Vec<String> {
    let mut changed = plan::changed(&schema.attributes, prior, planned);
    // Null is otherwise the same as zero only because the API answers so.
    for (name, _) in schema.attributes.iter().filter(|(_, attribute)| attribute.unreturned && !schema.legacy) {
        if prior[name].is_null() != planned[name].is_null() && !changed.contains(name) {
            changed.push(name.clone());
        }
    }
    // At apply, all that is still unknown is the API's to choose.
    changed.retain(|name| !planned[name].is_unknown());
    // What would replace an object reaches an update only after an import, and then changes just the state.
    changed.retain(|name| {
        !schema.attributes.get(name).is_some_and(|attribute| attribute.replace && !attribute.is_computed())
    });
    changed
}

async fn write(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    let (schema, Inputs { prior, planned, config, .. }) = (session.schema(), inputs);
    let changed = changed(schema, inputs);
    let given = plan::for_plugin(schema, planned, config);
    let change = Change { prior: &legacy::for_plugin(schema, prior), planned: &given, changed: &changed };
    let settled: Result<Outcome, Failure> = async {
        session.update(change).await?;
        settle::settle(session, inputs, planned).await
    }
    .await;
    let mut failure = match settled {
        Ok(outcome) => return outcome,
        Err(failure) => failure,
    };
    let state = settle::current_state(session, session.known(prior)).await;
    // An object that has only its name to go by is out of sight once that has changed.
    let may_be_renamed =
        session.accepted_write().is_some() && schema.natural_key.iter().any(|name| changed.contains(name));
    let stored_key = natural_key(session, &legacy::for_plugin(schema, &state));
    if let Some(key) = natural_key(session, &given).filter(|key| may_be_renamed && stored_key.as_ref() != Some(key)) {
        failure.message += &format!(
            "\n\nThe object may exist with {key} already. If the next plan would create it, import it instead."
        );
    }
    Outcome::of(state).with(session.diagnose(failure))
}
