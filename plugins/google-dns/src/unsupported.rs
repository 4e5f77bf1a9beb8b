//! The original's other arguments.

use google_core::unsupported::{Member, block, blocks, declare, flag, list, number, text};
use tfwasm_sdk::schema::Schema;

pub fn of_managed_zone(schema: &mut Schema) {
    let key_specs =
        blocks("default_key_specs", &[text("algorithm"), number("key_length"), text("key_type"), text("kind")]);
    let servers = ["domain_name", "forwarding_path", "ipv4_address", "ipv6_address"].map(text);
    let members = [
        block("cloud_logging_config", &[flag("enable_logging").required()]),
        block("dnssec_config", &[text("kind"), text("non_existence").computed(), text("state"), key_specs]),
        block("forwarding_config", &[blocks("target_name_servers", &servers).unordered().required()]),
        block("peering_config", &[block("target_network", &[text("network_url").required()]).required()]),
    ];
    declare(schema, &[], &members);
    declare(schema, &["private_visibility_config"], &[blocks("gke_clusters", &[text("gke_cluster_name").required()])]);
}

pub fn of_record_set(schema: &mut Schema) {
    let balancer = ["ip_address", "ip_protocol", "network_url", "port", "project"].map(text).map(Member::required);
    let balancer = [&balancer[..], &[text("load_balancer_type"), text("region")]].concat();
    let targets = [list("external_endpoints"), blocks("internal_load_balancers", &balancer)];
    let answer = |chosen_by: Member| [chosen_by.required(), list("rrdatas"), block("health_checked_targets", &targets)];
    let failover = [
        flag("enable_geo_fencing_for_backups"),
        number("trickle_ratio"),
        blocks("backup_geo", &answer(text("location"))).required(),
        block("primary", &targets).required(),
    ];
    let policy = [
        flag("enable_geo_fencing"),
        text("health_check"),
        blocks("geo", &answer(text("location"))),
        blocks("wrr", &answer(number("weight"))),
        block("primary_backup", &failover),
    ];
    declare(schema, &[], &[block("routing_policy", &policy)]);
}
