//! Builds the bundled plugins, and lists what the binary embeds.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const WASM: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let root = Path::new("..").canonicalize()?;
    let embedded = format!(
        "tfwasm_cli::Embedded {{ providers: &[{}], sdk: &[{}], template: &[{}] }}",
        providers(&root, &out)?,
        sources(&root, &["model", "sdk", "wit"])?,
        sources(&root.join("template"), &[""])?
    );
    Ok(fs::write(out.join("embedded.rs"), embedded)?)
}

/// `TFWASM_BUNDLE` limits them to a list of names, for a quicker build.
fn providers(root: &Path, out: &Path) -> Result<String> {
    println!("cargo::rerun-if-env-changed=TFWASM_BUNDLE");
    let chosen = env::var("TFWASM_BUNDLE").ok();
    // Beside the profile's other folders, so that `build`, `test` and `clippy` share it.
    let target = out.ancestors().nth(3).context("OUT_DIR is not inside a profile")?.join("plugins");
    let mut manifests: Vec<PathBuf> =
        fs::read_dir(root.join("providers"))?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    manifests.sort();
    let (mut listed, mut crates) = (String::new(), Vec::new());
    for path in manifests.iter().filter(|path| path.extension().is_some_and(|ending| ending == "toml")) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if chosen.as_ref().is_some_and(|chosen| !chosen.split(',').any(|one| one == name)) {
            continue;
        }
        write!(listed, "tfwasm_package::Bundled {{ name: {name:?}, manifest: include_str!({path:?}), modules: &[")?;
        let manifest: toml::Table = fs::read_to_string(path)?.parse()?;
        for plugin in
            manifest.get("plugins").and_then(toml::Value::as_table).context("a manifest has no plugins")?.keys()
        {
            write!(listed, "({plugin:?}, include_bytes!({:?})),", out.join(plugin))?;
            crates.push(plugin.clone());
        }
        listed += "] },";
    }
    if !crates.is_empty() {
        for input in ["providers", "plugins", "Cargo.lock"] {
            println!("cargo::rerun-if-changed={}", root.join(input).display());
        }
        build_plugins(root, &target, &crates)?;
    }
    for name in crates {
        let module = fs::read(target.join(WASM).join("release").join(name.replace('-', "_")).with_extension("wasm"))?;
        let mut packed = flate2::read::DeflateEncoder::new(&module[..], flate2::Compression::default());
        std::io::copy(&mut packed, &mut fs::File::create(out.join(name))?)?;
    }
    Ok(listed)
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

/// The files below `folders`, each named from `base`.
fn sources(base: &Path, folders: &[&str]) -> Result<String> {
    let mut listed = String::new();
    for folder in folders.iter().map(|folder| base.join(folder)) {
        println!("cargo::rerun-if-changed={}", folder.display());
        for entry in walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            let path = entry?.into_path();
            let endings = ["in", "json", "md", "rs", "tf", "toml", "wit"];
            if path.is_file() && path.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known)) {
                write!(listed, "({:?}, include_str!({path:?})),", path.strip_prefix(base)?)?;
            }
        }
    }
    Ok(listed)
}
