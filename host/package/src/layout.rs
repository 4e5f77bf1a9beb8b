//! The files of an installed package. The same input always gives the same bytes, so a team shares one lock file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tfwasm_manifest::Manifest;
use tfwasm_model::schema::Document;
use tfwasm_sandbox::{Code, Packaged, Plugin};
use tfwasm_system::unix::Access;
use tfwasm_system::{files, log};

use crate::answers::{Answers, Checksums, MakeAnswers};
use crate::executable::Executable;
use crate::package::{Native, Overlay, Package};
use crate::schemas::StoredSchemas;
use crate::source::Source;

const FORMAT: u32 = 2;
pub const INDEX: &str = "tfwasm.json";
/// An empty file in the package of `tfwasm dev`.
pub const SHOWS_LOGS: &str = "shows-logs";
const MANIFEST: &str = "tfwasm.toml";
const NATIVE_SCHEMA: &str = "native-schema.pb";
const NATIVE_IDENTITIES: &str = "native-identities.pb";

/// A package's files by name. It has no folders.
pub type Files = BTreeMap<String, Vec<u8>>;

#[derive(Serialize, Deserialize)]
struct Index<Schemas> {
    format: u32,
    /// The release that made the package, and is its executable.
    tfwasm: String,
    plugins: BTreeMap<String, IndexedPlugin<Schemas>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    answers: Checksums,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    native: Option<Native>,
    /// The types that plugins serve under an overlay; all of theirs if empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    routed: Vec<String>,
    /// The labels of those that they do not serve after all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    left_out: Vec<String>,
}

/// A native provider, with its answers about schemas in protocol 6.
#[derive(Clone)]
pub struct Survey {
    pub native: Native,
    pub schema: Vec<u8>,
    pub identities: Vec<u8>,
}

impl Overlay {
    pub fn schema(&self) -> Result<Vec<u8>> {
        files::read(&self.folder.join(NATIVE_SCHEMA))
    }

    pub fn identities(&self) -> Result<Vec<u8>> {
        files::read(&self.folder.join(NATIVE_IDENTITIES))
    }
}

#[derive(Serialize, Deserialize)]
struct IndexedPlugin<Schemas> {
    sha256: String,
    /// Of its files. Format 1 has none, and its code is only ever run by its own binary.
    #[serde(default)]
    checksums: [u32; 2],
    schemas: Schemas,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    mappings: BTreeMap<String, String>,
}

pub fn is_executable(name: &str) -> bool {
    name.starts_with("terraform-provider-")
}

/// A package before it has files.
#[derive(Clone)]
pub struct Draft<'a> {
    source: &'a Source,
    described: Vec<(Arc<Plugin>, Document)>,
    answers: MakeAnswers,
    routed: Vec<String>,
    left_out: Vec<String>,
    pub package: Package,
}

