//! The calls of `terraform query`.

use std::sync::Arc;

use anyhow::Result;
use futures::StreamExt;
use prost::Message;
use tfwasm_core::kind::TypeKind;
use tfwasm_package::Route;
use tfwasm_runner::Listed;
use tonic::Status;

use super::Calls;
use crate::grpc::Replies;
use crate::values::{decode_config, decode_object, diagnostics, encode_identity, encode_object};
use crate::wire;

impl Calls {
    pub(super) fn list(self: &Arc<Self>, request: wire::ListRequest) -> Result<Replies> {
        let filter = decode_config(self.route(TypeKind::List, &request.type_name)?, &request.config)?;
        let resource = self.route(TypeKind::Resource, &request.type_name)?.clone();
        let limit = usize::try_from(request.limit).ok().filter(|limit| *limit > 0).unwrap_or(usize::MAX);
        let ((sender, mut found), calls, listed) = (tokio::sync::mpsc::channel(1), self.clone(), resource.clone());
        tokio::spawn(async move { calls.runner.list(&listed, filter, request.include_object, limit, sender).await });
        let events = futures::stream::poll_fn(move |context| found.poll_recv(context))
            .map(move |listed| event(&resource, listed));
        Ok(events
            .map(|event| Ok(event.map_err(|cause| Status::internal(format!("{cause:#}")))?.encode_to_vec().into()))
            .boxed())
    }

    pub(super) async fn generate_config(&self, request: wire::ValueRequest) -> Result<wire::StateResponse> {
        let route = self.route(TypeKind::Resource, &request.type_name)?;
        let config = self.runner.generate_config(route, &decode_object(route, &request.value)?).await;
        Ok(wire::StateResponse { state: encode_object(route, &config)?, diagnostics: Vec::new() })
    }
}

fn event(resource: &Route, Listed { name, identity, outcome }: Listed) -> Result<wire::ListEvent> {
    Ok(wire::ListEvent {
        identity: encode_identity(&resource.schema, &identity)?,
        name,
        object: if outcome.state.is_null() { None } else { encode_object(resource, &outcome.state)? },
        // Their paths are not those of the list's block.
        diagnostics: diagnostics(&tfwasm_model::Type::Dynamic, outcome.diagnostics),
    })
}
