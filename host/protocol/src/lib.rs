//! Terraform's plugin protocol. The generated message types go no further than this crate and its tests.

mod fit;
mod grpc;
mod launch;
mod outline;
pub mod overlay;
pub mod overrides;
mod plan_notes;
mod private;
mod rpc;
mod schema_answers;
mod server;
mod socket;
mod tls;
mod values;
mod wire_schema;

pub use launch::{is_launched_by_terraform, serve};
pub use schema_answers::draft_package;

#[allow(clippy::enum_variant_names)]
pub mod wire {
    include!(concat!(env!("OUT_DIR"), "/tfplugin6.rs"));
}
