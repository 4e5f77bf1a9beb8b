//! STACKIT's network load balancer, on the v2 API.

mod api;
mod balancer;
mod credential;
mod health;
mod lists;
mod parts;
mod rules;
mod translate;
mod wire;

use tfwasm_sdk::Mirror;

tfwasm_sdk::export! {
    resources: [balancer::Balancer, credential::Credential],
    data_sources: [Mirror<balancer::Balancer>],
    lists: [lists::Balancers, lists::Credentials],
}
