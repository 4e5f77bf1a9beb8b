use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tfwasm_manifest::address::Address;
use tfwasm_package::layout::{self, Files};
use tfwasm_package::mirror::{self, Mirror, Standing};
use tfwasm_package::{Source, plugin_cache};
use tfwasm_protocol::overlay;

use crate::module::Module;
use crate::module::configuration::Configuration;
use crate::output::{say, with_progress};
use tfwasm_package::Bundle;

/// What to make a package of, and under which name.
#[derive(clap::Args)]
pub struct Contents {
    /// A bundled provider's name, a manifest, or a folder with a tfwasm.toml. With --over, `relay` is one with no types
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
    /// With --over, leave these types to the native provider
    #[arg(long, value_name = "TYPE", value_delimiter = ',', requires = "over")]
    skip: Vec<String>,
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
    /// Leaves the skipped types to the native provider, and refuses any other that cannot take its place.
    fn fit(&self, draft: &mut layout::Draft, survey: layout::Survey) -> Result<layout::Survey> {
        if let Some(label) = self.skip.iter().find(|label| draft.package.labelled(label).is_none()) {
            anyhow::bail!("--skip names {label}, which is not routed. `tfwasm inspect` lists the types");
        }
        draft.leave_out(self.skip.clone());
        let (theirs, name) = (overlay::native_types(&survey.schema)?, draft.package.manifest.name().to_owned());
        let is_its_own = draft.package.manifest.plugins.is_empty()
            || draft.package.routes().any(|route| theirs.contains(&route.label()));
        ensure!(
            is_its_own,
            "the native provider has none of the routed types. Check that --over names the {name} provider"
        );
        let misfits = overlay::misfits(&draft.package, &survey)?.into_iter().filter(|misfit| !misfit.is_one_way);
        // No state depends on the others, so the native provider may as well keep them.
        let (refused, others): (Vec<_>, Vec<_>) = misfits.partition(|misfit| misfit.kind.is_stored());
        ensure!(
            refused.is_empty(),
            "these cannot take the place of the native provider's:\n  {}\nLeave them to it with: --skip {}",
            Vec::from_iter(refused.iter().map(ToString::to_string)).join("\n  "),
            Vec::from_iter(refused.iter().map(|misfit| misfit.label.as_str())).join(",")
        );
        draft.leave_out(others.into_iter().map(|misfit| misfit.label));
        Ok(survey)
    }

    pub async fn make(&self, bundle: Bundle) -> Result<Made> {
        let source = if self.provider == "relay" && self.over.is_some() && !Path::new("relay").exists() {
            let address =
                self.source.as_deref().context("a relay needs --source, with the native provider's address")?;
            Source::relay(&Address::parse(address)?[0].name, bundle)?
        } else {
            crate::compile::fresh_source(&self.provider, bundle)?
        };
        let addresses =
            self.source.as_deref().map_or_else(|| Ok(vec![Address::own(source.manifest.name())]), Address::parse)?;
        let version =
            self.version.as_ref().map_or_else(|| source.manifest.version.get_ref().clone(), ToString::to_string);
        let name = &addresses.first().context("there is no address")?.name;
        let original = source.manifest.replaces.as_ref().zip(source.manifest.replaces_version.as_ref());
        if let Some((original, own)) = original.filter(|(original, own)| {
            addresses[0].source() == **original && self.over.is_none() && version.split('+').next() != Some(own)
        }) {
            say!(
                "Note: this is to be version {version}, but its types are those of {original} {own}. `tfwasm adopt` checks that they fit."
            );
        }
        let make = async {
            let mut draft = tfwasm_protocol::draft_package(&source, &self.route).await?;
            let survey = match &self.over {
                Some(native) => Some(self.fit(&mut draft, overlay::survey(native).await?)?),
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
            say!("The native provider, which is not sandboxed, is kept in {}", kept.display());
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
        if self.contents.source.is_some() && self.contents.over.is_none() {
            say_what_is_lacking(&places[0].1)?;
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

/// Terraform's own error for such a type names neither tfwasm nor the remedy.
fn say_what_is_lacking(installed: &Path) -> Result<()> {
    let package = tfwasm_package::Package::installed(installed)?;
    let used = Module::at(Path::new("."), None)
        .and_then(|module| Configuration::read(&module, &[])?.labels(package.manifest.name()));
    let lacking =
        Vec::from_iter(used.unwrap_or_default().into_iter().filter(|label| package.labelled(label).is_none()));
    if !lacking.is_empty() {
        say!(
            "\nThis module also has {}, which only an overlay can serve. `tfwasm adopt` makes one.",
            lacking.join(", ")
        );
    }
    Ok(())
}
