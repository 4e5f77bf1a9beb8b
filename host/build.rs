//! Builds the bundled plugins, and the zip that the binary carries.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const WASM: &str = "wasm32-unknown-unknown";

/// By their paths in the bundle.
type Files = BTreeMap<String, Vec<u8>>;

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let root = Path::new("..").canonicalize()?;
    let mut files = providers(&root, &out)?;
    for (folder, place) in [("model", "sdk/model"), ("sdk", "sdk/sdk"), ("wit", "sdk/wit"), ("template", "template")] {
        files.extend(sources(&root.join(folder), place)?);
    }
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in &files {
        archive.start_file(path, zip::write::SimpleFileOptions::default().last_modified_time(Default::default()))?;
        archive.write_all(bytes)?;
    }
    // An incremental build does not notice a change to a file that assembly includes, but does one to its name.
    let mut digest = DefaultHasher::new();
    files.hash(&mut digest);
    fs::remove_dir_all(&out).and_then(|()| fs::create_dir(&out))?;
    let bundle = out.join(format!("{:x}.zip", digest.finish()));
    println!("cargo::rustc-env=TFWASM_BUNDLE_FILE={}", bundle.display());
    Ok(fs::write(bundle, archive.finish()?.into_inner())?)
}

/// `TFWASM_BUNDLE` limits them to a list of names, for a quicker build. `mapped` is the plugin that runs mappings.
fn providers(root: &Path, out: &Path) -> Result<Files> {
    println!("cargo::rerun-if-env-changed=TFWASM_BUNDLE");
    let chosen = env::var("TFWASM_BUNDLE").ok();
    let is_chosen = |name: &str| chosen.as_ref().is_none_or(|chosen| chosen.split(',').any(|one| one == name));
    // Beside the profile's other folders, so that `build`, `test` and `clippy` share it.
    let target = out.ancestors().nth(3).context("OUT_DIR is not inside a profile")?.join("plugins");
    let (mut files, mut crates) = (Files::new(), Vec::from_iter(is_chosen("mapped").then(|| "mapped".to_owned())));
    for entry in fs::read_dir(root.join("providers"))? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let Some(name) = file.strip_suffix(".toml").filter(|name| is_chosen(name)) else { continue };
        let text = fs::read_to_string(root.join("providers").join(&file))?;
        let manifest: toml::Table = text.parse()?;
        let plugins = manifest.get("plugins").and_then(toml::Value::as_table).context("a manifest has no plugins")?;
        crates.extend(plugins.keys().cloned());
        files.insert(format!("providers/{name}"), text.into());
    }
    if !crates.is_empty() {
        for input in ["providers", "plugins", "mapping", "Cargo.lock"] {
            println!("cargo::rerun-if-changed={}", root.join(input).display());
        }
        build_plugins(root, &target, &crates)?;
    }
    for name in crates {
        let module = target.join(WASM).join("release").join(name.replace('-', "_")).with_extension("wasm");
        files.insert(format!("modules/{name}"), fs::read(module)?);
    }
    Ok(files)
}

fn build_plugins(root: &Path, target: &Path, crates: &[String]) -> Result<()> {
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .current_dir(root)
        .args(["build", "--release", "--locked", "--target", WASM, "--target-dir"])
        .arg(target)
        .args(crates.iter().map(|name| format!("--package={name}")));
    // These are the host's, or clippy's.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("CARGO_BUILD_TARGET");
    // Panic messages would otherwise name the folders of whoever built it.
    let registry =
        env::var("CARGO_HOME").map(|home| format!("\x1f--remap-path-prefix={home}=cargo")).unwrap_or_default();
    // A small stack leaves less memory to clear between two calls.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", format!("-Clink-arg=-zstack-size=262144{registry}"));
    ensure!(
        cargo.status()?.success(),
        "the bundled plugins did not build. If the target is missing: rustup target add {WASM}"
    );
    Ok(())
}

fn sources(folder: &Path, place: &str) -> Result<Files> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut files = Files::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true) {
        let path = entry?.into_path();
        let endings = ["in", "json", "md", "rs", "tf", "toml", "wit", "yml"];
        if path.is_file() && path.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known)) {
            files.insert(format!("{place}/{}", path.strip_prefix(folder)?.display()), fs::read(path)?);
        }
    }
    Ok(files)
}
