//! Launched by Terraform, this is a provider. Run by a person, it is a CLI.

use std::process::ExitCode;

use tfwasm::{cli, protocol};

fn main() -> ExitCode {
    // Waiting on APIs is most of the work, and every thread adds to the cost of a launch.
    let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 4));
    let run = async { if protocol::is_launched_by_terraform() { protocol::serve().await } else { cli::run().await } };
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
