//! Overlay: plugins answer the routed types, and every other call passes to a native provider as it is.

mod binary;
mod child;
mod survey;
pub mod version5;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use futures::StreamExt;
use prost::Message;
use tfwasm_core::codec::{ExtraKeys, conform};
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::kind::TypeKind;
use tfwasm_manifest::Manifest;
use tfwasm_model::schema::object_type;
use tfwasm_model::{Type, Value};
use tfwasm_package::Overlay;
use tfwasm_package::Package;
use tfwasm_runner::{Mode, Runner};
use tokio::sync::{Mutex, OnceCell};
use tonic::Status;

use crate::grpc::{Replies, one};
use crate::{values, wire, wire_schema};
use child::Child;

pub use binary::keep_native;
pub use survey::{native_types, survey};

/// Words in the name of a setting that could make the native provider act as someone else.
const CREDENTIAL_WORDS: [&str; 10] =
    ["token", "secret", "password", "credential", "auth", "assume", "role", "profile", "impersonat", "key"];

#[derive(Default)]
pub struct Relay {
    /// Validation and configuration that the child has not heard yet.
    backlog: Mutex<Backlog>,
    /// A failure to start is kept too, since each attempt may hash a gigabyte.
    child: OnceCell<Result<Child, String>>,
}

#[derive(Default)]
struct Backlog {
    calls: Vec<(String, Bytes)>,
    /// What the child said to them, for the next reply to carry. Errors stay for every reply.
    diagnostics: Vec<wire::Diagnostic>,
}

/// The field of each reply that holds its diagnostics.
fn diagnostics_field(method: &str) -> Option<u32> {
    match method {
        "PlanResourceChange" => Some(4),
        "ApplyResourceChange" => Some(3),
        "UpgradeResourceState"
        | "UpgradeResourceIdentity"
        | "ReadResource"
        | "ImportResourceState"
        | "MoveResourceState" => Some(2),
        "ReadDataSource" | "GenerateResourceConfig" | "GetFunctions" => Some(2),
        _ if method.starts_with("Validate") || method.ends_with("EphemeralResource") || method == "PlanAction" => {
            Some(1)
        }
        _ => None,
    }
}

/// Messages can be extended by appending fields.
fn appended(reply: &[u8], field: u32, diagnostics: &[wire::Diagnostic]) -> Bytes {
    let mut extended = reply.to_vec();
    prost::encoding::message::encode_repeated(field, diagnostics, &mut extended);
    extended.into()
}

fn is_error(diagnostic: &wire::Diagnostic) -> bool {
    diagnostic.severity() == wire::diagnostic::Severity::Error
}

/// Whether the call is the host's or a plugin's to answer.
pub fn is_ours(package: &Package, method: &str, request: &Bytes) -> bool {
    let name = || wire::TypedRequest::decode(request.clone()).map(|request| request.type_name).unwrap_or_default();
    match method {
        "ValidateProviderConfig" | "ConfigureProvider" => true,
        "ValidateDataResourceConfig" | "ReadDataSource" => package.route(TypeKind::DataSource, &name()).is_some(),
        "ValidateResourceConfig"
        | "UpgradeResourceState"
        | "UpgradeResourceIdentity"
        | "ReadResource"
        | "PlanResourceChange"
        | "ApplyResourceChange"
        | "ImportResourceState" => package.route(TypeKind::Resource, &name()).is_some(),
        "MoveResourceState" => wire::MoveRequest::decode(request.clone()).is_ok_and(|moved| {
            package
                .route(TypeKind::Resource, &moved.target_type_name)
                .is_some_and(|route| route.schema.moved_from.contains(&moved.source_type_name))
        }),
        _ => false,
    }
}

/// The stored answers of the native provider, with ours appended: in a map, the later entry wins.
pub fn schema(package: &Package, overlay: &Overlay, method: &str, plans_destroy: bool) -> Result<Option<Vec<u8>>> {
    let (stored, ours) = match method {
        "GetProviderSchema" => (
            overlay.schema()?,
            wire::SchemaResponse {
                provider: None,
                provider_meta: None,
                ..wire_schema::provider(package, plans_destroy)
            }
            .encode_to_vec(),
        ),
        "GetResourceIdentitySchemas" => (overlay.identities()?, wire_schema::identities(package).encode_to_vec()),
        _ => return Ok(None),
    };
    Ok(Some([stored, ours].concat()))
}

