//! Elastic Load Balancing v2, as hashicorp/aws has it.

mod action;
mod api;
mod arn;
mod attachment;
mod attributes;
mod balancer;
mod certificate;
mod data;
mod listener;
mod lists;
mod naming;
mod revocation;
mod rule;
mod target_group;
mod trust_store;

tfwasm_sdk::export! {
    resources: [
        attachment::Attachment,
        balancer::Balancer,
        certificate::Certificate,
        listener::Listener,
        revocation::Revocation,
        rule::Rule,
        target_group::TargetGroup,
        trust_store::TrustStore,
    ],
    data_sources: [
        data::balancer::FoundBalancer,
        data::balancer::FoundBalancers,
        data::hosted_zone::HostedZone,
        data::listener::FoundListener,
        data::rule::FoundRule,
        data::target_group::FoundTargetGroup,
        data::trust_store::FoundTrustStore,
    ],
    lists: [
        lists::Attachments,
        lists::Balancers,
        lists::Certificates,
        lists::Listeners,
        lists::Revocations,
        lists::Rules,
        lists::TargetGroups,
        lists::TrustStores,
    ],
}
