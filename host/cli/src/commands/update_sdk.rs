use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tfwasm_system::files;

use crate::output::say;
use tfwasm_package::Bundle;

/// What tfwasm writes in `vendor`. Anything else there is the author's.
const FOLDERS: [&str; 3] = ["model", "sdk", "wit"];

/// Replace a project's copy of the SDK with that of this tfwasm
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tfwasm update-sdk && tfwasm test")]
pub struct UpdateSdk {
    /// A folder that `tfwasm new` wrote
    #[arg(default_value = ".")]
    project: PathBuf,
}

impl UpdateSdk {
    pub fn run(self, bundle: Bundle) -> Result<()> {
        let vendor = self.project.join("vendor");
        ensure!(
            files::read_text(&vendor.join("sdk/Cargo.toml")).is_ok_and(|text| text.contains("tfwasm-sdk")),
            "{} has no copy of the SDK. Run this in a folder that `tfwasm new` wrote",
            vendor.display()
        );
        let fresh: Vec<(PathBuf, String)> =
            crate::project::vendored(bundle)?.into_iter().map(|(path, text)| (vendor.join(path), text)).collect();
        fresh.iter().try_for_each(|(path, text)| files::replace(path, text.as_bytes()))?;
        for old in FOLDERS.iter().flat_map(|folder| crate::project::files_below(&vendor.join(folder))) {
            let old = old?;
            if old.is_file() && fresh.iter().all(|(path, _)| *path != old) {
                std::fs::remove_file(&old).with_context(|| format!("cannot remove {}", old.display()))?;
            }
        }
        say!("{} now has the SDK of tfwasm {}.", vendor.display(), env!("CARGO_PKG_VERSION"));
        Ok(())
    }
}
