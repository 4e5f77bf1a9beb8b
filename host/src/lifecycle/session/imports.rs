//! What a plugin can ask of its session.

use std::time::Duration;

use anyhow::{bail, ensure};
use async_trait::async_trait;
use futures::StreamExt;
use tfwasm_model::{Path, Value};

use super::{LastCall, Session};
use crate::codec::{Strays, conform};
use crate::diagnostic::{Diagnostic, Failure, FailureKind, Severity};
use crate::manifest::{Access, Style};
use crate::net::{Request, Response, policy};
use crate::sandbox::Imports;
use crate::text::excerpt;
use crate::world::Call;
use crate::{limits, log};

impl Session {
    async fn send(&self, request: Request) -> (Result<Response, Failure>, Option<LastCall>) {
        let denied = |why: String| {
            (
                Err(Failure::of(
                    FailureKind::Denied,
                    format!("A request of the plugin {} was refused: {why}.", self.route.plugin.name),
                )),
                None,
            )
        };
        let online = match self.reach() {
            Ok(online) => online,
            Err(failure) => return (Err(failure), None),
        };
        let policy::Granted { service, operation, access } =
            match policy::judge(&self.manifest, &self.route.plugin.name, &request) {
                Ok(granted) => granted,
                Err(why) => return denied(why),
            };
        if access != Access::Read && !self.notes.lock().may_write {
            return denied(format!("`{operation}` is a write, and writes pass only in create, update and delete"));
        }
        self.secrets.learn_fields(&service.secret_fields, &request.body);
        self.secrets.learn_pairs(
            &service.secret_fields,
            request.headers.iter().chain(request.query.iter().map(|(name, value)| (name, value))),
        );
        if access != Access::Read && self.notes.lock().journal_entry.is_none() {
            self.write_journal();
        }
        let log = |line| self.debug(line);
        let call = Call {
            request: &request,
            service,
            operation: &operation,
            access,
            step: online.kind.step(),
            secrets: &self.secrets,
            log: &log,
        };
        let answer = online.world.send(&call).await;
        let has_landed = match &answer {
            Ok(response) => response.is_success() && !(service.style == Style::Graphql && is_graphql_refusal(response)),
            Err(failure) => failure.kind == FailureKind::UnknownOutcome,
        };
        let mut notes = self.notes.lock();
        notes.traffic += request.body.len() + answer.as_ref().map_or(0, |response| response.body.len());
        if access != Access::Read && has_landed {
            notes.landed.get_or_insert_with(|| call.name());
        }
        let last = match &answer {
            Ok(response) => LastCall { account: call.describe(response), status: Some(response.status) },
            Err(failure) => LastCall { account: failure.message.clone(), status: None },
        };
        match notes.traffic > limits::TRAFFIC_BYTES {
            true => (
                Err(Failure::new(format!(
                    "The operation moved more than the limit of {} MiB.",
                    limits::TRAFFIC_BYTES >> 20
                ))),
                None,
            ),
            false => (answer, Some(last)),
        }
    }
}

/// GraphQL refuses inside a 200: errors, and no data.
fn is_graphql_refusal(response: &Response) -> bool {
    crate::codec::json::parse(&response.body)
        .is_ok_and(|reply| !reply["errors"].is_empty() && reply["data"].children().all(Value::is_null))
}

#[async_trait]
impl Imports for Session {
    fn admit(&self) -> anyhow::Result<()> {
        let mut notes = self.notes.lock();
        notes.host_calls += 1;
        ensure!(
            notes.host_calls <= limits::HOST_CALLS,
            "it called the host more than the limit of {} times",
            limits::HOST_CALLS
        );
        Ok(())
    }

