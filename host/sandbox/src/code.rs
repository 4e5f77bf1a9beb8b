//! From `.wasm` to linked native code, and the only two places that such code is loaded from.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tfwasm_core::text;
use tfwasm_system::{digest, files, unix};
use wasmtime::Engine;
use wasmtime::component::{Component, HasSelf, InstancePre, Linker};

use crate::bindings::FullPlugin;
use crate::bindings::exports::tfwasm::plugin::resources;
use crate::engines;
use crate::guest::Guest;

/// How long another project's `init` may take to write a shared package again, in steps.
const REWRITE_STEPS: u32 = 100;
const REWRITE_STEP: Duration = Duration::from_millis(50);
const PACKAGE: &str = "tfwasm:plugin/resources@";
const WIT_VERSION: &str = "1.1.0";

#[derive(Clone)]
pub enum Code {
    /// Compiled by `tfwasm install`, and lying beside the running binary.
    Packaged(Arc<Packaged>),
    Wasm(Arc<[u8]>),
}

/// A plugin's file in a package, deflated because Terraform hashes it on every command. It is opened at once, since a
/// new install may take its name. Only a copy is ever mapped, since `terraform init` rewrites a plugin cache in place.
pub struct Packaged {
    file: Option<File>,
    /// Of the component.
    digest: String,
    checksum: u32,
}

impl Packaged {
    /// The name and contents of the file that holds a component's native code, and then of the one that holds itself.
    pub fn files(plugin: &str, wasm: &[u8], target: &str) -> Result<[(String, Vec<u8>); 2]> {
        let deflated = |bytes: &[u8]| {
            let mut deflated = Vec::new();
            flate2::read::DeflateEncoder::new(bytes, flate2::Compression::default()).read_to_end(&mut deflated)?;
            anyhow::Ok(deflated)
        };
        let [native, portable] = Packaged::names(plugin);
        let compiled = match target {
            engines::TARGET => compile(wasm)?,
            foreign => engines::for_target(foreign)?.precompile_component(wasm)?,
        };
        Ok([(native, deflated(&compiled)?), (portable, deflated(wasm)?)])
    }

    fn names(plugin: &str) -> [String; 2] {
        [format!("{plugin}.cwasm"), format!("{plugin}.wasm.deflate")]
    }

    pub fn checksum(bytes: &[u8]) -> u32 {
        crc32fast::hash(bytes)
    }

    /// `checksums` are those of the two [`files`](Packaged::files).
    pub fn open(folder: &Path, plugin: &str, digest: &str, checksums: [u32; 2]) -> Packaged {
        let needed = usize::from(engines::needs_compact_code());
        Packaged {
            file: File::open(folder.join(&Packaged::names(plugin)[needed])).ok(),
            digest: digest.into(),
            checksum: checksums[needed],
        }
    }

    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    fn read(&self) -> Result<Vec<u8>> {
        let file = self.file.as_ref().context("a file is missing")?;
        for _ in 0..REWRITE_STEPS {
            match unix::read_whole(file) {
                Ok(bytes) if Packaged::checksum(&bytes) == self.checksum => {
                    let mut inflated = Vec::new();
                    flate2::bufread::DeflateDecoder::new(&bytes[..]).read_to_end(&mut inflated)?;
                    return Ok(inflated);
                }
                _ => std::thread::sleep(REWRITE_STEP),
            }
        }
        bail!("a file has changed")
    }

    /// Where this user keeps its native code, ready to be mapped.
    fn copy(&self) -> Option<PathBuf> {
        let size = self.file.as_ref()?.metadata().ok()?.len();
        let name = digest::sha256(format!("{} {} {size}", self.digest, self.checksum).as_bytes());
        Some(files::private_cache("compiled")?.join(name).with_extension("cwasm"))
    }

    fn load(&self, engine: &Engine) -> Result<Component> {
        let read = || self.read().context("the package is damaged; run the same `tfwasm install` again with --force");
        if engines::needs_compact_code() {
            return load(engine, &read()?);
        }
        let copy = self.copy();
        if let Some(mapped) = copy.as_ref().and_then(|copy| map_file(engine, copy).ok()) {
            return Ok(mapped);
        }
        let bytes = read()?;
        // The cache only saves time.
        copy.iter().for_each(|copy| drop(files::replace(copy, &bytes)));
        // SAFETY: the bytes are the output of `compile`, from the running binary's own package. Whoever can write to
        // that can already replace the binary.
        Ok(unsafe { Component::deserialize(engine, bytes) }?)
    }
}

