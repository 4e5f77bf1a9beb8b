use anyhow::Result;
use tfwasm_package::Source;

use crate::compile;
use crate::output::{say, with_progress};
use tfwasm_package::Bundle;

/// Compile a provider's Rust plugins to components, and check their schemas
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tfwasm build providers/fly.toml")]
pub struct Build {
    /// A manifest, or a folder with a tfwasm.toml
    #[arg(default_value = ".")]
    manifest: String,
}

impl Build {
    pub async fn run(self, bundle: Bundle) -> Result<()> {
        let source = Source::find(&self.manifest, bundle)?;
        let written = compile::build(&source)?;
        let package = with_progress("Compiling to native code".into(), source.load()).await?;
        for file in written {
            say!("Wrote {}", file.display());
        }
        say!(
            "The {} provider has: {}",
            package.manifest.name(),
            package.routes().map(|route| route.name.as_str()).collect::<Vec<_>>().join(", ")
        );
        Ok(())
    }
}
