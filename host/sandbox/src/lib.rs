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
pub use engines::TARGET;
pub use imports::Imports;
pub use instance::{Amendments, Change, Instance, Opened, Page};
pub use plugin::Plugin;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        inline: "package tfwasm:full;
            world full-plugin {
                include tfwasm:plugin/plugin@1.1.0;
                export tfwasm:plugin/lists@1.1.0;
                export tfwasm:plugin/ephemerals@1.1.0;
                export tfwasm:plugin/functions@1.1.0;
                export tfwasm:plugin/actions@1.1.0;
            }",
        world: "tfwasm:full/full-plugin",
        imports: { default: async | trappable },
        exports: { default: async },
    });
}
