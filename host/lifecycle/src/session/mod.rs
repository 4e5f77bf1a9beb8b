//! One operation in progress. Each part of it that changes has a module, and a lock, of its own.

mod calls;
mod errors;
mod held_log;
mod imports;
mod progress;
mod requests;
mod usage;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc::UnboundedSender;

use parking_lot::Mutex;
use tfwasm_core::diagnostic::{Diagnostic, Failure, FailureKind};
use tfwasm_core::operation::{Kind, Operation, Outcome};
use tfwasm_core::secrets::{RedactedName, Secrets};
use tfwasm_manifest::Manifest;
use tfwasm_manifest::world::World;
use tfwasm_model::Value;
use tfwasm_model::schema::Schema;
use tfwasm_package::Route;
use tfwasm_system::timing::{Deadline, POLL_WAIT, Waits};
use tokio::sync::OwnedMutexGuard;

use crate::activity::Activity;
use crate::journal::Journal;
use crate::locks::Locks;

/// The switches that the environment sets.
#[derive(Default)]
pub struct Options {
    /// The read-back and completeness checks only warn.
    pub guards_warn: bool,
    /// The first read after a write is taken as it is.
    pub never_settles: bool,
    /// A plugin's log lines are warnings too.
    pub shows_logs: bool,
    /// More attributes to redact.
    pub redact: Vec<RedactedName>,
}

/// What a provider's operations have in common.
pub struct Shared {
    pub manifest: Arc<Manifest>,
    pub options: Options,
    pub journal: Journal,
    pub locks: Locks,
    pub activity: Activity,
}

/// What an operation shares with its world.
#[derive(Clone)]
pub struct Surroundings {
    pub deadline: Arc<Deadline>,
    pub secrets: Arc<Secrets>,
    /// Takes what an action says while it runs.
    pub progress: Option<UnboundedSender<String>>,
}

pub struct Session {
    pub route: Arc<Route>,
    pub shared: Arc<Shared>,
    pub secrets: Arc<Secrets>,
    /// None for the calls that run before the provider is configured.
    online: Option<Online>,
    usage: usage::Usage,
    log: held_log::HeldLog,
    call: Mutex<requests::CallInProgress>,
    progress: Mutex<progress::Progress>,
    reports: Mutex<Vec<Diagnostic>>,
    plan_notes: Mutex<BTreeMap<String, Option<String>>>,
    locks: Mutex<HashMap<String, OwnedMutexGuard<()>>>,
}

struct Online {
    kind: Kind,
    settings: Value,
    /// Only of a plan or a create.
    config: Value,
    world: Arc<dyn World>,
    deadline: Arc<Deadline>,
    progress: Option<UnboundedSender<String>>,
}

impl Session {
    pub fn online(
        shared: &Arc<Shared>,
        route: &Arc<Route>,
        Operation { kind, inputs, .. }: &Operation,
        world: Arc<dyn World>,
        Surroundings { deadline, secrets, progress }: Surroundings,
    ) -> Arc<Session> {
        let config = if matches!(kind, Kind::Plan | Kind::Create) { inputs.config.clone() } else { Value::Null };
        let online = Online { kind: *kind, settings: inputs.settings.clone(), config, world, deadline, progress };
        Session::new(shared, route, secrets, Some(online))
    }

    pub fn offline(shared: &Arc<Shared>, route: &Arc<Route>, secrets: Arc<Secrets>) -> Arc<Session> {
        Session::new(shared, route, secrets, None)
    }

    fn new(shared: &Arc<Shared>, route: &Arc<Route>, secrets: Arc<Secrets>, online: Option<Online>) -> Arc<Session> {
        Arc::new(Session {
            route: route.clone(),
            shared: shared.clone(),
            secrets,
            online,
            usage: Default::default(),
            log: Default::default(),
            call: Mutex::default(),
            progress: Mutex::default(),
            reports: Mutex::default(),
            plan_notes: Mutex::default(),
            locks: Mutex::default(),
        })
    }

    pub fn schema(&self) -> &Schema {
        &self.route.schema
    }

    /// To follow "cannot".
    fn verb(&self) -> &'static str {
        self.online.as_ref().map_or("check", |online| online.kind.verb())
    }

    fn reach(&self) -> Result<&Online, Failure> {
        self.online.as_ref().ok_or_else(|| {
            Failure::of(
                FailureKind::Denied,
                "A plugin can reach nothing while it validates, upgrades or evaluates a function.",
            )
        })
    }

    pub fn is_live(&self) -> bool {
        self.reach().is_ok_and(|online| online.world.is_live())
    }

    /// Whether a recording ends here.
    pub fn is_exhausted(&self) -> bool {
        self.reach().map_or(true, |online| online.world.is_exhausted())
    }

    /// Whether the host may wait, and ask or write again, for steps of its own.
    pub fn may_go_on(&self) -> bool {
        !self.shared.options.never_settles && !self.is_exhausted()
    }

    /// A limit of the manifest's, or the user's timeout if that is longer.
    pub fn lengthened(&self, limit: Duration) -> Duration {
        self.reach().ok().and_then(|online| online.deadline.configured).unwrap_or_default().max(limit)
    }

    /// Waits once more, unless `limit` has been used up.
    pub async fn back_off(&self, waits: &mut Waits, limit: Duration, awaited: &str) -> Result<bool, Failure> {
        if waits.total >= limit || !self.may_go_on() {
            return Ok(false);
        }
        self.reach()?.world.wait(waits.next(POLL_WAIT, Duration::ZERO), awaited).await.map(|()| true)
    }

    /// Waits for something in this process, unless the user interrupts or the time is up.
    pub async fn until<T>(&self, event: impl Future<Output = T>, awaited: &str) -> Result<T, Failure> {
        self.reach()?.deadline.race(event, awaited).await
    }

    pub fn unlock(&self, key: &str) {
        self.locks.lock().remove(key);
    }

    pub fn has_reported_error(&self) -> bool {
        self.reports.lock().iter().any(Diagnostic::is_error)
    }

    /// Adds the plugin's reports, redacts, and lets go of locks and the journal.
    pub fn finish(&self, mut outcome: Outcome) -> Outcome {
        self.secrets.learn_attributes(&self.schema().attributes, &outcome.state);
        self.release_log();
        self.close_journal(&outcome.state);
        self.locks.lock().clear();
        outcome.plan_notes = std::mem::take(&mut self.plan_notes.lock());
        outcome.diagnostics.append(&mut self.reports.lock());
        outcome.diagnostics.extend(self.shown_log());
        for diagnostic in &mut outcome.diagnostics {
            diagnostic.detail = self.secrets.redact(&diagnostic.detail);
        }
        outcome
    }
}
