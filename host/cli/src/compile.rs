//! Compiles a provider's Rust plugins to components.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use tfwasm_manifest::PluginEntry;
use tfwasm_package::{Bundle, Source};
use tfwasm_sandbox::componentize;
use tfwasm_system::files;

use crate::project::files_below;

const WASM: &str = "wasm32-unknown-unknown";

/// Gives the files that it wrote.
pub fn build(source: &Source) -> Result<Vec<PathBuf>> {
    let folder = source.folder().context("a bundled provider is already built. Name a manifest instead")?;
    let built = source.manifest.plugins.iter().map(|(name, entry)| build_plugin(folder, name.get_ref(), entry));
    built.filter_map(Result::transpose).collect()
}

/// Finds a provider, and builds each component again that is older than one of its sources.
pub fn fresh_source(provider: &str, bundle: Bundle) -> Result<Source> {
    let source = Source::find(provider, bundle)?;
    let Some(folder) = source.folder() else { return Ok(source) };
    for (name, entry) in &source.manifest.plugins {
        let (component, name) = (folder.join(entry.wasm_path(name.get_ref())), name.get_ref());
        if entry.crate_folder.as_ref().is_some_and(|crate_folder| is_stale(&component, &folder.join(crate_folder))) {
            build_plugin(folder, name, entry).context("its source has changed since it was built")?;
        }
    }
    Ok(source)
}

fn is_stale(component: &Path, crate_folder: &Path) -> bool {
    let modified = |file: &Path| file.metadata().and_then(|about| about.modified()).ok();
    let Some(built) = modified(component) else { return false };
    let is_source =
        |file: &PathBuf| file.ends_with("Cargo.toml") || file.extension().is_some_and(|ending| ending == "rs");
    // Cargo's list has the crates that lie elsewhere too, but names the folder in which it was made.
    let listed = files::read_text(&component.with_extension("sources")).unwrap_or_default();
    let own = files_below(crate_folder).flatten().filter(is_source);
    own.chain(listed.lines().map(PathBuf::from)).any(|file| modified(&file) > Some(built))
}

fn build_plugin(folder: &Path, name: &str, entry: &PluginEntry) -> Result<Option<PathBuf>> {
    let Some(crate_folder) = &entry.crate_folder else { return Ok(None) };
    let module = compile(&folder.join(crate_folder), &folder.join("target"))
        .with_context(|| format!("the plugin {name} did not build"))?;
    let component = componentize(&files::read(&module)?)
        .with_context(|| format!("the plugin {name} is not built on the SDK; it needs `tfwasm_sdk::export!`"))?;
    // One line in the form of a Makefile.
    let rule = files::read_text(&module.with_extension("d"))?.replace("\\ ", "\0");
    let sources = Vec::from_iter(rule.split_whitespace().skip(1)).join("\n").replace('\0', " ");
    let relative = entry.wasm_path(name);
    let root = cap_std::fs::Dir::open_ambient_dir(folder, cap_std::ambient_authority())?;
    let write = || {
        root.create_dir_all(relative.parent().unwrap_or(Path::new("")))?;
        root.write(relative.with_extension("sources"), sources)?;
        root.write(&relative, component)
    };
    write().with_context(|| format!("cannot write {} below {}", relative.display(), folder.display()))?;
    Ok(Some(folder.join(relative)))
}

/// Panic messages would otherwise name the author's folders. Where several match, rustc takes the last.
fn without_paths(cargo: &mut Command, crate_folder: &Path) -> Result<()> {
    let folder = |variable, usual| std::env::var_os(variable).map_or_else(|| files::expand_home(usual), PathBuf::from);
    let crate_folder = std::path::absolute(crate_folder)?;
    let home = files::home().filter(|home| crate_folder.starts_with(home)).map(|home| (home, "home"));
    let tools = [(folder("RUSTUP_HOME", "~/.rustup"), "rustup"), (folder("CARGO_HOME", "~/.cargo"), "cargo")];
    let flags: Vec<String> = home
        .into_iter()
        .chain(tools)
        .map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display()))
        .collect();
    // Cargo reads only the first of these three that is set.
    let plain = || Ok(Vec::from_iter(std::env::var("RUSTFLAGS")?.split_whitespace()).join("\x1f"));
    match std::env::var("CARGO_ENCODED_RUSTFLAGS").or_else(|_| plain()) {
        Ok(own) => {
            cargo.env("CARGO_ENCODED_RUSTFLAGS", format!("{own}\x1f{}", flags.join("\x1f")).trim_start_matches('\x1f'))
        }
        Err::<_, std::env::VarError>(_) => {
            cargo.arg("--config").arg(format!("target.{WASM}.rustflags={}", serde_json::json!(flags)))
        }
    };
    Ok(())
}

fn compile(crate_folder: &Path, target: &Path) -> Result<PathBuf> {
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--lib", "--target", WASM, "--message-format=json-render-diagnostics"]);
    cargo.arg("--manifest-path").arg(crate_folder.join("Cargo.toml"));
    without_paths(&mut cargo, crate_folder)?;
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
