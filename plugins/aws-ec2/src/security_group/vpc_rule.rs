//! `aws_vpc_security_group_ingress_rule` and `aws_vpc_security_group_egress_rule`: one rule of EC2's, by its id.

use aws_core::Xml;
use aws_core::tags::{self, Tagged};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema::{self, Mode};

use super::permissions::{DUPLICATE, Direction, EGRESS, INGRESS, Permissions};
use super::rule::{DESCRIPTION, Rule, has_ports, protocol_name};
use crate::api::{Ec2, RULE};
use crate::blocks::{self, Family};

const PEERS: [&str; 4] = ["cidr_ipv4", "cidr_ipv6", "prefix_list_id", "referenced_security_group_id"];

/// The arguments that the two directions share.
#[derive(Schema)]
pub struct Traffic {
    /// The group that has the rule.
    #[tf(replace, min_length = 1)]
    security_group_id: String,
    /// `tcp`, `udp`, `icmp`, `icmpv6`, a protocol's number, or `-1` for every protocol.
    #[tf(equivalent = |one, other| protocol_name(one) == protocol_name(other))]
    ip_protocol: String,
    /// The first port, or the ICMP type. Other protocols have none.
    #[tf(min = -1, max = 65535)]
    from_port: Option<i64>,
    /// The last port, or the ICMP code.
    #[tf(min = -1, max = 65535)]
    to_port: Option<i64>,
    /// An IPv4 block. A rule has one peer, and another kind of peer replaces it.
    #[tf(exactly_one_of = "cidr_ipv6, prefix_list_id, referenced_security_group_id")]
    cidr_ipv4: Option<String>,
    /// An IPv6 block.
    #[tf(equivalence = "cidr")]
    cidr_ipv6: Option<String>,
    /// A prefix list.
    #[tf(min_length = 1)]
    prefix_list_id: Option<String>,
    /// A group's members, as the group's id, or `account/id` for another account's.
    #[tf(min_length = 1)]
    referenced_security_group_id: Option<String>,
    /// What the rule is for.
    #[tf(max_length = 255, pattern = DESCRIPTION)]
    description: Option<String>,
}

impl Traffic {
    fn as_rule(&self) -> Rule {
        let port = |port: Option<i64>| port.filter(|_| has_ports(&self.ip_protocol)).unwrap_or(-1);
        Rule {
            protocol: self.ip_protocol.clone(),
            from_port: port(self.from_port),
            to_port: port(self.to_port),
            cidr_blocks: self.cidr_ipv4.iter().cloned().collect(),
            ipv6_cidr_blocks: self.cidr_ipv6.iter().cloned().collect(),
            prefix_list_ids: self.prefix_list_id.iter().cloned().collect(),
            security_groups: self.referenced_security_group_id.iter().cloned().collect(),
            own_members: false,
            description: self.description.clone().unwrap_or_default(),
        }
    }

    fn permission(&self) -> Permissions {
        Permissions::wanted(&[self.as_rule()], "")
    }

    /// Spelled as `prior` is, where that means the same.
    fn read(live: &Xml, prior: &Traffic) -> Result<Traffic> {
        let protocol = live.required("ipProtocol")?;
        let is_same_protocol = protocol_name(&protocol) == protocol_name(&prior.ip_protocol);
        let port = |path, known: Option<i64>| {
            if has_ports(&protocol) {
                live.get(path).filter(|port| *port != -1 || known.is_some() || protocol_name(&protocol) == "icmp")
            } else {
                known.filter(|_| is_same_protocol)
            }
        };
        let own_account = owner_of(live)?;
        let referenced = live.get::<String>("referencedGroupInfo/groupId").map(|group| {
            let known = prior.referenced_security_group_id.clone().filter(|known| without_account(known) == group);
            let owner = live.get::<String>("referencedGroupInfo/userId");
            let foreign = owner.filter(|owner| *owner != own_account);
            known.or(foreign.map(|owner| format!("{owner}/{group}"))).unwrap_or(group)
        });
        Ok(Traffic {
            security_group_id: live.required("groupId")?,
            from_port: port("fromPort", prior.from_port),
            to_port: port("toPort", prior.to_port),
            ip_protocol: protocol,
            cidr_ipv4: live.get("cidrIpv4"),
            cidr_ipv6: live.get("cidrIpv6"),
            prefix_list_id: live.get("prefixListId"),
            referenced_security_group_id: referenced,
            description: live.get("description"),
        })
    }

