//! The calls that plan and invoke an action.

use std::sync::Arc;

use anyhow::Result;
use futures::StreamExt;
use prost::Message;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::kind::TypeKind;
use tfwasm_core::operation::{Inputs, Kind, Operation};
use tonic::Status;

use super::Calls;
use crate::grpc::Replies;
use crate::values::{decode_config, diagnostics};
use crate::wire;

impl Calls {
    /// More is known than when it was validated. Its warnings were shown then.
    pub(super) async fn plan_action(&self, request: wire::ValueRequest) -> Result<wire::DiagnosticsResponse> {
        let route = self.route(TypeKind::Action, &request.type_name)?;
        let mut found = self.runner.provider.validate(route, &decode_config(route, &request.value)?).await;
        found.retain(Diagnostic::is_error);
        Ok(wire::DiagnosticsResponse { diagnostics: diagnostics(&route.ty, found) })
    }

    pub(super) fn invoke(self: &Arc<Self>, request: wire::ValueRequest) -> Result<Replies> {
        let (route, calls) = (self.route(TypeKind::Action, &request.type_name)?.clone(), self.clone());
        let inputs = Inputs { config: decode_config(&route, &request.value)?, ..Inputs::default() };
        let (sender, mut said) = tokio::sync::mpsc::unbounded_channel();
        // A task of its own, so that it runs to its end even if Terraform hangs up.
        let running = tokio::spawn(async move {
            let mut found = calls.runner.provider.validate(&route, &inputs.config).await;
            found.retain(Diagnostic::is_error);
            if found.is_empty() {
                found =
                    calls.runner.invoke(Operation::new(Kind::Invoke, &route.name, inputs), sender).await.diagnostics;
            }
            wire::InvokeEvent {
                progress: None,
                completed: Some(wire::DiagnosticsResponse { diagnostics: diagnostics(&route.ty, found) }),
            }
        });
        let progress = futures::stream::poll_fn(move |context| said.poll_recv(context)).map(|message| {
            Ok(wire::InvokeEvent { progress: Some(wire::invoke_event::Progress { message }), completed: None })
        });
        let events = progress.chain(futures::stream::once(running));
        Ok(events
            .map(|event| Ok(event.map_err(|fault| Status::internal(fault.to_string()))?.encode_to_vec().into()))
            .boxed())
    }
}
