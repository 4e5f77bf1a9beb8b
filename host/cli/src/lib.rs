//! The command line, and the tools for authors behind it.

mod check;
mod commands;
mod compile;
mod embedded;
mod output;
mod reference;
pub mod scenario;
mod start;

pub use embedded::Embedded;
pub use start::main;
