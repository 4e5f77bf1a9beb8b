//! A manifest's top level.

mod checks;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Deserialize;
use tfwasm_core::kind::TypeKind;
use tfwasm_model::Type;
use tfwasm_model::schema::{Attribute, Attributes, Mode};
use toml::Spanned;

use self::checks::Lines;
use crate::auth::{Auth, Schemes};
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
    /// That provider's release whose schemas it has.
    pub replaces_version: Option<String>,
    /// The address under which it is published, such as `acme/notes`.
    pub source: Option<String>,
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
    pub auth: Schemes,
    #[serde(default)]
    pub transport: TransportSettings,
    #[serde(default)]
    pub timing: Timing,
    #[serde(default)]
    pub services: BTreeMap<String, Service>,
    /// The folder of mappings, below the manifest's.
    pub mappings: Option<PathBuf>,
    #[serde(default)]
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
    #[serde(default)]
    lists: Vec<Spanned<String>>,
    #[serde(default)]
    ephemeral_resources: Vec<Spanned<String>>,
    #[serde(default)]
    functions: Vec<Spanned<String>>,
    #[serde(default)]
    actions: Vec<Spanned<String>>,
    /// For each service, the operations that this plugin may ask for.
    #[serde(default)]
    pub allow: BTreeMap<String, Vec<Spanned<Grant>>>,
}

impl PluginEntry {
    pub fn types(&self, kind: TypeKind) -> &[Spanned<String>] {
        match kind {
            TypeKind::Resource => &self.resources,
            TypeKind::DataSource => &self.data_sources,
            TypeKind::List => &self.lists,
            TypeKind::Ephemeral => &self.ephemeral_resources,
            TypeKind::Function => &self.functions,
            TypeKind::Action => &self.actions,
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

impl Manifest {
    pub fn parse(text: &str) -> Result<Manifest> {
        let mut manifest: Manifest = tfwasm_system::files::parse_toml(text, FORMAT)?;
        let lines = Lines(text);
        manifest.add_unused_settings(&lines)?;
        manifest.check(&lines)?;
        manifest.check_names(&lines)?;
        manifest.check_auth(&lines)?;
        Ok(manifest)
    }

    pub fn name(&self) -> &str {
        self.name.get_ref()
    }

    pub fn plugin(&self, name: &str) -> Option<&PluginEntry> {
        self.plugins.iter().find(|(listed, _)| listed.get_ref() == name).map(|(_, entry)| entry)
    }

    /// The provider's own schemes, and those of single services.
    pub fn all_schemes(&self) -> impl Iterator<Item = &Auth> {
        let of_services = self.services.values().filter_map(|service| service.authentication.as_ref());
        [&self.auth].into_iter().chain(of_services).flat_map(|schemes| &schemes.0)
    }

    pub fn schemes_of<'a>(&'a self, service: &'a Service) -> &'a Schemes {
        service.authentication.as_ref().unwrap_or(&self.auth)
    }

    /// To follow "Credentials come from".
    pub fn credential_sources(&self) -> String {
        let own = |(name, service): (&String, &Service)| {
            Some(format!(". For the service `{name}` they come from {}", service.authentication.as_ref()?.sources()))
        };
        self.auth.sources() + &self.services.iter().filter_map(own).collect::<String>()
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
}
