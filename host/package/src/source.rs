//! A provider before it is installed: a manifest and `.wasm` components, bundled or on disk.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use tfwasm_core::text;
use tfwasm_manifest::Manifest;
use tfwasm_model::schema::Document;
use tfwasm_sandbox::{Code, Plugin, componentize};
use tfwasm_system::files;

use crate::package::Package;

/// A provider that lies inside the binary.
pub struct Bundled {
    pub name: &'static str,
    pub manifest: &'static str,
    /// Deflated core modules: making components of them here spares the build script a large dependency.
    pub modules: &'static [(&'static str, &'static [u8])],
}

pub struct Source {
    pub manifest: Arc<Manifest>,
    pub manifest_text: String,
    location: Location,
}

enum Location {
    Bundled(&'static Bundled),
    Folder(PathBuf),
}

impl Source {
    /// `provider` is a bundled name, a manifest's path, or a folder with a `tfwasm.toml`.
    pub fn find(provider: &str, bundle: &'static [Bundled]) -> Result<Source> {
        // Whoever works on a bundled provider can use it without building the host again.
        let in_checkout =
            std::env::var_os("TFWASM_PROVIDERS").map(|folder| Path::new(&folder).join(format!("{provider}.toml")));
        if let Some(path) = in_checkout.filter(|path| path.is_file()) {
            return Source::read(&path);
        }
        if let Some(bundled) = bundle.iter().find(|bundled| bundled.name == provider) {
            let is_also_a_folder = Path::new(provider).join("tfwasm.toml").exists();
            ensure!(
                !is_also_a_folder,
                "{provider} is both a bundled provider and a folder here. Write ./{provider} for the folder, or run this elsewhere"
            );
            let manifest = Arc::new(Manifest::parse(bundled.manifest).context("a bundled manifest is not valid")?);
            return Ok(Source {
                manifest,
                manifest_text: bundled.manifest.into(),
                location: Location::Bundled(bundled),
            });
        }
        match Path::new(provider) {
            folder if folder.is_dir() => Source::read(&folder.join("tfwasm.toml")),
            file if file.exists() => Source::read(file),
            _ => bail!(
                "{provider:?} is neither a manifest's path nor a bundled provider. The bundled ones are: {}",
                Vec::from_iter(bundle.iter().map(|bundled| bundled.name)).join(", ")
            ),
        }
    }

    fn read(path: &Path) -> Result<Source> {
        // A package must not depend on how the file was saved.
        let manifest_text = files::read_text(path)?.replace("\r\n", "\n");
        let manifest =
            Manifest::parse(&manifest_text).with_context(|| format!("the manifest {} is not valid", path.display()))?;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(Source { manifest: Arc::new(manifest), manifest_text, location: Location::Folder(folder.into()) })
    }

    /// None for a bundled provider.
    pub fn folder(&self) -> Option<&Path> {
        if let Location::Folder(folder) = &self.location { Some(folder) } else { None }
    }

    fn components(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        match &self.location {
            Location::Bundled(bundled) => (bundled.modules.iter())
                .map(|(name, packed)| {
                    let mut module = Vec::new();
                    flate2::read::DeflateDecoder::new(*packed).read_to_end(&mut module)?;
                    Ok((name.to_string(), componentize(&module)?))
                })
                .collect(),
            Location::Folder(folder) => (self.manifest.plugins.iter())
                .map(|(name, entry)| {
                    let wasm = files::read_below(folder, &entry.wasm_path(name.get_ref()));
                    Ok((
                        name.get_ref().clone(),
                        wasm.with_context(|| {
                            format!("the plugin {name} has no component; run `tfwasm build`, or correct its `wasm`")
                        })?,
                    ))
                })
                .collect(),
        }
    }

    /// Each plugin, with the schemas that it declares.
    pub(crate) async fn describe(&self) -> Result<Vec<(Arc<Plugin>, Document)>> {
        let described = self
            .components()?
            .into_iter()
            .map(|(name, wasm)| async move { describe(&self.manifest, &name, wasm).await });
        futures::future::try_join_all(described).await
    }

    pub async fn load(&self) -> Result<Package> {
        Package::assemble(self.manifest.clone(), self.describe().await?)
    }
}

/// A component as the plugin of this name, with its checked schemas.
pub async fn describe(manifest: &Arc<Manifest>, name: &str, wasm: Vec<u8>) -> Result<(Arc<Plugin>, Document)> {
    let plugin = Arc::new(Plugin::new(name, tfwasm_system::digest::sha256(&wasm), Code::Wasm(wasm.into())));
    let json = plugin.describe().await.map_err(|failure| anyhow::anyhow!(text::printable(&failure.message, 4000)))?;
    let document: Document = files::parse_json(&json, tfwasm_model::schema::FORMAT)
        .with_context(|| format!("the schema document of the plugin {name} is not valid"))?;
    for (type_name, schema) in document.resources.iter().chain(&document.data_sources) {
        let check = || {
            let is_plain = |character| matches!(character, 'a'..='z' | '0'..='9' | '_' | '-');
            ensure!(
                type_name.chars().all(is_plain),
                "its name may hold only lower-case letters, digits and underscores"
            );
            tfwasm_core::schema::check(schema)?;
            for setting in schema.attributes.values().filter_map(|attribute| attribute.default_from.as_ref()) {
                ensure!(
                    manifest.visible.iter().any(|visible| visible.get_ref() == setting),
                    "`default_from` names `{setting}`; add that to the manifest's `visible`"
                );
            }
            Ok(())
        };
        check().with_context(|| {
            format!("the schema of {} in the plugin {name} is not valid", text::excerpt(type_name, 100))
        })?;
    }
    Ok((plugin, document))
}