    async fn send_all(&self, requests: Vec<Request>) -> anyhow::Result<Vec<Result<Response, Failure>>> {
        {
            let mut notes = self.notes.lock();
            notes.requests += requests.len();
            ensure!(
                notes.requests <= limits::REQUESTS,
                "it made more than the limit of {} requests in one operation",
                limits::REQUESTS
            );
        }
        let is_too_large = requests.iter().any(|request| request.body.len() > limits::BODY_BYTES);
        ensure!(!is_too_large, "a request is larger than the limit of {} MiB", limits::BODY_BYTES >> 20);
        let sending: Vec<_> = requests.into_iter().map(|request| self.send(request)).collect();
        let (answers, calls): (Vec<_>, Vec<_>) =
            futures::stream::iter(sending).buffered(limits::PARALLEL_REQUESTS).unzip().await;
        self.notes.lock().last_calls = calls.into_iter().flatten().collect();
        Ok(answers)
    }

    fn settings(&self) -> &Value {
        &self.settings
    }

    async fn fact(&self, name: &str) -> Result<Option<String>, Failure> {
        self.reach()?.world.fact(name).await
    }

    fn checkpoint(&self, attributes: Value) -> anyhow::Result<()> {
        self.secrets.learn_attributes(&self.schema().attributes, &attributes);
        // What fits is kept even if the rest does not, since it may be the only trace of the object.
        let (mut fitting, mut misfit) = (Vec::new(), None);
        for (name, value) in attributes.entries().iter().filter(|(_, value)| !value.is_null()) {
            let ty = self
                .schema()
                .attributes
                .get(name)
                .filter(|attribute| !attribute.write_only)
                .map(|attribute| attribute.value_type());
            match ty.and_then(|ty| conform(&ty, value, Strays::Refuse).ok()).filter(Value::is_known) {
                Some(typed) => fitting.push((name, typed)),
                None => misfit = Some(name),
            }
        }
        {
            let mut notes = self.notes.lock();
            let checkpoint = notes.checkpoint.get_or_insert_default();
            fitting.into_iter().for_each(|(name, value)| checkpoint.set(name, value));
        }
        self.write_journal();
        misfit.map_or(Ok(()), |name| bail!("it handed back a `{}` that does not fit the schema", excerpt(name, 100)))
    }

    async fn wait(&self, time: Duration, awaited: &str) -> Result<(), Failure> {
        self.reach()?.world.wait(time, &excerpt(&self.secrets.redact(awaited), 300)).await
    }

    async fn lock(&self, key: &str) -> Result<(), Failure> {
        let online = self.reach()?;
        if !self.notes.lock().locks.contains_key(key) {
            let guard = online.deadline.race(online.locks.acquire(key), "another resource to let go of a lock").await?;
            self.notes.lock().locks.insert(key.into(), guard);
        }
        Ok(())
    }

    fn leave_in_place(&self) {
        self.notes.lock().is_left_in_place = true;
    }

    fn is_configured(&self, path: &Path) -> bool {
        !self.config.at(path).is_null()
    }

    fn now(&self) -> u64 {
        self.online.as_ref().map_or(0, |online| online.world.now())
    }

    fn random(&self) -> u64 {
        self.online.as_ref().map_or(0, |online| online.world.random())
    }

    fn log(&self, message: &str) -> anyhow::Result<()> {
        let total = {
            let mut notes = self.notes.lock();
            notes.log_bytes += message.len();
            notes.log_bytes
        };
        ensure!(
            total <= limits::LOG_BYTES,
            "it logged more than the limit of {} MiB in one operation",
            limits::LOG_BYTES >> 20
        );
        if log::is_debug() {
            self.debug(message.into());
        }
        Ok(())
    }

    fn report(&self, severity: Severity, path: Path, message: &str) -> anyhow::Result<()> {
        let message = self.shown(message, limits::MESSAGE_LENGTH);
        let detail = if path.is_root() { message } else { format!("`{path}`: {message}") };
        let summary = if severity == Severity::Error { "Invalid argument of" } else { "A note on" };
        let report = Diagnostic { severity, summary: format!("{summary} {}", self.route.name), detail, path };
        let mut notes = self.notes.lock();
        ensure!(
            notes.reports.len() < limits::DIAGNOSTICS,
            "it reported more than the limit of {} diagnostics",
            limits::DIAGNOSTICS
        );
        // A read that is repeated while a write settles reports the same again.
        if !notes.reports.contains(&report) {
            notes.reports.push(report);
        }
        Ok(())
    }
}
