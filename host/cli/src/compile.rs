//! Compiles a provider's Rust plugins to components.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use tfwasm_package::Source;
use tfwasm_sandbox::componentize;
use tfwasm_system::files;

const WASM: &str = "wasm32-unknown-unknown";

/// Gives the files that it wrote.
pub fn build(source: &Source) -> Result<Vec<PathBuf>> {
    let folder = source.folder().context("a bundled provider is already built. Name a manifest instead")?;
    let mut written = Vec::new();
    for (name, entry) in &source.manifest.plugins {
        let Some(crate_folder) = &entry.crate_folder else { continue };
        let module = compile(&folder.join(crate_folder), &folder.join("target"))
            .with_context(|| format!("the plugin {name} did not build"))?;
        let component = componentize(&files::read(&module)?)
            .with_context(|| format!("the plugin {name} is not built on the SDK; it needs `tfwasm_sdk::export!`"))?;
        let relative = entry.wasm_path(name.get_ref());
        let root = cap_std::fs::Dir::open_ambient_dir(folder, cap_std::ambient_authority())?;
        let write = root
            .create_dir_all(relative.parent().unwrap_or(Path::new("")))
            .and_then(|()| root.write(&relative, component));
        write.with_context(|| format!("cannot write {} below {}", relative.display(), folder.display()))?;
        written.push(folder.join(relative));
    }
    Ok(written)
}

fn compile(crate_folder: &Path, target: &Path) -> Result<PathBuf> {
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--lib", "--target", WASM, "--message-format=json-render-diagnostics"]);
    cargo.arg("--manifest-path").arg(crate_folder.join("Cargo.toml"));
    if std::env::var_os("CARGO_TARGET_DIR").is_none() {
        cargo.arg("--target-dir").arg(target);
    }
    let output = cargo.stderr(Stdio::inherit()).output().context("cannot run cargo. Install Rust with rustup")?;
    if !output.status.success() {
        let library = Command::new("rustc").args(["--print", "target-libdir", "--target", WASM]).output()?.stdout;
        ensure!(
            Path::new(String::from_utf8_lossy(&library).trim()).is_dir(),
            "Rust lacks its WebAssembly target. Run: rustup target add {WASM}"
        );
        bail!("cargo has said why");
    }
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>().flatten();
    let built = messages.flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default());
    let module =
        built.filter_map(|file| file.as_str().filter(|file| file.ends_with(".wasm")).map(PathBuf::from)).last();
    module.context("cargo made no .wasm. Its Cargo.toml needs `crate-type = [\"cdylib\"]` under [lib]")
}
