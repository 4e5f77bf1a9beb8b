//! Create: no takeover, no double, no orphan.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tfwasm_core::diagnostic::Failure;
use tfwasm_core::operation::{Inputs, Outcome};
use tfwasm_core::{guards, import_id, plan};
use tfwasm_model::Value;
use tfwasm_model::schema::Generate;
use tfwasm_sandbox::Imports;
use tfwasm_system::timing::Waits;

use crate::activity::Changes;
use crate::session::Session;
use crate::settle::{self, TAINTED};

/// Terraform may start the delete that frees a name just after the create that wants it.
const HANDOVER_WAIT: Duration = Duration::from_secs(3);
/// The most that a listing is given to drop an object that this run has deleted or renamed.
const LISTING_WAIT: Duration = Duration::from_secs(60);

pub async fn create(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    let planned = with_generated_names(session, &inputs.planned);
    let given = plan::for_plugin(session.schema(), &planned, &inputs.config);
    if let Err(failure) = refuse_takeover(session, &given).await {
        return Outcome::default().with(session.diagnose(failure));
    }
    let created = session.create(&given).await.and_then(|key| keep(session, key));
    let has_returned = created.is_ok();
    let settled = match created {
        Ok(()) => settle::settle(session, inputs, &planned).await,
        Err(failure) => Err(failure),
    };
    let mut failure = match settled {
        Ok(outcome) => return outcome,
        Err(failure) => failure,
    };
    let state = if has_returned && session.has_checkpoint() {
        session.known(&planned)
    } else {
        find_what_was_made(session, &planned, &given, &mut failure).await
    };
    if !state.is_null() {
        failure.message = format!("{}\n\n{TAINTED}", failure.message);
    }
    Outcome::of(state).with(session.diagnose(failure))
}

/// After a create that failed part-way: the object's state, or null if there is none.
async fn find_what_was_made(session: &Arc<Session>, planned: &Value, given: &Value, failure: &mut Failure) -> Value {
    let may_lag = !session.has_only_successes();
    if !session.has_checkpoint() && !recover(session, given, failure).await {
        return Value::Null;
    }
    let known = session.known(planned);
    if !failure.is_gone() {
        return settle::current_state(session, known).await;
    }
    let found = if may_lag {
        settle::read_when_visible(session, &known, &mut Waits::default()).await
    } else {
        session.read(&known).await
    };
    match found {
        Ok(found) => guards::reconcile(session.schema(), &known, &found),
        // The API has said again that nothing came of it.
        Err(again) if again.is_gone() => Value::Null,
        Err(_) => known,
    }
}

fn keep(session: &Session, key: Value) -> Result<(), Failure> {
    session
        .add_checkpoint(key)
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

/// The lock that keeps a create and a delete of the same name apart.
pub fn deletion_lock(session: &Session, key: &str) -> String {
    format!("{} deletion {key}", session.route.family())
}

async fn refuse_takeover(session: &Arc<Session>, given: &Value) -> Result<(), Failure> {
    let Some(key) = natural_key(session, given) else { return Ok(()) };
    session.lock(&format!("{} {key}", session.route.family())).await?;
    let (mut waits, began) = (Waits::default(), Instant::now());
    // Taken before any lock of the plugin's, as a delete does.
    let deletion = deletion_lock(session, &key);
    session.lock(&deletion).await?;
    let found = loop {
        let Some(found) = session.look_up(given).await? else { return session.lock(&deletion).await };
        session.unlock(&deletion);
        if !wait_for_name(session, &mut waits, began).await? {
            break found;
        }
    };
    let mut existing = given.clone();
    for (name, value) in found.entries().iter().filter(|(_, value)| !value.is_null()) {
        existing.set(name, value.clone());
    }
    let remedy = import_id::remedy(&session.route.name, session.schema(), &existing);
    Err(Failure::new(format!(
        "An object with {key} already exists, and tfwasm does not take over what it did not create. Choose another, or {remedy}"
    )))
}

/// The same run may be deleting or renaming the object that has the name. False once it is no use to look again.
async fn wait_for_name(session: &Session, waits: &mut Waits, began: Instant) -> Result<bool, Failure> {
    const AWAITED: &str = "another object to give up its name";
    let (activity, timing) = (&session.shared.activity, &session.shared.manifest.timing);
    let limit = match activity.of(&session.route) {
        _ if !session.is_live() => Duration::MAX,
        Changes::Running if began.elapsed() < session.lengthened(timing.default_timeout.0 / 2) => {
            // A change may free the name well before it ends.
            let _ = session.until(tokio::time::timeout(HANDOVER_WAIT, activity.next_end()), AWAITED).await?;
            return Ok(true);
        }
        Changes::Running | Changes::Ended => timing.settled_within.0.min(LISTING_WAIT),
        Changes::None => HANDOVER_WAIT,
    };
    if session.back_off(waits, limit, AWAITED).await? {
        return Ok(true);
    }
    // Terraform's own pace follows the clock, however much the waits for an API are scaled.
    match HANDOVER_WAIT.checked_sub(began.elapsed()).filter(|_| session.is_live()) {
        Some(left) => session.until(tokio::time::timeout(left, activity.next_end()), AWAITED).await.map(|_| true),
        None => Ok(false),
    }
}

/// After a create that failed before it could say what it made: whether the object has been found.
async fn recover(session: &Arc<Session>, given: &Value, failure: &mut Failure) -> bool {
    let Some(write) = session.accepted_write() else { return false };
    let why = match natural_key(session, given) {
        None => "This type has no name to look it up by".into(),
        Some(key) => match look_up_when_visible(session, given).await {
            Ok(Some(found)) => return keep(session, found).is_ok() || session.has_checkpoint(),
            Ok(None) => format!("None with {key} has been found"),
            Err(_) => format!("It would have {key}, which could not be looked up"),
        },
    };
    failure.message = format!(
        "{}\n\nAn object may exist that is not in the state: {write} may have created it, and was not sent again. {why}. \
         Look for it before you apply again, and import or delete it.",
        failure.message
    );
    false
}

async fn look_up_when_visible(session: &Arc<Session>, given: &Value) -> Result<Option<Value>, Failure> {
    let (mut waits, limit) = (Waits::default(), session.shared.manifest.timing.settled_within.0);
    loop {
        let found = session.look_up(given).await?;
        if found.is_some() || session.back_off(&mut waits, limit, "the object to become visible").await != Ok(true) {
            return Ok(found);
        }
    }
}
