//! A provider as a whole: its manifest and plugins, as source, as an installed package and in a mirror.

mod answers;
pub mod bundle;
mod executable;
pub mod layout;
mod mappings;
pub mod mirror;
pub mod network_mirror;
mod package;
pub mod plugin_cache;
pub mod registry;
mod schemas;
mod source;

pub use bundle::Bundle;
pub use executable::Executable;
pub use package::{Native, Overlay, Package, Route};
pub use source::{Source, describe};
