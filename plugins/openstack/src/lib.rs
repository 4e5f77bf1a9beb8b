//! OpenStack's security groups, through Neutron and through Nova.

mod api;
mod compute_group;
mod compute_rule;
mod group;
mod lists;
mod rule;
mod traffic;

tfwasm_sdk::export! {
    resources: [compute_group::ComputeGroup, group::Group, rule::Rule],
    lists: [lists::ComputeGroups, lists::Groups, lists::Rules],
}
