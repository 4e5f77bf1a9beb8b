//! A native provider's calls as operations, and its replies as outcomes. Private bytes and identities are left out,
//! since only the provider itself would need them.

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use prost::Message;
use tfwasm_core::codec::{ExtraKeys, conform, with_empty_blocks};
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_model::schema::Schema;
use tfwasm_model::{Path, Type, Value};
use tfwasm_system::digest::sha256;

use super::is_error;
use super::types::NativeType;
use crate::values::{self, decode, encode};
use crate::wire::{self, attribute_path::step::Selector};

pub struct Asked {
    pub operation: Operation,
    /// For a function, that of its result.
    pub native: NativeType,
    /// The answer, where any provider would give it. Only another is recorded.
    pub usual: Option<Value>,
}

/// Whether a replay may answer with success and nothing else. What these could refuse, the recorded calls show.
pub fn needs_no_recording(method: &str) -> bool {
    method.starts_with("Validate")
        || ["PlanAction", "RenewEphemeralResource", "CloseEphemeralResource", "GetFunctions"].contains(&method)
}

fn ask(
    types: &mut wire::SchemaIndex,
    kind: Kind,
    name: &str,
    inputs: impl FnOnce(&Type) -> Result<Inputs>,
) -> Result<Asked> {
    let native = types.native_type(kind.type_kind(), name)?;
    Ok(Asked { operation: Operation::new(kind, name, inputs(&native.ty)?), native, usual: None })
}

fn ask_upgrade(
    types: &mut wire::SchemaIndex,
    name: &str,
    source: &str,
    version: i64,
    stored: Option<wire::RawState>,
) -> Result<Asked> {
    // Only the provider knows which parts of an older state are secret.
    let id =
        format!("{source} {version} {:.16}", sha256(&stored.as_ref().map(Message::encode_to_vec).unwrap_or_default()));
    let mut asked = ask(types, Kind::Upgrade, name, |_| Ok(Inputs { id: id.into(), ..Inputs::default() }))?;
    let NativeType { schema, ty } = &asked.native;
    if name == source && version == i64::from(schema.version) {
        let state = conform(ty, &values::decode_stored(ty, stored)?, ExtraKeys::Drop).unwrap_or_default();
        asked.operation.inputs = Inputs { prior: state.clone(), ..Inputs::default() };
        asked.usual = Some(with_empty_blocks(&schema.attributes, state));
    }
    Ok(asked)
}