    fn validate(&self, report: &Report) {
        self.cidr_ipv4.iter().for_each(|block| blocks::check(report, "cidr_ipv4", block, Family::V4, 0..=32));
        self.cidr_ipv6.iter().for_each(|block| blocks::check(report, "cidr_ipv6", block, Family::V6, 0..=128));
        let protocol = protocol_name(&self.ip_protocol);
        let is_every_port =
            matches!(self.from_port, None | Some(-1 | 0)) && matches!(self.to_port, None | Some(-1 | 0 | 65535));
        if ["tcp", "udp", "icmp"].contains(&protocol.as_str()) && (self.from_port.is_none() || self.to_port.is_none()) {
            report.error("ip_protocol", format!("A rule for {protocol} needs `from_port` and `to_port`."));
        } else if !has_ports(&protocol) && !is_every_port {
            report.error(
                "ip_protocol",
                "This protocol has no ports, so the rule would open all. Remove `from_port` and `to_port`.",
            );
        } else if let Some(complaint) = self.as_rule().complaint().filter(|_| protocol != "-1") {
            report.error("ip_protocol", complaint);
        }
    }

    /// The id of the group's rule for this traffic.
    fn find(&self, api: &Ec2, direction: &Direction) -> Result<Option<String>> {
        let wanted = self.permission();
        api.id_where(&RULE, &[("group-id", &self.security_group_id)], |live| is_rule_for(live, direction, &wanted))
    }

    fn create(&self, api: &Ec2, direction: &Direction, tagged: &Tagged) -> Result<String> {
        let request = json!({
            "GroupId": self.security_group_id,
            "IpPermissions": self.permission().parameters(),
            "TagSpecification": RULE.tag_specification(tagged),
        });
        match api.call(direction.authorize, request).send() {
            // The host found no such rule before, so an earlier attempt of this call made it.
            Err(error) if error.has_code(DUPLICATE) => self.find(api, direction)?.ok_or(error),
            reply => reply?.required("securityGroupRuleSet/item/securityGroupRuleId"),
        }
    }

    /// EC2 takes a whole rule, so what the plan keeps is taken from the rule as it is now.
    fn update(&self, api: &Ec2, id: &str, prior: &Traffic) -> Result<()> {
        let (old, new) = (prior.to_value(), self.to_value());
        if old == new {
            return Ok(());
        }
        let mut merged = Traffic::read(&api.get(&RULE, id)?, prior)?.to_value();
        new.entries()
            .iter()
            .filter(|(name, value)| old[*name] != **value)
            .for_each(|(name, value)| merged.set(name, value.clone()));
        let merged = Traffic::from_value(&merged)?;
        let Rule { from_port, to_port, .. } = merged.as_rule();
        let rule = json!({
            "IpProtocol": protocol_name(&merged.ip_protocol),
            "FromPort": from_port,
            "ToPort": to_port,
            "CidrIpv4": merged.cidr_ipv4,
            "CidrIpv6": merged.cidr_ipv6,
            "PrefixListId": merged.prefix_list_id,
            "ReferencedGroupId": merged.referenced_security_group_id.as_deref().map(without_account),
            "Description": merged.description.unwrap_or_default(),
        });
        let change = json!({ "SecurityGroupRuleId": id, "SecurityGroupRule": rule });
        let request = json!({ "GroupId": self.security_group_id, "SecurityGroupRule": [change] });
        api.call("ModifySecurityGroupRules", request).send().map(drop)
    }
}

pub fn is_rule_for(live: &Xml, direction: &Direction, wanted: &Permissions) -> bool {
    live.flag("isEgress") == direction.is_egress && !Permissions::of_described_rule(live).shared_with(wanted).is_empty()
}

/// The account of a rule's group. Emulators leave it out.
fn owner_of(live: &Xml) -> Result<String> {
    live.get("groupOwnerId").map_or_else(|| Ok(host::fact("account_id")?.unwrap_or_default()), Ok)
}

fn without_account(group: &str) -> &str {
    group.rsplit('/').next().unwrap_or(group)
}

