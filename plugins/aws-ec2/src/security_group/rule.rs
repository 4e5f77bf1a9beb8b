//! Rules as configurations write them.

use tfwasm_sdk::prelude::*;

use super::SecurityGroup;
use super::permissions::Permissions;
use crate::blocks::{self, Family};

/// One kind of traffic, and who it is allowed from or to.
#[derive(Schema, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    /// `tcp`, `udp`, `icmp`, `icmpv6`, a protocol's number, or `-1` or `all` for every protocol.
    pub protocol: String,
    /// The first port, or the ICMP type. It must be 0 for every protocol.
    #[tf(min = -1, max = 65535)]
    pub from_port: i64,
    /// The last port, or the ICMP code. It must be 0 for every protocol.
    #[tf(min = -1, max = 65535)]
    pub to_port: i64,
    /// IPv4 blocks.
    pub cidr_blocks: Vec<String>,
    /// IPv6 blocks.
    pub ipv6_cidr_blocks: Vec<String>,
    /// Prefix lists.
    #[tf(min_length = 1)]
    pub prefix_list_ids: Vec<String>,
    /// Other groups' members, as the group's id, or `account/id` for another account's.
    #[tf(set, min_length = 1)]
    pub security_groups: Vec<String>,
    /// Whether the group's own members are included.
    #[tf(rename = "self", default = false)]
    pub own_members: bool,
    /// What the rule is for.
    #[tf(optional, max_length = 255, pattern = DESCRIPTION)]
    pub description: String,
}

/// As EC2 spells it, and the official provider stores it.
pub fn protocol_name(protocol: &str) -> String {
    match protocol.to_ascii_lowercase().as_str() {
        "all" => "-1",
        "1" => "icmp",
        "6" => "tcp",
        "17" => "udp",
        "58" => "icmpv6",
        other => other,
    }
    .into()
}

/// EC2 drops the ports of any other protocol.
pub fn has_ports(protocol: &str) -> bool {
    ["tcp", "udp", "icmp", "icmpv6"].contains(&protocol_name(protocol).as_str())
}

/// What EC2 allows in a rule's description.
pub const DESCRIPTION: &str = r"[0-9A-Za-z_ .:/()#,@\[\]+=&;{}!$*-]*";

impl Rule {
    pub fn complaint(&self) -> Option<&'static str> {
        let (first, last) = (self.from_port, self.to_port);
        match protocol_name(&self.protocol).as_str() {
            "-1" => ((first, last) != (0, 0)).then_some("It covers every port, so set `from_port` and `to_port` to 0."),
            "tcp" | "udp" => (first < 0 || first > last).then_some("`from_port` must lie between 0 and `to_port`."),
            "icmp" | "icmpv6" => {
                (first.max(last) > 255).then_some("Its ports are a type and a code: up to 255, or -1 for any.")
            }
            other => (other != Report::UNKNOWN && other.parse::<u8>().is_err())
                .then_some("`protocol` must be tcp, udp, icmp, icmpv6, all, or a number from -1 to 255."),
        }
    }
}

pub fn validate(report: &Report, path: &str, rules: &[Rule]) {
    let mut earlier = Permissions::default();
    for rule in rules {
        let name =
            format!("The rule for protocol {:?} and ports {} to {}", rule.protocol, rule.from_port, rule.to_port);
        if let Some(complaint) = rule.complaint() {
            report.error(path, format!("{name} is wrong. {complaint}"));
        }
        rule.cidr_blocks.iter().for_each(|block| blocks::check(report, path, block, Family::V4, 0..=32));
        rule.ipv6_cidr_blocks.iter().for_each(|block| blocks::check(report, path, block, Family::V6, 0..=128));
        let own = Permissions::wanted(std::slice::from_ref(rule), "the group itself");
        if own.is_empty() {
            report.warn(path, format!("{name} has no effect, because it names no block, prefix list or group."));
        }
        if let Some(peer) =
            earlier.absorb(own).filter(|peer| peer != Report::UNKNOWN && rule.protocol != Report::UNKNOWN)
        {
            report.error(
                path,
                format!("{name} names {peer} again with another description. EC2 keeps one, so remove one."),
            );
        }
    }
}

/// Plans protocols as they are stored, so that respelling one is no change.
pub fn plan(draft: &mut Draft<SecurityGroup>, path: &str) -> Result<()> {
    let planned = &draft.plan_value[path];
    let respell = |rule: &Value| {
        let mut rule = rule.clone();
        if let Some(protocol) = rule["protocol"].as_str().map(protocol_name) {
            rule.set("protocol", protocol);
        }
        rule
    };
    let mut respelt: Vec<Value> = planned.items().iter().map(respell).collect();
    if respelt == planned.items() {
        return Ok(());
    }
    respelt.sort();
    respelt.dedup_by(|one, other| one == other && one.is_known());
    let respelt = Value::List(respelt);
    if respelt.is_known() && sorted(&respelt)? == sorted(&draft.prior_value[path])? {
        draft.keep(path);
    } else {
        draft.set(path, respelt);
    }
    Ok(())
}

fn sorted(rules: &Value) -> Result<Vec<Rule>> {
    let mut rules = Vec::<Rule>::from_value(rules)?;
    rules.iter_mut().for_each(|rule| rule.security_groups.sort());
    rules.sort();
    Ok(rules)
}
