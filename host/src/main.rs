//! Launched by Terraform, this is a provider. Run by a person, it is a CLI.

use std::process::ExitCode;

use tfwasm::{cli, protocol};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let (is_provider, cores) =
        (protocol::is_launched_by_terraform(), std::thread::available_parallelism().map_or(1, usize::from));
    // Terraform works harder than its provider, and every thread adds to the cost of a launch.
    let threads = if is_provider { cores.min(4) } else { cores };
    let run = async { if is_provider { protocol::serve().await } else { cli::run().await } };
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let ended = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let ended = runtime.block_on(run);
        runtime.shutdown_background();
        ended
    });
    ended.unwrap_or_else(|error| {
        cli::print_error(&error);
        ExitCode::FAILURE
    })
}
