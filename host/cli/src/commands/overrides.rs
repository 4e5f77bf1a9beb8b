use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tfwasm_package::mirror;
use tfwasm_protocol::overrides::{FILE, Override, Overrides, replace_plugin};
use tfwasm_system::files;

use crate::output::{say, with_progress};

/// Where components are copied, to be committed beside the configuration.
const FOLDER: &str = "tfwasm-overrides";

/// Serve one type from another .wasm in this project, with no new `terraform init`
#[derive(clap::Args)]
#[command(after_help = "\
Run it in the root module. With no argument it lists the overrides.

Examples:
  tfwasm override aws_lb_target_group ../fix/target/tfwasm/aws-elb.wasm
  tfwasm override --trust aws_lb_target_group
  tfwasm override --remove aws_lb_target_group")]
pub struct OverrideType {
    /// A resource type, or data.TYPE
    #[arg(value_name = "TYPE", requires = "wasm", group = "action")]
    label: Option<String>,
    /// The component that is to serve it
    wasm: Option<PathBuf>,
    /// List the overrides
    #[arg(long, group = "action")]
    list: bool,
    /// Go back to the provider's own plugin
    #[arg(long, value_name = "TYPE", group = "action")]
    remove: Option<String>,
    /// Trust an override that came with the checkout
    #[arg(long, value_name = "TYPE", group = "action")]
    trust: Option<String>,
}

impl OverrideType {
    pub async fn run(self) -> Result<()> {
        let mut overrides = Overrides::load()?;
        let unknown = |label: &str| format!("{label} is not overridden here. `tfwasm override --list` shows what is");
        if let Some((label, wasm)) = self.label.zip(self.wasm) {
            let pinned =
                pin(&label, &wasm).await.with_context(|| format!("{} cannot serve {label}", wasm.display()))?;
            say!("{label} is now served by {} (sha256 {}).", pinned.wasm.display(), pinned.sha256);
            say!(
                "Commit that file and {FILE}. Others run `tfwasm override --trust {label}`, and CI sets TFWASM_TRUST to the digest."
            );
            overrides.types.insert(label, pinned);
            overrides.save()?;
        } else if let Some(label) = self.remove {
            let removed = overrides.types.remove(&label).with_context(|| unknown(&label))?;
            overrides.save()?;
            if removed.wasm == copy_of(&label) {
                let _ = std::fs::remove_file(&removed.wasm).and_then(|()| std::fs::remove_dir(FOLDER));
            }
            say!("{label} is served by the provider's own plugin again.");
        } else if let Some(label) = self.trust {
            let pinned = overrides.types.get(&label).with_context(|| unknown(&label))?;
            pinned.read(&label).and_then(|_| pinned.trust(&label))?;
            say!("Trusted {} for {label}.", pinned.sha256);
        } else if overrides.types.is_empty() {
            say!("No type is overridden here.");
        } else {
            for (label, pinned) in &overrides.types {
                say!(
                    "{label} {} {} ({})",
                    pinned.wasm.display(),
                    pinned.sha256,
                    if pinned.is_trusted() { "trusted" } else { "not trusted" }
                );
            }
        }
        Ok(())
    }
}

fn copy_of(label: &str) -> PathBuf {
    Path::new(FOLDER).join(format!("{}.wasm", label.replace('/', "_")))
}

async fn pin(label: &str, file: &Path) -> Result<Override> {
    let wasm = files::read(file)?;
    let serving = mirror::initialised()?.into_iter().find(|package| package.labelled(label).is_some());
    let mut package = serving.context(
        "no tfwasm provider of this folder has that type. Run this in the root module, after `terraform init`",
    )?;
    with_progress("Compiling".into(), replace_plugin(&mut package, label, wasm.clone())).await?;
    let pinned = Override {
        provider: package.manifest.name().into(),
        wasm: copy_of(label),
        sha256: tfwasm_system::digest::sha256(&wasm),
    };
    files::replace(&pinned.wasm, &wasm)?;
    pinned.trust(label)?;
    Ok(pinned)
}
