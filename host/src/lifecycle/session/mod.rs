//! One operation in progress: it calls the plugin, and remembers what the guards need to know.

mod imports;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Context;
use parking_lot::Mutex;
use tfwasm_model::Value;
use tfwasm_model::schema::{Document, Mode, Schema};
use tokio::sync::OwnedMutexGuard;

use super::journal::{Entry, Journal};
use super::locks::Locks;
use super::{Kind, Operation, Options, Outcome, Provider};
use crate::codec::{Strays, conform, with_empty_blocks};
use crate::diagnostic::{Diagnostic, Failure, FailureKind};
use crate::manifest::Manifest;
use crate::package::Route;
use crate::sandbox::{Export, Plugin};
use crate::secrets::Secrets;
use crate::text::{excerpt, printable};
use crate::timing::Deadline;
use crate::world::World;
use crate::{limits, log};

pub struct Session {
    pub route: Arc<Route>,
    pub manifest: Arc<Manifest>,
    pub guards_warn: bool,
    pub never_settles: bool,
    verb: &'static str,
    settings: Value,
    config: Value,
    secrets: Arc<Secrets>,
    /// None for the calls that run before the provider is configured.
    online: Option<Online>,
    notes: Mutex<Notes>,
}

struct Online {
    kind: Kind,
    world: Arc<dyn World>,
    deadline: Arc<Deadline>,
    locks: Arc<Locks>,
    journal: Arc<Journal>,
}

#[derive(Default)]
struct Notes {
    may_write: bool,
    is_left_in_place: bool,
    /// What a create is making, for the journal.
    subject: Value,
    checkpoint: Option<Value>,
    journal_entry: Option<Entry>,
    /// The first write that the API did not refuse.
    landed: Option<String>,
    /// The last requests that were sent together, of the current call into the plugin.
    last_calls: Vec<LastCall>,
    reports: Vec<Diagnostic>,
    locks: HashMap<String, OwnedMutexGuard<()>>,
    held_log: Vec<String>,
    requests: usize,
    traffic: usize,
    host_calls: usize,
    log_bytes: usize,
}

struct LastCall {
    account: String,
    status: Option<u16>,
}

impl Session {
    pub fn online(
        provider: &Provider,
        route: &Arc<Route>,
        operation: &Operation,
        world: Arc<dyn World>,
        deadline: Arc<Deadline>,
        secrets: Arc<Secrets>,
    ) -> Arc<Session> {
        operation.inputs.objects().iter().for_each(|object| secrets.learn_attributes(&route.schema.attributes, object));
        let online = Online {
            kind: operation.kind,
            world,
            deadline,
            locks: provider.locks.clone(),
            journal: provider.journal.clone(),
        };
        let settings = operation.inputs.settings.clone();
        Arc::new(Session {
            verb: operation.kind.verb(),
            settings,
            config: operation.inputs.config.clone(),
            online: Some(online),
            ..Session::new(provider, route, secrets)
        })
    }

    pub fn offline(provider: &Provider, route: &Arc<Route>, subject: &Value) -> Arc<Session> {
        let secrets = provider.secrets(&route.name, &Value::Null);
        secrets.learn_attributes(&route.schema.attributes, subject);
        Arc::new(Session::new(provider, route, secrets))
    }

    fn new(provider: &Provider, route: &Arc<Route>, secrets: Arc<Secrets>) -> Session {
        let (manifest, &Options { guards_warn, never_settles, .. }) =
            (provider.package.manifest.clone(), &provider.options);
        let settings = Value::Map(Default::default());
        Session {
            route: route.clone(),
            manifest,
            guards_warn,
            never_settles,
            verb: "check",
            config: Value::Null,
            settings,
            secrets,
            online: None,
            notes: Mutex::default(),
        }
    }

    pub fn schema(&self) -> &Schema {
        &self.route.schema
    }

    pub async fn call(self: &Arc<Self>, export: Export<'_>) -> Result<Value, Failure> {
        {
            let mut notes = self.notes.lock();
            notes.may_write = matches!(export, Export::Create(_) | Export::Update(_) | Export::Delete(_));
            notes.last_calls.clear();
            if let Export::Create(planned) = export {
                notes.subject = planned.clone();
            }
        }
        let reads = matches!(export, Export::Read(_) | Export::ReadData(_));
        let answer = self.route.plugin.call(self.clone(), &self.route.name, export).await;
        if let Ok(object) = &answer {
            self.secrets.learn_attributes(&self.schema().attributes, object);
            if reads {
                self.release_log();
            }
        }
        answer.map_err(|failure| self.explained(failure))
    }

    /// Redacted, and only then cut.
    pub fn shown(&self, text: &str, limit: usize) -> String {
        printable(&self.secrets.redact(text), limit)
    }

    /// Adds the last call to a plugin's error, and disbelieves a "gone" that no answer supports.
    fn explained(&self, mut failure: Failure) -> Failure {
        failure.message = self.shown(&failure.message, limits::MESSAGE_LENGTH);
        let notes = self.notes.lock();
        let could_mean_gone =
            |call: &LastCall| call.status.is_some_and(|status| !matches!(status, 401 | 403 | 407 | 408 | 429 | 500..));
        if failure.is_gone() && !notes.last_calls.is_empty() && !notes.last_calls.iter().any(could_mean_gone) {
            failure = Failure::new("The plugin took the object for gone, but the API did not say so.");
        }
        let refused = notes.last_calls.iter().find(|call| call.status.is_none_or(|status| status >= 300));
        if let Some(call) = refused.or(notes.last_calls.last()).filter(|call| !failure.message.contains(&call.account))
        {
            failure.message = format!("{}\n\nThe last call: {}", failure.message, call.account);
        }
        failure
    }

