fn main() -> Result<(), std::env::VarError> {
    println!("cargo::rustc-env=TFWASM_TARGET={}", std::env::var("TARGET")?);
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
