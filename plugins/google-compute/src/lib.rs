//! Compute Engine.

mod address;
mod api;
mod disk;
mod family;
mod handover;
mod image;
mod instance;
mod lists;
mod unsupported;

tfwasm_sdk::export! {
    resources: [address::Address, disk::Disk, instance::Instance],
    lists: [lists::Addresses, lists::Disks, lists::Instances],
}
