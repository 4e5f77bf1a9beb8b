//! Delete: an object leaves the state only when it has gone, or is meant to stay.

use std::sync::Arc;
use tfwasm_core::plan::legacy;
use tfwasm_sandbox::Imports;

use tfwasm_core::diagnostic::{Diagnostic, Failure, FailureKind};
use tfwasm_core::operation::{Inputs, Outcome};
use tfwasm_model::Value;
use tfwasm_system::timing::Waits;

use crate::create::{deletion_lock, natural_key};
use crate::session::Session;

pub async fn delete(session: &Arc<Session>, Inputs { prior, .. }: &Inputs) -> Outcome {
    let kept = |failure| Outcome::of(prior.clone()).with(session.diagnose(failure));
    // A create that takes the name over must wait, or the read-back would take its object for this one.
    if let Some(key) = natural_key(session, &legacy::for_plugin(session.schema(), prior))
        && let Err(failure) = session.lock(&deletion_lock(session, &key)).await
    {
        return kept(failure);
    }
    match session.delete(prior).await {
        Err(failure) if !failure.is_gone() => {
            let has_gone =
                session.accepted_write().is_some() && session.read(prior).await.is_err_and(|read| read.is_gone());
            return if has_gone { Outcome::default() } else { kept(failure) };
        }
        // A reported error must not cost the state.
        _ if session.has_reported_error() => return Outcome::of(prior.clone()),
        _ if session.is_left_in_place() => return Outcome { is_left_in_place: true, ..Outcome::default() },
        _ if session.is_exhausted() => return Outcome::default(),
        Ok(()) if !session.has_written() => return forgotten(session, prior).await,
        _ => {}
    }
    match wait_until_gone(session, prior).await {
        Ok(()) => Outcome::default(),
        // Some APIs answer so for whatever does not exist, and a token may end with its object.
        Err(failure) if failure.kind == FailureKind::Denied && session.accepted_write().is_some() => {
            let detail =
                format!("The API accepted the delete, and then refused to read the object: {}", failure.message);
            Outcome::default()
                .with(Diagnostic::warning(format!("Cannot confirm that {} has gone", session.route.name), detail))
        }
        Err(failure) => kept(failure),
    }
}

/// A plugin may be told only to forget an object, so that is no error.
async fn forgotten(session: &Arc<Session>, prior: &Value) -> Outcome {
    if session.read(prior).await.is_err() || !session.has_asked() {
        return Outcome::default();
    }
    let detail = format!(
        "The plugin {} sent no request to delete it, so it has only left the state. Delete it by other means. If it is \
         meant to stay, the plugin should say so with `leave_in_place`.",
        session.route.plugin.name
    );
    Outcome::default().with(Diagnostic::warning(format!("A destroyed {} still exists", session.route.name), detail))
}

async fn wait_until_gone(session: &Arc<Session>, prior: &Value) -> Result<(), Failure> {
    let timing = &session.shared.manifest.timing;
    let limit = session.lengthened(timing.visible_within.0.max(timing.settled_within.0));
    let mut waits = Waits::default();
    loop {
        match session.read(prior).await {
            Ok(_) if session.back_off(&mut waits, limit, "the deleted object to go").await? => {}
            Ok(_) => {
                return Err(Failure::new(
                    "The object is still there after its delete, so it stays in the state. Destroy it again, and if the \
                     same happens, look for what protects it in the API.",
                ));
            }
            Err(failure) if failure.is_gone() => return Ok(()),
            Err(failure) => return Err(failure),
        }
    }
}
