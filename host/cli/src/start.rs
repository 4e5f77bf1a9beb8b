//! Launched by Terraform, tfwasm is a provider. Run by a person, it is a CLI.

use std::process::ExitCode;

use anyhow::Result;

use crate::{commands, output};
use tfwasm_package::Bundle;

/// Terraform works harder than its provider, and every thread adds to the cost of a launch.
const PROVIDER_THREADS: usize = 4;

/// A provider never needs the bundle, so that is read only for a command.
pub fn main(bundle: fn() -> Result<Bundle>) -> ExitCode {
    run(bundle).unwrap_or_else(|error| {
        output::print_error(&error);
        ExitCode::FAILURE
    })
}

fn run(bundle: fn() -> Result<Bundle>) -> Result<ExitCode> {
    let is_provider = tfwasm_protocol::is_launched_by_terraform();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if is_provider { cores.min(PROVIDER_THREADS) } else { cores };
    // A child dies with the thread that started it, and Tokio would retire a worker that has blocked.
    let for_good = std::time::Duration::from_secs(u32::MAX.into());
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_keep_alive(for_good)
        .enable_all()
        .build()?;
    let ended = if is_provider {
        runtime.block_on(tfwasm_protocol::serve())
    } else {
        runtime.block_on(commands::run(bundle()?))
    };
    runtime.shutdown_background();
    ended
}
