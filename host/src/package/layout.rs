//! The files of an installed package. The same input always gives the same bytes, so a team shares one lock file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tfwasm_model::schema::Document;

use super::{Package, Source};
use crate::files;
use crate::manifest::Manifest;
use crate::sandbox::{Code, Plugin, compile};

const FORMAT: u32 = 1;
pub const INDEX: &str = "tfwasm.json";
const MANIFEST: &str = "tfwasm.toml";

/// A package's files by name. It has no folders.
pub type Files = BTreeMap<String, Vec<u8>>;

#[derive(Serialize, Deserialize)]
struct Index {
    format: u32,
    /// The release that made the package, and is its executable.
    tfwasm: String,
    plugins: BTreeMap<String, IndexedPlugin>,
}

#[derive(Serialize, Deserialize)]
struct IndexedPlugin {
    sha256: String,
    schemas: Document,
}

pub fn is_executable(name: &str) -> bool {
    name.starts_with("terraform-provider-")
}

/// Compiles the plugins, and stores their schemas so that serving one starts no plugin.
pub async fn files(source: &Source, provider_type: &str, version: &str) -> Result<Files> {
    let described = source.describe().await?;
    Package::assemble(source.manifest.clone(), described.clone())?;
    let mut index = Index { format: FORMAT, tfwasm: env!("CARGO_PKG_VERSION").into(), plugins: BTreeMap::new() };
    let mut files = Files::new();
    for (plugin, schemas) in described {
        if let Code::Wasm(wasm) = &plugin.code {
            files.insert(format!("{}.cwasm", plugin.name), compile(wasm)?);
        }
        index.plugins.insert(plugin.name.clone(), IndexedPlugin { sha256: plugin.digest.clone(), schemas });
    }
    files.insert(INDEX.into(), serde_json::to_vec(&index)?);
    files.insert(MANIFEST.into(), source.manifest_text.clone().into_bytes());
    files.insert(format!("terraform-provider-{provider_type}_v{version}"), std::fs::read(std::env::current_exe()?)?);
    Ok(files)
}

/// Writes a package into a folder that is not yet in use.
pub fn write(files: &Files, folder: &Path) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    std::fs::create_dir_all(folder)?;
    for (name, bytes) in files {
        let path = folder.join(name);
        std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        std::fs::set_permissions(&path, PermissionsExt::from_mode(if is_executable(name) { 0o755 } else { 0o644 }))?;
    }
    Ok(())
}

impl Package {
    /// Only the package that the running binary lies in may have its plugins called, since they are native code.
    pub fn installed(folder: &Path) -> Result<Package> {
        let read = || {
            let index: Index = files::parse_json(&files::read_text(&folder.join(INDEX))?, FORMAT)?;
            let manifest = Arc::new(Manifest::parse(&files::read_text(&folder.join(MANIFEST))?)?);
            let plugin = |(name, indexed): (String, IndexedPlugin)| {
                (
                    Arc::new(Plugin::new(&name, indexed.sha256, Code::Packaged(folder.join(format!("{name}.cwasm"))))),
                    indexed.schemas,
                )
            };
            Package::assemble(manifest, index.plugins.into_iter().map(plugin).collect())
        };
        read().with_context(|| {
            format!("{} is not a whole tfwasm package; make it with `tfwasm install`", folder.display())
        })
    }
}
