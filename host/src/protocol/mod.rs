//! Terraform's plugin protocol. The generated message types go no further than this module.

mod grpc;
mod launch;
mod rpc;
mod tls;
mod values;
mod wire_schema;

pub use launch::{is_launched_by_terraform, serve};

#[allow(clippy::enum_variant_names)]
mod wire {
    include!(concat!(env!("OUT_DIR"), "/tfplugin6.rs"));
}
