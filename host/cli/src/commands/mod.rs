//! The command line, with a module for each verb.

mod adopt;
mod build;
mod check;
mod dev;
mod docs;
mod inspect;
mod install;
mod learn;
mod list;
mod new;
mod overrides;
mod package;
mod release;
mod test;
mod uninstall;
mod update_sdk;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::output;
use tfwasm_package::Bundle;

const AFTER_HELP: &str = "\
Examples:
  tfwasm adopt aws               Use the bundled provider in this root module
  tfwasm test --module           Replay a module's tests, with no cloud
  tfwasm new acme                Start a provider in Rust
  tfwasm new acme --openapi FILE Make one from an OpenAPI document

Exit status: 0 for success, 1 for an error, 2 for a wrong command line, 3 when tests or checks find a fault.";

/// Runs Terraform and OpenTofu resource types as sandboxed WebAssembly plugins.
#[derive(Parser)]
#[command(name = "tfwasm", version, after_help = AFTER_HELP)]
enum Command {
    Adopt(adopt::Adopt),
    Sync(adopt::Sync),
    Leave(adopt::Leave),
    Install(install::Install),
    Uninstall(uninstall::Uninstall),
    List(list::List),
    Inspect(inspect::Inspect),
    Override(overrides::OverrideType),
    New(new::New),
    Learn(learn::Learn),
    Build(build::Build),
    Dev(dev::Dev),
    Docs(docs::Docs),
    Test(test::Test),
    Check(check::Check),
    Package(package::PackageProvider),
    Release(release::ReleaseProvider),
    UpdateSdk(update_sdk::UpdateSdk),
    /// Print a script that completes tfwasm's commands in a shell
    #[command(after_help = "Example:\n  source <(tfwasm completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// The status when a command worked, and found that something else does not.
fn verdict(is_sound: bool) -> ExitCode {
    if is_sound { ExitCode::SUCCESS } else { ExitCode::from(3) }
}

pub async fn run(bundle: Bundle) -> Result<ExitCode> {
    match Command::parse() {
        Command::Test(command) => return command.run(bundle).await.map(verdict),
        Command::Check(command) => return command.run(bundle).await.map(verdict),
        Command::Docs(command) => return command.run(bundle).await.map(verdict),
        Command::Adopt(command) => command.run(bundle).await?,
        Command::Sync(command) => command.run(bundle).await?,
        Command::Leave(command) => command.run(bundle).await?,
        Command::Release(command) => command.run(bundle).await?,
        Command::Learn(command) => command.run(bundle).await?,
        Command::Dev(command) => return command.run(bundle).await,
        Command::UpdateSdk(command) => command.run(bundle)?,
        Command::New(command) => command.run(bundle)?,
        Command::Inspect(command) => command.run(bundle).await?,
        Command::Override(command) => command.run().await?,
        Command::Package(command) => command.run(bundle).await?,
        Command::Install(command) => command.run(bundle).await?,
        Command::Uninstall(command) => command.run()?,
        Command::List(command) => command.run(bundle)?,
        Command::Build(command) => command.run(bundle).await?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "tfwasm", &mut script);
            output::say!("{}", String::from_utf8_lossy(&script));
        }
    }
    Ok(ExitCode::SUCCESS)
}
