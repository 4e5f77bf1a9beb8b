//! Answers the calls that the host and its plugins serve.

use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use futures::StreamExt;
use prost::Message;
use tfwasm_model::schema::object_type;
use tfwasm_model::{Type, Value};

use super::grpc::Replies;
use super::values::{self, decode, decode_identity, diagnostics, encode, encode_identity};
use super::{overlay, wire, wire_schema};
use crate::cassette::Mode;
use crate::codec::{Strays, conform};
use crate::diagnostic::Diagnostic;
use crate::lifecycle::{Inputs, Kind, Operation, Outcome, Provider, Stored, identity_type};
use crate::package::Route;
use crate::package::overrides::Overrides;
use crate::settings;

pub fn one(reply: impl Into<Bytes>) -> Replies {
    futures::stream::iter([Ok(reply.into())]).boxed()
}

/// The calls that plugins serve.
pub struct Calls<'a> {
    pub provider: &'a Provider,
    pub overrides: &'a Overrides,
}

impl Calls<'_> {
    /// None for a method that no plugin can serve.
    pub async fn answer(&self, method: &str, request: Bytes) -> Result<Option<Vec<u8>>> {
        Ok(Some(match method {
            "GetProviderSchema" => wire_schema::provider(&self.provider.package).encode_to_vec(),
            "GetResourceIdentitySchemas" => wire_schema::identities(&self.provider.package).encode_to_vec(),
            "GetFunctions" => Vec::new(),
            "ValidateProviderConfig" => self.validate_provider(Message::decode(request)?)?.encode_to_vec(),
            "ConfigureProvider" => self.configure(Message::decode(request)?).await?.encode_to_vec(),
            "ValidateResourceConfig" => self.validate(Message::decode(request)?, false).await?.encode_to_vec(),
            "ValidateDataResourceConfig" => self.validate(Message::decode(request)?, true).await?.encode_to_vec(),
            "UpgradeResourceState" => {
                let wire::UpgradeRequest { type_name, version, stored } = Message::decode(request)?;
                self.upgrade(&type_name, &type_name, version, stored).await?.encode_to_vec()
            }
            "MoveResourceState" => {
                let moved = wire::MoveRequest::decode(request)?;
                self.upgrade(&moved.target_type_name, &moved.source_type_name, moved.source_version, moved.source_state)
                    .await?
                    .encode_to_vec()
            }
            "UpgradeResourceIdentity" => self.upgrade_identity(Message::decode(request)?)?.encode_to_vec(),
            "ReadResource" => self.read(Message::decode(request)?).await?.encode_to_vec(),
            "PlanResourceChange" => self.plan(Message::decode(request)?).await?.encode_to_vec(),
            "ApplyResourceChange" => self.apply(Message::decode(request)?).await?.encode_to_vec(),
            "ImportResourceState" => self.import(Message::decode(request)?).await?.encode_to_vec(),
            "ReadDataSource" => self.read_data(Message::decode(request)?).await?.encode_to_vec(),
            _ => return Ok(None),
        }))
    }

    fn route(&self, name: &str, is_data_source: bool) -> Result<&Arc<Route>> {
        let routes =
            if is_data_source { &self.provider.package.data_sources } else { &self.provider.package.resources };
        routes.get(name).with_context(|| format!("this provider has no type {name}"))
    }

    async fn run(&self, kind: Kind, route: &Route, inputs: Inputs, meta: &Option<wire::DynamicValue>) -> Outcome {
        let meta = decode(&object_type(&self.provider.package.manifest.provider_meta), meta).unwrap_or_default();
        self.provider.run(Operation::new(kind, &route.name, inputs), &meta).await
    }

    async fn identity(
        &self,
        route: &Route,
        state: &Value,
        prior: &Option<wire::Identity>,
    ) -> Result<Option<wire::Identity>> {
        let prior = decode_identity(&route.schema, prior).unwrap_or_default();
        encode_identity(&route.schema, &self.provider.identity(route, state, &prior).await)
    }

    fn provider_block(&self, config: &Option<wire::DynamicValue>) -> Result<(Type, Result<Value, Diagnostic>)> {
        let package = &self.provider.package;
        let ty = object_type(&package.manifest.provider);
        let block = match &package.overlay {
            Some(over) => overlay::own_settings(&package.manifest, &over.native.provider_type, config),
            None => Ok(decode(&ty, config)?),
        };
        Ok((ty, block))
    }

    fn validate_provider(&self, request: wire::ValidateProviderRequest) -> Result<wire::ValidateProviderResponse> {
        let (ty, block) = self.provider_block(&request.config)?;
        let found = block.map_or_else(|refusal| vec![refusal], |block| self.provider.validate_provider(&block));
        Ok(wire::ValidateProviderResponse { diagnostics: diagnostics(&ty, found) })
    }

    async fn configure(&self, request: wire::ConfigureRequest) -> Result<wire::DiagnosticsResponse> {
        let (ty, block) = self.provider_block(&request.config)?;
        let mut found = match block {
            Ok(block) => self.provider.configure(block, settings::process_variables()).await,
            Err(refusal) => vec![refusal],
        };
        found.extend(self.overrides.warnings());
        if let Mode::Record(recorder) = &self.provider.options.mode {
            found.push(recorder.warning());
        }
        Ok(wire::DiagnosticsResponse { diagnostics: diagnostics(&ty, found) })
    }

    async fn validate(
        &self,
        request: wire::ValidateRequest,
        is_data_source: bool,
    ) -> Result<wire::DiagnosticsResponse> {
        let route = self.route(&request.type_name, is_data_source)?;
        let config = decode(&route.ty, &request.config)?;
        let mut found = self.provider.validate(route, &config).await;
        if !request.capabilities.is_some_and(|client| client.write_only_attributes_allowed) {
            for name in crate::plan::write_only_paths(&route.schema.attributes, &config, &Default::default()) {
                let detail = format!(
                    "`{name}` is write-only, which needs Terraform 1.11 or OpenTofu 1.11. An older one would store it in plans."
                );
                found.push(Diagnostic::error(format!("Invalid argument of {}", route.name), detail).at(name));
            }
        }
        Ok(wire::DiagnosticsResponse { diagnostics: diagnostics(&route.ty, found) })
    }

    async fn upgrade(
        &self,
        name: &str,
        type_name: &str,
        version: i64,
        stored: Option<wire::RawState>,
    ) -> Result<wire::StateResponse> {
        let route = self.route(name, false)?;
        let outcome = self
            .provider
            .upgrade(route, Stored { type_name, version, state: values::decode_stored(&route.ty, stored)? })
            .await;
        Ok(wire::StateResponse {
            state: encode(&route.ty, &outcome.state)?,
            diagnostics: diagnostics(&route.ty, outcome.diagnostics),
        })
    }

    /// The next read makes the identity anew from the state, so it is enough to keep what still fits.
    fn upgrade_identity(&self, request: wire::UpgradeRequest) -> Result<wire::UpgradeIdentityResponse> {
        let route = self.route(&request.type_name, false)?;
        let ty = identity_type(&route.schema).context("this type has no identity")?;
        let kept = conform(&ty, &values::decode_stored(&ty, request.stored)?, Strays::Drop).unwrap_or_default();
        Ok(wire::UpgradeIdentityResponse {
            identity: Some(wire::Identity { data: encode(&ty, &kept)? }),
            diagnostics: Vec::new(),
        })
    }

    async fn read(&self, request: wire::ReadRequest) -> Result<wire::ReadResponse> {
        let route = self.route(&request.type_name, false)?;
        let inputs = Inputs { prior: decode(&route.ty, &request.state)?, ..Inputs::default() };
        let outcome = self.run(Kind::Read, route, inputs, &request.provider_meta).await;
        Ok(wire::ReadResponse {
            state: encode(&route.ty, &outcome.state)?,
            identity: if outcome.error().is_some() {
                request.identity
            } else {
                self.identity(route, &outcome.state, &request.identity).await?
            },
            diagnostics: diagnostics(&route.ty, outcome.diagnostics),
            private: request.private,
        })
    }

    async fn plan(&self, request: wire::PlanRequest) -> Result<wire::PlanResponse> {
        let route = self.route(&request.type_name, false)?;
        let inputs = Inputs {
            prior: decode(&route.ty, &request.prior)?,
            config: decode(&route.ty, &request.config)?,
            ..Inputs::default()
        };
        let (is_create, is_delete) = (inputs.prior.is_null(), inputs.config.is_null());
        let outcome = if is_delete {
            Outcome::default()
        } else {
            self.run(Kind::Plan, route, inputs, &request.provider_meta).await
        };
        Ok(wire::PlanResponse {
            planned: encode(&route.ty, &outcome.state)?,
            requires_replace: outcome.replace.iter().map(|path| values::path(&route.ty, path)).collect(),
            diagnostics: diagnostics(&route.ty, outcome.diagnostics),
            legacy_type_system: route.schema.legacy,
            identity: request.identity.filter(|_| !is_create),
            private: request.private,
        })
    }

    async fn apply(&self, request: wire::ApplyRequest) -> Result<wire::ApplyResponse> {
        let route = self.route(&request.type_name, false)?;
        let [prior, planned, config] =
            [&request.prior, &request.planned, &request.config].map(|value| decode(&route.ty, value));
        let inputs = Inputs { prior: prior?, planned: planned?, config: config?, ..Inputs::default() };
        let kind = match (inputs.prior.is_null(), inputs.planned.is_null()) {
            (_, true) => Kind::Delete,
            (true, _) => Kind::Create,
            _ => Kind::Update,
        };
        let outcome = match self.overrides.check_planned(self.provider.package.manifest.name()) {
            Ok(()) => self.run(kind, route, inputs, &request.provider_meta).await,
            Err(cause) => Operation::new(kind, &route.name, inputs)
                .refused("The overrides have changed since the plan", cause.to_string()),
        };
        Ok(wire::ApplyResponse {
            state: encode(&route.ty, &outcome.state)?,
            identity: self.identity(route, &outcome.state, &request.identity).await?,
            diagnostics: diagnostics(&route.ty, outcome.diagnostics),
            legacy_type_system: route.schema.legacy,
            private: request.private,
        })
    }

    async fn import(&self, request: wire::ImportRequest) -> Result<wire::ImportResponse> {
        let route = self.route(&request.type_name, false)?;
        let identity = decode_identity(&route.schema, &request.identity)?;
        let inputs = Inputs { id: if identity.is_null() { request.id.into() } else { identity }, ..Inputs::default() };
        let outcome = self.run(Kind::Import, route, inputs, &None).await;
        let imported = wire::import_response::Imported {
            type_name: request.type_name,
            state: encode(&route.ty, &outcome.state)?,
            identity: self.identity(route, &outcome.state, &request.identity).await?,
        };
        let imported = if outcome.state.is_null() { Vec::new() } else { vec![imported] };
        Ok(wire::ImportResponse { imported, diagnostics: diagnostics(&route.ty, outcome.diagnostics) })
    }

    async fn read_data(&self, request: wire::ReadDataRequest) -> Result<wire::StateResponse> {
        let route = self.route(&request.type_name, true)?;
        let inputs = Inputs { config: decode(&route.ty, &request.config)?, ..Inputs::default() };
        let outcome = self.run(Kind::ReadData, route, inputs, &request.provider_meta).await;
        Ok(wire::StateResponse {
            state: encode(&route.ty, &outcome.state)?,
            diagnostics: diagnostics(&route.ty, outcome.diagnostics),
        })
    }
}
