//! One provider process's state, and the choice of who answers each call.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use prost::Message;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::text::printable;
use tfwasm_model::Type;
use tfwasm_package::Package;
use tfwasm_runner::{Mode, Runner};
use tfwasm_system::log;
use tfwasm_system::timing::blocking;
use tokio::sync::RwLock;
use tonic::Status;

use crate::grpc::{Replies, Service, one};
use crate::overlay::{self, Relay};
use crate::overrides::Overrides;
use crate::rpc::Calls;
use crate::{schema_answers, values, wire};

pub struct Server {
    /// A provider that cannot start still answers, so that the user reads why.
    started: Result<Arc<Calls>, Diagnostic>,
    relay: Relay,
    /// Each apply in progress holds it for reading.
    applying: RwLock<()>,
    has_shut_down: AtomicBool,
}

async fn start(folder: &Path) -> Result<Calls> {
    let mut package = Package::installed(folder)?;
    let overrides = Overrides::load()?.only_for(&package);
    overrides.apply(&mut package).await?;
    Ok(Calls::new(Runner::from_environment(package)?, overrides))
}

fn log_failure(done: Result<()>) {
    done.unwrap_or_else(|cause| log::error(&format!("{cause:#}")));
}

impl Server {
    pub async fn open(folder: &Path) -> Server {
        let started = start(folder).await.map(Arc::new);
        let started = started
            .map_err(|cause| Diagnostic::error("The provider cannot start", printable(&format!("{cause:#}"), 8000)));
        Server { started, relay: Relay::default(), applying: RwLock::default(), has_shut_down: false.into() }
    }

    pub fn has_shut_down(&self) -> bool {
        self.has_shut_down.load(Ordering::Relaxed)
    }

    pub async fn stop(&self) {
        self.started.iter().for_each(|calls| calls.runner.provider.stop.cancel());
        self.relay.stop().await;
    }

    /// Also when Terraform has been killed. Writes that have been sent get their answers first, for the journal.
    pub async fn end(&self) {
        let Ok(Calls { runner, .. }) = self.started.as_deref() else { return };
        runner.provider.stop.cancel();
        drop(self.applying.write().await);
        if let Mode::Record(recorder) = &runner.mode {
            log_failure(blocking(|| recorder.finish()));
        }
        self.relay.shut_down().await;
    }

    /// Terraform waits for this answer, but not long for the exit.
    async fn shut_down(&self) {
        self.end().await;
        self.started.iter().for_each(|calls| log_failure(calls.runner.provider.journal().shut_down()));
        self.has_shut_down.store(true, Ordering::Relaxed);
    }
}

#[async_trait]
impl Service for Server {
    async fn answer(&self, method: &str, messages: Vec<Bytes>) -> Result<Replies, Status> {
        let request = messages.first().cloned().unwrap_or_default();
        let calls = match (method, &self.started) {
            ("StopProvider", _) => {
                self.stop().await;
                return Ok(one(Bytes::new()));
            }
            ("Shutdown", _) => {
                self.shut_down().await;
                return Ok(one(Bytes::new()));
            }
            ("GetProviderSchema", Err(fault)) => {
                let diagnostics = values::diagnostics(&Type::Dynamic, vec![fault.clone()]);
                return Ok(one(wire::SchemaResponse { diagnostics, ..Default::default() }.encode_to_vec()));
            }
            (_, Err(fault)) => return Err(Status::failed_precondition(fault.to_string())),
            (_, Ok(calls)) => calls,
        };
        let failed = |cause: anyhow::Error| Status::invalid_argument(format!("{cause:#}"));
        if let Some(schemas) = schema_answers::answer(calls.package(), method, calls.plans_destroy()).map_err(failed)? {
            return Ok(one(schemas));
        }
        if let Some(native) = &calls.package().overlay {
            if !overlay::is_ours(calls.package(), method, &request) {
                return self.relay.pass(&calls.runner, native, method, messages).await;
            }
            if matches!(method, "ValidateProviderConfig" | "ConfigureProvider") {
                self.relay.repeat_later(&calls.runner, native, method, &request).await.map_err(failed)?;
            }
        }
        let _applying = if method == "ApplyResourceChange" { Some(self.applying.read().await) } else { None };
        calls.answer(method, request).await.map_err(failed)?.ok_or_else(|| Status::unimplemented(method))
    }
}
