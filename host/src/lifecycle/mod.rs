//! A resource's life: what the host does around each call into a plugin.

mod create;
mod hooks;
mod identity;
pub mod import_id;
mod journal;
mod locks;
mod operation;
mod read;
mod session;
mod settle;
mod update;
mod upgrade;

use std::sync::Arc;

use parking_lot::RwLock;
use tfwasm_model::Value;
use tfwasm_model::schema::Schema;
use tokio_util::sync::CancellationToken;

pub use identity::identity_type;
pub use operation::{Inputs, Kind, Operation, Outcome};
pub use session::describe;
pub use settle::NOT_AS_PLANNED;
pub use upgrade::Stored;

use crate::cassette::{Mode, Record, Recording};
use crate::diagnostic::Diagnostic;
use crate::net::{Live, Network};
use crate::package::{Package, Route};
use crate::secrets::Secrets;
use crate::settings::Settings;
use crate::timing::{self, Deadline};
use crate::world::World;
use session::Session;

/// The switches that the environment sets.
#[derive(Default)]
pub struct Options {
    pub mode: Mode,
    /// Where checkpoints outlive a killed process.
    pub journal: Option<std::path::PathBuf>,
    /// Filled and Honoured only warn.
    pub guards_warn: bool,
    /// The first read after a write is taken as it is.
    pub never_settles: bool,
    /// More attributes to redact.
    pub redact: String,
}

#[derive(Clone, Default)]
struct Configured {
    visible: Value,
    /// None in replay.
    network: Option<Arc<Network>>,
}

pub struct Provider {
    pub package: Package,
    pub options: Options,
    /// Cancelled when Terraform is interrupted.
    pub stop: CancellationToken,
    configured: RwLock<Configured>,
    locks: Arc<locks::Locks>,
    journal: Arc<journal::Journal>,
}

impl Provider {
    pub fn new(package: Package, options: Options) -> Provider {
        let journal = Arc::new(journal::Journal::new(
            options.journal.as_ref().map(|folder| folder.join(package.manifest.name())),
        ));
        Provider {
            package,
            options,
            stop: CancellationToken::new(),
            configured: RwLock::default(),
            locks: Arc::default(),
            journal,
        }
    }

    pub fn validate_provider(&self, config: &Value) -> Vec<Diagnostic> {
        let manifest = &self.package.manifest;
        let schema = Schema { attributes: manifest.provider.clone(), legacy: true, ..Schema::default() };
        let mut found = crate::plan::validate(&format!("the {} provider", manifest.name()), &schema, config);
        // What no plugin uses, the native provider may; and it gives its own warnings.
        found.retain(|diagnostic| diagnostic.is_error() || self.package.overlay.is_none());
        found
    }

    pub async fn configure(
        &self,
        config: Value,
        variables: std::collections::BTreeMap<String, String>,
    ) -> Vec<Diagnostic> {
        match self.open(config, variables).await {
            Ok(configured) => {
                let warnings = configured.network.iter().flat_map(|network| network.settings.warnings.clone());
                let warnings = warnings.chain(self.journal.warnings()).collect();
                *self.configured.write() = configured;
                warnings
            }
            Err(cause) => vec![Diagnostic::error(
                format!("Cannot configure the {} provider", self.package.manifest.name()),
                format!("{cause:#}"),
            )],
        }
    }

    async fn open(
        &self,
        config: Value,
        variables: std::collections::BTreeMap<String, String>,
    ) -> anyhow::Result<Configured> {
        let manifest = self.package.manifest.clone();
        let in_block =
            manifest.visible.iter().map(|name| (name.get_ref().clone(), config[name.get_ref()].clone())).collect();
        let operation =
            Operation::new(Kind::Configure, manifest.name(), Inputs { config: in_block, ..Inputs::default() });
        let settings = Settings::resolve(manifest.clone(), config, variables)?;
        if let Mode::Replay(player) = &self.options.mode {
            // The recording knows what the environment said then, so a replay needs none of it.
            let mut visible = player.claim(&operation)?.result();
            for name in manifest
                .secret_settings()
                .filter(|name| !settings.get(name).is_empty() && !visible[name].is_null())
                .collect::<Vec<_>>()
            {
                visible.set(name, settings.get(name).clone());
            }
            return Ok(Configured { visible, network: None });
        }
        let network = Network::open(manifest, settings).await?;
        let visible = network.settings.visible();
        if let Mode::Record(recorder) = &self.options.mode {
            let record = Record::new(operation, Outcome::of(visible.clone()));
            recorder.write(record.redacted(&self.secrets("", &visible)))?;
        }
        Ok(Configured { visible, network: Some(Arc::new(network)) })
    }

    fn secrets(&self, type_name: &str, settings: &Value) -> Arc<Secrets> {
        let secrets = Secrets::new(type_name, &self.options.redact);
        secrets.learn_attributes(&self.package.manifest.provider, settings);
        self.package.manifest.secret_settings().for_each(|name| secrets.learn(&settings[name]));
        Arc::new(secrets)
    }