/// Wraps a core module that was built with the SDK.
pub fn componentize(module: &[u8]) -> Result<Vec<u8>> {
    wit_component::ComponentEncoder::default().module(module)?.validate(false).encode()
}

fn cache_entry(engine: &Engine, wasm: &[u8]) -> Option<PathBuf> {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    files::private_cache("compiled")
        .map(|cache| cache.join(format!("{}-{:016x}.cwasm", digest::sha256(wasm), settings.finish())))
}

/// Native code for a component, made once for each user.
pub fn compile(wasm: &[u8]) -> Result<Vec<u8>> {
    compile_for(engines::standard()?, wasm)
}

fn compile_for(engine: &Engine, wasm: &[u8]) -> Result<Vec<u8>> {
    let entry = cache_entry(engine, wasm);
    // A crash may have cut an entry short.
    let is_whole = |entry: &&PathBuf| map_file(engine, entry).is_ok();
    if let Some(compiled) = entry.as_ref().filter(is_whole).and_then(|entry| std::fs::read(entry).ok()) {
        return Ok(compiled);
    }
    ensure!(wasm.starts_with(b"\0asm"), "it is not WebAssembly. Name the .wasm that `tfwasm build` wrote");
    ensure!(wasm.get(6) == Some(&1), "it is a core module, not a component. `tfwasm build` makes a component of it");
    let compiled = engine
        .precompile_component(wasm)
        .map_err(anyhow::Error::from)
        .context("it is not a valid component. Build it again")?;
    if let Some(entry) = entry {
        // The cache only saves time.
        let _ = files::replace(&entry, &compiled);
    }
    Ok(compiled)
}

fn map_file(engine: &Engine, path: &Path) -> Result<Component> {
    // SAFETY: the file is the output of `compile_for`, here or in a package, and lies in this user's private cache.
    // Whoever can write to that can already act as the user. It is only ever replaced by renaming, so the mapped bytes
    // do not change.
    Ok(unsafe { Component::deserialize_file(engine, path) }?)
}

fn load(engine: &Engine, wasm: &[u8]) -> Result<Component> {
    if let Some(cached) = cache_entry(engine, wasm).and_then(|entry| map_file(engine, &entry).ok()) {
        return Ok(cached);
    }
    // SAFETY: the bytes are what `compile_for` has just returned.
    Ok(unsafe { Component::deserialize(engine, compile_for(engine, wasm)?) }?)
}

/// Ready to be instantiated. The optional interfaces are looked up when they are called.
pub(crate) struct Linked {
    pub component: InstancePre<Guest>,
    pub resources: resources::GuestIndices,
}

impl Code {
    pub(super) async fn link(&self, engine: &'static Engine) -> Result<Linked> {
        let code = self.clone();
        let loading = move || match code {
            Code::Packaged(packaged) => packaged.load(engine),
            Code::Wasm(wasm) => load(engine, &wasm),
        };
        let component = tokio::task::spawn_blocking(loading).await??;
        let shape = component.component_type();
        let version = shape.exports(engine).find_map(|(name, _)| name.strip_prefix(PACKAGE).map(String::from));
        let version = version
            .with_context(|| format!("it does not export {PACKAGE}{WIT_VERSION}, so it is not a tfwasm plugin"))?;
        let ours = semver::Version::parse(WIT_VERSION)?;
        ensure!(
            semver::Version::parse(&version).is_ok_and(|theirs| theirs.major == ours.major && theirs <= ours),
            "it was built for version {} of the WIT, and this tfwasm has {WIT_VERSION}. Build it again with this tfwasm's SDK, or upgrade tfwasm",
            text::excerpt(&version, 40)
        );
        let mut linker = Linker::new(engine);
        FullPlugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
        if shape.imports(engine).any(|(name, _)| name.starts_with("wasi:")) {
            crate::wasi::link(&mut linker)?;
        }
        let linked = linker
            .instantiate_pre(&component)
            .and_then(|component| Ok(Linked { resources: resources::GuestIndices::new(&component)?, component }));
        linked
            .map_err(anyhow::Error::from)
            .context("it does not fit tfwasm's WIT. Build it again against wit/plugin.wit")
    }
}
