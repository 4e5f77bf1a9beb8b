//! A provider before it is installed: a manifest and `.wasm` components, bundled or on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use tfwasm_core::kind::TypeKind;

use anyhow::{Context, Result, bail, ensure};
use tfwasm_core::text;
use tfwasm_manifest::{Manifest, PluginEntry};
use tfwasm_model::schema::Document;
use tfwasm_sandbox::{Code, Plugin, componentize};
use tfwasm_system::files;

use crate::bundle::Bundle;
use crate::mappings::{self, Mappings};
use crate::package::Package;

pub struct Source {
    pub manifest: Arc<Manifest>,
    pub manifest_text: String,
    /// None for a bundled provider.
    folder: Option<PathBuf>,
    mappings: Mappings,
    bundle: Bundle,
}

impl Source {
    /// `provider` is a bundled name, a manifest's path, or a folder with a `tfwasm.toml`.
    pub fn find(provider: &str, bundle: Bundle) -> Result<Source> {
        if let Some(path) = in_checkout(provider) {
            return Source::read(&path, bundle);
        }
        if let Ok(text) = bundle.read(&format!("providers/{provider}")) {
            let is_also_a_folder = Path::new(provider).join("tfwasm.toml").exists();
            ensure!(
                !is_also_a_folder,
                "{provider} is both a bundled provider and a folder here. Write ./{provider} for the folder, or run this elsewhere"
            );
            return Source::of_text(String::from_utf8(text)?, bundle);
        }
        match Path::new(provider) {
            folder if folder.is_dir() => Source::read(&folder.join("tfwasm.toml"), bundle),
            file if file.exists() => Source::read(file, bundle),
            _ => bail!(
                "{provider:?} is neither a manifest's path nor a bundled provider. The bundled ones are: {}",
                bundle.providers().join(", ")
            ),
        }
    }

    /// A manifest whose plugins are all bundled.
    pub fn of_text(manifest_text: String, bundle: Bundle) -> Result<Source> {
        let manifest = Arc::new(Manifest::parse(&manifest_text).context("a bundled manifest is not valid")?);
        Ok(Source { manifest, manifest_text, folder: None, mappings: Mappings::default(), bundle })
    }

    /// One with no plugins, which only passes calls on to a native provider so that they can be recorded.
    pub fn relay(name: &str, bundle: Bundle) -> Result<Source> {
        Source::of_text(
            format!("format = 2\nname = {}\nversion = \"{}\"\n", toml::Value::from(name), env!("CARGO_PKG_VERSION")),
            bundle,
        )
    }

    /// One of those that tfwasm carries, whatever the current folder holds.
    pub fn bundled(name: &str, bundle: Bundle) -> Result<Source> {
        if let Some(path) = in_checkout(name) {
            return Source::read(&path, bundle);
        }
        let text = bundle.read(&format!("providers/{name}")).ok();
        let text = text.with_context(|| {
            format!("{name:?} is not a bundled provider. Those are: {}", bundle.providers().join(", "))
        })?;
        Source::of_text(String::from_utf8(text)?, bundle)
    }

    fn read(path: &Path, bundle: Bundle) -> Result<Source> {
        // A package must not depend on how the file was saved.
        let mut manifest_text = files::read_text(path)?.replace("\r\n", "\n");
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mappings = Mappings::of(&manifest_text, folder)?;
        if !mappings.is_empty() {
            manifest_text += &mappings.manifest_table();
        }
        let manifest =
            Manifest::parse(&manifest_text).with_context(|| format!("the manifest {} is not valid", path.display()))?;
        ensure!(!manifest.plugins.is_empty(), "the manifest {} has neither [plugins] nor `mappings`", path.display());
        Ok(Source { manifest: Arc::new(manifest), manifest_text, folder: Some(folder.into()), mappings, bundle })
    }

    /// None for a bundled provider.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    async fn plugin(&self, name: &str, entry: &PluginEntry) -> Result<(Arc<Plugin>, Document)> {
        // Bundling core modules spares the build script a large dependency.
        let bundled = || componentize(&self.bundle.read(&format!("modules/{name}"))?);
        if name == mappings::PLUGIN && !self.mappings.is_empty() {
            let plugin = plugin_of(name, bundled()?).with_mappings(self.mappings.to_json()?);
            return Ok((Arc::new(plugin), self.mappings.schemas()));
        }
        let wasm = match &self.folder {
            None => bundled()?,
            Some(folder) => files::read_below(folder, &entry.wasm_path(name)).with_context(|| {
                format!("the plugin {name} has no component; run `tfwasm build`, or correct its `wasm`")
            })?,
        };
        describe(&self.manifest, name, wasm).await
    }

    /// Each plugin, with the schemas that it declares.
    pub(crate) async fn describe(&self) -> Result<Vec<(Arc<Plugin>, Document)>> {
        let described = self.manifest.plugins.iter().map(|(name, entry)| self.plugin(name.get_ref(), entry));
        futures::future::try_join_all(described).await
    }

    pub async fn load(&self) -> Result<Package> {
        Package::assemble(self.manifest.clone(), self.describe().await?)
    }
}

/// Whoever works on a bundled provider can use it without building the host again.
fn in_checkout(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("TFWASM_PROVIDERS").filter(|_| tfwasm_manifest::is_plain_name(name))?;
    Some(Path::new(&folder).join(format!("{name}.toml"))).filter(|path| path.is_file())
}

fn plugin_of(name: &str, wasm: Vec<u8>) -> Plugin {
    Plugin::new(name, tfwasm_system::digest::sha256(&wasm), Code::Wasm(wasm.into()))
}

/// A component as the plugin of this name, with its checked schemas.
pub async fn describe(manifest: &Arc<Manifest>, name: &str, wasm: Vec<u8>) -> Result<(Arc<Plugin>, Document)> {
    let plugin = Arc::new(plugin_of(name, wasm));
    let json = plugin.describe().await.map_err(|failure| anyhow::anyhow!(text::printable(&failure.message, 4000)))?;
    let mut document: Document = files::parse_json(&json, tfwasm_model::schema::FORMAT)
        .with_context(|| format!("the schema document of the plugin {name} is not valid"))?;
    let all = TypeKind::ALL.map(|kind| (kind, kind.schemas(&mut document).clone()));
    for (kind, (type_name, schema)) in
        all.iter().flat_map(|(kind, schemas)| schemas.iter().map(move |schema| (*kind, schema)))
    {
        let check = || {
            let is_plain = |character| matches!(character, 'a'..='z' | '0'..='9' | '_' | '-');
            ensure!(
                type_name.chars().all(is_plain),
                "its name may hold only lower-case letters, digits and underscores"
            );
            tfwasm_core::schema::check(schema)?;
            ensure!(
                (kind == TypeKind::Function) == schema.returns.is_some(),
                "a function, and nothing else, has `returns`"
            );
            let has_identity = document.resources.get(type_name).is_some_and(|listed| listed.identity.is_some());
            ensure!(
                kind != TypeKind::List || has_identity,
                "a list needs a resource type of its name that has an `identity`"
            );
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