    /// Gives a plugin's object the resource's type.
    pub fn typed(&self, object: &Value, strays: Strays) -> Result<Value, Failure> {
        let broke =
            |what: String| Failure::of(FailureKind::Crashed, format!("The plugin {} {what}.", self.route.plugin.name));
        if !object.is_known() || object.is_null() {
            return Err(broke("returned no object, or one with an unknown value".into()));
        }
        match conform(&self.route.ty, object, strays) {
            Ok(typed) => Ok(with_empty_blocks(&self.schema().attributes, typed)),
            Err(misfit) => Err(broke(format!(
                "returned a value whose `{}` {}",
                excerpt(&misfit.path.to_string(), 200),
                misfit.cause
            ))
            .at(misfit.path)),
        }
    }

    pub fn diagnose(&self, failure: Failure) -> Diagnostic {
        let place = if failure.path.is_root() || failure.kind == FailureKind::Crashed {
            String::new()
        } else {
            format!("`{}`: ", failure.path)
        };
        Diagnostic::error(format!("Cannot {} {}", self.verb, self.route.name), place + &failure.message)
            .at(failure.path)
    }

    /// One that lacks every key does not count, since its object could never be read or deleted.
    pub fn has_checkpoint(&self) -> bool {
        let attributes = self.schema().attributes.iter();
        let mut keys = attributes.filter(|(_, attribute)| attribute.key && attribute.mode == Mode::Computed).peekable();
        let identifies = |made: &Value| keys.peek().is_none() || keys.any(|(name, _)| !made[name].is_empty());
        self.notes.lock().checkpoint.as_ref().is_some_and(identifies)
    }

    /// `base` with what the plugin has checkpointed, and nothing unknown.
    pub fn known(&self, base: &Value) -> Value {
        let mut known = base.with_unknowns_as_null();
        self.notes
            .lock()
            .checkpoint
            .iter()
            .flat_map(Value::entries)
            .for_each(|(name, value)| known.set(name, value.clone()));
        with_empty_blocks(&self.schema().attributes, known)
    }

    /// The name of a write that may have had its effect.
    pub fn landed(&self) -> Option<String> {
        self.notes.lock().landed.clone()
    }

    pub fn is_left_in_place(&self) -> bool {
        self.notes.lock().is_left_in_place
    }

    pub fn is_exhausted(&self) -> bool {
        self.online.as_ref().is_none_or(|online| online.world.is_exhausted())
    }

    pub fn has_reported_error(&self) -> bool {
        self.notes.lock().reports.iter().any(Diagnostic::is_error)
    }

    /// Adds the plugin's reports, redacts, and lets go of locks and the journal.
    pub fn finish(&self, mut outcome: Outcome) -> Outcome {
        self.secrets.learn_attributes(&self.schema().attributes, &outcome.state);
        self.release_log();
        let notes = std::mem::take(&mut *self.notes.lock());
        outcome.diagnostics.extend(notes.reports);
        for diagnostic in &mut outcome.diagnostics {
            diagnostic.detail = self.secrets.redact(&diagnostic.detail);
        }
        // An object that may exist but is in no state is what the journal is for.
        if let Some(entry) = notes.journal_entry.filter(|_| !outcome.state.is_null() || notes.landed.is_none()) {
            entry.close();
        }
        outcome
    }

    /// A reply may hold a secret that is known as one only when `read` returns it, so the lines of a type
    /// with sensitive attributes wait until then.
    fn debug(&self, line: String) {
        self.notes.lock().held_log.push(line);
        if !self.secrets.hides_any(&self.schema().attributes) {
            self.release_log();
        }
    }

    fn release_log(&self) {
        let lines = std::mem::take(&mut self.notes.lock().held_log);
        lines
            .iter()
            .for_each(|line| log::debug(&format!("{} {}: {}", self.verb, self.route.name, self.secrets.redact(line))));
    }

    fn reach(&self) -> Result<&Online, Failure> {
        self.online.as_ref().ok_or_else(|| {
            Failure::of(FailureKind::Denied, "A plugin can reach nothing while it validates or upgrades.")
        })
    }

    fn write_journal(&self) {
        let Some(online) = self.online.as_ref().filter(|online| online.kind == Kind::Create) else { return };
        let subject = self.notes.lock().subject.clone();
        let known = self.known(&subject);
        let simple = known.entries().iter().filter(|(_, value)| value.as_text().is_some());
        let known = self.secrets.redact_value(&simple.map(|(name, value)| (name.clone(), value.clone())).collect());
        let mut notes = self.notes.lock();
        let exists = notes.checkpoint.is_some();
        online.journal.write(&mut notes.journal_entry, &self.route, &known, exists);
    }
}

/// Asks a plugin for its schemas.
pub async fn describe(manifest: &Arc<Manifest>, plugin: &Arc<Plugin>) -> anyhow::Result<Document> {
    let route = Arc::new(Route::new("", false, Schema::default(), plugin.clone()));
    let (manifest, secrets, notes) = (manifest.clone(), Arc::default(), Mutex::default());
    let session = Arc::new(Session {
        route,
        manifest,
        guards_warn: false,
        never_settles: false,
        verb: "describe",
        config: Value::Null,
        settings: Value::Map(Default::default()),
        secrets,
        online: None,
        notes,
    });
    let answer = session.call(Export::Describe).await.map_err(|failure| anyhow::anyhow!(failure.message))?;
    let document = crate::files::parse_json(answer.as_str().unwrap_or_default(), tfwasm_model::schema::FORMAT);
    document.with_context(|| format!("the schema document of the plugin {} is not valid", plugin.name))
}
