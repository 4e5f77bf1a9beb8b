//! Runs plugins. The generated WIT types go no further than this crate.

mod code;
mod convert;
mod engines;
mod guest;
mod imports;
mod instance;
mod plugin;
mod wasi;

pub use code::{Code, Packaged, compile, componentize};
pub use imports::Imports;
pub use instance::{Amendments, Change, Instance};
pub use plugin::Plugin;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        imports: { default: async | trappable },
        exports: { default: async },
    });
}
