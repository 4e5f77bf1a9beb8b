//! The original's other arguments.

use google_core::unsupported::{Member, block, blocks, declare, flag, list, map, number, secret, text};
use tfwasm_sdk::schema::Schema;

fn encryption_key(name: &'static str, kms_key: Member, secrets: &[&'static str]) -> Member {
    let mut members = vec![kms_key, text("kms_key_service_account"), text("sha256").output()];
    members.extend(secrets.iter().copied().map(secret));
    block(name, &members)
}

fn params() -> Member {
    block("params", &[map("resource_manager_tags")])
}

pub fn of_address(schema: &mut Schema) {
    let members =
        [text("ip_collection"), text("ipv6_endpoint_type"), text("network"), number("prefix_length").computed()];
    declare(schema, &[], &members);
}

pub fn of_disk(schema: &mut Schema) {
    let key = |name, secrets| encryption_key(name, text("kms_key_self_link"), secrets);
    let members = [
        text("architecture"),
        block("async_primary_disk", &[text("disk").required()]),
        text("create_snapshot_before_destroy_prefix"),
        key("disk_encryption_key", &["raw_key", "rsa_encrypted_key"]),
        flag("enable_confidential_compute").computed(),
        params(),
        text("source_disk"),
        text("source_disk_id").output(),
        key("source_image_encryption_key", &["raw_key"]),
        text("source_instant_snapshot"),
        text("source_instant_snapshot_id").output(),
        key("source_snapshot_encryption_key", &["raw_key"]),
        text("source_storage_object"),
        text("storage_pool"),
    ];
    declare(schema, &[], &members);
}

pub fn of_instance(schema: &mut Schema) {
    let kms_key = || text("kms_key_self_link").computed();
    let own_key = encryption_key("instance_encryption_key", kms_key(), &[]);
    declare(schema, &[], &[own_key, text("key_revocation_action_type"), params(), list("resource_policies")]);

    let attachment = [
        secret("disk_encryption_key_raw"),
        secret("disk_encryption_key_rsa"),
        text("disk_encryption_key_sha256").output(),
        text("disk_encryption_service_account"),
        flag("force_attach"),
        kms_key(),
    ];
    declare(schema, &["attached_disk"], &attachment);
    declare(schema, &["boot_disk"], &attachment);
    declare(schema, &["boot_disk"], &[text("interface")]);

    let contents = [
        flag("enable_confidential_compute"),
        list("replica_zones"),
        map("resource_manager_tags"),
        list("resource_policies").computed(),
        encryption_key("source_image_encryption_key", kms_key(), &["raw_key", "rsa_encrypted_key"]),
        encryption_key("source_snapshot_encryption_key", kms_key(), &["raw_key", "rsa_encrypted_key"]),
        text("storage_pool"),
    ];
    declare(schema, &["boot_disk", "initialize_params"], &contents);

    let ipv6_access = [
        text("external_ipv6").computed(),
        text("external_ipv6_prefix_length").computed(),
        text("name").computed(),
        text("network_tier").required(),
        text("public_ptr_domain_name"),
    ];
    let interface = [
        text("igmp_query").computed(),
        number("internal_ipv6_prefix_length").computed(),
        blocks("ipv6_access_config", &ipv6_access),
        text("ipv6_access_type").output(),
        text("ipv6_address").computed(),
        text("network_attachment").computed(),
        text("parent_nic_name").output(),
        number("vlan"),
    ];
    declare(schema, &["network_interface"], &interface);

    let affinity = [text("key"), text("operator"), list("values").unordered()].map(Member::required);
    let scheduling = [
        number("availability_domain"),
        block("local_ssd_recovery_timeout", &[number("nanos"), number("seconds").required()]),
        number("min_node_cpus"),
        blocks("node_affinities", &affinity).unordered(),
        block("on_instance_stop_action", &[flag("discard_local_ssd")]),
        text("termination_time"),
    ];
    declare(schema, &["scheduling"], &scheduling);
}
