//! The provider as it is now, and the server behind it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::Value as Json;
use tfwasm_core::http::{Request, Response};
use tfwasm_core::operation::{Inputs, Kind, Operation, Phase};
use tfwasm_lifecycle::journal::Journal;
use tfwasm_lifecycle::{Options, Provider};
use tfwasm_manifest::settings::{Settings, process_variables};
use tfwasm_manifest::world::{Call, World};
use tfwasm_manifest::{Access, Manifest};
use tfwasm_model::Value;
use tfwasm_net::{Live, Network, Planned};
use tfwasm_package::{Bundle, Source};
use tfwasm_runner::cassette::{Record, Recording};

pub struct Server {
    folder: PathBuf,
    bundle: Bundle,
    pub network: Arc<Network>,
    /// With no `not_found`, so that any 404 can be seen.
    pub trusting: Manifest,
    /// Its guards only warn, so that what differs can be looked into.
    pub provider: Provider,
}

impl Server {
    pub async fn open(folder: &Path, bundle: Bundle) -> Result<Server> {
        let source = Source::find(&folder.join("tfwasm.toml").to_string_lossy(), bundle)?;
        let settings = Settings::resolve(source.manifest.clone(), Value::Map(Default::default()), process_variables())?;
        for (name, service) in &source.manifest.services {
            let has_address =
                service.url.is_some() || service.url_from.iter().any(|source| settings.look_up(source).is_some());
            let variable = service.url_from.iter().find_map(|from| {
                from.strip_prefix('$').or_else(|| Some(source.manifest.environment.get(from)?.first()?))
            });
            anyhow::ensure!(
                has_address,
                "the service {name} has no address. Set {} to that of a test server",
                variable.unwrap_or("its `url`")
            );
        }
        let mut trusting = Manifest::parse(&source.manifest_text)?;
        trusting.services.values_mut().for_each(|service| service.not_found = None);
        let network = Arc::new(Network::open(source.manifest.clone(), settings).await?);
        Ok(Server { folder: folder.into(), bundle, network, trusting, provider: provider(&source).await? })
    }

    /// For a change to how it signs in.
    pub async fn reopen(&mut self) -> Result<()> {
        *self = Server::open(&self.folder, self.bundle).await?;
        Ok(())
    }

    /// Keeps its connections and its token.
    pub async fn reload(&mut self) -> Result<()> {
        self.provider =
            provider(&Source::find(&self.folder.join("tfwasm.toml").to_string_lossy(), self.bundle)?).await?;
        Ok(())
    }

    pub fn addresses(&self) -> Vec<String> {
        let address = |service: &tfwasm_manifest::Service| {
            let stated = service
                .url_from
                .iter()
                .find_map(|source| self.network.settings.look_up(source))
                .or(service.url.as_deref())?;
            // It may hold a password.
            Some(
                stated
                    .split_once("://")
                    .zip(stated.rsplit_once('@'))
                    .map_or(stated.into(), |((scheme, _), (_, rest))| format!("{scheme}://{rest}")),
            )
        };
        std::collections::BTreeSet::from_iter(self.trusting.services.values().filter_map(address)).into_iter().collect()
    }

    /// With every request and reply.
    pub async fn run(&self, kind: Kind, type_name: &str, inputs: Inputs) -> Record {
        let operation = Operation::new(kind, type_name, Inputs { settings: self.network.settings.visible(), ..inputs });
        let surroundings = self.provider.surroundings(&operation);
        let live = Live::new(
            self.network.clone(),
            surroundings.deadline.clone(),
            Arc::new(operation.clone()),
            Planned::default(),
        );
        let (recording, secrets) = (Arc::new(Recording::new(live, false)), surroundings.secrets.clone());
        let outcome = self.provider.perform(&operation, recording.clone(), surroundings).await;
        recording.finish(operation, outcome, &secrets)
    }

    /// A read that no mapping has.
    pub async fn get(&self, service: &str, path: &str) -> Result<Response> {
        let operation = Operation::new(Kind::Read, "", Inputs::default());
        let surroundings = self.provider.surroundings(&operation);
        let live = Live::new(self.network.clone(), surroundings.deadline, Arc::new(operation), Planned::default());
        let headers = [("accept".into(), "application/json".into())].into();
        let call = Call {
            request: &Request {
                service: service.into(),
                method: "GET".into(),
                path: path.into(),
                headers,
                ..Request::default()
            },
            service: self.trusting.services.get(service).context("the manifest lacks the service")?,
            operations: &[],
            access: Access::Read,
            phase: Phase::Read,
            secrets: &surroundings.secrets,
            log: &drop,
        };
        live.send(&call).await.map_err(|failure| anyhow::anyhow!(failure.message))
    }
}

async fn provider(source: &Source) -> Result<Provider> {
    let options = Options { guards_warn: true, never_settles: true, ..Options::default() };
    Ok(Provider::new(source.load().await?, options, Journal::default()))
}

pub fn json_of(response: &Response) -> Json {
    serde_json::from_slice(&response.body).unwrap_or_default()
}
