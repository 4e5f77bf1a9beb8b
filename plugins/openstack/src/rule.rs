use tfwasm_sdk::prelude::*;

use crate::api::{Cloud, Identified, LiveRule, lock_rules, member, wrapped};
use crate::traffic::{self, Protocol};

/// One rule of a Neutron security group. Rules cannot be edited, so every change replaces it.
#[derive(Schema)]
#[tf(resource = "openstack_networking_secgroup_rule_v2", legacy, import = "{id}", timeouts = "delete 10m")]
#[tf(natural_key = "region, security_group_id, direction, ethertype, protocol, port_range_min, port_range_max, \
                    remote_ip_prefix, remote_group_id, remote_address_group_id")]
#[tf(identity = "id, region?")]
pub struct Rule {
    /// The rule's UUID.
    #[tf(computed, key)]
    id: String,
    /// The region whose Neutron holds the group; by default the provider's at the time of the create.
    #[tf(replace, optional, computed)]
    region: Option<String>,
    /// The group that the rule belongs to.
    #[tf(replace)]
    security_group_id: String,
    /// What the rule is for.
    #[tf(replace, max_length = 255)]
    description: Option<String>,
    /// Whether the traffic arrives or leaves.
    #[tf(replace, one_of = "ingress, egress")]
    direction: String,
    /// The address family.
    #[tf(replace, one_of = "IPv4, IPv6")]
    ethertype: String,
    /// A name such as `tcp`, or a number from 0 to 255. Unset, any protocol matches.
    #[tf(replace, optional, computed, equivalence = "case")]
    protocol: Option<String>,
    /// The first port, or for ICMP the type. Unset or 0, any matches.
    #[tf(replace, optional, computed)]
    port_range_min: Option<u16>,
    /// The last port, or for ICMP the code. Unset, any matches, and so does 0 unless it is the code of a type.
    #[tf(replace, optional, computed)]
    port_range_max: Option<u16>,
    /// The addresses at the other end, as a CIDR or one address.
    #[tf(replace, optional, computed, equivalence = "cidr", store = "lower")]
    #[tf(conflicts_with = "remote_group_id, remote_address_group_id")]
    remote_ip_prefix: Option<String>,
    /// The security group whose members are at the other end.
    #[tf(replace, optional, computed, conflicts_with = "remote_address_group_id")]
    remote_group_id: Option<String>,
    /// The address group whose addresses are at the other end.
    #[tf(replace, optional, computed)]
    remote_address_group_id: Option<String>,
    /// The project that owns the rule. Only an administrator may name another than the login's.
    #[tf(replace, optional, computed)]
    tenant_id: String,
}

/// The original provider leaves zeros out of its requests, and stores them for what is unset.
fn nonzero(port: Option<u16>) -> Option<u16> {
    port.filter(|port| *port != 0)
}

fn ports(min: Option<u16>, max: Option<u16>) -> (Option<u16>, Option<u16>) {
    traffic::ports(nonzero(min), nonzero(max))
}

/// The ports as a create sends them. After an ICMP type, 0 is a code like any other.
fn requested_ports(plan: &RulePlan) -> (Option<u16>, Option<u16>) {
    let min = nonzero(plan.port_range_min);
    let has_type = min.is_some() && protocol(&plan.protocol).is_icmp();
    (min, if has_type { plan.port_range_max } else { nonzero(plan.port_range_max) })
}

fn protocol(text: &Option<String>) -> Protocol {
    Protocol::parse(text.as_deref())
}

/// None for every address.
fn prefix(text: &Option<String>) -> Option<(IpAddr, u8)> {
    traffic::range(text.as_deref()?).filter(|(address, length)| *length > 0 || !address.is_unspecified())
}

impl Resource for Rule {
    type Api = Cloud;

    fn validate(config: &RulePlan, report: &Report) {
        if let Some(text) = &config.remote_ip_prefix {
            match traffic::range(text) {
                None => report.error("remote_ip_prefix", format!("{text:?} is not a CIDR; write it as 192.0.2.0/24")),
                Some((address, _)) if address.is_ipv6() != (config.ethertype == "IPv6") => {
                    report.error("remote_ip_prefix", format!("{text} is not {}; change `ethertype`", config.ethertype));
                }
                Some(_) => {}
            }
        }
        if report.is_known("protocol") {
            validate_ports(config, report);
        }
    }

    /// A state that an import or the original provider wrote has Neutron's spelling.
    fn plan(_: &Cloud, draft: &mut Draft<Self>) -> Result<()> {
        let (Some(prior), plan, unknown) = (&draft.prior, &draft.plan, &draft.unknown) else { return Ok(()) };
        let same_protocol = !unknown.protocol && protocol(&prior.protocol) == protocol(&plan.protocol);
        let same_ports = !(unknown.port_range_min || unknown.port_range_max)
            && ports(prior.port_range_min, prior.port_range_max) == ports(plan.port_range_min, plan.port_range_max);
        let same = [("protocol", same_protocol), ("port_range_min", same_ports), ("port_range_max", same_ports)];
        same.into_iter().filter(|(_, same)| *same).for_each(|(name, _)| draft.keep(name));
        Ok(())
    }

