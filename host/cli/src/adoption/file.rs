//! `tfwasm.providers.toml`. It comes with a checkout, so it names no program: only the lock file vouches for those.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tfwasm_manifest::address::Address;
use tfwasm_system::files;

use crate::module::lock_file::{self, LockFile, Locked};

pub const NAME: &str = "tfwasm.providers.toml";
const FORMAT: u32 = 1;
const VERSION: &str = env!("CARGO_PKG_VERSION");
const HEADER: &str =
    "# Written by `tfwasm adopt`. Commit it, and run `tfwasm sync` in each checkout and after you edit `routes`.\n";

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AdoptionFile {
    format: u32,
    tfwasm: String,
    /// By the name of the bundled provider.
    pub providers: BTreeMap<String, Adopted>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Adopted {
    /// These three are the native provider's.
    pub source: String,
    pub version: String,
    pub hashes: BTreeSet<String>,
    pub routes: Routes,
    /// For each platform, the hash of tfwasm's package that was added to the lock file.
    pub packages: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`routes` must be \"all\", or a list of types")]
pub enum Routes {
    Replacement(All),
    Overlay(Vec<String>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum All {
    All,
}

impl AdoptionFile {
    /// One that does not exist is empty.
    pub fn read(module: &Path) -> Result<AdoptionFile> {
        if !module.join(NAME).exists() {
            return Ok(AdoptionFile { format: FORMAT, tfwasm: VERSION.into(), providers: BTreeMap::new() });
        }
        let parse = || {
            let file: AdoptionFile = files::parse_toml(&files::read_text(&module.join(NAME))?, FORMAT)?;
            let needed = semver::Version::parse(&file.tfwasm).context("its `tfwasm` is not a version")?;
            ensure!(needed <= VERSION.parse()?, "it is from tfwasm {needed}, and this is {VERSION}; upgrade tfwasm");
            for (name, adopted) in &file.providers {
                let is_its_own = Address::parse(&adopted.source)?.iter().all(|address| address.name == *name);
                ensure!(is_its_own, "the `source` of {name} is that of another provider");
                ensure!(
                    adopted.routes != Routes::Overlay(Vec::new()),
                    "{name} has no `routes`. To route nothing, restore them and run `tfwasm leave {name}`"
                );
            }
            Ok(file)
        };
        parse().with_context(|| format!("{NAME} cannot be used"))
    }

    /// One that has no provider is removed.
    pub fn save(&self, module: &Path) -> Result<()> {
        let path = module.join(NAME);
        if self.providers.is_empty() {
            return if path.exists() { Ok(std::fs::remove_file(path)?) } else { Ok(()) };
        }
        let is_saved =
            AdoptionFile::read(module).is_ok_and(|saved| saved.providers == self.providers && saved.tfwasm == VERSION);
        let text = toml::to_string_pretty(&AdoptionFile { tfwasm: VERSION.into(), ..self.clone() })?;
        if is_saved { Ok(()) } else { files::replace(&path, format!("{HEADER}{text}").as_bytes()) }
    }
}

impl Adopted {
    /// The native provider as the lock file has it, without the hashes of tfwasm's packages.
    pub fn native(&self, lock: &LockFile) -> Result<Locked> {
        let (source, lock_name) = (&self.source, lock_file::NAME);
        let mut locked = lock.entry(source).with_context(|| {
            format!("{NAME} names {source}, which {lock_name} lacks. Restore that file, or run `terraform init`")
        })?;
        locked.hashes.retain(|hash| !self.packages.values().any(|ours| ours == hash));
        // With no hash left, `init` would take any program.
        ensure!(!locked.hashes.is_empty(), "{lock_name} has no hash for {source} itself. Restore it and {NAME}");
        Ok(locked)
    }
}
