//! The calls that open, read and import objects.

use crate::private::Noted;
use std::sync::atomic::Ordering;
use tfwasm_core::plan::unreturned::has_unreturned;

use anyhow::{Context, Result};
use tfwasm_core::codec::{ExtraKeys, conform};
use tfwasm_core::kind::TypeKind;
use tfwasm_core::operation::{Inputs, Kind, Operation};
use tfwasm_core::schema::identity_type;
use tfwasm_lifecycle::Stored;
use tfwasm_runner::Planned;

use super::Calls;
use crate::values::{self, decode_identity, decode_object, diagnostics, encode, encode_object};
use crate::wire;

impl Calls {
    pub(super) async fn upgrade(
        &self,
        name: &str,
        type_name: &str,
        version: i64,
        stored: Option<wire::RawState>,
    ) -> Result<wire::StateResponse> {
        let (route, provider) = (self.route(TypeKind::Resource, name)?, &self.runner.provider);
        let declared = route.with_former_names.as_ref().map_or(&route.ty, |(_, ty)| ty);
        let state = values::decode_stored(declared, stored)?;
        provider.journal().stored(type_name, &state);
        let outcome = provider.upgrade(route, Stored { type_name, version, state }).await;
        Ok(wire::StateResponse {
            state: encode_object(route, &outcome.state)?,
            diagnostics: diagnostics(&route.ty, outcome.diagnostics),
        })
    }

    /// The next read makes the identity anew from the state, so it is enough to keep what still fits.
    pub(super) fn upgrade_identity(&self, request: wire::UpgradeRequest) -> Result<wire::UpgradeIdentityResponse> {
        let route = self.route(TypeKind::Resource, &request.type_name)?;
        let ty = identity_type(&route.schema).context("this type has no identity")?;
        let kept = conform(&ty, &values::decode_stored(&ty, request.stored)?, ExtraKeys::Drop).unwrap_or_default();
        Ok(wire::UpgradeIdentityResponse {
            identity: Some(wire::Identity { data: encode(&ty, &kept)? }),
            diagnostics: Vec::new(),
        })
    }

    pub(super) async fn read(&self, request: wire::ReadRequest) -> Result<wire::ReadResponse> {
        self.has_refreshed.store(true, Ordering::Relaxed);
        let route = self.route(TypeKind::Resource, &request.type_name)?;
        let inputs = Inputs { prior: decode_object(route, &request.state)?, ..Inputs::default() };
        let operation = Operation::new(Kind::Read, &route.name, inputs);
        let mut outcome = self.runner.run(operation, self.with_meta(&request.provider_meta)).await;
        let identity = if outcome.error().is_some() {
            request.identity
        } else {
            self.identity(route, &mut outcome, &request.identity).await?
        };
        Ok(wire::ReadResponse {
            state: encode_object(route, &outcome.state)?,
            identity,
            diagnostics: diagnostics(&route.ty, outcome.diagnostics),
            private: request.private,
        })
    }

    pub(super) async fn import(&self, request: wire::ImportRequest) -> Result<wire::ImportResponse> {
        let route = self.route(TypeKind::Resource, &request.type_name)?;
        let identity = decode_identity(&route.schema, &request.identity)?;
        let inputs = Inputs { id: if identity.is_null() { request.id.into() } else { identity }, ..Inputs::default() };
        let mut outcome = self.runner.run(Operation::new(Kind::Import, &route.name, inputs), Planned::default()).await;
        let imported = wire::import_response::Imported {
            type_name: request.type_name,
            state: encode_object(route, &outcome.state)?,
            identity: self.identity(route, &mut outcome, &request.identity).await?,
            private: if has_unreturned(&route.schema.attributes) {
                Noted::Imported.set(Vec::new(), &["true"])
            } else {
                Vec::new()
            },
        };
        let imported = if outcome.state.is_null() { Vec::new() } else { vec![imported] };
        Ok(wire::ImportResponse { imported, diagnostics: diagnostics(&route.ty, outcome.diagnostics) })
    }

    pub(super) async fn read_data(&self, request: wire::ReadDataRequest) -> Result<wire::StateResponse> {
        let route = self.route(TypeKind::DataSource, &request.type_name)?;
        let inputs = Inputs { config: decode_object(route, &request.config)?, ..Inputs::default() };
        let operation = Operation::new(Kind::ReadData, &route.name, inputs);
        let outcome = self.runner.run(operation, self.with_meta(&request.provider_meta)).await;
        Ok(wire::StateResponse {
            state: encode_object(route, &outcome.state)?,
            diagnostics: diagnostics(&route.ty, outcome.diagnostics),
        })
    }
}