    fn create(cloud: &Cloud, plan: &RulePlan) -> Result<RuleKey> {
        let (min, max) = requested_ports(plan);
        let fields = json!({
            "security_group_id": plan.security_group_id,
            "description": plan.description,
            "direction": plan.direction,
            "ethertype": plan.ethertype,
            "protocol": plan.protocol,
            "port_range_min": min,
            "port_range_max": max,
            "remote_ip_prefix": plan.remote_ip_prefix,
            "remote_group_id": plan.remote_group_id,
            "remote_address_group_id": plan.remote_address_group_id,
            "project_id": plan.tenant_id,
        });
        lock_rules(&plan.security_group_id)?;
        let made = cloud.neutron.post("/security-group-rules").json(&wrapped("security_group_rule", fields)).ok()?;
        Ok(RuleKey { id: member::<Identified>(made, "security_group_rule")?.id })
    }

    fn read(cloud: &Cloud, prior: RulePrior) -> Result<Option<Rule>> {
        let reply = cloud.neutron.get(path!("/security-group-rules/{}", prior.id)).ok()?;
        let live: LiveRule = member(reply, "security_group_rule")?;
        let (known, found) = ((prior.port_range_min, prior.port_range_max), (live.port_range_min, live.port_range_max));
        let (min, max) = if ports(known.0, known.1) == ports(found.0, found.1) { known } else { found };
        let is_respelt = protocol(&prior.protocol) == protocol(&live.protocol);
        // Neutron counts the whole Internet and no prefix as one rule, so a cloud may store either.
        let has_other_remote = live.remote_group_id.is_some() || live.remote_address_group_id.is_some();
        let anywhere =
            prior.remote_ip_prefix.clone().filter(|_| prefix(&prior.remote_ip_prefix).is_none() && !has_other_remote);
        Ok(Some(Rule {
            id: live.id,
            region: cloud.region.clone(),
            security_group_id: live.security_group_id,
            description: live.description,
            direction: live.direction,
            ethertype: live.ethertype,
            protocol: if is_respelt { prior.protocol.map(|name| name.to_ascii_lowercase()) } else { live.protocol },
            port_range_min: Some(min.unwrap_or_default()),
            port_range_max: Some(max.unwrap_or_default()),
            remote_ip_prefix: live.remote_ip_prefix.or(anywhere),
            remote_group_id: live.remote_group_id,
            remote_address_group_id: live.remote_address_group_id,
            tenant_id: live.project_id.or(live.tenant_id).unwrap_or_default(),
        }))
    }

    fn delete(cloud: &Cloud, prior: RulePrior) -> Result<()> {
        lock_rules(&prior.security_group_id.unwrap_or_default())?;
        cloud.delete_rule(&prior.id)
    }
}

impl LookUp for Rule {
    fn look_up(cloud: &Cloud, plan: &RulePlan) -> Result<Option<RuleKey>> {
        let group = http::unless_gone(cloud.group(&plan.security_group_id))?;
        let (min, max) = requested_ports(plan);
        let is_twin = |live: &LiveRule| {
            (&live.direction, &live.ethertype) == (&plan.direction, &plan.ethertype)
                && protocol(&live.protocol) == protocol(&plan.protocol)
                && traffic::ports(live.port_range_min, live.port_range_max) == traffic::ports(min, max)
                && prefix(&live.remote_ip_prefix) == prefix(&plan.remote_ip_prefix)
                && live.remote_group_id == plan.remote_group_id
                && live.remote_address_group_id == plan.remote_address_group_id
        };
        Ok(group
            .into_iter()
            .flat_map(|group| group.security_group_rules)
            .find(is_twin)
            .map(|live| RuleKey { id: live.id }))
    }
}

fn validate_ports(config: &RulePlan, report: &Report) {
    let (protocol, min, max) =
        (protocol(&config.protocol), nonzero(config.port_range_min), nonzero(config.port_range_max));
    let refuse = |message| report.error(if min.is_some() { "port_range_min" } else { "port_range_max" }, message);
    if let Protocol::Unknown(name) = &protocol {
        report.error("protocol", format!("Neutron knows no protocol {name:?}; give its number, from 0 to 255"));
    } else if protocol.is_icmp() {
        if min.max(max) > Some(255) || (min.is_none() && max.is_some()) {
            refuse("for ICMP, `port_range_min` is a type from 1 to 255, and `port_range_max` a code up to 255");
        }
        if config.port_range_min == Some(0) {
            report.warn("port_range_min", "0 stands for any ICMP type, as in the original provider; leave it out");
        }
    } else if min.or(max).is_some() && !protocol.has_ports() {
        refuse("ports need a `protocol` that has them: tcp, udp, sctp, dccp or udplite");
    } else if min.is_some() != max.is_some() || min > max {
        refuse("set both `port_range_min` and `port_range_max`, with the lower port first");
    }
}
