//! What the Google plugins share.

pub mod deletion;
pub mod json;
pub mod labels;
pub mod links;
pub mod unsupported;

/// What names of instances, disks, addresses and zones look like.
pub const NAME: &str = "[a-z]([-a-z0-9]{0,61}[a-z0-9])?";
