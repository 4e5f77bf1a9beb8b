//! Route tables, and what they lead to and apply to.

pub mod association;
pub mod entry;
pub mod gateway;
pub mod route;
pub mod table;
