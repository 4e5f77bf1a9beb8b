//! Records a native provider's calls, and replays them.

use anyhow::{Context, Result};
use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::kind::TypeKind;
use tfwasm_core::nested::{beside, elements, map_elements};
use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_core::plan::generate;
use tfwasm_core::secrets::{RedactedName, Secrets, holds_credential};
use tfwasm_model::Value;
use tfwasm_model::schema::{Attribute, Attributes, Mode, Nesting};
use tfwasm_package::Overlay;
use tfwasm_runner::cassette::{Player, Record, Recorder};
use tfwasm_system::timing::blocking;

use super::calls::Asked;
use super::child::Child;
use super::stored::{Block, compact};
use super::types::NativeType;
use crate::values::{decode, encode};
use crate::wire;

/// What is needed to understand a native provider's calls.
pub struct NativeCalls {
    types: Mutex<wire::SchemaIndex>,
    block: Mutex<Block>,
    redact: Vec<RedactedName>,
}

impl NativeCalls {
    pub fn open(overlay: &Overlay, redact: &[RedactedName]) -> Result<NativeCalls> {
        let types = wire::SchemaIndex::decode(&overlay.schema()?[..])?;
        Ok(NativeCalls { types: types.into(), block: Mutex::default(), redact: redact.to_vec() })
    }

    /// Gives the provider block.
    pub fn configure(&self, request: Bytes) -> Result<Value> {
        let provider = NativeType::of(&Message::decode(self.types.lock().provider())?)?;
        let block = decode(&provider.ty, &wire::ConfigureRequest::decode(request)?.config)?;
        *self.block.lock() = Block::of(&provider.schema.attributes, &block);
        Ok(block)
    }

    /// The operation as a cassette has it, but for its secrets.
    fn stored(&self, Asked { operation, native, .. }: &Asked) -> (Operation, Secrets) {
        let secrets = Secrets::new(&operation.type_name, &self.redact);
        let [prior, config, _] =
            operation.inputs.objects().map(|object| compact(&native.schema.attributes, object, &secrets));
        // A function is the same under any provider block, and so is an upgrade.
        let settings = if matches!(operation.kind, Kind::Call | Kind::Upgrade) {
            Value::Null
        } else {
            self.block.lock().settings.clone()
        };
        let settings = Some(settings).filter(|settings| !settings.is_empty()).unwrap_or_default();
        (
            Operation { inputs: Inputs { prior, config, settings, ..operation.inputs.clone() }, ..operation.clone() },
            secrets,
        )
    }

    pub fn replay(&self, player: &Player, method: &str, request: Bytes) -> Result<Vec<u8>> {
        let asked = Asked::of(&mut self.types.lock(), method, request)?;
        let ((operation, secrets), attributes) = (self.stored(&asked), &asked.native.schema.attributes);
        // A state is upgraded even by a command that does nothing else, and may have no cassette.
        let outcome = match (player.claim_native(attributes, &operation), &asked.usual) {
            (Ok(replay), _) => replay.outcome(&asked.native.ty, attributes),
            (Err(_), Some(usual)) => Outcome::of(usual.clone()),
            (Err(failure), None) => {
                let refusal =
                    Diagnostic::error("The cassette does not have this operation", secrets.redact(&failure.message));
                Outcome::of(asked.operation.inputs.prior.clone()).with(refusal.at(failure.path))
            }
        };
        asked.reply(outcome)
    }

