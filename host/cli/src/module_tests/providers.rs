//! What a replay knows of a module's providers: `providers.json`, beside the cassettes.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::prelude::*;
use serde::{Deserialize, Serialize};
use tfwasm_core::limits;
use tfwasm_manifest::address::Address;
use tfwasm_package::layout::{self, Survey};
use tfwasm_package::mirror::Mirror;
use tfwasm_package::{Bundle, Package, Source};
use tfwasm_protocol::overlay;
use tfwasm_system::files;

use crate::adoption::file::{AdoptionFile, Routes};
use crate::module::lock_file::{LockFile, Locked};
use crate::module::shadow::put_link;
use crate::module::{Module, executable, is_of_tfwasm};

pub const NAME: &str = "providers.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Providers {
    format: u32,
    providers: Vec<Provider>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Provider {
    source: String,
    version: String,
    /// The types that the bundled provider of this name serves.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    routes: BTreeSet<String>,
    /// With neither this nor routes, it is a provider made with tfwasm, and a replay needs its package.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    native: Option<Schemas>,
    /// While recording: its package, or the native provider's executable and digest.
    #[serde(skip)]
    found: (PathBuf, String),
}

/// A native provider's answers about the types that the module names, deflated and in base64.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Schemas {
    schemas: String,
    identities: String,
}

fn packed(bytes: &[u8]) -> Result<String> {
    let mut deflated = Vec::new();
    flate2::read::DeflateEncoder::new(bytes, flate2::Compression::best()).read_to_end(&mut deflated)?;
    Ok(BASE64_STANDARD.encode(deflated))
}

fn unpacked(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    flate2::read::DeflateDecoder::new(&BASE64_STANDARD.decode(text)?[..])
        .take(limits::FILE_BYTES)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Providers {
    pub fn read(folder: &Path) -> Result<Providers> {
        let file = folder.join(NAME);
        files::read_text(&file).and_then(|text| files::parse_json(&text, FORMAT)).with_context(|| {
            format!("{} cannot be used. Record the tests with `tfwasm test --module --record`", file.display())
        })
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        files::replace(&folder.join(NAME), &[serde_json::to_vec_pretty(self)?, vec![b'\n']].concat())
    }

    /// Those that `init` has installed, with only the types that are among the module's `words`.
    pub async fn survey(module: &Module, words: &BTreeSet<&str>, bundle: Bundle) -> Result<Providers> {
        let mut providers = Vec::new();
        for locked in LockFile::read(&module.folder)?.entries() {
            providers.push(
                Provider::survey(module, &locked, words, bundle)
                    .await
                    .with_context(|| format!("cannot record {}", locked.address))?,
            );
        }
        providers.sort_by(|one, other| one.source.cmp(&other.source));
        Ok(Providers { format: FORMAT, providers })
    }

    /// Writes a package of each into `mirror`. `module` is the user's own.
    pub async fn install(&self, mirror: &Mirror, module: &Module, bundle: Bundle) -> Result<()> {
        for provider in &self.providers {
            provider
                .install(mirror, module, bundle)
                .await
                .with_context(|| format!("cannot set up {}", provider.source))?;
        }
        Ok(())
    }
}

impl Provider {
    async fn survey(module: &Module, locked: &Locked, words: &BTreeSet<&str>, bundle: Bundle) -> Result<Provider> {
        let (name, folder) = (&locked.address.name, module.installed(locked).canonicalize()?);
        let mut provider = Provider {
            source: locked.address.source(),
            version: locked.version.clone(),
            routes: BTreeSet::new(),
            native: None,
            found: (folder.clone(), String::new()),
        };
        let labels = |package: &Package| {
            BTreeSet::from_iter(
                package.routes().filter(|route| words.contains(route.name.as_str())).map(|route| route.label()),
            )
        };
        let bundled = Source::bundled(name, bundle).ok();
        let native = if is_of_tfwasm(&folder) {
            let package = Package::installed(&folder)?;
            let is_bundled = bundled.is_some_and(|source| {
                source.manifest.name() == package.manifest.name()
                    && package.routes().all(|route| source.manifest.plugin(&route.plugin.name).is_some())
            });
            if !is_bundled && package.routes().next().is_some() {
                return Ok(provider);
            }
            provider.routes = labels(&package);
            let Some(over) = &package.overlay else { return Ok(provider) };
            overlay::verified(over).await?
        } else {
            // The checkout has not been synced, or it would have a package of tfwasm's.
            if let Some((adopted, source)) = AdoptionFile::read(&module.folder)?.providers.get(name).zip(bundled) {
                provider.routes = labels(&source.load().await?);
                provider
                    .routes
                    .retain(|label| !matches!(&adopted.routes, Routes::Overlay(routed) if !routed.contains(label)));
            }
            executable(&folder)?
        };
        let survey = overlay::only_types(overlay::survey(&native).await?, |name| words.contains(name))?;
        provider.native = Some(Schemas { schemas: packed(&survey.schema)?, identities: packed(&survey.identities)? });
        provider.found = (native, survey.native.sha256);
        Ok(provider)
    }

    fn native_survey(&self) -> Result<Option<Survey>> {
        let unpack = |native: &Schemas| {
            overlay::of_schemas(self.found.1.clone(), unpacked(&native.schemas)?, unpacked(&native.identities)?)
        };
        self.native
            .as_ref()
            .map(unpack)
            .transpose()
            .with_context(|| format!("its schemas in {NAME} are damaged. Record again"))
    }

    async fn install(&self, mirror: &Mirror, module: &Module, bundle: Bundle) -> Result<()> {
        let (addresses, version) = (Address::parse(&self.source)?, semver::Version::parse(&self.version)?.to_string());
        let (name, places) =
            (&addresses[0].name, Vec::from_iter(addresses.iter().map(|address| mirror.folder(address, &version))));
        let package = if self.native.is_none() && self.routes.is_empty() {
            let usual = [module.data.join("providers"), module.folder.join("terraform.d/plugins"), Mirror::at(None)?.0]
                .map(Mirror);
            let installed =
                usual.iter().flat_map(|mirror| addresses.iter().map(|address| mirror.folder(address, &version)));
            let found = [self.found.0.clone()]
                .into_iter()
                .chain(installed)
                .find(|folder| folder.is_absolute() && is_of_tfwasm(folder));
            found.with_context(|| {
                format!(
                    "it was made with tfwasm, so a replay runs its plugins. Install version {version} with `{} init`",
                    module.cli
                )
            })?
        } else {
            let source =
                if self.routes.is_empty() { Source::relay(name, bundle)? } else { Source::bundled(name, bundle)? };
            let (mut draft, survey) = (tfwasm_protocol::draft_package(&source, &[]).await?, self.native_survey()?);
            if survey.is_some() {
                draft.leave_out(Vec::from_iter(
                    draft.package.routes().map(|route| route.label()).filter(|label| !self.routes.contains(label)),
                ));
            }
            layout::write(&draft.files(name, &version, survey)?, &places[0])?;
            if !self.found.1.is_empty() {
                put_link(&self.found.0, &mirror.0.with_file_name("tfwasm-native").join(&self.found.1))?;
            }
            places[0].clone()
        };
        places.iter().filter(|place| **place != package).try_for_each(|place| put_link(&package, place))
    }
}
