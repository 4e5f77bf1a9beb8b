//! Terraform's plugin protocol. The generated message types go no further than this module.

mod grpc;
mod launch;
mod outline;
mod overlay;
mod rpc;
mod server;
mod tls;
mod values;
mod wire_schema;

pub use launch::{is_launched_by_terraform, serve};
pub use outline::outline;
pub use overlay::{keep_native, native_types, survey};

#[allow(clippy::enum_variant_names)]
mod wire {
    include!(concat!(env!("OUT_DIR"), "/tfplugin6.rs"));
}
