use std::collections::BTreeMap;
use std::path::Path;
use tfwasm_package::Source;

use anyhow::{Result, ensure};
use serde::Serialize;
use tfwasm_manifest::Batch;
use tfwasm_package::{Package, layout};
use tfwasm_protocol::overrides::Overrides;

use crate::output::{line, say, with_progress};
use tfwasm_package::Bundle;

/// Show who serves each type, every request that a plugin may make, and where credentials come from
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tfwasm inspect aws\n  tfwasm inspect --json    # in a root module, after `terraform init`"
)]
pub struct Inspect {
    /// A bundled name, a manifest or an installed package's folder [default: this folder's providers]
    provider: Option<String>,
    /// Also list each type that a native provider serves
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct ProviderView {
    name: String,
    credentials: String,
    /// The variables that each setting falls back on.
    environment: BTreeMap<String, Vec<String>>,
    visible_settings: Vec<String>,
    services: BTreeMap<String, ServiceView>,
    plugins: BTreeMap<String, BTreeMap<String, Vec<String>>>,
    types: BTreeMap<String, TypeView>,
    native: Option<tfwasm_package::Native>,
}

#[derive(Serialize)]
struct ServiceView {
    url: Option<String>,
    url_from: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    base_path: String,
    /// The reads that the host may answer from a listing, or merge.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    batched: Vec<String>,
}

#[derive(Serialize)]
struct TypeView {
    /// `plugin`, `override` or `native`.
    served_by: &'static str,
    /// The plugin whose rights it has.
    plugin: Option<String>,
    sha256: String,
}

fn shared_requests(rule: &Batch) -> impl Iterator<Item = String> {
    rule.list.iter().chain(&rule.many).map(|request| format!("{} from {request}", rule.operation))
}

fn view(package: &Package, overrides: Option<&Overrides>) -> Result<ProviderView> {
    let manifest = &package.manifest;
    let mut types = BTreeMap::new();
    if let Some(overlay) = &package.overlay {
        let native =
            |label| (label, TypeView { served_by: "native", plugin: None, sha256: overlay.native.sha256.clone() });
        types.extend(tfwasm_protocol::overlay::native_types(&overlay.schema()?)?.into_iter().map(native));
    }
    for route in package.routes() {
        let pinned = overrides
            .and_then(|overrides| overrides.types.get(&route.label()))
            .filter(|pinned| pinned.provider == manifest.name());
        let (served_by, sha256) =
            pinned.map_or(("plugin", &route.plugin.digest), |pinned| ("override", &pinned.sha256));
        types.insert(
            route.label(),
            TypeView { served_by, plugin: Some(route.plugin.name.clone()), sha256: sha256.clone() },
        );
    }
    let grants = |entry: &tfwasm_manifest::PluginEntry| {
        entry
            .allow
            .iter()
            .map(|(service, grants)| (service.clone(), grants.iter().map(ToString::to_string).collect()))
            .collect()
    };
    Ok(ProviderView {
        name: manifest.name().into(),
        credentials: manifest.credential_sources(),
        environment: manifest.environment.clone(),
        visible_settings: manifest.visible.iter().map(ToString::to_string).collect(),
        services: manifest
            .services
            .iter()
            .map(|(name, service)| {
                (
                    name.clone(),
                    ServiceView {
                        url: service.url.clone(),
                        url_from: service.url_from.clone(),
                        base_path: service.base_path.clone(),
                        batched: service.batch.iter().flat_map(shared_requests).collect(),
                    },
                )
            })
            .collect(),
        plugins: manifest
            .plugins
            .iter()
            .filter(|(name, _)| package.routes().any(|route| route.plugin.name == *name.get_ref()))
            .map(|(name, entry)| (name.to_string(), grants(entry)))
            .collect(),
        types,
        native: package.overlay.as_ref().map(|overlay| overlay.native.clone()),
    })
}

fn print_summary(provider: &ProviderView) {
    let native = provider.types.values().filter(|view| view.served_by == "native").count();
    let grants = || provider.plugins.values().flat_map(BTreeMap::values).flatten();
    let count = |access: &str| grants().filter(|grant| grant.starts_with(access)).count();
    say!("Provider {}\n", provider.name);
    say!(
        "Plugins serve {} types{}.",
        provider.types.len() - native,
        if native > 0 { format!(", and the native provider {native}") } else { String::new() }
    );
    say!("They are granted {} reads and {} writes.", count("read"), count("write") + count("repeatable"));
    if count("ephemeral") > 0 {
        say!("Ephemeral resources are granted {} more, which they also send during a plan.", count("ephemeral"));
    }
}

fn print(provider: &ProviderView, shows_native: bool) {
    print_summary(provider);
    say!("\nCredentials come from {}.", provider.credentials);
    for (setting, variables) in provider.environment.iter().filter(|(_, variables)| !variables.is_empty()) {
        say!("  {setting}: {}", variables.join(", "));
    }
    say!(
        "Plugins see these settings: {}",
        if provider.visible_settings.is_empty() { "none".into() } else { provider.visible_settings.join(", ") }
    );
    say!("\nServices");
    for (name, ServiceView { url, url_from, base_path, batched }) in &provider.services {
        let mut places = Vec::from_iter(url.iter().chain(url_from).map(String::as_str));
        places.extend(places.is_empty().then_some("the address that authentication gives"));
        let below = if base_path.is_empty() { String::new() } else { format!("; below {base_path}") };
        say!("  {name}: {}{below}", places.join(", or "));
        batched.iter().for_each(|read| say!("    a refresh may answer {read}"));
    }
    for (name, services) in &provider.plugins {
        say!("\nThe plugin {name} may ask");
        services.iter().for_each(|(service, grants)| grants.iter().for_each(|grant| say!("  {service}: {grant}")));
    }
    say!("\nTypes");
    let shown = || provider.types.iter().filter(|(_, view)| shows_native || view.served_by != "native");
    let width = shown().map(|(label, _)| label.len()).max().unwrap_or_default();
    for (label, TypeView { served_by, plugin, sha256 }) in shown() {
        say!(
            "  {label:<width$}  {served_by}{}",
            plugin.as_ref().map(|plugin| format!(" {plugin} sha256:{sha256}")).unwrap_or_default()
        );
    }
    if let Some(native) = &provider.native {
        say!(
            "\nThe native provider (sha256:{}) is not sandboxed, and holds the credentials. --all lists its types.",
            native.sha256
        );
    }
}

impl Inspect {
    pub async fn run(self, bundle: Bundle) -> Result<()> {
        let (packages, overrides) = match &self.provider {
            Some(folder) if Path::new(folder).join(layout::INDEX).is_file() => {
                (vec![Package::installed(Path::new(folder))?], None)
            }
            Some(provider) => (
                vec![with_progress(format!("Loading {provider}"), Source::find(provider, bundle)?.load()).await?],
                None,
            ),
            None => (tfwasm_package::mirror::initialised()?, Some(Overrides::load()?)),
        };
        ensure!(
            !packages.is_empty(),
            "this folder has no tfwasm provider. Run `terraform init` first, or name one, as in `tfwasm inspect aws`"
        );
        let providers: Vec<ProviderView> =
            packages.iter().map(|package| view(package, overrides.as_ref())).collect::<Result<_>>()?;
        if self.json {
            line(&serde_json::to_string_pretty(&serde_json::json!({ "format": 1, "providers": providers }))?);
        } else {
            providers.iter().for_each(|provider| print(provider, self.all));
        }
        Ok(())
    }
}
