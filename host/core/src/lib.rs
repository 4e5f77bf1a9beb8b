//! Values, schemas, planning and the guards. Nothing here does I/O.

pub mod codec;
pub mod diagnostic;
pub mod guards;
pub mod http;
pub mod import_id;
pub mod kind;
pub mod limits;
pub mod nested;
pub mod operation;
pub mod plan;
pub mod schema;
pub mod secrets;
pub mod text;
