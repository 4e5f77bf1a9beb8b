use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use tfwasm_package::registry::{self, Release};
use tfwasm_package::{Bundle, Executable, network_mirror};

use crate::gpg::Key;
use crate::output::{say, with_progress};

/// Write a provider's signed release, and a registry of static files that serves it
#[derive(clap::Args)]
#[command(
    name = "release",
    disable_version_flag = true,
    after_help = "\
Serve the folder over HTTPS at HOST, or attach the version's files to a release for a public registry.

Examples:
  tfwasm release . --out site --source example.com/acme/notes --version 1.0.0 --key me@example.com
  tfwasm release . --out site --source example.com/acme/notes --version 1.0.0 --key me@example.com \\
    --executable linux-x86_64/tfwasm --executable darwin-arm64/tfwasm"
)]
pub struct ReleaseProvider {
    /// A bundled provider's name, a manifest, or a folder with a tfwasm.toml
    provider: String,
    /// The registry's folder. Earlier versions in it are kept
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The address that users will write
    #[arg(long, value_name = "HOST/NAMESPACE/NAME")]
    source: String,
    /// Such as 1.2.3
    #[arg(long, value_name = "VERSION")]
    version: String,
    /// The key with which gpg signs: its fingerprint, id or email address
    #[arg(long, value_name = "ID")]
    key: String,
    /// tfwasm's executable for each platform to release for [default: this one]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    executable: Vec<PathBuf>,
}

impl ReleaseProvider {
    pub async fn run(self, bundle: Bundle) -> Result<()> {
        let (address, key) = (registry::check_names(&self.source, &self.version)?, Key::find(&self.key)?);
        let mut executables: Vec<Executable> =
            self.executable.iter().map(|path| Executable::read(path)).collect::<Result<_>>()?;
        if executables.is_empty() {
            executables.push(Executable::this()?);
            say!(
                "This release is only for {}. For more platforms, give tfwasm's executable for each with --executable.",
                executables[0].platform()
            );
        }
        let source = crate::compile::fresh_source(&self.provider, bundle)?;
        let (draft, mut zips) = (tfwasm_protocol::draft_package(&source, &[]).await?, BTreeMap::new());
        for executable in &executables {
            let platform = executable.platform();
            let zip = async {
                network_mirror::zip(&draft.clone().files_for(executable, &address.name, &self.version, None)?)
            };
            let zip = with_progress(format!("Compiling for {platform}"), zip).await?;
            ensure!(
                zips.insert(platform.clone(), zip).is_none(),
                "two of the executables are for {platform}. Keep one"
            );
        }
        let release = Release { address, version: self.version, zips };
        let is_published = release.is_published(&self.out)?;
        if !is_published {
            release.publish(&self.out, key.sign(&release.sums())?)?;
        }
        release.write_index(&self.out)?;
        let platforms = Vec::from_iter(release.zips.keys().map(String::as_str)).join(", ");
        say!(
            "{} {}, for {platforms}.",
            if is_published { "Already released:" } else { "Wrote" },
            release.folder(&self.out).display()
        );
        if release.address.is_public() {
            say!("Attach the files at the top of that folder to the GitHub release v{}.", release.version);
        } else {
            say!("Serve {} at https://{}/.", self.out.display(), release.address.host);
        }
        if key.is_elliptic {
            say!("The key is an elliptic one, which both CLIs take, but HashiCorp's registry does not.");
        }
        Ok(())
    }
}
