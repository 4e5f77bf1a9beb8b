//! From `.wasm` to linked native code, and the only two places that such code is loaded from.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use wasmtime::Engine;
use wasmtime::component::{Component, HasSelf, Linker};

use super::bindings::{Plugin, PluginPre};
use super::engines;
use super::imports::Guest;
use crate::{files, text};

const PACKAGE: &str = "tfwasm:plugin/resources@";
const WIT_VERSION: &str = "1.1.0";

#[derive(Clone)]
pub enum Code {
    /// Compiled by `tfwasm install`, and lying beside the running binary.
    Packaged(PathBuf),
    Wasm(Arc<[u8]>),
}

/// Wraps a core module that was built with the SDK.
pub fn componentize(module: &[u8]) -> Result<Vec<u8>> {
    wit_component::ComponentEncoder::default().module(module)?.validate(false).encode()
}

fn cache_entry(engine: &Engine, wasm: &[u8]) -> Option<PathBuf> {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    files::private_cache("compiled")
        .map(|cache| cache.join(format!("{}-{:016x}.cwasm", text::sha256(wasm), settings.finish())))
}

/// Native code for a component, made once for each user.
pub fn compile(wasm: &[u8]) -> Result<Vec<u8>> {
    let entry = cache_entry(engines::plain()?, wasm);
    // A crash may have cut an entry short.
    let is_whole = |entry: &&PathBuf| engines::plain().is_ok_and(|engine| map_file(engine, entry).is_ok());
    if let Some(compiled) = entry.as_ref().filter(is_whole).and_then(|entry| std::fs::read(entry).ok()) {
        return Ok(compiled);
    }
    ensure!(wasm.starts_with(b"\0asm"), "it is not WebAssembly. Name the .wasm that `tfwasm build` wrote");
    ensure!(wasm.get(6) == Some(&1), "it is a core module, not a component. `tfwasm build` makes a component of it");
    let compiled = engines::plain()?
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
    // SAFETY: the file is the output of `compile`, in the running binary's own package or in this user's
    // private cache. Whoever can write to those can already replace the binary or act as the user. Both are
    // only ever replaced by renaming, so the mapped bytes do not change.
    Ok(unsafe { Component::deserialize_file(engine, path) }?)
}

fn load(engine: &Engine, wasm: &[u8]) -> Result<Component> {
    if let Some(cached) = cache_entry(engine, wasm).and_then(|entry| map_file(engine, &entry).ok()) {
        return Ok(cached);
    }
    // SAFETY: the bytes are what `compile` has just returned.
    Ok(unsafe { Component::deserialize(engine, compile(wasm)?) }?)
}

impl Code {
    pub(super) async fn link(&self, engine: &'static Engine) -> Result<PluginPre<Guest>> {
        let component = match self.clone() {
            Code::Packaged(path) => map_file(engine, &path)
                .context("the package is damaged; run the same `tfwasm install` again with --force")?,
            Code::Wasm(wasm) => tokio::task::spawn_blocking(move || load(engine, &wasm)).await??,
        };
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
        Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
        if shape.imports(engine).any(|(name, _)| name.starts_with("wasi:")) {
            super::wasi::link(&mut linker)?;
        }
        let linked = linker.instantiate_pre(&component).and_then(PluginPre::new);
        linked
            .map_err(anyhow::Error::from)
            .context("it does not fit tfwasm's WIT. Build it again against wit/plugin.wit")
    }
}
