//! Overrides: one project's replacement of the plugin behind one type. They lie outside the package, so the
//! lock file does not change; and so their digests must be trusted outside the checkout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::text;
use tfwasm_package::{Package, Route};
use tfwasm_system::files;

use crate::fit;
use crate::outline::outline;

const FORMAT: u32 = 1;
pub const FILE: &str = "tfwasm.overrides.toml";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overrides {
    format: u32,
    /// By type; a data source is `data.TYPE`.
    #[serde(default)]
    pub types: BTreeMap<String, Override>,
    /// Those that name another provider, for a type that this one has.
    #[serde(skip)]
    passed_over: Vec<(String, Override)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Override {
    pub provider: String,
    /// Below the root module.
    pub wasm: PathBuf,
    pub sha256: String,
}

fn trust_folder() -> Option<PathBuf> {
    Some(files::user_folder("XDG_CONFIG_HOME", ".config")?.join("trusted"))
}

impl Override {
    pub fn is_trusted(&self) -> bool {
        let in_environment = std::env::var("TFWASM_TRUST").is_ok_and(|listed| {
            listed.split([',', ' ', '\n']).any(|digest| digest.trim().eq_ignore_ascii_case(&self.sha256))
        });
        in_environment || trust_folder().is_some_and(|folder| folder.join(&self.sha256).is_file())
    }

    pub fn trust(&self, label: &str) -> Result<()> {
        let folder = trust_folder().context("there is no home folder to keep trusted digests in; use TFWASM_TRUST")?;
        files::replace(&folder.join(&self.sha256), format!("{label}\n").as_bytes())
    }

    /// The component, if it is the one that was pinned.
    pub fn read(&self, label: &str) -> Result<Vec<u8>> {
        let remedy = format!(
            "Pin the right file with `tfwasm override {label} FILE`, or undo it with `tfwasm override --remove {label}`"
        );
        let wasm =
            files::read_below(Path::new("."), &self.wasm).map_err(|cause| anyhow::anyhow!("{cause:#}. {remedy}"))?;
        let found = tfwasm_system::digest::sha256(&wasm);
        ensure!(
            found == self.sha256,
            "{} has the digest {found}, but {FILE} pins {}. {remedy}",
            self.wasm.display(),
            self.sha256
        );
        Ok(wasm)
    }
}

impl Overrides {
    /// Those of the current folder, which for a provider is the root module.
    pub fn load() -> Result<Overrides> {
        if !Path::new(FILE).exists() {
            return Ok(Overrides { format: FORMAT, types: BTreeMap::new(), passed_over: Vec::new() });
        }
        let mut overrides: Overrides = files::parse_toml(&files::read_text(Path::new(FILE))?, FORMAT)
            .with_context(|| format!("{FILE} is not valid"))?;
        for (label, Override { sha256, .. }) in &mut overrides.types {
            sha256.make_ascii_lowercase();
            let is_digest = sha256.len() == 64 && sha256.bytes().all(|digit| digit.is_ascii_hexdigit());
            ensure!(
                is_digest,
                "in {FILE}, the `sha256` of {label} is not a digest of 64 hex digits. Pin it with `tfwasm override {label} FILE`"
            );
        }
        Ok(overrides)
    }

    pub fn save(&self) -> Result<()> {
        match self.types.is_empty() {
            true => Ok(std::fs::remove_file(FILE)?),
            false => files::replace(Path::new(FILE), toml::to_string(self)?.as_bytes()),
        }
    }

    pub fn only_for(mut self, package: &Package) -> Overrides {
        let others = self.types.extract_if(.., |_, pinned| pinned.provider != package.manifest.name());
        self.passed_over = others.filter(|(label, _)| package.labelled(label).is_some()).collect();
        self
    }

    pub async fn apply(&self, package: &mut Package) -> Result<()> {
        for (label, pinned) in &self.types {
            let replace = async {
                let wasm = pinned.read(label)?;
                ensure!(
                    pinned.is_trusted(),
                    "its digest {} is not trusted. Review where the file came from, then run `tfwasm override --trust {label}`, or put the digest in TFWASM_TRUST",
                    pinned.sha256
                );
                replace_plugin(package, label, wasm).await
            };
            replace.await.with_context(|| format!("the override of {label} is refused"))?;
        }
        Ok(())
    }

    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        let unused = self.passed_over.iter().map(|(label, Override { provider, .. })| {
            let detail = format!("{FILE} names the provider {provider:?} for it, which is not this one. Correct that, or run `tfwasm override {label} FILE` again.");
            Diagnostic::warning(format!("The override of {label} is not used here"), detail)
        });
        let used = self.types.iter().map(|(label, Override { wasm, sha256, .. })| {
            let detail = format!(
                "It is served by {} (sha256 {sha256}), as {FILE} says, and not by the provider's own plugin.",
                wasm.display()
            );
            Diagnostic::warning(format!("{label} is overridden"), text::printable(&detail, 1000))
        });
        used.chain(unused)
    }

    /// One digest of them all. Empty if there are none.
    pub fn digest(&self) -> String {
        let listed: String = self.types.iter().map(|(label, pinned)| format!("{label} {}\n", pinned.sha256)).collect();
        if listed.is_empty() { listed } else { tfwasm_system::digest::sha256(listed.as_bytes()) }
    }
}

/// The new plugin takes the old one's name, and so its rights.
pub async fn replace_plugin(package: &mut Package, label: &str, wasm: Vec<u8>) -> Result<()> {
    let old = package.labelled(label).with_context(|| {
        let provider = package.manifest.name();
        format!("no plugin of the {provider} provider serves it. Remove it with `tfwasm override --remove {label}`")
    })?;
    let (plugin, mut document) = tfwasm_package::describe(&package.manifest, &old.plugin.name, wasm).await?;
    let schema = old.kind.schemas(&mut document).remove(&old.name);
    let schema = schema.context("the component does not have that type. Name one that does")?;
    let new = Route::new(&old.name, old.kind, schema, plugin);
    fit::require(fit::differences(&outline(&old.schema), &outline(&new.schema)))?;
    package.insert(new);
    Ok(())
}
