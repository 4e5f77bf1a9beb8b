//! Generates the protocol's messages.

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=proto");
    Ok(prost_build::Config::new().btree_map(["."]).compile_fds(protox::compile(["tfplugin6.proto"], ["proto"])?)?)
}
