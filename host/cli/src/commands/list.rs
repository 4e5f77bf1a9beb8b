use std::path::PathBuf;

use anyhow::Result;
use tfwasm_package::Package;
use tfwasm_package::mirror::{Installed, Mirror};
use tfwasm_sandbox::Code;

use crate::output::say;
use tfwasm_package::Bundle;

/// Show the installed providers, and the bundled ones
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tfwasm list --mirror terraform.d/plugins")]
pub struct List {
    /// The filesystem mirror [default: ./terraform.d/plugins and ~/.terraform.d/plugins]
    #[arg(long, value_name = "DIR")]
    mirror: Option<PathBuf>,
}

fn has_its_code(package: &Package) -> bool {
    package.routes().all(|route| matches!(&route.plugin.code, Code::Packaged(file) if file.exists()))
}

impl List {
    pub fn run(self, bundle: Bundle) -> Result<()> {
        let mirrors = match &self.mirror {
            Some(folder) => vec![Mirror::at(Some(folder))?],
            None => vec![Mirror::at(Some("terraform.d/plugins".as_ref()))?, Mirror::at(None)?],
        };
        let installed: Vec<Installed> = mirrors.iter().flat_map(Mirror::installed).collect();
        for Installed { address, version, folder } in &installed {
            let types = Package::installed(folder)
                .ok()
                .filter(has_its_code)
                .map_or("damaged; install it again with --force".into(), |package| {
                    format!("types: {}", package.routes().count())
                });
            say!("{address} {version} ({types}) in {}", folder.display());
        }
        if installed.is_empty() {
            say!("No provider is installed.");
        }
        say!("Bundled: {}", bundle.providers().join(", "));
        Ok(())
    }
}
