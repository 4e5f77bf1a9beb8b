//! A manifest's top level, and the checks that need all of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use tfwasm_core::kind::TypeKind;
use tfwasm_model::Type;
use tfwasm_model::schema::{Attribute, Attributes, Mode};
use toml::Spanned;

use crate::auth::Auth;
use crate::grant::Grant;
use crate::service::{Service, Span};

const FORMAT: u32 = 2;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    /// The provider's type name: the `aws` of `aws_vpc`.
    pub name: Spanned<String>,
    pub version: Spanned<String>,
    #[serde(default)]
    pub description: String,
    /// The address of the provider that this one replaces, such as `hashicorp/aws`.
    pub replaces: Option<String>,
    /// The settings that plugins may see.
    #[serde(default)]
    pub visible: Vec<Spanned<String>>,
    /// Visible settings that are secret, though [provider] does not say so.
    #[serde(default)]
    sensitive: Vec<String>,
    #[serde(default)]
    pub provider: Attributes,
    #[serde(default)]
    pub provider_meta: Attributes,
    #[serde(default)]
    unused_settings: Vec<UnusedSettings>,
    /// For each setting, the variables that it falls back on.
    #[serde(default)]
    pub environment: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    pub auth: Auth,
    #[serde(default)]
    pub transport: TransportSettings,
    #[serde(default)]
    pub timing: Timing,
    #[serde(default)]
    pub services: BTreeMap<String, Service>,
    pub plugins: BTreeMap<Spanned<String>, PluginEntry>,
}

/// String settings that are accepted so that existing provider blocks work, and warn when set.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct UnusedSettings {
    within: Option<Spanned<String>>,
    /// Separated by white space.
    names: String,
    reason: String,
}

/// The names of the settings that shape connections.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TransportSettings {
    pub http_proxy: Option<String>,
    pub https_proxy: Option<String>,
    pub no_proxy: Option<String>,
    pub ca_bundle: Option<String>,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
    pub insecure: Option<String>,
    pub max_retries: Option<String>,
    pub request_timeout: Option<String>,
    pub user_agent: Option<String>,
}

impl TransportSettings {
    fn names(&self) -> impl Iterator<Item = &String> {
        let proxies = [&self.http_proxy, &self.https_proxy, &self.no_proxy];
        let tls = [&self.ca_bundle, &self.client_certificate, &self.client_key, &self.insecure];
        let requests = [&self.max_retries, &self.request_timeout, &self.user_agent];
        proxies.into_iter().chain(tls).chain(requests).flatten()
    }
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timing {
    /// How long a new object may stay invisible.
    pub visible_within: Span,
    /// How long a read may lag behind a write.
    pub settled_within: Span,
    /// How long an operation may take when neither its type nor a `timeouts` block says.
    pub default_timeout: Span,
}

impl Default for Timing {
    fn default() -> Timing {
        Timing {
            visible_within: Span(Duration::from_secs(120)),
            settled_within: Span(Duration::from_secs(20)),
            default_timeout: Span(Duration::from_secs(20 * 60)),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PluginEntry {
    /// The folder of the Rust crate that `tfwasm build` compiles.
    #[serde(rename = "crate")]
    pub crate_folder: Option<PathBuf>,
    /// The component, below the manifest's folder.
    wasm: Option<PathBuf>,
    #[serde(default)]
    pub resources: Vec<Spanned<String>>,
    #[serde(default)]
    pub data_sources: Vec<Spanned<String>>,
    /// For each service, the operations that this plugin may ask for.
    #[serde(default)]
    pub allow: BTreeMap<String, Vec<Spanned<Grant>>>,
}

impl PluginEntry {
    pub fn types(&self, kind: TypeKind) -> &[Spanned<String>] {
        match kind {
            TypeKind::Resource => &self.resources,
            TypeKind::DataSource => &self.data_sources,
        }
    }

    pub fn wasm_path(&self, name: &str) -> PathBuf {
        self.wasm.clone().unwrap_or_else(|| format!("target/tfwasm/{name}.wasm").into())
    }
}

pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.chars().all(|character| matches!(character, 'a'..='z' | '0'..='9' | '-'))
}

/// Names the lines of a manifest's text in errors.
struct Lines<'a>(&'a str);

impl Lines<'_> {
    fn at<T>(&self, item: &Spanned<T>) -> String {
        self.up_to(item.span().start)
    }

    /// The first line that has this name.
    fn of(&self, name: &str) -> String {
        self.up_to(self.0.find(&format!("\"{name}\"")).or(self.0.find(name)).unwrap_or_default())
    }

    fn up_to(&self, offset: usize) -> String {
        format!("line {}", self.0[..offset].matches('\n').count() + 1)
    }
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Manifest> {
        let mut manifest: Manifest = tfwasm_system::files::parse_toml(text, FORMAT)?;
        let lines = Lines(text);
        manifest.add_unused_settings(&lines)?;
        manifest.check(&lines)?;
        manifest.check_names(&lines)?;
        Ok(manifest)
    }

    pub fn name(&self) -> &str {
        self.name.get_ref()
    }

    pub fn plugin(&self, name: &str) -> Option<&PluginEntry> {
        self.plugins.iter().find(|(listed, _)| listed.get_ref() == name).map(|(_, entry)| entry)
    }

