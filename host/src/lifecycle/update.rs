//! Update and delete: whatever fails, the state says what is true.

use std::sync::Arc;

use super::create::natural_key;
use super::session::Session;
use super::{Inputs, Outcome, settle};
use crate::diagnostic::Failure;
use crate::plan::{self, legacy};
use crate::sandbox::{Change, Export};

pub async fn update(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    let (schema, Inputs { prior, planned, config, .. }) = (session.schema(), inputs);
    let mut changed = plan::changed(&schema.attributes, prior, planned);
    if changed.is_empty() && planned.is_known() {
        return Outcome::of(planned.clone());
    }
    // At apply, all that is still unknown is the API's to choose.
    changed.retain(|name| !planned[name].is_unknown());
    let given = plan::for_plugin(schema, planned, config);
    let change = Change { prior: &legacy::for_plugin(schema, prior), planned: &given, changed: &changed };
    let settled = match session.call(Export::Update(change)).await {
        Ok(_) => settle::settle(session, inputs, planned).await,
        Err(failure) => Err(failure),
    };
    match settled {
        Ok(outcome) => outcome,
        Err(mut failure) => {
            let state = settle::truth(session, session.known(prior)).await;
            // An object that has only its name to go by is out of sight once that has changed.
            let may_have_moved = |key: &String| {
                session.landed().is_some()
                    && natural_key(session, &legacy::for_plugin(schema, &state)).as_ref() != Some(key)
            };
            let changes_key = schema.natural_key.iter().any(|name| changed.contains(name));
            if let Some(key) = natural_key(session, &given).filter(|key| changes_key && may_have_moved(key)) {
                failure.message += &format!(
                    "\n\nThe object may exist with {key} already. If the next plan would create it, import it instead."
                );
            }
            Outcome::of(state).with(session.diagnose(failure))
        }
    }
}

pub async fn delete(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    let failure = match session.call(Export::Delete(&legacy::for_plugin(session.schema(), &inputs.prior))).await {
        Err(failure) if !failure.is_gone() => failure,
        // A reported error must not cost the state.
        _ if session.has_reported_error() => return Outcome::of(inputs.prior.clone()),
        Ok(_) if session.landed().is_none() => return Outcome::default(),
        _ => match read_back(session, &inputs.prior).await {
            Ok(()) => return Outcome::default(),
            Err(failure) => return Outcome::of(inputs.prior.clone()).with(session.diagnose(failure)),
        },
    };
    if session.landed().is_some() && settle::read(session, &inputs.prior).await.is_err_and(|read| read.is_gone()) {
        return Outcome::default();
    }
    Outcome::of(inputs.prior.clone()).with(session.diagnose(failure))
}

async fn read_back(session: &Arc<Session>, prior: &tfwasm_model::Value) -> Result<(), Failure> {
    if session.is_left_in_place() || session.is_exhausted() {
        return Ok(());
    }
    let mut patience = settle::Patience::default();
    loop {
        match settle::read(session, prior).await {
            Err(failure) if failure.is_gone() => return Ok(()),
            Err(failure) => return Err(failure),
            Ok(_) if patience.lasts(session, session.manifest.timing.visible_within.0, "the object to go").await? => {}
            Ok(_) => return Err(Failure::new("The API accepted the delete, but the object is still there.")),
        }
    }
}
