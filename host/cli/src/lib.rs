//! The command line, and the tools for authors behind it.

mod adoption;
mod check;
mod commands;
mod compile;
mod development;
mod gpg;
mod module;
mod module_tests;
mod output;
mod project;
mod reference;
pub mod scenario;
mod start;

pub use start::main;
