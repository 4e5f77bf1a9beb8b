//! A configured provider. Only here is it chosen whether an operation is live, recorded or replayed.

pub mod cassette;
mod generate;
mod identity;
mod left_behind;
mod list;
mod runner;
mod switches;

pub use list::Listed;
pub use runner::{Mode, Runner};
pub use tfwasm_net::Planned;
