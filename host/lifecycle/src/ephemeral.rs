//! Ephemeral resources. All that the API gives for one is a secret.

use std::sync::Arc;

use tfwasm_core::codec::ExtraKeys;
use tfwasm_core::diagnostic::Failure;
use tfwasm_core::operation::{Inputs, Outcome};
use tfwasm_model::Value;

use crate::hooks;
use crate::session::Session;

pub async fn open(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    let opened = async {
        let config = hooks::with_defaults(session, inputs)?;
        let opened = session.open(&config).await?;
        let mut state = session.typed(&opened.attributes, ExtraKeys::Refuse)?;
        for (name, attribute) in &session.schema().attributes {
            // Terraform holds the result to the configuration.
            if attribute.is_computed() && config[name].is_null() {
                session.secrets.learn(&state[name]);
            } else {
                state.set(
                    name,
                    if inputs.config[name].is_null() && !session.schema().legacy {
                        &config[name]
                    } else {
                        &inputs.config[name]
                    }
                    .clone(),
                );
            }
        }
        Ok(Outcome { lease: opened.lease, renew_in: opened.renew_in, ..Outcome::of(state) })
    };
    ended(session, opened.await)
}

pub async fn renew(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    session.secrets.learn(&inputs.id);
    let renewed = async { session.renew(&hooks::with_defaults(session, inputs)?, &inputs.id).await };
    ended(session, renewed.await.map(|renew_in| Outcome { renew_in, ..Outcome::default() }))
}

pub async fn close(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    session.secrets.learn(&inputs.id);
    let closed = async { session.close(&hooks::with_defaults(session, inputs)?, &inputs.id).await };
    let closed = closed.await.or_else(|failure| if failure.is_gone() { Ok(()) } else { Err(failure) });
    ended(session, closed.map(|()| Outcome::default()))
}

fn ended(session: &Session, outcome: Result<Outcome, Failure>) -> Outcome {
    outcome.unwrap_or_else(|failure| Outcome::of(Value::Null).with(session.diagnose(failure)))
}
