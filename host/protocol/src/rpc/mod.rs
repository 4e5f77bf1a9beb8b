//! Answers the calls that the host and its plugins serve.

mod actions;
mod changes;
mod ephemerals;
mod functions;
mod lists;
mod provider;
mod states;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use bytes::Bytes;
use prost::Message;
use tfwasm_core::kind::TypeKind;
use tfwasm_core::operation::Outcome;
use tfwasm_model::schema::object_type;
use tfwasm_package::{Package, Route};
use tfwasm_runner::{Planned, Runner};

use crate::grpc::{Replies, one};
use crate::overrides::Overrides;
use crate::plan_notes::PlanNotes;
use crate::values::{decode, decode_identity, encode_identity};
use crate::{wire, wire_schema};

pub struct Calls {
    pub runner: Runner,
    overrides: Overrides,
    plan_notes: PlanNotes,
    /// Only the process that makes a plan refreshes, and never the one that applies it.
    has_refreshed: AtomicBool,
}

impl Calls {
    pub fn new(runner: Runner, overrides: Overrides) -> Calls {
        let plan_notes = PlanNotes::new(runner.provider.package.manifest.name());
        Calls { runner, overrides, plan_notes, has_refreshed: false.into() }
    }

    pub fn package(&self) -> &Package {
        &self.runner.provider.package
    }

    /// A native provider need not expect a destroy plan, so it gets one only where overrides must be marked in it.
    pub fn plans_destroy(&self) -> bool {
        self.package().overlay.is_none() || !self.overrides.types.is_empty()
    }

    /// None for a method that no plugin can serve.
    pub async fn answer(self: &Arc<Self>, method: &str, request: Bytes) -> Result<Option<Replies>> {
        Ok(Some(one(match method {
            "ListResource" => return self.list(Message::decode(request)?).map(Some),
            "InvokeAction" => return self.invoke(Message::decode(request)?).map(Some),
            "GetFunctions" => {
                wire::FunctionsResponse { functions: wire_schema::functions(self.package()) }.encode_to_vec()
            }
            "CallFunction" => self.call(Message::decode(request)?).await?.encode_to_vec(),
            "ValidateListResourceConfig" => {
                self.check(Message::decode(request)?, TypeKind::List).await?.encode_to_vec()
            }
            "ValidateEphemeralResourceConfig" => {
                self.check(Message::decode(request)?, TypeKind::Ephemeral).await?.encode_to_vec()
            }
            "ValidateActionConfig" => self.check(Message::decode(request)?, TypeKind::Action).await?.encode_to_vec(),
            "PlanAction" => self.plan_action(Message::decode(request)?).await?.encode_to_vec(),
            "GenerateResourceConfig" => self.generate_config(Message::decode(request)?).await?.encode_to_vec(),
            "OpenEphemeralResource" => self.open(Message::decode(request)?).await?.encode_to_vec(),
            "RenewEphemeralResource" => self.renew(Message::decode(request)?).await?.encode_to_vec(),
            "CloseEphemeralResource" => self.close(Message::decode(request)?).await?.encode_to_vec(),
            "ValidateProviderConfig" => self.validate_provider(Message::decode(request)?)?.encode_to_vec(),
            "ConfigureProvider" => self.configure(Message::decode(request)?).await?.encode_to_vec(),
            "ValidateResourceConfig" => {
                self.validate(Message::decode(request)?, TypeKind::Resource).await?.encode_to_vec()
            }
            "ValidateDataResourceConfig" => {
                self.validate(Message::decode(request)?, TypeKind::DataSource).await?.encode_to_vec()
            }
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
        })))
    }

    fn route(&self, kind: TypeKind, name: &str) -> Result<&Arc<Route>> {
        self.package().route(kind, name).with_context(|| format!("this provider has no type {name}"))
    }

    fn with_meta(&self, meta: &Option<wire::DynamicValue>) -> Planned {
        let meta = decode(&object_type(&self.package().manifest.provider_meta), meta).unwrap_or_default();
        Planned { meta, ..Planned::default() }
    }

    /// That of the outcome's object. Any warning is added to the outcome.
    async fn identity(
        &self,
        route: &Route,
        outcome: &mut Outcome,
        prior: &Option<wire::Identity>,
    ) -> Result<Option<wire::Identity>> {
        let prior = decode_identity(&route.schema, prior).unwrap_or_default();
        let identity = self.runner.identity(route, &outcome.state, &prior).await;
        outcome.diagnostics.extend(identity.diagnostics);
        encode_identity(&route.schema, &identity.state)
    }
}
