//! The binary: the host, with the bundled providers, the SDK and the template inside it.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tfwasm_cli::main(include!(concat!(env!("OUT_DIR"), "/embedded.rs")))
}
