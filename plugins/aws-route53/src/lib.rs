//! Route 53's records and hosted zones, as hashicorp/aws has them.

mod api;
mod lists;
mod names;
mod record;
mod record_set;
mod text;
mod zone;

tfwasm_sdk::export! {
    resources: [record::Record],
    data_sources: [zone::FoundZone],
    lists: [lists::Records],
}
