//! Cloud DNS.

mod api;
mod lists;
mod managed_zone;
mod record_set;
mod rrdata;
mod unsupported;

tfwasm_sdk::export! {
    resources: [managed_zone::ManagedZone, record_set::RecordSet],
    lists: [lists::RecordSets, lists::Zones],
}
