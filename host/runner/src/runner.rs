//! Gives each operation its world.

use std::collections::BTreeMap;
use std::sync::Arc;
use tokio::sync::mpsc::UnboundedSender;

use anyhow::Result;
use parking_lot::RwLock;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_core::plan;
use tfwasm_lifecycle::{Provider, Surroundings};
use tfwasm_manifest::settings::Settings;
use tfwasm_model::Value;
use tfwasm_model::schema::Schema;
use tfwasm_net::{Live, Network, Planned};
use tfwasm_system::timing::blocking;
use tokio::sync::OnceCell;

use crate::cassette::{Player, Record, Recorder, Recording};

pub enum Mode {
    Live,
    Record(Recorder),
    Replay(Player),
}

#[derive(Default)]
struct Configured {
    visible: Value,
    /// None in a replay.
    network: Option<Arc<Network>>,
    /// Under an overlay, what is wrong with the provider block matters only once a plugin is needed.
    refusal: Option<Diagnostic>,
}

pub struct Runner {
    pub provider: Provider,
    pub mode: Mode,
    configured: RwLock<Arc<Configured>>,
    /// Terraform's stored state, read only if the journal is in doubt.
    pub(crate) stored_state: OnceCell<Option<Value>>,
}

impl Runner {
    pub fn new(provider: Provider, mode: Mode) -> Runner {
        Runner { provider, mode, configured: RwLock::default(), stored_state: OnceCell::new() }
    }

    fn is_overlay(&self) -> bool {
        self.provider.package.overlay.is_some()
    }

    fn check_block(&self, block: &Value) -> Vec<Diagnostic> {
        let manifest = &self.provider.package.manifest;
        let schema = Schema { attributes: manifest.provider.clone(), legacy: true, ..Schema::default() };
        plan::validate(&format!("the {} provider", manifest.name()), &schema, block)
    }

    /// Under an overlay the native provider has the say, and may use what no plugin does.
    pub fn validate_block(&self, block: &Value) -> Vec<Diagnostic> {
        if self.is_overlay() { Vec::new() } else { self.check_block(block) }
    }

    pub async fn configure(&self, block: Value, variables: BTreeMap<String, String>) -> Vec<Diagnostic> {
        let invalid =
            self.is_overlay().then(|| self.check_block(&block).into_iter().find(Diagnostic::is_error)).flatten();
        let notes = self.provider.journal().open(&block);
        let opened = match invalid {
            Some(refusal) => Err(refusal),
            None => self.open(block, variables).await.map_err(|cause| {
                let summary = format!("Cannot configure the {} provider", self.provider.package.manifest.name());
                Diagnostic::error(summary, format!("{cause:#}"))
            }),
        };
        let configured = match opened {
            Ok(configured) => configured,
            Err(refusal) if self.is_overlay() => {
                Configured { refusal: Some(refusal.at(Default::default())), ..Configured::default() }
            }
            Err(refusal) => return vec![refusal],
        };
        let mut warnings: Vec<_> =
            configured.network.iter().flat_map(|network| network.settings.warnings.clone()).collect();
        *self.configured.write() = Arc::new(configured);
        warnings.extend(self.left_behind(notes).await);
        warnings
    }

    async fn open(&self, block: Value, variables: BTreeMap<String, String>) -> Result<Configured> {
        let manifest = self.provider.package.manifest.clone();
        let in_block =
            manifest.visible.iter().map(|name| (name.get_ref().clone(), block[name.get_ref()].clone())).collect();
        let operation =
            Operation::new(Kind::Configure, manifest.name(), Inputs { config: in_block, ..Inputs::default() });
        if let Mode::Record(recorder) = &self.mode {
            let prefix = manifest.name().to_uppercase().replace('-', "_") + "_";
            let is_own = |name: &&String| {
                let of_services = manifest.services.values().flat_map(|service| &service.url_from);
                let mut known = manifest.environment.values().flatten().chain(of_services);
                name.starts_with(&prefix) || known.any(|known| known.trim_start_matches('$') == *name)
            };
            recorder
                .note_endpoints(variables.keys().filter(is_own).map(|name| (name.as_str(), variables[name].clone())));
            recorder.note_endpoints(block.entries().iter().map(|(name, value)| (name.as_str(), value.to_string())));
        }
        let settings = Settings::resolve(manifest.clone(), block, variables)?;
        if let Mode::Replay(player) = &self.mode {
            // The recording knows what the environment said then, so a replay needs none of it.
            let mut visible = player.claim(&operation).map_err(|failure| anyhow::anyhow!(failure.message))?.result();
            for name in manifest.secret_settings() {
                if !settings.get(name).is_empty() && !visible[name].is_null() {
                    visible.set(name, settings.get(name).clone());
                }
            }
            return Ok(Configured { visible, ..Configured::default() });
        }
        let network = Network::open(manifest, settings).await?;
        let visible = network.settings.visible();
        if let Mode::Record(recorder) = &self.mode {
            let secrets = self.provider.secrets(None, &visible, &[]);
            blocking(|| recorder.write(Record::new(operation, Outcome::of(visible.clone())), &secrets))?;
        }
        Ok(Configured { visible, network: Some(Arc::new(network)), refusal: None })
    }

