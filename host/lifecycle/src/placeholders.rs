//! A state holds a placeholder where the API echoed one of the provider's own credentials, since plugins are given the
//! state. A plan or an update must not take that for the value.

use std::sync::Arc;

use tfwasm_core::diagnostic::{Diagnostic, Failure};
use tfwasm_core::operation::Inputs;
use tfwasm_core::plan::compare::equivalent;
use tfwasm_core::secrets::holds_credential_placeholder;
use tfwasm_model::Value;

use crate::session::Session;

fn holds_one(value: &Value) -> bool {
    value.as_str().is_some_and(holds_credential_placeholder) || value.children().any(holds_one)
}

/// The arguments that hold one.
pub fn arguments<'a>(session: &'a Session, state: &Value) -> Vec<&'a String> {
    let arguments = session.schema().attributes.iter().filter(|(_, attribute)| attribute.is_argument());
    arguments.map(|(name, _)| name).filter(|name| holds_one(&state[name])).collect()
}

/// Plans no change where the configuration has the credential that the API has, as after an import.
pub async fn keep_unchanged(session: &Arc<Session>, prior: &Value, drafted: &mut Value) -> Result<(), Failure> {
    let mut names = arguments(session, prior);
    names.retain(|name| prior[name] != drafted[name]);
    if names.is_empty() {
        return Ok(());
    }
    // A credential that the configuration has is not concealed.
    let found = session.read(prior).await?;
    for name in names {
        if equivalent(&session.schema().attributes[name], &found[name], &drafted[name]) {
            drafted.set(name, prior[name].clone());
        }
    }
    Ok(())
}

/// An update's inputs with those arguments read afresh, which also shows the host where the API has each credential.
pub async fn read_again(session: &Arc<Session>, inputs: &Inputs, names: &[&String]) -> Result<Inputs, Failure> {
    let found = session.read(&inputs.prior).await?;
    let mut fresh = inputs.clone();
    for name in names.iter().filter(|name| inputs.planned[name] == inputs.prior[name]) {
        fresh.prior.set(name, found[name].clone());
        fresh.planned.set(name, found[name].clone());
    }
    Ok(fresh)
}

/// For each attribute that has come to hold one, since whatever refers to it gets the placeholder too.
pub fn warnings(session: &Session, before: &Value, state: &Value) -> Vec<Diagnostic> {
    let new = state.entries().iter().filter(|(name, value)| holds_one(value) && !holds_one(&before[name]));
    let warning = |(name, _): (&String, &Value)| {
        let detail = format!(
            "The API has one of the provider's own credentials in `{name}`. Plugins may not see it, so the state has \
             __credential__ in its place. An update leaves the API's value as it is."
        );
        Diagnostic::warning(format!("{} holds a credential", session.route.label()), detail).at(name.as_str().into())
    };
    new.map(warning).collect()
}
