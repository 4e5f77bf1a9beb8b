//! One provider process's state, and the choice of who answers each call.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail, ensure};
use bytes::Bytes;
use prost::Message;
use tfwasm_model::Type;
use tonic::Status;

use super::grpc::Replies;
use super::overlay::{self, Relay};
use super::rpc::{Calls, one};
use super::{values, wire};
use crate::cassette::Mode;
use crate::diagnostic::Diagnostic;
use crate::lifecycle::{Options, Provider};
use crate::package::Package;
use crate::package::overrides::Overrides;
use crate::{files, log};

pub struct Server {
    /// A provider that cannot start still answers, so that the user reads why.
    started: Result<(Provider, Overrides), Diagnostic>,
    relay: Relay,
    /// It was configured and has applied nothing, so it has served a plan.
    has_only_planned: AtomicBool,
    has_shut_down: AtomicBool,
}

async fn start(folder: &Path) -> Result<(Provider, Overrides)> {
    let mut package = Package::installed(folder)?;
    let overrides = Overrides::load()?.only_for(&package);
    overrides.apply(&mut package).await?;
    let mode = Mode::from_environment(package.manifest.name())?;
    let guards_warn = match std::env::var("TFWASM_GUARDS").unwrap_or_default().as_str() {
        "" | "error" => false,
        "warn" => true,
        other => bail!("TFWASM_GUARDS is {other:?}. Set it to warn, or unset it."),
    };
    let journal = (!matches!(mode, Mode::Replay(_))).then(|| files::data_folder().join("journal"));
    let redact = std::env::var("TFWASM_REDACT").unwrap_or_default();
    for entry in redact.split(',').map(str::trim) {
        let is_block = |name: &str| {
            package.routes().any(|route| route.schema.attributes.get(name).is_some_and(|found| found.nested.is_some()))
        };
        let is_path = entry.split_once('.').is_some_and(|(owner, name)| name.contains('.') || is_block(owner));
        ensure!(
            !is_path,
            "TFWASM_REDACT has {entry:?}, which is not NAME or TYPE.NAME. Name a block's member without its block, and a data source without `data.`."
        );
    }
    Ok((Provider::new(package, Options { mode, journal, guards_warn, redact, never_settles: false }), overrides))
}

impl Server {
    pub async fn open(folder: &Path) -> Server {
        let started = start(folder).await.map_err(|cause| {
            Diagnostic::error("The provider cannot start", crate::text::printable(&format!("{cause:#}"), 8000))
        });
        Server { started, relay: Relay::default(), has_only_planned: false.into(), has_shut_down: false.into() }
    }

    pub fn has_shut_down(&self) -> bool {
        self.has_shut_down.load(Ordering::Relaxed)
    }

    pub async fn stop(&self) {
        self.started.iter().for_each(|(provider, _)| provider.stop.cancel());
        self.relay.stop().await;
    }

    pub async fn shut_down(&self) {
        let Ok((provider, overrides)) = &self.started else { return };
        let noted = self
            .has_only_planned
            .swap(false, Ordering::Relaxed)
            .then(|| overrides.note_plan(provider.package.manifest.name()));
        let recorded = if let Mode::Record(recorder) = &provider.options.mode { recorder.finish().err() } else { None };
        recorded.into_iter().chain(noted.and_then(Result::err)).for_each(|cause| log::error(&format!("{cause:#}")));
        self.relay.shut_down().await;
    }

    pub async fn answer(&self, method: &str, request: Bytes) -> Result<Replies, Status> {
        let (provider, overrides) = match (method, &self.started) {
            ("StopProvider", _) => {
                self.stop().await;
                return Ok(one(Bytes::new()));
            }
            ("Shutdown", _) => {
                // Terraform waits for this answer, but not long for the exit.
                self.shut_down().await;
                self.has_shut_down.store(true, Ordering::Relaxed);
                return Ok(one(Bytes::new()));
            }
            ("GetProviderSchema", Err(fault)) => {
                return Ok(one(wire::SchemaResponse {
                    diagnostics: values::diagnostics(&Type::Dynamic, vec![fault.clone()]),
                    ..Default::default()
                }
                .encode_to_vec()));
            }
            (_, Err(fault)) => return Err(Status::failed_precondition(fault.to_string())),
            (_, Ok(started)) => started,
        };
        if matches!(method, "ConfigureProvider" | "ApplyResourceChange") {
            self.has_only_planned.store(method == "ConfigureProvider", Ordering::Relaxed);
        }
        let failed = |cause: anyhow::Error| Status::invalid_argument(format!("{cause:#}"));
        if let Some(native) = &provider.package.overlay {
            if let Some(schema) = overlay::schema(&provider.package, native, method).map_err(failed)? {
                return Ok(one(schema));
            }
            if !overlay::is_ours(&provider.package, method, &request) {
                return self.relay.pass(provider, native, method, request).await;
            }
            if matches!(method, "ValidateProviderConfig" | "ConfigureProvider") {
                self.relay.repeat_later(method, &request).await;
            }
        }
        Calls { provider, overrides }
            .answer(method, request)
            .await
            .map_err(failed)?
            .map(one)
            .ok_or_else(|| Status::unimplemented(method))
    }
}
