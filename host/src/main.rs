//! The binary: the host, with the bundled providers, the SDK and the template inside it.

use tfwasm_package::Bundle;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

// With no flag but "retain", the section is never loaded, and the linker puts it after all that is.
#[cfg(target_os = "linux")]
std::arch::global_asm!(
    ".pushsection .tfwasm_bundle, \"R\", %progbits",
    concat!(".incbin \"", env!("TFWASM_BUNDLE_FILE"), "\""),
    ".popsection",
    options(raw)
);

fn main() -> std::process::ExitCode {
    #[cfg(target_os = "linux")]
    let bundle = Bundle::of_this_program;
    #[cfg(not(target_os = "linux"))]
    let bundle = || Ok(Bundle::new(include_bytes!(env!("TFWASM_BUNDLE_FILE"))));
    tfwasm_cli::main(bundle)
}
