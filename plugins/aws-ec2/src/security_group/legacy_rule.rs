//! `aws_security_group_rule`: one of EC2's rules for each of its peers, known only by their content.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use super::permissions::{Direction, EGRESS, INGRESS, Permissions};
use super::rule::{DESCRIPTION, Rule, has_ports, protocol_name};
use super::vpc_rule::is_rule_for;
use crate::api::{Ec2, GROUP, RULE, filters};
use crate::blocks::{self, Family};

/// Traffic that a security group allows from or to some peers. The group must have no rules of its own in that
/// direction.
#[derive(Schema)]
#[tf(resource = "aws_security_group_rule", legacy, version = 2, timeouts = "create 10m")]
#[tf(import = "{security_group_id}_{type}_{protocol}_{from_port}_{to_port}_{peers}@{region}")]
#[tf(import = "{security_group_id}_{type}_{protocol}_{from_port}_{to_port}_{peers*}")]
#[tf(natural_key = "security_group_id, type, protocol, from_port, to_port")]
#[tf(identity = "security_group_id, type, protocol, from_port, to_port, cidr_blocks?, ipv6_cidr_blocks?, \
    prefix_list_ids?, source_security_group_id?, self?, account_id?, region?")]
pub struct LegacyRule {
    /// A hash of its arguments.
    #[tf(computed, key)]
    id: String,
    /// The id that EC2 gives it, if it has one peer.
    #[tf(computed)]
    security_group_rule_id: Option<String>,
    /// Its region, if that is not the provider's.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The group that has the rule.
    #[tf(replace, min_length = 1)]
    security_group_id: String,
    /// The direction of the traffic.
    #[tf(replace, one_of = "ingress, egress")]
    r#type: String,
    /// `tcp`, `udp`, `icmp`, `icmpv6`, a protocol's number, or `-1` or `all` for every protocol.
    #[tf(replace)]
    protocol: String,
    /// The first port, or the ICMP type.
    #[tf(replace, min = -1)]
    from_port: i64,
    /// The last port, or the ICMP code.
    #[tf(replace, min = -1)]
    to_port: i64,
    /// IPv4 blocks.
    #[tf(replace)]
    cidr_blocks: Vec<String>,
    /// IPv6 blocks.
    #[tf(replace)]
    ipv6_cidr_blocks: Vec<String>,
    /// Prefix lists.
    #[tf(replace, min_length = 1)]
    prefix_list_ids: Vec<String>,
    /// Another group's members, as the group's id, or `account/id` for another account's.
    #[tf(optional, computed, replace)]
    source_security_group_id: Option<String>,
    /// Whether the group's own members are included.
    #[tf(rename = "self", default = false, replace)]
    own_members: bool,
    /// What the rule is for.
    #[tf(optional, max_length = 255, pattern = DESCRIPTION)]
    description: String,
}

impl LegacyRulePlan {
    fn direction(&self) -> Direction {
        if self.r#type == "egress" { EGRESS } else { INGRESS }
    }

    /// Without its peers.
    fn traffic(&self) -> Rule {
        let protocol = protocol_name(&self.protocol);
        let (from_port, to_port) = if protocol == "-1" { (0, 0) } else { (self.from_port, self.to_port) };
        Rule { protocol, from_port, to_port, description: self.description.clone(), ..Rule::default() }
    }

    fn permissions_of(&self, rule: Rule) -> Permissions {
        Permissions::wanted(&[rule], &self.security_group_id)
    }

    fn permissions(&self) -> Permissions {
        self.permissions_of(Rule {
            cidr_blocks: self.cidr_blocks.clone(),
            ipv6_cidr_blocks: self.ipv6_cidr_blocks.clone(),
            prefix_list_ids: self.prefix_list_ids.clone(),
            security_groups: self.source_security_group_id.iter().cloned().collect(),
            own_members: self.own_members,
            ..self.traffic()
        })
    }

    fn is_held_in_part(&self, group: &Xml) -> bool {
        !Permissions::held(group, &self.direction()).shared_with(&self.permissions()).is_empty()
    }

