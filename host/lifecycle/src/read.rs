//! Refresh, import and data sources.

use std::sync::Arc;

use tfwasm_core::codec::ExtraKeys;
use tfwasm_core::diagnostic::{Diagnostic, Failure};
use tfwasm_core::operation::{Inputs, Outcome};
use tfwasm_core::plan::{self, Unset};
use tfwasm_core::{guards, import_id};
use tfwasm_model::Value;

use crate::session::Session;
use crate::{hooks, placeholders};

pub async fn refresh(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    let known = with_provider_defaults(session, inputs, inputs.prior.clone());
    let found = match session.read(&known).await {
        Ok(found) => found,
        Err(failure) if failure.is_gone() => return Outcome::default(),
        Err(failure) => return Outcome::of(inputs.prior.clone()).with(session.diagnose(failure)),
    };
    let mut outcome = Outcome::of(guards::reconcile(session.schema(), &known, &found));
    let is_readable = |mismatch: &guards::Mismatch| {
        tfwasm_model::schema::along(&session.schema().attributes, &mismatch.path).iter().all(|step| step.is_returned())
    };
    let missing = guards::missing_values(&session.schema().attributes, &Value::Null, &outcome.state)
        .into_iter()
        .filter(is_readable);
    let summary = format!("{} lacks a value", session.route.name);
    outcome
        .diagnostics
        .extend(missing.take(10).map(|mismatch| Diagnostic::warning(&summary, mismatch.finding).at(mismatch.path)));
    outcome.diagnostics.extend(placeholders::warnings(session, &inputs.prior, &outcome.state));
    outcome
}

/// An import id or an old state may not say which region or project it is in.
fn with_provider_defaults(session: &Session, inputs: &Inputs, mut known: Value) -> Value {
    for (name, attribute) in
        session.schema().attributes.iter().filter(|(_, attribute)| attribute.is_computed() || attribute.local)
    {
        if let Some(setting) = attribute.default_from.as_ref().filter(|_| known[name].is_empty()) {
            known.set(name, inputs.settings[setting].with_unknowns_as_null());
        }
    }
    known
}

pub async fn import(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    let import = async {
        let parsed = match &inputs.id {
            Value::String(id) => import_id::parse(session.schema(), id).map_err(Failure::new)?,
            identity => identity
                .entries()
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
        };
        let completed = session.import(&parsed).await?;
        let stub = session.typed(&with_provider_defaults(session, inputs, completed), ExtraKeys::Drop)?;
        hooks::require_provider_defaults(session, &stub).map(|()| stub)
    };
    import.await.map_or_else(|failure| Outcome::default().with(session.diagnose(failure)), Outcome::of)
}

pub async fn read_data(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    let schema = session.schema();
    let read = async {
        let drafted = plan::draft(schema, &inputs.settings, &Value::Null, &inputs.config, Unset::Unknown);
        hooks::require_provider_defaults(session, &drafted.with_unknowns_as_null())?;
        let found =
            session.read_data(&plan::for_plugin(schema, &drafted, &inputs.config)).await.map_err(|failure| {
                if failure.is_gone() {
                    Failure::new(format!("Nothing matches these arguments: {}", failure.message))
                } else {
                    failure
                }
            })?;
        let mut state = guards::reconcile(schema, &drafted, &found);
        for (name, configured) in inputs.config.entries() {
            if state[name].is_null() {
                state.set(name, configured.clone());
            }
        }
        Ok(state)
    };
    match read.await {
        Ok(state) => {
            Outcome { diagnostics: placeholders::warnings(session, &Value::Null, &state), ..Outcome::of(state) }
        }
        Err(failure) => Outcome::default().with(session.diagnose(failure)),
    }
}
