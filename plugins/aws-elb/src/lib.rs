//! Elastic Load Balancing v2, as hashicorp/aws has it.

mod api;
mod arn;
mod attributes;
mod target_group;

tfwasm_sdk::export! {
    resources: [target_group::TargetGroup],
}