/// The native provider's block, cut down to the settings that the manifest knows.
pub fn own_settings(
    manifest: &Manifest,
    native_type: &Type,
    config: &Option<wire::DynamicValue>,
) -> Result<Value, Diagnostic> {
    let refused =
        |detail: String| Diagnostic::error(format!("Invalid argument of the {} provider", manifest.name()), detail);
    let block = values::decode(native_type, config).map_err(|cause| refused(format!("{cause:#}")))?;
    let is_credential =
        |name: &str| CREDENTIAL_WORDS.iter().any(|word| name.contains(word)) && !name.ends_with("endpoint");
    let foreign = block
        .entries()
        .iter()
        .find(|(name, value)| !value.is_zero() && !manifest.provider.contains_key(*name) && is_credential(name));
    if let Some((name, _)) = foreign.filter(|_| !manifest.auth.is_none()) {
        let detail = format!(
            "`{name}` may change who the native provider acts as, and the plugins' host does not know it. Both must act as one identity, so give the credentials in another way, or declare `{name}` in the manifest's [provider]."
        );
        return Err(refused(detail).at(name.as_str().into()));
    }
    conform(&object_type(&manifest.provider), &block, ExtraKeys::Drop)
        .map_err(|mismatch| refused(format!("`{}` {}.", mismatch.path, mismatch.cause)))
}

async fn start(overlay: &Overlay) -> Result<Child> {
    let child = Child::start(&binary::verified(overlay).await?).await?;
    if overlay.native.needs_schema_call {
        child.ask("GetProviderSchema", Bytes::new()).await?;
    }
    Ok(child)
}

impl Relay {
    pub async fn repeat_later(&self, method: &str, request: &Bytes) {
        self.backlog.lock().await.calls.push((method.into(), request.clone()));
    }

    pub async fn stop(&self) {
        if let Some(Ok(child)) = self.child.get() {
            let _ = child.ask("StopProvider", Bytes::new()).await;
        }
    }

    pub async fn shut_down(&self) {
        if let Some(Ok(child)) = self.child.get() {
            child.shut_down().await;
        }
    }

    /// The running child, caught up, and what it has to say.
    async fn ready(&self, runner: &Runner, overlay: &Overlay) -> Result<(&Child, Vec<wire::Diagnostic>)> {
        ensure!(
            !matches!(runner.mode, Mode::Replay(_)),
            "This needs the native provider, whose calls are not recorded, so it cannot be replayed. Unset TFWASM_REPLAY, or keep to routed types."
        );
        ensure!(self.child.initialized() || !runner.provider.stop.is_cancelled(), "Terraform was interrupted.");
        let started =
            self.child.get_or_init(|| async { start(overlay).await.map_err(|cause| format!("{cause:#}")) }).await;
        let child = started.as_ref().map_err(|cause| anyhow!("{cause}"))?;
        let mut backlog = self.backlog.lock().await;
        while let Some((method, request)) = backlog.calls.first().cloned() {
            let reply = child.ask(&method, request).await?;
            let diagnostics = if method == "ConfigureProvider" {
                wire::DiagnosticsResponse::decode(reply)?.diagnostics
            } else {
                wire::ValidateProviderResponse::decode(reply)?.diagnostics
            };
            // They will be shown beside a resource, where the provider block's paths lead nowhere.
            backlog
                .diagnostics
                .extend(diagnostics.into_iter().map(|diagnostic| wire::Diagnostic { attribute: None, ..diagnostic }));
            backlog.calls.remove(0);
        }
        let mut diagnostics = backlog.diagnostics.clone();
        if matches!(runner.mode, Mode::Record(_)) {
            let detail = "This run needs the native provider, whose calls are not recorded. Keep to routed types.";
            diagnostics.extend(values::diagnostics(
                &Type::Dynamic,
                vec![Diagnostic::warning("The cassette will not replay", detail)],
            ));
        }
        backlog.diagnostics.retain(is_error);
        Ok((child, diagnostics))
    }

    pub async fn pass(
        &self,
        runner: &Runner,
        overlay: &Overlay,
        method: &str,
        request: Bytes,
    ) -> Result<Replies, Status> {
        let passed = async {
            let (child, diagnostics) = self.ready(runner, overlay).await?;
            let refusal = diagnostics.iter().find(|diagnostic| is_error(diagnostic));
            match (diagnostics_field(method), refusal) {
                (Some(field), Some(_)) => Ok(one(appended(&[], field, &diagnostics))),
                (Some(field), None) => Ok(one(appended(&child.ask(method, request).await?, field, &diagnostics))),
                (None, Some(refusal)) => Err(anyhow!("{}: {}", refusal.summary, refusal.detail)),
                (None, None) => Ok(child.stream(method, request).await.context("the native provider failed")?.boxed()),
            }
        };
        passed.await.or_else(|cause: anyhow::Error| {
            let failure = Diagnostic::error("The native provider cannot answer", format!("{cause:#}"));
            let field = diagnostics_field(method).ok_or_else(|| Status::unknown(failure.to_string()))?;
            Ok(one(appended(&[], field, &values::diagnostics(&Type::Dynamic, vec![failure]))))
        })
    }
}