    pub async fn record(
        &self,
        recorder: &Recorder,
        child: &Child,
        method: &str,
        request: Bytes,
        reply: Bytes,
    ) -> Result<()> {
        let asked = Asked::of(&mut self.types.lock(), method, request.clone())?;
        let outcome = asked.outcome(reply.clone())?;
        self.write(recorder, &asked, &outcome)?;
        if !matches!(asked.operation.kind, Kind::Create | Kind::Update) || outcome.error().is_some() {
            return Ok(());
        }
        // A run that someone adds later would plan the same configuration again, so that is asked now.
        let (apply, applied) = (wire::ApplyRequest::decode(request)?, wire::ApplyResponse::decode(reply)?);
        let proposed = proposed(&asked.native.schema.attributes, &outcome.state, &asked.operation.inputs.config);
        let again = wire::PlanRequest {
            type_name: apply.type_name,
            prior: applied.state,
            proposed: encode(&asked.native.ty, &proposed)?,
            config: apply.config,
            private: applied.private,
            provider_meta: apply.provider_meta,
            capabilities: Some(wire::ClientCapabilities { write_only_attributes_allowed: true }),
            identity: applied.identity,
        };
        let again = Bytes::from(again.encode_to_vec());
        let asked = Asked::of(&mut self.types.lock(), "PlanResourceChange", again.clone())?;
        let planned = asked.outcome(child.ask("PlanResourceChange", again).await?)?;
        if planned.state == outcome.state && planned.error().is_none() {
            self.write(recorder, &asked, &planned)
        } else {
            Ok(())
        }
    }

    fn write(&self, recorder: &Recorder, asked: &Asked, outcome: &Outcome) -> Result<()> {
        if asked.usual.as_ref() == Some(&outcome.state) && outcome.error().is_none() {
            return Ok(());
        }
        let ((operation, secrets), Inputs { prior, config, .. }) = (self.stored(asked), &asked.operation.inputs);
        let unchanged = !prior.is_null() && outcome.state == *prior;
        let state = match operation.kind {
            _ if unchanged => Value::Null,
            Kind::Call => outcome.state.clone(),
            _ => compact(&asked.native.schema.attributes, &outcome.state, &secrets),
        };
        let given = state.entries().iter().filter(|(name, _)| operation.kind == Kind::Open && config[name].is_null());
        given.for_each(|(_, value)| secrets.learn(value));
        let record = Record {
            native: true,
            unchanged,
            legacy: outcome.is_relaxed,
            ..Record::new(operation, Outcome { state, ..outcome.clone() })
        };
        // Only those that it holds, so that the placeholders' numbers do not depend on the environment.
        let text = serde_json::to_string(&record)?;
        for credential in &self.block.lock().credentials {
            if holds_credential(&text, credential) {
                secrets.learn(&credential.as_str().into());
            }
        }
        blocking(|| recorder.write(record, &secrets))
    }

    /// For a provider that cannot do so itself. Terraform asks for all types or for none.
    pub fn generate_config(&self, request: Bytes) -> Result<Vec<u8>> {
        let wire::ValueRequest { type_name, value } = Message::decode(request)?;
        let mut native = self
            .types
            .lock()
            .native_type(TypeKind::Resource, &type_name)
            .context("cannot generate its configuration")?;
        // Only the legacy SDK lets a configuration set `id`.
        if let Some(id) = native.schema.attributes.get_mut("id").filter(|id| id.mode == Mode::OptionalComputed) {
            id.mode = Mode::Computed;
        }
        let state = decode(&native.ty, &value)?;
        Ok(wire::StateResponse {
            state: encode(&native.ty, &generate::arguments(&native.schema, &state))?,
            diagnostics: Vec::new(),
        }
        .encode_to_vec())
    }
}

/// What Terraform would propose: the configuration, with the state's value for each computed attribute that it leaves out.
fn proposed(attributes: &Attributes, prior: &Value, config: &Value) -> Value {
    let member = |name: &str, attribute: &Attribute| match (&attribute.nested, &config[name]) {
        _ if attribute.write_only => Value::Null,
        (_, Value::Null) if attribute.is_computed() => prior[name].clone(),
        // The elements of a set have no place to be paired by, and this state has just been made from this configuration.
        (Some(nested), _) if nested.nesting == Nesting::Set => prior[name].clone(),
        (Some(nested), configured) => {
            let steps = elements(nested, configured);
            map_elements(nested, configured, |position, element| {
                proposed(&nested.attributes, beside(nested, &prior[name], &steps[position].0), element)
            })
        }
        (None, configured) => configured.clone(),
    };
    attributes.iter().map(|(name, attribute)| (name.clone(), member(name, attribute))).collect()
}
