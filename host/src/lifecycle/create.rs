//! Create: no takeover, no double, no orphan.

use std::sync::Arc;

use tfwasm_model::Value;
use tfwasm_model::schema::Generate;

use super::session::Session;
use super::settle::{self, Patience, TAINTED};
use super::{Inputs, Outcome, import_id};
use crate::diagnostic::Failure;
use crate::plan;
use crate::sandbox::{Export, Imports};

pub async fn create(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    let planned = with_generated_names(session, &inputs.planned);
    let given = plan::for_plugin(session.schema(), &planned, &inputs.config);
    if let Err(failure) = refuse_takeover(session, &given).await {
        return Outcome::default().with(session.diagnose(failure));
    }
    let created = session.call(Export::Create(&given)).await.and_then(|key| keep(session, key));
    let has_returned = created.is_ok();
    let settled = match created {
        Ok(()) => settle::settle(session, inputs, &planned).await,
        Err(failure) => Err(failure),
    };
    let (mut failure, state) = match settled {
        Ok(outcome) => return outcome,
        Err(failure) if has_returned && session.has_checkpoint() => (failure, session.known(&planned)),
        Err(mut failure) => {
            if !session.has_checkpoint() && !recover(session, &given, &mut failure).await {
                return Outcome::default().with(session.diagnose(failure));
            }
            // The API has said twice that nothing came of it.
            if failure.is_gone()
                && settle::read(session, &session.known(&planned)).await.is_err_and(|read| read.is_gone())
            {
                return Outcome::default().with(session.diagnose(failure));
            }
            (failure, settle::truth(session, session.known(&planned)).await)
        }
    };
    failure.message = format!("{}\n\n{TAINTED}", failure.message);
    Outcome::of(state).with(session.diagnose(failure))
}

fn keep(session: &Session, key: Value) -> Result<(), Failure> {
    session
        .checkpoint(key)
        .map_err(|cause| Failure::new(format!("The plugin {} is at fault: {cause}.", session.route.plugin.name)))
}

fn with_generated_names(session: &Session, planned: &Value) -> Value {
    let mut named = planned.clone();
    for (name, attribute) in session.schema().attributes.iter().filter(|(name, _)| planned[name].is_unknown()) {
        let Some(Generate { prefix, prefix_from }) = &attribute.generate else { continue };
        let configured =
            prefix_from.as_ref().and_then(|sibling| planned[sibling].as_str()).filter(|prefix| !prefix.is_empty());
        let now = session.now();
        let time = jiff::Timestamp::from_millisecond(now as i64).unwrap_or_default().strftime("%Y%m%d%H%M%S");
        named.set(
            name,
            format!("{}{time}{:03}0{:08x}", configured.unwrap_or(prefix), now % 1000, session.random() as u32),
        );
    }
    named
}

/// Such as `name = "web"`. None if the type has no natural key, or the API will choose it.
pub fn natural_key(session: &Session, given: &Value) -> Option<String> {
    let names = &session.schema().natural_key;
    let is_open = |name: &String| {
        !given[name].is_known() && !session.schema().attributes.get(name).is_some_and(|part| part.may_be_empty)
    };
    let parts: Vec<String> = names
        .iter()
        .filter(|name| given[name].is_known() && !given[name].is_null())
        .map(|name| format!("{name} = {}", given[name]))
        .collect();
    (!parts.is_empty() && !names.iter().any(is_open)).then(|| parts.join(", "))
}

async fn refuse_takeover(session: &Arc<Session>, given: &Value) -> Result<(), Failure> {
    let Some(key) = natural_key(session, given) else { return Ok(()) };
    // Aliases of one type must share the lock, and they share their attributes.
    session.lock(&format!("{:?} {key}", session.schema().attributes.keys())).await?;
    let found = match session.call(Export::LookUp(given)).await {
        Err(failure) if failure.is_gone() => return Ok(()),
        other => other?,
    };
    if found.is_null() {
        return Ok(());
    }
    let mut existing = given.clone();
    found
        .entries()
        .iter()
        .filter(|(_, value)| !value.is_null())
        .for_each(|(name, value)| existing.set(name, value.clone()));
    let remedy = import_id::remedy(&session.route, &existing);
    let message = format!(
        "An object with {key} already exists, and tfwasm does not take over what it did not create. Choose another, or {remedy}"
    );
    Err(Failure::new(message))
}

/// After a create that failed before it could say what it made: whether the object has been found.
async fn recover(session: &Arc<Session>, given: &Value, failure: &mut Failure) -> bool {
    let Some(write) = session.landed() else { return false };
    let key = natural_key(session, given);
    let (mut patience, mut has_looked) = (Patience::default(), true);
    while key.is_some() {
        match session.call(Export::LookUp(given)).await {
            Ok(found) if !found.is_null() => return keep(session, found).is_ok() || session.has_checkpoint(),
            Err(other) if !other.is_gone() => {
                has_looked = false;
                break;
            }
            _ if patience
                .lasts(session, session.manifest.timing.settled_within.0, "the object to become visible")
                .await
                == Ok(true) => {}
            _ => break,
        }
    }
    let why = match key {
        Some(key) if has_looked => format!("None with {key} has been found"),
        Some(key) => format!("It would have {key}, which could not be looked up"),
        None => "This type has no name to look it up by".into(),
    };
    failure.message = format!(
        "{}\n\nAn object may exist that is not in the state: {write} may have created it, and was not sent again. {why}. \
         Look for it before you apply again, and import or delete it.",
        failure.message
    );
    false
}
