//! The networks that a load balancer needs, as hashicorp/aws has them.

mod api;
mod blocks;
mod data;
mod interfaces;
mod ipam;
mod lists;
mod routing;
mod security_group;
mod subnet;
mod vpc;

tfwasm_sdk::export! {
    resources: [
        routing::association::Association,
        routing::gateway::Gateway,
        routing::route::Route,
        routing::table::Table,
        security_group::SecurityGroup,
        security_group::legacy_rule::LegacyRule,
        security_group::vpc_rule::EgressRule,
        security_group::vpc_rule::IngressRule,
        subnet::Subnet,
        vpc::Vpc,
    ],
    data_sources: [
        data::security_group::FoundGroup,
        data::subnets::FoundSubnets,
        data::vpc::FoundVpc,
        data::zones::FoundZones,
    ],
    lists: [
        lists::Associations,
        lists::EgressRules,
        lists::Gateways,
        lists::Groups,
        lists::IngressRules,
        lists::LegacyRules,
        lists::Routes,
        lists::Subnets,
        lists::Tables,
        lists::Vpcs,
    ],
}
