use std::path::PathBuf;

use anyhow::{Result, ensure};
use tfwasm_manifest::address::Address;
use tfwasm_package::Package;
use tfwasm_package::mirror::{self, Installed, Mirror};

use crate::output::say;

/// Remove an installed provider
#[derive(clap::Args)]
#[command(disable_version_flag = true, after_help = "Example:\n  tfwasm uninstall aws --mirror terraform.d/plugins")]
pub struct Uninstall {
    /// The provider's name or source address
    provider: String,
    /// The filesystem mirror [default: ~/.terraform.d/plugins]
    #[arg(long, value_name = "DIR")]
    mirror: Option<PathBuf>,
    /// Only under this source address
    #[arg(long, value_name = "ADDRESS")]
    source: Option<String>,
    /// Only this version
    #[arg(long)]
    version: Option<String>,
}

impl Uninstall {
    pub fn run(self) -> Result<()> {
        let mirror = Mirror::at(self.mirror.as_deref())?;
        let named = self.source.as_ref().or(Some(&self.provider).filter(|provider| provider.contains('/')));
        let addresses = named.map(|source| Address::parse(source)).transpose()?;
        let is_chosen = |package: &Installed| {
            addresses
                .as_ref()
                .map_or(package.address.name == self.provider, |addresses| addresses.contains(&package.address))
                && self.version.as_ref().is_none_or(|version| *version == package.version)
        };
        let chosen: Vec<Installed> = mirror.installed().into_iter().filter(is_chosen).collect();
        ensure!(
            !chosen.is_empty(),
            "{} has no such tfwasm package. `tfwasm list` shows what is installed",
            mirror.0.display()
        );
        let _lock = mirror::lock(&mirror.0)?;
        for package in chosen {
            let is_overlay = Package::installed(&package.folder).is_ok_and(|package| package.overlay.is_some());
            mirror.remove(&package.folder)?;
            say!("Removed {} {}", package.address, package.version);
            if is_overlay {
                say!("  Other packages may use its native provider, so that stays in the tfwasm-native folder.");
            }
        }
        Ok(())
    }
}
