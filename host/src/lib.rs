//! The tfwasm host. `ARCHITECTURE.md` is its map. This library exists for the binary and its tests, and
//! is not a stable interface.

pub mod cassette;
mod check;
pub mod cli;
pub mod codec;
pub mod diagnostic;
mod files;
pub mod guards;
pub mod lifecycle;
pub mod limits;
mod log;
pub mod manifest;
pub mod net;
pub mod package;
pub mod plan;
pub mod protocol;
mod reference;
mod sandbox;
pub mod scenario;
pub mod schema;
mod secrets;
mod settings;
mod text;
mod timing;
mod world;