impl<'a> Draft<'a> {
    /// `routed` limits the types that plugins serve, for an overlay.
    pub async fn new(source: &'a Source, routed: &[String], answers: MakeAnswers) -> Result<Draft<'a>> {
        let described = source.describe().await?;
        let mut package = Package::assemble(source.manifest.clone(), described.clone())?;
        for name in routed {
            let exists = package.routes().any(|route| route.name == *name || route.label() == *name);
            ensure!(
                exists,
                "no plugin has the type {name}, so it cannot be routed. `tfwasm inspect` lists those that can"
            );
        }
        package.route_only(routed);
        package.leave_out(&[]);
        let mut routed = routed.to_vec();
        routed.sort();
        Ok(Draft { source, described, answers, routed, left_out: Vec::new(), package })
    }

    pub fn leave_out(&mut self, labels: impl IntoIterator<Item = String>) {
        self.left_out.extend(labels);
        self.package.leave_out(&self.left_out);
    }

    /// Compiles the plugins, and stores their schemas so that serving one starts no plugin.
    pub fn files(self, provider_type: &str, version: &str, over: Option<Survey>) -> Result<Files> {
        self.files_for(&Executable::this()?, provider_type, version, over)
    }

    /// The same for any platform.
    pub fn files_for(
        self,
        executable: &Executable,
        provider_type: &str,
        version: &str,
        over: Option<Survey>,
    ) -> Result<Files> {
        let tfwasm = env!("CARGO_PKG_VERSION").into();
        let answers = if over.is_none() { (self.answers)(&self.package) } else { Vec::new() };
        let mut index = Index {
            format: FORMAT,
            tfwasm,
            plugins: BTreeMap::new(),
            answers: Answers::checksums(&answers),
            native: None,
            routed: self.routed,
            left_out: self.left_out,
        };
        let mut files = Files::new();
        if let Some(survey) = over {
            files.extend([(NATIVE_SCHEMA.into(), survey.schema), (NATIVE_IDENTITIES.into(), survey.identities)]);
            index.native = Some(survey.native);
        }
        for (plugin, schemas) in self.described {
            let Code::Wasm(wasm) = &plugin.code else { continue };
            if self.package.routes().all(|route| route.plugin.name != plugin.name) {
                continue;
            }
            let own = Packaged::files(&plugin.name, wasm, &executable.target)?;
            let checksums = own.each_ref().map(|(_, bytes)| Packaged::checksum(bytes));
            files.extend(own);
            index.plugins.insert(
                plugin.name.clone(),
                IndexedPlugin { sha256: plugin.digest.clone(), checksums, schemas, mappings: plugin.mappings.clone() },
            );
        }
        let index = serde_json::to_string(&index)?;
        files.extend(Answers::files(answers, [&index, &self.source.manifest_text]));
        files.insert(INDEX.into(), index.into_bytes());
        files.insert(MANIFEST.into(), self.source.manifest_text.clone().into_bytes());
        files.insert(format!("terraform-provider-{provider_type}_v{version}"), executable.bytes.clone());
        Ok(files)
    }
}

/// Writes a package into a folder that is not yet in use.
pub fn write(files: &Files, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    for (name, bytes) in files {
        let path = folder.join(name);
        std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        let access = if is_executable(name) { Access::Program } else { Access::Everyone };
        std::fs::set_permissions(&path, access.permissions())?;
    }
    Ok(())
}

impl Package {
    /// It reads a type's schema only when that is wanted, so long as the index is as it was written.
    ///
    /// Its plugins are native code, which only its own binary may call.
    pub fn installed(folder: &Path) -> Result<Package> {
        let read = || {
            let index_text = files::read_text(&folder.join(INDEX))?;
            let manifest_text = files::read_text(&folder.join(MANIFEST))?;
            let index: Index<StoredSchemas> = files::parse_json(&index_text, FORMAT)?;
            let manifest = Arc::new(Manifest::parse(&manifest_text)?);
            let plugin = |(name, indexed): (String, IndexedPlugin<_>)| {
                let code = Code::Packaged(Arc::new(Packaged::open(folder, &name, &indexed.sha256, indexed.checksums)));
                (Arc::new(Plugin::new(&name, indexed.sha256, code).with_mappings(indexed.mappings)), indexed.schemas)
            };
            let mut package = Package::assemble(manifest, index.plugins.into_iter().map(plugin).collect())?;
            package.route_only(&index.routed);
            package.leave_out(&index.left_out);
            package.answers = Answers::open(folder, index.answers, [&index_text, &manifest_text]);
            if package.answers.is_none() {
                log::debug("the package stores no answers for this index, so every schema is read");
                package.read_schemas()?;
            }
            package.overlay = index.native.map(|native| Overlay { native, folder: folder.into() });
            package.shows_logs = folder.join(SHOWS_LOGS).exists();
            anyhow::Ok(package)
        };
        let remedy = "run `tfwasm sync`, or the same `tfwasm install` again with --force";
        read().with_context(|| format!("the package {} is damaged; {remedy}", folder.display()))
    }
}