    /// As hashicorp/aws makes it.
    fn key(&self) -> LegacyRuleKey {
        let Rule { protocol, from_port, to_port, .. } = self.traffic();
        let mut parts = vec![self.security_group_id.clone()];
        parts.extend([from_port, to_port].iter().filter(|port| **port > 0).map(i64::to_string));
        parts.extend([protocol, self.r#type.clone()]);
        for peers in [&self.cidr_blocks, &self.ipv6_cidr_blocks, &self.prefix_list_ids] {
            let mut peers = peers.clone();
            peers.sort();
            parts.extend(peers);
        }
        let source = self.source_security_group_id.as_ref().and_then(|group| group.rsplit('/').next());
        let own = self.own_members.then_some(self.security_group_id.as_str());
        parts.extend(source.or(own).into_iter().flat_map(|group| [group.into(), String::new()]));
        LegacyRuleKey { id: format!("sgrule-{}", crc32fast::hash((parts.join("-") + "-").as_bytes())) }
    }

    /// A revoke by content may match nothing and still succeed, as moto's does for IPv6 and for a described group.
    fn revoke_rest_by_id(&self, api: &Ec2) -> Result<()> {
        let (group_id, direction, wanted) = (&self.security_group_id, self.direction(), self.permissions());
        let listed = match api.call(RULE.describe, filters(&[("group-id", group_id)])).send() {
            Err(error) if error.has_code("UnauthorizedOperation") => return Ok(()),
            listed => listed?,
        };
        for live in listed.list(RULE.list).iter().filter(|live| is_rule_for(live, &direction, &wanted)) {
            let naming = json!({ "GroupId": group_id, "SecurityGroupRuleId": [RULE.id_of(live)?] });
            // The listing may only have lagged.
            http::unless_gone(RULE.about(api.call(direction.revoke, naming)).send())?;
        }
        Ok(())
    }

    /// Rules of one group may overlap or be handed over, so each is checked, written and read back alone.
    fn lock(&self) -> Result<()> {
        host::lock(&format!("{} rules of {}", self.r#type, self.security_group_id))
    }
}

impl Resource for LegacyRule {
    type Api = Ec2;

    fn validate(config: &LegacyRulePlan, report: &Report) {
        config.cidr_blocks.iter().for_each(|block| blocks::check(report, "cidr_blocks", block, Family::V4, 0..=32));
        for block in &config.ipv6_cidr_blocks {
            blocks::check(report, "ipv6_cidr_blocks", block, Family::V6, 0..=128);
        }
        if let Some(complaint) = config.traffic().complaint() {
            report.error("protocol", complaint);
        } else if has_ports(&config.protocol) && config.to_port > 65535 {
            report.error("to_port", "A port is at most 65535.");
        } else if !has_ports(&config.protocol) && (config.from_port > 0 || (1..65535).contains(&config.to_port)) {
            report.warn(
                "protocol",
                "This protocol has no ports, so the rule opens all, whatever `from_port` and `to_port` say.",
            );
        }
        if config.permissions().is_empty() {
            let peers = "`cidr_blocks`, `ipv6_cidr_blocks`, `prefix_list_ids`, `source_security_group_id` or `self`";
            report.error("cidr_blocks", format!("A rule needs a peer. Set {peers}."));
        }
    }

    /// Plans the protocol and ports as they are stored, so that respelling them is no change.
    fn plan(_: &Ec2, draft: &mut Draft<Self>) -> Result<()> {
        if draft.unknown.protocol {
            // They may yet turn out to be stored as 0.
            ["from_port", "to_port"].iter().for_each(|port| draft.set(port, Value::Unknown));
            return Ok(());
        }
        let protocol = protocol_name(&draft.plan.protocol);
        for port in ["from_port", "to_port"].iter().filter(|_| protocol == "-1") {
            match &draft.prior {
                Some(prior) if prior.protocol == "-1" => draft.keep(port),
                _ => draft.set(port, 0),
            }
        }
        draft.set("protocol", protocol);
        Ok(())
    }

    fn create(api: &Ec2, plan: &LegacyRulePlan) -> Result<LegacyRuleKey> {
        plan.lock()?;
        if plan.is_held_in_part(&api.wait_for(&GROUP, &plan.security_group_id, |_| Ok(true))?) {
            bail!(
                "{} already has this rule for one of its peers, from another resource. Name each peer once.",
                plan.security_group_id
            );
        }
        plan.direction().authorize(api, &plan.security_group_id, &plan.permissions())?;
        Ok(plan.key())
    }

    /// A peer that has been revoked is left out, so the next apply replaces the rule.
    fn read(api: &Ec2, prior: LegacyRulePrior) -> Result<Option<LegacyRule>> {
        let rule = LegacyRulePlan::from_value(&prior.to_value())?;
        let (group_id, direction, wanted) = (&rule.security_group_id, rule.direction(), rule.permissions());
        let listing = (wanted.len() == 1).then(|| api.call(RULE.describe, filters(&[("group-id", group_id)])));
        let [group, listed] = api.send_all([Some(api.describe(&GROUP, group_id)), listing])?;
        let Some(group) = GROUP.only(group)? else { return Ok(None) };
        let held = Permissions::held(&group, &direction);
        let descriptions = held.shared_with(&wanted);
        let Some(description) = descriptions.iter().find(|text| **text != rule.description).or(descriptions.first())
        else {
            return Ok(None);
        };
        let security_group_rule_id = match listed {
            // Policies from before rules had ids lack the action.
            Err(error) if error.has_code("UnauthorizedOperation") => prior.security_group_rule_id,
            listed => {
                let listed = listed?;
                let own = listed.list(RULE.list).iter().find(|live| is_rule_for(live, &direction, &wanted));
                own.map(|live| RULE.id_of(live)).transpose()?
            }
        };
        let is_held = |peer: Rule| !held.shared_with(&rule.permissions_of(peer)).is_empty();
        let those_held = |peers: &[String], list: fn(&mut Rule) -> &mut Vec<String>| -> Vec<String> {
            let is_kept = |peer: &&String| {
                let mut alone = rule.traffic();
                list(&mut alone).push(peer.to_string());
                is_held(alone)
            };
            peers.iter().filter(is_kept).cloned().collect()
        };
        let source = Vec::from_iter(rule.source_security_group_id.clone());
        Ok(Some(LegacyRule {
            id: prior.id.unwrap_or_else(|| rule.key().id),
            security_group_rule_id: Some(security_group_rule_id.unwrap_or_default()),
            region: api.region.clone(),
            security_group_id: group.required("groupId")?,
            r#type: prior.r#type,
            protocol: protocol_name(&prior.protocol),
            from_port: rule.traffic().from_port,
            to_port: rule.traffic().to_port,
            cidr_blocks: those_held(&rule.cidr_blocks, |alone| &mut alone.cidr_blocks),
            ipv6_cidr_blocks: those_held(&rule.ipv6_cidr_blocks, |alone| &mut alone.ipv6_cidr_blocks),
            prefix_list_ids: those_held(&rule.prefix_list_ids, |alone| &mut alone.prefix_list_ids),
            source_security_group_id: those_held(&source, |alone| &mut alone.security_groups).pop(),
            own_members: rule.own_members && is_held(Rule { own_members: true, ..rule.traffic() }),
            description: description.to_string(),
        }))
    }

    fn delete(api: &Ec2, prior: LegacyRulePrior) -> Result<()> {
        let rule = LegacyRulePlan::from_value(&prior.to_value())?;
        rule.lock()?;
        match rule.direction().revoke(api, &rule.security_group_id, &rule.permissions()) {
            // The unknown group may be its own or a peer. The read-back tells whether the rule has gone.
            Err(error) if error.has_code("InvalidGroup.NotFound") && Self::read(api, prior)?.is_none() => Ok(()),
            revoked => revoked.and_then(|()| rule.revoke_rest_by_id(api)),
        }
    }

    fn import(_: &Ec2, mut parsed: Value) -> Result<Value> {
        let mut lists: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
        for peer in parsed.take("peers").as_str().into_iter().flat_map(|peers| peers.split('_')) {
            match peer {
                "self" => parsed.set("self", true),
                _ if peer.contains("sg-") => parsed.set("source_security_group_id", peer),
                _ if peer.starts_with("pl-") => lists.entry("prefix_list_ids").or_default().push(peer.into()),
                _ if peer.contains(':') => lists.entry("ipv6_cidr_blocks").or_default().push(peer.into()),
                _ if peer.contains('.') => lists.entry("cidr_blocks").or_default().push(peer.into()),
                _ => bail!("the peer {peer:?} in the import id is not a CIDR block, a prefix list, a group or `self`"),
            }
        }
        lists.into_iter().for_each(|(name, peers)| parsed.set(name, Value::List(peers)));
        parsed.set("id", LegacyRulePlan::from_value(&parsed)?.key().id);
        Ok(parsed)
    }
}

impl Update for LegacyRule {
    fn update(api: &Ec2, Change { plan, .. }: &Change<Self>) -> Result<()> {
        plan.direction().redescribe(api, &plan.security_group_id, &plan.permissions())
    }
}

impl LookUp for LegacyRule {
    fn look_up(api: &Ec2, plan: &LegacyRulePlan) -> Result<Option<LegacyRuleKey>> {
        let group = api.find(&GROUP, &plan.security_group_id)?;
        Ok(group.filter(|group| plan.is_held_in_part(group)).map(|_| plan.key()))
    }
}
