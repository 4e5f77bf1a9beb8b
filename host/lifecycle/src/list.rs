//! One page of a list.

use std::sync::Arc;

use tfwasm_core::operation::{Inputs, Outcome};
use tfwasm_model::Value;

use crate::hooks;
use crate::session::Session;

/// The outcome's state is `{objects = [{name, identity}], next}`.
pub async fn page(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    let listed = async {
        let filter = hooks::with_defaults(session, inputs)?;
        let page = session.list_page(&filter, inputs.id.as_str()).await?;
        let object = |(name, mut identity): (String, Value)| {
            // A parent or a region is the same for all of them.
            for (name, value) in filter.entries() {
                if identity[name].is_null() {
                    identity.set(name, value.clone());
                }
            }
            Value::from_iter([
                ("name".into(), session.shown(&name, 300).into()),
                ("identity".into(), identity.with_unknowns_as_null()),
            ])
        };
        Ok(Value::from_iter([
            ("objects".into(), page.objects.into_iter().map(object).collect()),
            ("next".into(), page.next.into()),
        ]))
    };
    listed.await.map_or_else(|failure| Outcome::default().with(session.diagnose(failure)), Outcome::of)
}
