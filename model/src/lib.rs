//! Values, types and the schema document, shared by the host and the SDK. Nothing here does I/O.

#![deny(missing_docs)]

mod condition;
pub mod nodes;
mod number;
mod path;
pub mod schema;
mod ty;
mod value;
mod value_serde;

pub use condition::Condition;
pub use number::Number;
pub use path::Path;
pub use ty::Type;
pub use value::{Map, Value};

/// How deeply a value may nest.
pub const MAX_DEPTH: usize = 64;
