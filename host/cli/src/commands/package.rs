use std::path::PathBuf;

use anyhow::Result;
use tfwasm_package::layout::Files;
use tfwasm_package::{mirror, network_mirror};

use super::install::{Contents, Made};
use crate::output::say;
use tfwasm_package::Bundle;

/// Write a provider's zip and a network mirror's index files
#[derive(clap::Args)]
#[command(
    name = "package",
    disable_version_flag = true,
    after_help = "\
Serve the folder over HTTPS, and name it in a `network_mirror` of the CLI configuration.

Examples:
  tfwasm package aws --out mirror --source hashicorp/aws --version 6.46.0
  tfwasm package aws --out mirror --merge mirror-from-arm64"
)]
pub struct PackageProvider {
    #[command(flatten)]
    contents: Contents,
    /// The mirror's folder. What it already holds is kept
    #[arg(long, value_name = "DIR", default_value = "mirror")]
    out: PathBuf,
    /// Also take in the zips of a mirror that was made on another platform
    #[arg(long, value_name = "DIR")]
    merge: Vec<PathBuf>,
    /// Replace a zip of the same version that differs
    #[arg(long)]
    force: bool,
}

impl PackageProvider {
    pub async fn run(self, bundle: Bundle) -> Result<()> {
        let made = self.contents.make(bundle).await?;
        let Made { addresses, version, files, .. } = &made;
        let zip = network_mirror::zip(files)?;
        let _lock = mirror::lock(&self.out)?;
        for address in addresses {
            let (folder, name) = (self.out.join(address.to_string()), network_mirror::zip_name(&address.name, version));
            let mut zips = Files::new();
            for other in &self.merge {
                zips.extend(network_mirror::read_zips(&other.join(address.to_string()))?);
            }
            zips.insert(name.clone(), zip.clone());
            network_mirror::add(&folder, &zips, self.force)?;
            say!("Wrote {}", folder.join(name).display());
        }
        say!("The lock file's hash is {}", network_mirror::lock_hash(files));
        if let Some(kept) = made.keep_native(&self.out)? {
            say!("Each machine also needs {}, in the folder that TFWASM_NATIVE_DIR names.", kept.display());
        }
        Ok(())
    }
}