    /// Runs an operation as the environment says: live, recording, or from a cassette.
    pub async fn run(&self, mut operation: Operation, meta: &Value) -> Outcome {
        let Configured { visible, network } = self.configured.read().clone();
        operation.inputs.settings = visible;
        if let (Mode::Replay(player), Kind::Plan, Some(route)) =
            (&self.options.mode, operation.kind, self.route(&operation))
        {
            player.prepare_plan(&route.schema.attributes, &mut operation);
        }
        let (deadline, secrets) =
            (self.deadline(&operation), self.secrets(&operation.type_name, &operation.inputs.settings));
        let live = network.map(|network| {
            let named = self.package.manifest.transport.user_agent.iter().flat_map(|name| meta[name].items());
            Live {
                network,
                deadline: deadline.clone(),
                products: named.filter_map(Value::as_str).map(String::from).collect(),
            }
        });
        match (&self.options.mode, live) {
            (Mode::Replay(player), _) => match player.claim(&operation) {
                Ok(replay) => {
                    let replay = Arc::new(replay);
                    let mut outcome = self.perform(&operation, replay.clone(), deadline, secrets.clone()).await;
                    outcome.diagnostics.extend(
                        replay
                            .complaint(&secrets)
                            .map(|complaint| Diagnostic::error("The replay differs from its cassette", complaint)),
                    );
                    outcome
                }
                Err(cause) => operation.refused(
                    "The cassette does not have this operation",
                    self.redact(&operation, &secrets, &format!("{cause:#}")),
                ),
            },
            (Mode::Record(recorder), Some(live)) => {
                let recording = Arc::new(Recording::new(live));
                let mut outcome = self.perform(&operation, recording.clone(), deadline, secrets.clone()).await;
                let record = recording.finish(operation, outcome.clone());
                if let Err(cause) = recorder.write(record.redacted(&secrets)) {
                    // An error here would taint an object that is sound.
                    outcome.diagnostics.push(Diagnostic::warning("The cassette is incomplete", format!("{cause:#}")));
                }
                outcome
            }
            (Mode::Live, Some(live)) => self.perform(&operation, Arc::new(live), deadline, secrets).await,
            (_, None) => operation.refused(
                "The provider is not configured",
                "Terraform asked for work before it configured the provider.".into(),
            ),
        }
    }

    /// Runs an operation, settings and all, in a world of the caller's making.
    pub async fn run_in(&self, operation: &Operation, world: Arc<dyn World>) -> Outcome {
        self.perform(
            operation,
            world,
            self.deadline(operation),
            self.secrets(&operation.type_name, &operation.inputs.settings),
        )
        .await
    }

    pub fn route(&self, operation: &Operation) -> Option<&Arc<Route>> {
        let routes =
            if operation.kind == Kind::ReadData { &self.package.data_sources } else { &self.package.resources };
        routes.get(&operation.type_name)
    }

    fn redact(&self, operation: &Operation, secrets: &Secrets, text: &str) -> String {
        if let Some(route) = self.route(operation) {
            operation
                .inputs
                .objects()
                .iter()
                .for_each(|object| secrets.learn_attributes(&route.schema.attributes, object));
        }
        secrets.redact(text)
    }

    fn deadline(&self, operation: &Operation) -> Arc<Deadline> {
        let step = operation.kind.step().name();
        let configured = operation
            .inputs
            .objects()
            .into_iter()
            .rev()
            .find(|object| !object.is_null())
            .and_then(|object| object["timeouts"][step].as_str());
        let default = self.route(operation).and_then(|route| route.schema.timeouts.get(step)).map(String::as_str);
        Arc::new(Deadline::new(
            configured.or(default).and_then(timing::parse_duration).unwrap_or(self.package.manifest.timing.default_timeout.0),
            self.stop.clone(),
        ))
    }

    async fn perform(
        &self,
        operation: &Operation,
        world: Arc<dyn World>,
        deadline: Arc<Deadline>,
        secrets: Arc<Secrets>,
    ) -> Outcome {
        if operation.kind == Kind::Fact {
            return Outcome::of(world.fact(&operation.type_name).await.ok().flatten().into());
        }
        let Some(route) = self.route(operation) else {
            return operation.refused("Unknown type", format!("This provider has no type {}.", operation.type_name));
        };
        let session = Session::online(self, route, operation, world, deadline, secrets);
        let inputs = &operation.inputs;
        let outcome = match operation.kind {
            Kind::Create => create::create(&session, inputs).await,
            Kind::Update => update::update(&session, inputs).await,
            Kind::Delete => update::delete(&session, inputs).await,
            Kind::Read => read::refresh(&session, inputs).await,
            Kind::Import => read::import(&session, inputs).await,
            Kind::ReadData => read::read_data(&session, inputs).await,
            Kind::Plan | Kind::Configure | Kind::Fact => hooks::plan(&session, inputs).await,
        };
        if matches!(operation.kind, Kind::Create | Kind::Read) && !outcome.state.is_null() {
            self.journal.found(&route.name, &outcome.state);
        }
        session.finish(outcome)
    }

    pub async fn validate(&self, route: &Arc<Route>, config: &Value) -> Vec<Diagnostic> {
        let session = Session::offline(self, route, config);
        let outcome = hooks::validate(&session, config).await;
        session.finish(outcome).diagnostics
    }

    pub async fn upgrade(&self, route: &Arc<Route>, stored: Stored<'_>) -> Outcome {
        let session = Session::offline(self, route, &stored.state);
        let outcome = upgrade::upgrade(&session, stored).await;
        session.finish(outcome)
    }
}