fn plan<R: Schema>(draft: &mut Draft<R>) {
    tags::plan_all(draft);
    let (prior, planned) = (draft.prior_value.clone(), draft.plan_value.clone());
    // EC2 cannot change the kind of a rule's peer.
    PEERS
        .iter()
        .filter(|peer| !prior[**peer].is_null() && planned[**peer].is_null())
        .for_each(|peer| draft.replace(peer));
    let new_protocol = planned["ip_protocol"].as_str().map(protocol_name);
    // No ICMPv6 type means every type. The host would not call `update` for a change between that and type 0.
    for port in ["from_port", "to_port"].into_iter().filter(|_| new_protocol.as_deref() == Some("icmpv6")) {
        if prior[port] != planned[port] && prior[port].is_zero() && planned[port].is_zero() {
            draft.replace(port);
        }
    }
}

macro_rules! rule_type {
    ($(#[$doc:meta])* $rule:ident, $plan:ident, $prior:ident, $key:ident, $name:tt, $direction:expr) => {
        $(#[$doc])*
        #[derive(Schema)]
        #[tf(resource = $name, import = "{id}@{region}", import = "{id}", identity = "id, account_id?, region?")]
        #[tf(natural_key = "security_group_id, ip_protocol, from_port, to_port, cidr_ipv4, cidr_ipv6, prefix_list_id, referenced_security_group_id")]
        pub struct $rule {
            /// The rule's id.
            #[tf(computed, key, pattern = "sgr-[0-9a-z]+")]
            id: String,
            /// The same as `id`.
            #[tf(computed)]
            security_group_rule_id: String,
            /// The rule's ARN.
            #[tf(computed)]
            arn: String,
            /// Its region, if that is not the provider's.
            #[tf(computed, default_from = "region", replace)]
            region: String,
            #[tf(flatten)]
            traffic: Traffic,
            #[tf(flatten)]
            tagged: Tagged,
        }

        impl Resource for $rule {
            type Api = Ec2;

            fn validate(config: &$plan, report: &Report) {
                config.traffic.validate(report);
            }

            fn plan(_: &Ec2, draft: &mut Draft<Self>) -> Result<()> {
                plan(draft);
                Ok(())
            }

            fn create(api: &Ec2, plan: &$plan) -> Result<$key> {
                Ok($key { id: plan.traffic.create(api, &$direction, &plan.tagged)? })
            }

            fn read(api: &Ec2, prior: $prior) -> Result<Option<Self>> {
                let Some(live) = api.find(&RULE, &prior.id)? else { return Ok(None) };
                let id = RULE.id_of(&live)?;
                if live.flag("isEgress") != $direction.is_egress {
                    bail!("{id} is a rule for the other direction, which {} cannot manage", $name);
                }
                Ok(Some($rule {
                    arn: api.arn(&RULE, &owner_of(&live)?, &id)?,
                    security_group_rule_id: id.clone(),
                    id,
                    region: api.region.clone(),
                    traffic: Traffic::read(&live, &prior.traffic)?,
                    tagged: Tagged::read(live.pairs("tagSet"), &prior.tagged),
                }))
            }

            fn delete(api: &Ec2, prior: $prior) -> Result<()> {
                let naming = json!({ "GroupId": prior.traffic.security_group_id, "SecurityGroupRuleId": [prior.id] });
                RULE.about(api.call($direction.revoke, naming)).send().map(drop)
            }

            fn amend(_: &str, schema: &mut schema::Schema) {
                if let Some(all) = schema.attributes.get_mut("tags_all") {
                    (all.mode, all.no_effect) = (Mode::Computed, None);
                }
            }
        }

        impl Update for $rule {
            fn update(api: &Ec2, Change { prior, plan, .. }: &Change<Self>) -> Result<()> {
                plan.traffic.update(api, &prior.id, &prior.traffic)?;
                api.retag(&prior.id, &prior.tagged, &plan.tagged)
            }
        }

        impl LookUp for $rule {
            fn look_up(api: &Ec2, plan: &$plan) -> Result<Option<$key>> {
                Ok(plan.traffic.find(api, &$direction)?.map(|id| $key { id }))
            }
        }
    };
}

rule_type! {
    /// Incoming traffic that a security group allows from one peer. The group must have no `ingress` of its own.
    IngressRule, IngressRulePlan, IngressRulePrior, IngressRuleKey, "aws_vpc_security_group_ingress_rule", INGRESS
}

rule_type! {
    /// Outgoing traffic that a security group allows to one peer. The group must have no `egress` of its own.
    EgressRule, EgressRulePlan, EgressRulePrior, EgressRuleKey, "aws_vpc_security_group_egress_rule", EGRESS
}
