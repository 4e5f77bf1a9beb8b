//! The files of an installed package. The same input always gives the same bytes, so a team shares one lock file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tfwasm_model::Type;
use tfwasm_model::schema::Document;

use super::{Package, Source};
use crate::files;
use crate::manifest::Manifest;
use crate::sandbox::{Code, Plugin, compile};

const FORMAT: u32 = 1;
pub const INDEX: &str = "tfwasm.json";
const MANIFEST: &str = "tfwasm.toml";
const NATIVE_SCHEMA: &str = "native-schema.pb";
const NATIVE_IDENTITIES: &str = "native-identities.pb";

/// A package's files by name. It has no folders.
pub type Files = BTreeMap<String, Vec<u8>>;

#[derive(Serialize, Deserialize)]
struct Index {
    format: u32,
    /// The release that made the package, and is its executable.
    tfwasm: String,
    plugins: BTreeMap<String, IndexedPlugin>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    native: Option<Native>,
    /// The types that plugins serve under an overlay; all of theirs if empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    routed: Vec<String>,
}

/// The native provider under an overlay.
#[derive(Clone, Serialize, Deserialize)]
pub struct Native {
    pub sha256: String,
    /// It works only after it has been asked for its schema.
    pub needs_schema_call: bool,
    pub provider_type: Type,
}

/// A native provider, with its answers about schemas in protocol 6.
pub struct Survey {
    pub native: Native,
    pub schema: Vec<u8>,
    pub identities: Vec<u8>,
}

#[derive(Clone)]
pub struct Overlay {
    pub native: Native,
    pub folder: PathBuf,
}

impl Overlay {
    pub fn schema(&self) -> Result<Vec<u8>> {
        files::read(&self.folder.join(NATIVE_SCHEMA))
    }

    pub fn identities(&self) -> Result<Vec<u8>> {
        files::read(&self.folder.join(NATIVE_IDENTITIES))
    }
}

/// What to lay a package over, and which types to take from it.
pub struct Over<'a> {
    pub native: &'a Path,
    pub routed: &'a [String],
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
pub async fn files(
    source: &Source,
    provider_type: &str,
    version: &str,
    over: Option<Over<'_>>,
) -> Result<(Files, Option<Native>)> {
    let described = source.describe().await?;
    let mut package = Package::assemble(source.manifest.clone(), described.clone())?;
    let mut index = Index {
        format: FORMAT,
        tfwasm: env!("CARGO_PKG_VERSION").into(),
        plugins: BTreeMap::new(),
        native: None,
        routed: Vec::new(),
    };
    let mut files = Files::new();
    if let Some(Over { native, routed }) = over {
        for name in routed {
            let exists = package.routes().any(|route| route.name == *name || route.label() == *name);
            ensure!(
                exists,
                "no plugin has the type {name}, so it cannot be routed. `tfwasm inspect` lists those that can"
            );
        }
        package.route_only(routed);
        let survey = crate::protocol::survey(native, &package).await?;
        files.extend([(NATIVE_SCHEMA.into(), survey.schema), (NATIVE_IDENTITIES.into(), survey.identities)]);
        (index.native, index.routed) = (Some(survey.native), routed.to_vec());
        index.routed.sort();
    }
    for (plugin, schemas) in described {
        if let Code::Wasm(wasm) = &plugin.code {
            files.insert(format!("{}.cwasm", plugin.name), compile(wasm)?);
        }
        index.plugins.insert(plugin.name.clone(), IndexedPlugin { sha256: plugin.digest.clone(), schemas });
    }
    files.insert(INDEX.into(), serde_json::to_vec(&index)?);
    files.insert(MANIFEST.into(), source.manifest_text.clone().into_bytes());
    files.insert(format!("terraform-provider-{provider_type}_v{version}"), std::fs::read(std::env::current_exe()?)?);
    Ok((files, index.native))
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
    /// The tfwasm providers that `terraform init` has put in the current folder.
    pub fn initialised() -> Result<Vec<Package>> {
        let linked = super::mirror::Mirror(files::data_folder().with_file_name("providers"));
        linked.installed().iter().map(|installed| Package::installed(&installed.folder)).collect()
    }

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
            let mut package = Package::assemble(manifest, index.plugins.into_iter().map(plugin).collect())?;
            package.route_only(&index.routed);
            package.overlay = index.native.map(|native| Overlay { native, folder: folder.into() });
            anyhow::Ok(package)
        };
        read().with_context(|| {
            format!("the package {} is damaged; run the same `tfwasm install` again with --force", folder.display())
        })
    }
}
