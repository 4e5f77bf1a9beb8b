use anyhow::{Result, bail};
use tfwasm_package::Bundle;

use crate::adoption::Adoption;

#[derive(clap::Args)]
struct Cli {
    /// The Terraform or OpenTofu to run [default: the one whose lock file this is]
    #[arg(long, value_name = "PROGRAM")]
    cli: Option<String>,
}

/// Put a bundled provider in the original's place in this root module, if both plan the same
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tfwasm adopt aws\n  tfwasm adopt aws --skip aws_vpc -- -var-file=prod.tfvars")]
pub struct Adopt {
    /// A bundled provider's name
    provider: String,
    /// Leave these types to the original
    #[arg(long, value_name = "TYPE", value_delimiter = ',')]
    skip: Vec<String>,
    #[command(flatten)]
    cli: Cli,
    /// Arguments for both plans
    #[arg(last = true, value_name = "PLAN_ARGUMENTS")]
    arguments: Vec<String>,
}

/// Make this checkout ready, as tfwasm.providers.toml says
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tfwasm sync\n  tfwasm sync -- -backend-config=prod.hcl")]
pub struct Sync {
    #[command(flatten)]
    cli: Cli,
    /// Arguments for `init`
    #[arg(last = true, value_name = "INIT_ARGUMENTS")]
    arguments: Vec<String>,
}

/// Put the original provider back in this root module
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tfwasm leave aws")]
pub struct Leave {
    /// The provider that was adopted
    provider: String,
    #[command(flatten)]
    cli: Cli,
    /// Arguments for `init`, if the original must be fetched
    #[arg(last = true, value_name = "INIT_ARGUMENTS")]
    arguments: Vec<String>,
}

/// Ctrl-C drops the work, and so removes its scratch files, which may hold a plan.
async fn unless_interrupted(work: impl Future<Output = Result<()>>) -> Result<()> {
    tokio::select! {
        biased;
        _ = tokio::signal::ctrl_c() => bail!("interrupted. Run it again to finish"),
        done = work => done,
    }
}

impl Adopt {
    pub async fn run(self, bundle: Bundle) -> Result<()> {
        unless_interrupted(Adoption::open(self.cli.cli, bundle)?.adopt(&self.provider, &self.skip, &self.arguments))
            .await
    }
}

impl Sync {
    pub async fn run(self, bundle: Bundle) -> Result<()> {
        unless_interrupted(Adoption::open(self.cli.cli, bundle)?.sync(&self.arguments)).await
    }
}

impl Leave {
    pub async fn run(self, bundle: Bundle) -> Result<()> {
        unless_interrupted(Adoption::open(self.cli.cli, bundle)?.leave(&self.provider, &self.arguments)).await
    }
}
