//! A provider that Terraform finds by a development override, which needs no `init` and no lock file.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tfwasm_manifest::address::Address;
use tfwasm_package::{Source, layout};
use tfwasm_system::files;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// No other provider is looked for.
    Scenarios,
    /// Other providers are installed as usual, and the plugins' log lines show.
    Trying,
}

/// Writes the package below `home`, and gives the CLI configuration that names it.
pub async fn set_up(source: &Source, home: &Path, purpose: Purpose) -> Result<PathBuf> {
    let (manifest, home) = (&source.manifest, std::path::absolute(home)?);
    let mut contents = tfwasm_protocol::draft_package(source, &[]).await?.files(manifest.name(), "0.0.0", None)?;
    contents.extend((purpose == Purpose::Trying).then(|| (layout::SHOWS_LOGS.into(), Vec::new())));
    let package = home.join("package");
    // A provider that is running keeps the files that it has open.
    if package.exists() {
        std::fs::remove_dir_all(&package)?;
    }
    layout::write(&contents, &package)?;

    let mut addresses = vec![Address::own(manifest.name())];
    for named in manifest.replaces.iter().chain(&manifest.source) {
        addresses.extend(Address::parse(named)?);
    }
    let addresses: std::collections::BTreeSet<String> = addresses.iter().map(Address::to_string).collect();
    let quoted = serde_json::json!(package).to_string().replace("${", "$${");
    let overrides: String = addresses.iter().map(|address| format!("    \"{address}\" = {quoted}\n")).collect();
    let others = if purpose == Purpose::Trying { "  direct {}\n" } else { "" };
    let configuration = home.join("cli.tfrc");
    files::replace(
        &configuration,
        format!("provider_installation {{\n  dev_overrides {{\n{overrides}  }}\n{others}}}\n").as_bytes(),
    )?;
    Ok(configuration)
}
