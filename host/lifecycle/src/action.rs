//! Actions.

use std::sync::Arc;

use tfwasm_core::diagnostic::FailureKind;
use tfwasm_core::operation::{Inputs, Outcome};

use crate::hooks;
use crate::session::Session;

pub async fn invoke(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    let invoked = async { session.invoke(&hooks::with_defaults(session, inputs)?).await };
    let Err(mut failure) = invoked.await else { return Outcome::default() };
    if let Some(write) = session.accepted_write() {
        let standing = if failure.kind == FailureKind::UnknownOutcome { "may have had" } else { "has had" };
        failure.message += &format!(
            "\n\n{write} {standing} its effect, and was not sent again. Check before you invoke the action again."
        );
    }
    Outcome::default().with(session.diagnose(failure))
}