    /// Where a setting can be given, for an error.
    pub fn places(&self, name: &str) -> String {
        let block = self.provider.contains_key(name).then(|| format!("`{name}` in the provider block"));
        let variables = self.environment.get(name).into_iter().flatten().cloned();
        block.into_iter().chain(variables).collect::<Vec<_>>().join(" or ")
    }

    /// The visible settings that cassettes and logs must not show.
    pub fn secret_settings(&self) -> impl Iterator<Item = &str> {
        let is_secret = |name: &&String| {
            self.sensitive.contains(name) || self.provider.get(*name).is_some_and(|setting| setting.sensitive)
        };
        self.visible.iter().map(Spanned::get_ref).filter(is_secret).map(String::as_str)
    }

    fn add_unused_settings(&mut self, lines: &Lines) -> Result<()> {
        for unused in &self.unused_settings {
            let attributes = match &unused.within {
                None => &mut self.provider,
                Some(block) => match self.provider.get_mut(block.get_ref()).and_then(|block| block.nested.as_mut()) {
                    Some(nested) => &mut nested.attributes,
                    None => bail!("{}: [provider] has no block `{block}`", lines.at(block)),
                },
            };
            for name in unused.names.split_whitespace() {
                let no_effect = Some(unused.reason.clone());
                attributes
                    .entry(name.into())
                    .or_insert(Attribute { no_effect, ..Attribute::of(Type::String, Mode::Optional) });
            }
        }
        Ok(())
    }

    /// A name that leads nowhere would be silently ignored.
    fn check_names(&self, lines: &Lines) -> Result<()> {
        for name in &self.sensitive {
            ensure!(
                self.visible.iter().any(|visible| visible.get_ref() == name),
                "{}: `{name}` is not in `visible`",
                lines.of(name)
            );
        }
        let sources =
            self.services.values().flat_map(|service| &service.url_from).filter(|source| !source.starts_with('$'));
        for name in self.transport.names().chain(sources).chain(self.auth.named_settings()) {
            let setting = name.split('.').next().unwrap_or_default();
            let exists = self.provider.contains_key(setting) || self.environment.contains_key(setting);
            ensure!(exists, "{}: `{name}` is in neither [provider] nor [environment]", lines.of(name));
        }
        for (name, service) in &self.services {
            let granted = || self.plugins.values().filter_map(|plugin| plugin.allow.get(name)).flatten();
            let rules = service
                .retry
                .iter()
                .map(|rule| &rule.operations)
                .chain(service.rate.iter().map(|rate| &rate.operations))
                .chain(service.not_found.iter().flatten().map(|rule| &rule.operations));
            for listed in rules.flatten() {
                let is_granted = granted().any(|grant| grant.get_ref().operation == *listed);
                ensure!(is_granted, "{}: no plugin is granted `{listed}` of the service {name}", lines.of(listed));
            }
        }
        for rule in self.services.values().flat_map(|service| service.not_found.iter().flatten()) {
            let Some(path) = &rule.confirm else { continue };
            for name in path.split('{').skip(1).filter_map(|rest| rest.split('}').next()) {
                let is_in_each = rule.operations.iter().all(|operation| operation.contains(&format!("{{{name}}}")));
                ensure!(
                    is_in_each,
                    "{}: `confirm` has {{{name}}}, which one of its `operations` lacks",
                    lines.of(path)
                );
            }
        }
        if let Some(address) = &self.replaces {
            crate::address::Address::parse(address).with_context(|| lines.of(address))?;
        }
        tfwasm_core::schema::check_references(&self.provider, &self.provider).context("in [provider]")
    }

    fn check(&self, lines: &Lines) -> Result<()> {
        for name in self.plugins.keys().chain([&self.name]) {
            let rule = "lower-case letters, digits and hyphens, starting with a letter";
            ensure!(is_plain_name(name.get_ref()), "{}: the name {:?} must be {rule}", lines.at(name), name.get_ref());
        }
        semver::Version::parse(self.version.get_ref())
            .with_context(|| format!("{}: the version must look like 1.2.3", lines.at(&self.version)))?;
        tfwasm_core::schema::check_attributes(&self.provider, false).context("in [provider]")?;
        tfwasm_core::schema::check_attributes(&self.provider_meta, false).context("in [provider_meta]")?;
        for name in &self.visible {
            let exists = self.provider.contains_key(name.get_ref()) || self.environment.contains_key(name.get_ref());
            ensure!(exists, "{}: `{name}` is in neither [provider] nor [environment]", lines.at(name));
            let is_credential = self.auth.credential_settings().contains(&name.get_ref().as_str());
            ensure!(!is_credential, "{}: `{name}` is a credential, which plugins may not see", lines.at(name));
        }
        let mut routed = BTreeSet::new();
        for plugin in self.plugins.values() {
            for kind in TypeKind::ALL {
                for name in plugin.types(kind) {
                    let is_new = routed.insert((kind, name.get_ref()));
                    ensure!(is_new, "{}: `{name}` is routed twice; keep one", lines.at(name));
                }
            }
            for (name, grant) in
                plugin.allow.iter().flat_map(|(name, grants)| grants.iter().map(move |grant| (name, grant)))
            {
                let at = lines.at(grant);
                let service =
                    self.services.get(name).with_context(|| format!("{at}: there is no [services.{name}]"))?;
                grant.get_ref().check_fits(service.style).with_context(|| at)?;
            }
        }
        self.services
            .iter()
            .try_for_each(|(name, service)| service.check().with_context(|| format!("in [services.{name}]")))
    }
}
