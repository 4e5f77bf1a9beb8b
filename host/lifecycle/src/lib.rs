//! A resource's life: what the host does around each call into a plugin.

mod action;
mod activity;
mod create;
mod delete;
mod ephemeral;
mod function;
mod hooks;
pub mod journal;
mod list;
mod locks;
mod placeholders;
mod provider;
mod read;
mod session;
mod settle;
mod update;
mod upgrade;

pub use provider::Provider;
pub use session::{Options, Surroundings};
pub use upgrade::Stored;
