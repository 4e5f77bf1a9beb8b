use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tfwasm_manifest::address::Address;
use tfwasm_package::layout::{self, Files};
use tfwasm_package::mirror::{self, Mirror, Standing};
use tfwasm_package::plugin_cache;
use tfwasm_protocol::overlay;

use crate::output::{say, with_progress};
use tfwasm_package::Bundle;

/// What to make a package of, and under which name.
#[derive(clap::Args)]
pub struct Contents {
    /// A bundled provider's name, a manifest, or a folder with a tfwasm.toml
    provider: String,
    /// Use this source address, such as hashicorp/aws, in place of tfwasm.local/tfwasm/NAME
    #[arg(long, value_name = "ADDRESS")]
    pub source: Option<String>,
    /// Use this version in place of the manifest's
    #[arg(long, value_name = "VERSION")]
    version: Option<semver::Version>,
    /// Lay it over this native provider's executable, which then serves every other type
    #[arg(long, value_name = "NATIVE")]
    over: Option<PathBuf>,
    /// With --over, serve only these types from plugins [default: all that they have]
    #[arg(long, value_name = "TYPE", value_delimiter = ',', requires = "over")]
    route: Vec<String>,
}

pub struct Made {
    pub addresses: Vec<Address>,
    pub version: String,
    pub files: Files,
    /// The native provider's executable and digest.
    native: Option<(PathBuf, String)>,
}

impl Made {
    pub fn keep_native(&self, mirror: &Path) -> Result<Option<PathBuf>> {
        self.native.as_ref().map(|(path, sha256)| overlay::keep_native(path, sha256, mirror)).transpose()
    }
}

impl Contents {
    pub async fn make(&self, bundle: Bundle) -> Result<Made> {
        let source = crate::compile::fresh_source(&self.provider, bundle)?;
        let addresses =
            self.source.as_deref().map_or_else(|| Ok(vec![Address::own(source.manifest.name())]), Address::parse)?;
        let version =
            self.version.as_ref().map_or_else(|| source.manifest.version.get_ref().clone(), ToString::to_string);
        let name = &addresses.first().context("there is no address")?.name;
        let make = async {
            let draft = layout::Draft::new(&source, &self.route).await?;
            let survey = match &self.over {
                Some(native) => Some(overlay::survey(native, &draft.package).await?),
                None => None,
            };
            let native = self.over.clone().zip(survey.as_ref().map(|survey| survey.native.sha256.clone()));
            anyhow::Ok((draft.files(name, &version, survey)?, native))
        };
        let (files, native) = with_progress(format!("Compiling {name}'s plugins"), make).await?;
        Ok(Made { addresses, version, files, native })
    }
}

/// Install a provider where Terraform and OpenTofu find it
#[derive(clap::Args)]
#[command(
    disable_version_flag = true,
    after_help = "\
Examples:
  tfwasm install aws
  tfwasm install aws --mirror terraform.d/plugins --source hashicorp/aws --version 6.46.0
  tfwasm install aws --over ./terraform-provider-aws_v6.46.0 --route aws_lb_target_group"
)]
pub struct Install {
    #[command(flatten)]
    contents: Contents,
    /// The filesystem mirror to install into [default: ~/.terraform.d/plugins]
    #[arg(long, value_name = "DIR")]
    mirror: Option<PathBuf>,
    /// Replace an installed version that differs
    #[arg(long)]
    force: bool,
}

impl Install {
    pub async fn run(self, bundle: Bundle) -> Result<()> {
        ensure!(
            self.contents.source.is_none() || self.mirror.is_some(),
            "--source needs --mirror, or this would hide the original provider from all of your projects. For one project, add: --mirror terraform.d/plugins"
        );
        let mirror = Mirror::at(self.mirror.as_deref())?;
        let made = self.contents.make(bundle).await?;
        let Made { addresses, version, files, .. } = &made;
        if self.contents.source.is_some() {
            plugin_cache::check_not_shared(addresses, version, &mirror.0)?;
        }
        let _lock = mirror::lock(&mirror.0)?;
        let places: Vec<_> = addresses
            .iter()
            .map(|address| mirror.folder(address, version))
            .map(|folder| (Mirror::standing(&folder, files), folder))
            .collect();
        let changed = places.iter().find(|(standing, _)| *standing == Standing::Different);
        let remedy = "remove the provider's entry from each .terraform.lock.hcl that has it, and run `terraform init`";
        if let Some((_, folder)) = changed.filter(|_| !self.force) {
            anyhow::bail!(
                "{} holds another package, or a damaged one, and changing it breaks every lock file that names it. Choose another --version, or add --force and then {remedy}",
                folder.display()
            );
        }
        if let Some(kept) = made.keep_native(&mirror.0)? {
            say!("The native provider, which is not sandboxed or recorded, is kept in {}", kept.display());
        }
        let stale = places.iter().filter(|(standing, _)| *standing != Standing::Same);
        mirror.put(&stale.map(|(_, folder)| folder.as_path()).collect::<Vec<_>>(), files)?;
        for (standing, folder) in &places {
            say!(
                "{} {}",
                if *standing == Standing::Same { "Already installed:" } else { "Installed" },
                folder.display()
            );
        }
        if changed.is_some() {
            say!("\nThe package has changed. If Terraform now refuses its checksum, {remedy}.");
        }
        self.say_what_next(&mirror, &addresses[0], version);
        Ok(())
    }

    fn say_what_next(&self, mirror: &Mirror, address: &Address, version: &str) {
        let source = self.contents.source.clone().unwrap_or_else(|| address.to_string());
        say!("\nName it in your configuration, then run `terraform init` or `tofu init`:\n");
        say!(
            "  terraform {{\n    required_providers {{\n      {} = {{ source = \"{source}\", version = \"{version}\" }}\n    }}\n  }}",
            address.name
        );
        if self.contents.source.is_some() {
            say!("\nIf .terraform.lock.hcl names the original provider, remove that entry first.");
        }
        if !mirror.0.ends_with("terraform.d/plugins") && !mirror.0.ends_with(".terraform.d/plugins") {
            say!(
                "\nName this mirror in a `filesystem_mirror` of your CLI configuration, or add: -plugin-dir={}",
                mirror.0.display()
            );
        }
    }
}