    pub async fn run(&self, operation: Operation, planned: Planned) -> Outcome {
        let is_new = operation.kind == Kind::Plan && operation.inputs.prior.is_null();
        let earlier = if is_new {
            self.provider.journal().made_from(&operation.type_name, &operation.inputs.config)
        } else {
            Vec::new()
        };
        let reaches_state = matches!(operation.kind, Kind::Create | Kind::Read).then(|| operation.type_name.clone());
        let mut outcome = self.run_as(&self.mode, operation, planned, None).await;
        if let Some(type_name) = reaches_state.filter(|_| !outcome.state.is_null()) {
            self.provider.journal().stored(&type_name, &outcome.state);
        }
        outcome.diagnostics.extend(self.planned_again(earlier).await);
        outcome
    }

    /// Runs an action. What it says on the way goes to `progress`.
    pub async fn invoke(&self, operation: Operation, progress: UnboundedSender<String>) -> Outcome {
        self.run_as(&self.mode, operation, Planned::default(), Some(progress)).await
    }

    pub(crate) async fn run_as(
        &self,
        mode: &Mode,
        mut operation: Operation,
        planned: Planned,
        progress: Option<UnboundedSender<String>>,
    ) -> Outcome {
        let configured = self.configured.read().clone();
        operation.inputs.settings = configured.visible.clone();
        if let Some(refusal) = &configured.refusal {
            return Outcome::of(operation.inputs.prior).with(refusal.clone());
        }
        if let Mode::Replay(player) = mode {
            return self.replay(player, operation, progress).await;
        }
        let Some(network) = configured.network.clone() else {
            let detail = "Terraform asked for work before it configured the provider.";
            return operation.refused("The provider is not configured", detail.into());
        };
        let (surroundings, operation) =
            (Surroundings { progress, ..self.provider.surroundings(&operation) }, Arc::new(operation));
        let live = Live::new(network, surroundings.deadline.clone(), operation.clone(), planned);
        match mode {
            // What a recording holds must not depend on which reads came together.
            Mode::Record(_) if matches!(operation.kind, Kind::Renew | Kind::Close) => {
                self.provider.perform(&operation, Arc::new(live), surroundings).await
            }
            Mode::Record(recorder) => self.record(recorder, &operation, live, surroundings).await,
            _ => self.provider.perform(&operation, Arc::new(live.sharing()), surroundings).await,
        }
    }

    async fn record(
        &self,
        recorder: &Recorder,
        operation: &Operation,
        live: Live,
        surroundings: Surroundings,
    ) -> Outcome {
        let (recording, secrets) = (
            Arc::new(Recording::new(live, recorder.compares_listings && operation.kind == Kind::Read)),
            surroundings.secrets.clone(),
        );
        let mut outcome = self.provider.perform(operation, recording.clone(), surroundings).await;
        let record = recording.finish(operation.clone(), outcome.clone(), &secrets);
        if let Err(cause) = blocking(|| recorder.write(record, &secrets)) {
            // An error here would taint an object that is sound.
            outcome.diagnostics.push(Diagnostic::warning("The cassette is incomplete", format!("{cause:#}")));
        }
        outcome
    }

    async fn replay(
        &self,
        player: &Player,
        mut operation: Operation,
        progress: Option<UnboundedSender<String>>,
    ) -> Outcome {
        if let Some(route) = self.provider.route(&operation).filter(|_| operation.kind == Kind::Plan) {
            player.prepare_plan(&route.schema.attributes, &mut operation);
        }
        let surroundings = Surroundings { progress, ..self.provider.surroundings(&operation) };
        let secrets = surroundings.secrets.clone();
        let replay = match player.claim(&operation) {
            Ok(replay) => Arc::new(replay),
            Err(failure) => {
                let refusal =
                    Diagnostic::error("The cassette does not have this operation", secrets.redact(&failure.message));
                return Outcome::of(operation.inputs.prior).with(refusal.at(failure.path));
            }
        };
        if replay.is_unchanged() {
            return Outcome::of(operation.inputs.prior);
        }
        if let Some(route) = self.provider.route(&operation).filter(|_| operation.kind == Kind::Open) {
            return replay.outcome(&route.ty, &route.schema.attributes);
        }
        let mut outcome = self.provider.perform(&operation, replay.clone(), surroundings).await;
        let departure = replay.departure(&secrets);
        outcome
            .diagnostics
            .extend(departure.map(|found| Diagnostic::error("The replay differs from its cassette", found.text)));
        outcome
    }
}