fn ask_function(types: &wire::SchemaIndex, request: wire::CallRequest) -> Result<Asked> {
    let function = wire::Function::decode(
        &types.functions.get(&request.name).context("the native provider has no such function")?[..],
    )?;
    let parameters = function.parameters.iter().chain(function.variadic.iter().cycle());
    let argument = |(argument, parameter): (_, &wire::function::Parameter)| {
        decode(&serde_json::from_slice(&parameter.r#type)?, &Some(argument))
    };
    let id = request.arguments.into_iter().zip(parameters).map(argument).collect::<Result<_>>()?;
    let native = NativeType {
        schema: Schema::default(),
        ty: serde_json::from_slice(&function.result.unwrap_or_default().r#type)?,
    };
    Ok(Asked {
        operation: Operation::new(Kind::Call, &request.name, Inputs { id, ..Inputs::default() }),
        native,
        usual: None,
    })
}

impl Asked {
    pub fn of(types: &mut wire::SchemaIndex, method: &str, request: Bytes) -> Result<Asked> {
        let blank = Inputs::default;
        let configured = |types: &mut wire::SchemaIndex, kind, request| {
            let wire::ValueRequest { type_name, value } = Message::decode(request)?;
            ask(types, kind, &type_name, |ty| Ok(Inputs { config: decode(ty, &value)?, ..blank() }))
        };
        match method {
            "ReadDataSource" => configured(types, Kind::ReadData, request),
            "OpenEphemeralResource" => configured(types, Kind::Open, request),
            "InvokeAction" => configured(types, Kind::Invoke, request),
            "CallFunction" => ask_function(types, Message::decode(request)?),
            "ReadResource" => {
                let read = wire::ReadRequest::decode(request)?;
                ask(types, Kind::Read, &read.type_name, |ty| Ok(Inputs { prior: decode(ty, &read.state)?, ..blank() }))
            }
            "PlanResourceChange" => {
                let plan = wire::PlanRequest::decode(request)?;
                let asked = ask(types, Kind::Plan, &plan.type_name, |ty| {
                    Ok(Inputs { prior: decode(ty, &plan.prior)?, config: decode(ty, &plan.config)?, ..blank() })
                })?;
                Ok(Asked { usual: asked.operation.inputs.config.is_null().then_some(Value::Null), ..asked })
            }
            "ApplyResourceChange" => {
                let apply = wire::ApplyRequest::decode(request)?;
                let mut asked = ask(types, Kind::Update, &apply.type_name, |ty| {
                    Ok(Inputs { prior: decode(ty, &apply.prior)?, config: decode(ty, &apply.config)?, ..blank() })
                })?;
                if decode(&asked.native.ty, &apply.planned)?.is_null() {
                    (asked.operation.kind, asked.operation.inputs.config) = (Kind::Delete, Value::Null);
                } else if asked.operation.inputs.prior.is_null() {
                    asked.operation.kind = Kind::Create;
                }
                Ok(asked)
            }
            "ImportResourceState" => {
                let import = wire::ImportRequest::decode(request)?;
                let id = import
                    .identity
                    .map_or(import.id, |identity| format!("identity {:.16}", sha256(&identity.encode_to_vec())));
                ask(types, Kind::Import, &import.type_name, |_| Ok(Inputs { id: id.into(), ..blank() }))
            }
            "UpgradeResourceState" => {
                let wire::UpgradeRequest { type_name, version, stored } = Message::decode(request)?;
                ask_upgrade(types, &type_name, &type_name, version, stored)
            }
            "MoveResourceState" => {
                let moved = wire::MoveRequest::decode(request)?;
                ask_upgrade(
                    types,
                    &moved.target_type_name,
                    &moved.source_type_name,
                    moved.source_version,
                    moved.source_state,
                )
            }
            _ => bail!("a native provider's {method} is neither recorded nor replayed"),
        }
    }

    /// From the last message of the reply.
    pub fn outcome(&self, reply: Bytes) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let (state, found) = match self.operation.kind {
            Kind::Plan => {
                let plan = wire::PlanResponse::decode(reply)?;
                (outcome.replace, outcome.is_relaxed) =
                    (plan.requires_replace.iter().map(path).collect(), plan.legacy_type_system);
                // The legacy SDK lists them in any order.
                outcome.replace.sort_by_key(Path::to_string);
                (plan.planned, plan.diagnostics)
            }
            Kind::Create | Kind::Update | Kind::Delete => {
                let applied = wire::ApplyResponse::decode(reply)?;
                outcome.is_relaxed = applied.legacy_type_system;
                (applied.state, applied.diagnostics)
            }
            Kind::Import => {
                let import = wire::ImportResponse::decode(reply)?;
                (
                    import
                        .imported
                        .into_iter()
                        .find(|own| own.type_name == self.operation.type_name)
                        .and_then(|own| own.state),
                    import.diagnostics,
                )
            }
            Kind::Open => wire::OpenResponse::decode(reply).map(|opened| (opened.result, opened.diagnostics))?,
            Kind::Invoke => (None, wire::InvokeEvent::decode(reply)?.completed.unwrap_or_default().diagnostics),
            Kind::Call => {
                let called = wire::CallResponse::decode(reply)?;
                outcome
                    .diagnostics
                    .extend(called.failure.map(|failure| Diagnostic::error("The function failed", failure.text)));
                (called.result, Vec::new())
            }
            _ => wire::StateResponse::decode(reply).map(|read| (read.state, read.diagnostics))?,
        };
        for found in found {
            let of_its_severity = if is_error(&found) { Diagnostic::error } else { Diagnostic::warning };
            outcome.diagnostics.push(
                of_its_severity(found.summary, found.detail).at(found.attribute.as_ref().map(path).unwrap_or_default()),
            );
        }
        Ok(Outcome { state: decode(&self.native.ty, &state)?, ..outcome })
    }

    pub fn reply(&self, outcome: Outcome) -> Result<Vec<u8>> {
        let (ty, legacy_type_system) = (&self.native.ty, outcome.is_relaxed);
        let failure =
            outcome.error().map(|error| wire::call_response::Failure { text: error.detail.clone(), argument: None });
        let (state, diagnostics) = (encode(ty, &outcome.state)?, values::diagnostics(ty, outcome.diagnostics));
        Ok(match self.operation.kind {
            Kind::Plan => {
                let requires_replace = outcome.replace.iter().map(|path| values::path(ty, path)).collect();
                wire::PlanResponse {
                    planned: state,
                    requires_replace,
                    diagnostics,
                    legacy_type_system,
                    ..Default::default()
                }
                .encode_to_vec()
            }
            Kind::Create | Kind::Update | Kind::Delete => {
                wire::ApplyResponse { state, diagnostics, legacy_type_system, ..Default::default() }.encode_to_vec()
            }
            Kind::Import => {
                let own = wire::import_response::Imported {
                    type_name: self.operation.type_name.clone(),
                    state,
                    ..Default::default()
                };
                wire::ImportResponse {
                    imported: Vec::from_iter((!outcome.state.is_null()).then_some(own)),
                    diagnostics,
                }
                .encode_to_vec()
            }
            Kind::Open => wire::OpenResponse { result: state, diagnostics, ..Default::default() }.encode_to_vec(),
            Kind::Invoke => {
                wire::InvokeEvent { progress: None, completed: Some(wire::DiagnosticsResponse { diagnostics }) }
                    .encode_to_vec()
            }
            Kind::Call => wire::CallResponse { result: state, failure }.encode_to_vec(),
            _ => wire::StateResponse { state, diagnostics }.encode_to_vec(),
        })
    }
}

fn path(path: &wire::AttributePath) -> Path {
    let step = |selector: &Selector| match selector {
        Selector::Name(name) | Selector::Key(name) => name.clone(),
        Selector::Index(index) => index.to_string(),
    };
    path.steps.iter().filter_map(|step| step.selector.as_ref()).map(step).collect()
}
