//! Compute Engine.

mod address;
mod api;
mod disk;
mod image;
mod instance;
mod unsupported;

tfwasm_sdk::export! { resources: [address::Address, disk::Disk, instance::Instance] }
