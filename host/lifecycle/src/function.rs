//! Functions.

use std::sync::Arc;

use tfwasm_core::codec::{ExtraKeys, conform};
use tfwasm_core::diagnostic::Failure;
use tfwasm_core::operation::Outcome;
use tfwasm_core::plan::{self, Unset};
use tfwasm_model::{Type, Value};

use crate::session::Session;

/// The outcome's state is the result.
pub async fn call(session: &Arc<Session>, arguments: &Value) -> Outcome {
    let schema = session.schema();
    if let Some(refusal) =
        plan::validate(&session.route.name, schema, arguments).into_iter().find(|found| found.is_error())
    {
        return Outcome::default().with(refusal);
    }
    let result = session
        .evaluate(&plan::draft(schema, &Value::Null, &Value::Null, arguments, Unset::Null))
        .await
        .and_then(|result| {
            let ty = schema.returns.as_ref().unwrap_or(&Type::Dynamic);
            let typed = conform(ty, &result, ExtraKeys::Refuse).ok().filter(Value::is_known);
            typed.ok_or_else(|| {
                Failure::new(format!("The plugin {} returned something else than a {ty}.", session.route.plugin.name))
            })
        });
    result.map_or_else(|failure| Outcome::default().with(session.diagnose(failure)), Outcome::of)
}
