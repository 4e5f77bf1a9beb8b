//! The networks that a load balancer needs, as hashicorp/aws has them.

mod api;
mod blocks;
mod interfaces;
mod ipam;
mod security_group;
mod subnet;
mod vpc;

tfwasm_sdk::export! {
    resources: [vpc::Vpc, subnet::Subnet, security_group::SecurityGroup],
}
