use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use tfwasm_package::Source;

use crate::compile;
use crate::development::{self, Purpose};
use crate::output::{say, with_progress};
use tfwasm_package::Bundle;

/// Build a provider so that Terraform uses it with no install, lock file or `init`
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfwasm dev terraform plan    Build, then run the command with the provider
  tfwasm dev                   Only build, and print the variable that makes Terraform use it")]
pub struct Dev {
    /// A manifest, or a folder with a tfwasm.toml [default: the nearest one, here or above]
    #[arg(long, value_name = "PROVIDER")]
    provider: Option<PathBuf>,
    /// A command to run with it
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<OsString>,
}

impl Dev {
    pub async fn run(self, bundle: Bundle) -> Result<ExitCode> {
        let here = std::env::current_dir()?;
        let nearest = here.ancestors().find(|folder| folder.join("tfwasm.toml").is_file()).map(Path::to_owned);
        let provider =
            self.provider.or(nearest).context("there is no tfwasm.toml here or above. Name one with --provider")?;
        let source = Source::find(&provider.to_string_lossy(), bundle)?;
        compile::build(&source)?;
        let home = source.folder().unwrap_or(&here).join("target/tfwasm/dev").join(source.manifest.name());
        let set_up = development::set_up(&source, &home, Purpose::Trying);
        let configuration = with_progress("Compiling to native code".into(), set_up).await?;

        let Some((program, arguments)) = self.command.split_first() else {
            if std::env::var_os("TF_CLI_CONFIG_FILE").is_none_or(|set| set != configuration) {
                say!("# Run this once in each shell. Then `terraform plan` uses the last `tfwasm dev`.");
                say!("export TF_CLI_CONFIG_FILE='{}'", configuration.to_string_lossy().replace('\'', r"'\''"));
            }
            return Ok(ExitCode::SUCCESS);
        };
        let mut command = Command::new(program);
        command.args(arguments).env("TF_CLI_CONFIG_FILE", configuration);
        Err(tfwasm_system::unix::become_program(command)).with_context(|| format!("cannot run {}", program.display()))
    }
}
