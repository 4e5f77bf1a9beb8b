//! The calls that open, renew and close an ephemeral resource. Terraform holds the private bytes in memory only.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use tfwasm_core::kind::TypeKind;
use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_model::Value;
use tfwasm_runner::Planned;

use super::Calls;
use crate::values::{decode_config, diagnostics, encode_object};
use crate::wire;

impl Calls {
    pub(super) async fn open(&self, request: wire::ValueRequest) -> Result<wire::OpenResponse> {
        let route = self.route(TypeKind::Ephemeral, &request.type_name)?;
        let config = decode_config(route, &request.value)?;
        let inputs = Inputs { config: config.clone(), ..Inputs::default() };
        let outcome = self.runner.run(Operation::new(Kind::Open, &route.name, inputs), Planned::default()).await;
        Ok(wire::OpenResponse {
            renew_at: renew_at(&outcome),
            result: encode_object(route, &outcome.state)?,
            private: if outcome.lease.is_null() { Vec::new() } else { serde_json::to_vec(&(config, &outcome.lease))? },
            diagnostics: diagnostics(&route.ty, outcome.diagnostics),
        })
    }

    pub(super) async fn renew(&self, request: wire::LeaseRequest) -> Result<wire::RenewResponse> {
        let outcome = self.with_lease(Kind::Renew, &request).await?;
        Ok(wire::RenewResponse {
            renew_at: renew_at(&outcome),
            private: request.private,
            diagnostics: diagnostics(&tfwasm_model::Type::Dynamic, outcome.diagnostics),
        })
    }

    pub(super) async fn close(&self, request: wire::LeaseRequest) -> Result<wire::DiagnosticsResponse> {
        let outcome = self.with_lease(Kind::Close, &request).await?;
        Ok(wire::DiagnosticsResponse { diagnostics: diagnostics(&tfwasm_model::Type::Dynamic, outcome.diagnostics) })
    }

    async fn with_lease(&self, kind: Kind, request: &wire::LeaseRequest) -> Result<Outcome> {
        if request.private.is_empty() {
            return Ok(Outcome::default());
        }
        let (config, lease): (Value, Value) = serde_json::from_slice(&request.private)?;
        let operation = Operation::new(kind, &request.type_name, Inputs { id: lease, config, ..Inputs::default() });
        Ok(self.runner.run(operation, Planned::default()).await)
    }
}

fn renew_at(outcome: &Outcome) -> Option<wire::Timestamp> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
    outcome.renew_in.map(|seconds| wire::Timestamp { seconds: now + i64::from(seconds) })
}
