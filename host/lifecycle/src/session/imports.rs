//! What a plugin can ask of its session.

use std::time::Duration;

use anyhow::{Result, ensure};
use async_trait::async_trait;
use tfwasm_core::diagnostic::{Diagnostic, Failure, Severity};
use tfwasm_core::http::{Request, Response};
use tfwasm_core::limits;
use tfwasm_core::operation::Kind;
use tfwasm_core::text::excerpt;
use tfwasm_model::{Path, Value};
use tfwasm_sandbox::Imports;
use tfwasm_system::log;

use super::Session;

impl Session {
    /// Each plugin has notes of its own.
    fn note_key(&self, key: &str) -> String {
        format!("{} {key}", self.route.plugin.name)
    }
}

#[async_trait]
impl Imports for Session {
    fn admit(&self) -> Result<()> {
        let is_within = self.usage.host_calls.add(1) <= limits::HOST_CALLS;
        ensure!(is_within, "it called the host more than the limit of {} times", limits::HOST_CALLS);
        Ok(())
    }

    async fn send_all(&self, requests: Vec<Request>) -> Result<Vec<Result<Response, Failure>>> {
        self.send_together(requests).await
    }

    fn settings(&self) -> Value {
        self.online.as_ref().map_or_else(|| Value::Map(Default::default()), |online| online.settings.clone())
    }

    async fn fact(&self, name: &str) -> Result<Option<String>, Failure> {
        self.reach()?.world.fact(name).await
    }

    fn checkpoint(&self, attributes: Value) -> Result<()> {
        self.add_checkpoint(attributes)
    }

    async fn wait(&self, time: Duration, awaited: &str) -> Result<(), Failure> {
        self.reach()?.world.wait(time, &excerpt(&self.secrets.redact(awaited), 300)).await
    }

    async fn lock(&self, key: &str) -> Result<(), Failure> {
        if !self.locks.lock().contains_key(key) {
            let guard = self.until(self.shared.locks.acquire(key), "another resource to let go of a lock").await?;
            self.locks.lock().insert(key.into(), guard);
        }
        Ok(())
    }

    fn now(&self) -> u64 {
        self.online.as_ref().map_or(0, |online| online.world.now())
    }

    fn random(&self) -> u64 {
        self.online.as_ref().map_or(0, |online| online.world.random())
    }

    fn log(&self, message: &str) -> Result<()> {
        let is_within = self.usage.log_bytes.add(message.len()) <= limits::LOG_BYTES;
        ensure!(is_within, "it logged more than the limit of {} MiB in one operation", limits::LOG_BYTES >> 20);
        self.show(message);
        if log::is_debug() {
            self.debug(message.into());
        }
        Ok(())
    }

    fn report(&self, severity: Severity, path: Path, message: &str) -> Result<()> {
        let message = self.shown(message, limits::MESSAGE_LENGTH);
        let detail = if path.is_root() { message } else { format!("`{path}`: {message}") };
        let report = match severity {
            Severity::Error => Diagnostic::error(format!("Invalid argument of {}", self.route.name), detail).at(path),
            Severity::Warning => Diagnostic::warning(format!("A note on {}", self.route.name), detail).at(path),
        };
        let mut reports = self.reports.lock();
        ensure!(
            reports.len() < limits::DIAGNOSTICS,
            "it reported more than the limit of {} diagnostics",
            limits::DIAGNOSTICS
        );
        // A read that is repeated while a write settles reports the same again.
        if !reports.contains(&report) {
            reports.push(report);
        }
        Ok(())
    }

    fn progress(&self, message: &str) -> Result<()> {
        self.log(message)?;
        if let Some(listener) = self.online.as_ref().and_then(|online| online.progress.as_ref()) {
            let _ = listener.send(self.shown(message, limits::MESSAGE_LENGTH));
        }
        Ok(())
    }

    fn is_replacement(&self) -> bool {
        self.reach().is_ok_and(|online| online.kind == Kind::Delete && online.world.is_replacement())
    }

    fn leave_in_place(&self) {
        self.progress.lock().is_left_in_place = true;
    }

    fn is_configured(&self, path: &Path) -> bool {
        self.reach().is_ok_and(|online| !online.config.at(path).is_null())
    }

    fn set_plan_note(&self, key: &str, text: Option<String>) -> Result<()> {
        let mut notes = self.plan_notes.lock();
        let is_short = key.len() + text.as_ref().map_or(0, String::len) <= limits::PLAN_NOTE_BYTES;
        ensure!(
            is_short && notes.len() < limits::PLAN_NOTES,
            "it passed the limit of {} plan notes of {} bytes",
            limits::PLAN_NOTES,
            limits::PLAN_NOTE_BYTES
        );
        if self.reach().is_ok_and(|online| online.kind == Kind::Plan) {
            notes.insert(self.note_key(key), text);
        }
        Ok(())
    }

    fn mapping(&self, type_name: &str) -> Option<String> {
        self.route.plugin.mappings.get(type_name).cloned()
    }

    fn plan_note(&self, key: &str) -> Option<String> {
        let online =
            self.online.as_ref().filter(|online| matches!(online.kind, Kind::Create | Kind::Update | Kind::Delete))?;
        online.world.plan_note(&self.note_key(key))
    }
}
