//! Passes a call on to the native provider, which starts when it is first needed.

use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use prost::Message;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_model::Type;
use tfwasm_package::Overlay;
use tfwasm_runner::cassette::Recorder;
use tfwasm_runner::{Mode, Runner};
use tfwasm_system::log;
use tokio::sync::{Mutex, OnceCell};
use tonic::Status;

use super::calls::needs_no_recording;
use super::child::Child;
use super::recording::NativeCalls;
use super::{binary, is_error};
use crate::grpc::{Replies, one};
use crate::{values, wire};

#[derive(Default)]
pub struct Relay {
    /// Validation and configuration that the child has not heard yet.
    backlog: Mutex<Backlog>,
    /// A failure to start is kept too, since each attempt may hash a gigabyte.
    child: OnceCell<Result<Child, String>>,
    calls: OnceLock<Result<NativeCalls, String>>,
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

async fn start(overlay: &Overlay) -> Result<Child> {
    let child = Child::start(&binary::verified(overlay).await?).await?;
    if overlay.native.needs_schema_call {
        child.ask("GetProviderSchema", Bytes::new()).await?;
    }
    Ok(child)
}

impl Relay {
    fn calls(&self, runner: &Runner, overlay: &Overlay) -> Result<&NativeCalls> {
        let open =
            || NativeCalls::open(overlay, &runner.provider.options().redact).map_err(|cause| format!("{cause:#}"));
        self.calls.get_or_init(open).as_ref().map_err(|cause| anyhow!("{cause}"))
    }

    /// For a call about the provider block.
    pub async fn repeat_later(&self, runner: &Runner, overlay: &Overlay, method: &str, request: &Bytes) -> Result<()> {
        self.backlog.lock().await.calls.push((method.into(), request.clone()));
        if method == "ConfigureProvider" && !matches!(runner.mode, Mode::Live) {
            let block = self.calls(runner, overlay)?.configure(request.clone())?;
            if let Mode::Record(recorder) = &runner.mode {
                recorder.note_endpoints(block.entries().iter().map(|(name, value)| (name.as_str(), value.to_string())));
            }
        }
        Ok(())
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
        let diagnostics = backlog.diagnostics.clone();
        backlog.diagnostics.retain(is_error);
        Ok((child, diagnostics))
    }

    async fn answer(&self, runner: &Runner, overlay: &Overlay, method: &str, messages: Vec<Bytes>) -> Result<Replies> {
        let request = messages.first().cloned().unwrap_or_default();
        match &runner.mode {
            _ if method == "GenerateResourceConfig"
                && (!overlay.native.generates_config || !matches!(runner.mode, Mode::Live)) =>
            {
                return Ok(one(self.calls(runner, overlay)?.generate_config(request)?));
            }
            Mode::Replay(_) if needs_no_recording(method) => return Ok(one(Bytes::new())),
            Mode::Replay(player) => return Ok(one(self.calls(runner, overlay)?.replay(player, method, request)?)),
            _ => {}
        }
        let (child, mut diagnostics) = self.ready(runner, overlay).await?;
        let field = diagnostics_field(method);
        if let Some(refusal) = diagnostics.iter().find(|diagnostic| is_error(diagnostic)) {
            return Ok(one(appended(
                &[],
                field.with_context(|| format!("{}: {}", refusal.summary, refusal.detail))?,
                &diagnostics,
            )));
        }
        let recorder = match &runner.mode {
            Mode::Record(recorder) if !needs_no_recording(method) => Some(recorder),
            _ => None,
        };
        let Some(field) = field else {
            let replies = child.stream(method, messages).await.context("the native provider failed")?;
            let Some(recorder) = recorder else { return Ok(replies.boxed()) };
            let replies: Vec<Bytes> = replies.try_collect().await?;
            self.record(runner, overlay, recorder, method, [request, replies.last().cloned().unwrap_or_default()])
                .await;
            return Ok(futures::stream::iter(replies).map(Ok).boxed());
        };
        let reply = child.ask(method, request.clone()).await?;
        if let Some(recorder) = recorder {
            diagnostics.extend(self.record(runner, overlay, recorder, method, [request, reply.clone()]).await);
        }
        Ok(one(appended(&reply, field, &diagnostics)))
    }

    /// Gives a warning if it cannot, since an error would taint an object that is sound.
    async fn record(
        &self,
        runner: &Runner,
        overlay: &Overlay,
        recorder: &Recorder,
        method: &str,
        [request, reply]: [Bytes; 2],
    ) -> Vec<wire::Diagnostic> {
        let recorded = async {
            self.calls(runner, overlay)?
                .record(recorder, self.ready(runner, overlay).await?.0, method, request, reply)
                .await
        };
        let Err(cause) = recorded.await else { return Vec::new() };
        log::error(&format!("{cause:#}"));
        values::diagnostics(
            &Type::Dynamic,
            vec![Diagnostic::warning("The cassette is incomplete", format!("{cause:#}"))],
        )
    }

    pub async fn pass(
        &self,
        runner: &Runner,
        overlay: &Overlay,
        method: &str,
        messages: Vec<Bytes>,
    ) -> Result<Replies, Status> {
        let passed = self.answer(runner, overlay, method, messages);
        passed.await.or_else(|cause: anyhow::Error| {
            let failure = Diagnostic::error("The native provider cannot answer", format!("{cause:#}"));
            let field = diagnostics_field(method).ok_or_else(|| Status::unknown(failure.to_string()))?;
            Ok(one(appended(&[], field, &values::diagnostics(&Type::Dynamic, vec![failure]))))
        })
    }
}
