//! Rules as EC2 holds them: one for each protocol, range of ports and peer, however they were grouped when sent.

use std::time::Duration;

use aws_core::{Call, Xml, wait};
use tfwasm_sdk::prelude::*;

use super::rule::{Rule, has_ports, protocol_name};
use crate::api::{Ec2, GROUP};
use crate::blocks;

pub const DUPLICATE: &str = "InvalidPermission.Duplicate";
const MISSING: &str = "InvalidPermission.NotFound";

pub struct Direction {
    pub is_egress: bool,
    list: &'static str,
    pub authorize: &'static str,
    pub revoke: &'static str,
    redescribe: &'static str,
    peer_filter: &'static str,
}

pub const INGRESS: Direction = Direction {
    is_egress: false,
    list: "ipPermissions",
    authorize: "AuthorizeSecurityGroupIngress",
    revoke: "RevokeSecurityGroupIngress",
    redescribe: "UpdateSecurityGroupRuleDescriptionsIngress",
    peer_filter: "ip-permission.group-id",
};
pub const EGRESS: Direction = Direction {
    is_egress: true,
    list: "ipPermissionsEgress",
    authorize: "AuthorizeSecurityGroupEgress",
    revoke: "RevokeSecurityGroupEgress",
    redescribe: "UpdateSecurityGroupRuleDescriptionsEgress",
    peer_filter: "egress.ip-permission.group-id",
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PeerKind {
    Ipv4,
    Ipv6,
    PrefixList,
    Group,
}

impl PeerKind {
    /// The list that holds such peers and the member that names one: in a request, then in a reply.
    fn spelling(self) -> [&'static str; 4] {
        match self {
            PeerKind::Ipv4 => ["IpRanges", "CidrIp", "ipRanges", "cidrIp"],
            PeerKind::Ipv6 => ["Ipv6Ranges", "CidrIpv6", "ipv6Ranges", "cidrIpv6"],
            PeerKind::PrefixList => ["PrefixListIds", "PrefixListId", "prefixListIds", "prefixListId"],
            PeerKind::Group => ["Groups", "GroupId", "groups", "groupId"],
        }
    }
}

/// What no two permissions of a group share.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    protocol: String,
    /// EC2 drops the ports of a protocol that has none.
    ports: Option<(i64, i64)>,
    kind: PeerKind,
    peer: String,
}

#[derive(Clone)]
struct Details {
    description: String,
    /// The owner of a group in another account.
    account: Option<String>,
    /// As they were written or returned, whatever the protocol.
    ports: (i64, i64),
    /// Where it was written or returned.
    position: usize,
}

#[derive(Default)]
pub struct Permissions(BTreeMap<Key, Details>);

impl Permissions {
    fn add(&mut self, rule: &Rule, kind: PeerKind, peer: &str) {
        let (protocol, ports) = (protocol_name(&rule.protocol), (rule.from_port, rule.to_port));
        let (account, peer) = match (kind, peer.split_once('/')) {
            (PeerKind::Group, Some((account, id))) => (Some(account.into()), id.into()),
            _ => (None, blocks::canonical(peer)),
        };
        let details = Details { description: rule.description.clone(), account, ports, position: self.0.len() };
        self.0.insert(Key { ports: has_ports(&protocol).then_some(ports), protocol, kind, peer }, details);
    }

    pub fn wanted(rules: &[Rule], own_id: &str) -> Permissions {
        let mut wanted = Permissions::default();
        for rule in rules {
            for (kind, peers) in [
                (PeerKind::Ipv4, &rule.cidr_blocks),
                (PeerKind::Ipv6, &rule.ipv6_cidr_blocks),
                (PeerKind::PrefixList, &rule.prefix_list_ids),
                (PeerKind::Group, &rule.security_groups),
            ] {
                peers.iter().for_each(|peer| wanted.add(rule, kind, peer));
            }
            if rule.own_members {
                wanted.add(rule, PeerKind::Group, own_id);
            }
        }
        wanted
    }

    pub fn held(group: &Xml, direction: &Direction) -> Permissions {
        let mut held = Permissions::default();
        for permission in group.list(direction.list) {
            let (from_port, to_port) = (permission.get("fromPort").unwrap_or(0), permission.get("toPort").unwrap_or(0));
            let mut rule = Rule { protocol: permission.text("ipProtocol"), from_port, to_port, ..Rule::default() };
            for kind in [PeerKind::Ipv4, PeerKind::Ipv6, PeerKind::PrefixList, PeerKind::Group] {
                let [.., list, member] = kind.spelling();
                for peer in permission.list(list) {
                    rule.description = peer.text("description");
                    match peer.get::<String>("userId").filter(|account| *account != group.text("ownerId")) {
                        Some(account) => held.add(&rule, kind, &format!("{account}/{}", peer.text(member))),
                        None => held.add(&rule, kind, &peer.text(member)),
                    }
                }
            }
        }
        held
    }

    /// The permission of one described `SecurityGroupRule`.
    pub fn of_described_rule(described: &Xml) -> Permissions {
        let peers = |path| Vec::from_iter(described.get(path));
        let rule = Rule {
            protocol: described.text("ipProtocol"),
            from_port: described.get("fromPort").unwrap_or(-1),
            to_port: described.get("toPort").unwrap_or(-1),
            cidr_blocks: peers("cidrIpv4"),
            ipv6_cidr_blocks: peers("cidrIpv6"),
            prefix_list_ids: peers("prefixListId"),
            security_groups: peers("referencedGroupInfo/groupId"),
            ..Rule::default()
        };
        Permissions::wanted(&[rule], "")
    }

    /// The descriptions of those that `other` has too, whatever it calls them.
    pub fn shared_with(&self, other: &Permissions) -> Vec<&str> {
        self.0.iter().filter(|(key, _)| other.0.contains_key(key)).map(|(_, own)| own.description.as_str()).collect()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes in more, and names a peer that both have with different descriptions.
    pub fn absorb(&mut self, more: Permissions) -> Option<String> {
        let clash = more.without(self).0.into_keys().find(|key| self.0.contains_key(key));
        self.0.extend(more.0);
        clash.map(|key| key.peer)
    }

    /// Those that `other` lacks, or describes differently.
    fn without(&self, other: &Permissions) -> Permissions {
        self.only(|key, details| other.0.get(key).is_none_or(|theirs| theirs.description != details.description))
    }

    fn only(&self, is_kept: impl Fn(&Key, &Details) -> bool) -> Permissions {
        Permissions(self.0.clone().into_iter().filter(|(key, details)| is_kept(key, details)).collect())
    }

    /// Keeps each known rule that is held whole, and gathers the rest by protocol, ports and description.
    pub fn into_rules(self, own_id: &str, mut known: Vec<Rule>) -> Vec<Rule> {
        known.retain(|rule| Permissions::wanted(std::slice::from_ref(rule), own_id).without(&self).is_empty());
        known.iter_mut().for_each(|rule| rule.protocol = protocol_name(&rule.protocol));
        let mut rest: Vec<_> = self.without(&Permissions::wanted(&known, own_id)).0.into_iter().collect();
        rest.sort_by_key(|(_, details)| details.position);
        let mut gathered = BTreeMap::new();
        for (Key { protocol, kind, peer, .. }, Details { description, account, ports: (from_port, to_port), .. }) in
            rest
        {
            let empty = Rule { protocol, from_port, to_port, description, ..Rule::default() };
            let rule = gathered.entry(empty.clone()).or_insert(empty);
            match (kind, account) {
                (PeerKind::Ipv4, _) => rule.cidr_blocks.push(peer),
                (PeerKind::Ipv6, _) => rule.ipv6_cidr_blocks.push(peer),
                (PeerKind::PrefixList, _) => rule.prefix_list_ids.push(peer),
                (PeerKind::Group, _) if peer == own_id => rule.own_members = true,
                (PeerKind::Group, Some(account)) => rule.security_groups.push(format!("{account}/{peer}")),
                (PeerKind::Group, None) => rule.security_groups.push(peer),
            }
        }
        known.into_iter().chain(gathered.into_values()).collect()
    }

    /// In the order written, which is the order that an import is likely to find.
    pub fn parameters(&self) -> Vec<Json> {
        let mut ordered: Vec<_> = self.0.iter().collect();
        ordered.sort_by_key(|(_, details)| details.position);
        let permission = |(key, details): (&Key, &Details)| {
            let [list, member, ..] = key.kind.spelling();
            let (from_port, to_port) = Some(details.ports).filter(|_| key.protocol != "-1").unzip();
            let description = Some(&details.description).filter(|text| !text.is_empty());
            let peer = json!({ member: key.peer, "Description": description, "UserId": details.account });
            json!({ "IpProtocol": key.protocol, "FromPort": from_port, "ToPort": to_port, list: [peer] })
        };
        ordered.into_iter().map(permission).collect()
    }

    /// The host repeats these calls, so `already_done` may be the echo of an attempt that worked. EC2 refuses a whole
    /// call for one such permission, so then each is sent alone.
    fn send(&self, api: &Ec2, action: &'static str, group_id: &str, already_done: &str) -> Result<()> {
        let send = |permissions: &[Json]| match call(api, action, group_id, permissions).send() {
            Err(error) if error.has_code(already_done) => Ok(false),
            sent => sent.map(|_| true),
        };
        let all = self.parameters();
        if !all.is_empty() && !send(&all)? && all.len() > 1 {
            all.chunks(1).try_for_each(|one| send(one).map(drop))?;
        }
        Ok(())
    }
}

fn call<'a>(api: &'a Ec2, action: &'static str, group_id: &str, permissions: &[Json]) -> Call<'a> {
    api.call(action, json!({ "GroupId": group_id, "IpPermissions": permissions }))
}

/// Revokes the rules that let all traffic out of a new group. It does not look first, since a read may not show them.
pub fn revoke_defaults(api: &Ec2, id: &str) -> Result<()> {
    let revoke = |kind: PeerKind, everywhere: &str| {
        let mut default = Permissions::default();
        default.add(&Rule { protocol: "-1".into(), ..Rule::default() }, kind, everywhere);
        match call(api, EGRESS.revoke, id, &default.parameters()).send() {
            Err(error) if error.has_code(MISSING) => Ok(false),
            reply => Ok(reply?.list("unknownIpPermissionSet").is_empty()),
        }
    };
    // Every new group has this one, so if EC2 denies it, the rule has most likely not reached that replica yet.
    wait::up_to(Duration::from_secs(10), "the default rule to show", || revoke(PeerKind::Ipv4, "0.0.0.0/0"))?;
    revoke(PeerKind::Ipv6, "::/0").map(drop)
}

impl Direction {
    pub fn authorize(&self, api: &Ec2, group_id: &str, permissions: &Permissions) -> Result<()> {
        permissions.send(api, self.authorize, group_id, DUPLICATE)
    }

    pub fn revoke(&self, api: &Ec2, group_id: &str, permissions: &Permissions) -> Result<()> {
        // EC2 revokes nothing if a description is given and differs.
        let mut bare = permissions.only(|_, _| true);
        bare.0.values_mut().for_each(|details| details.description.clear());
        bare.send(api, self.revoke, group_id, MISSING)
    }

    /// Gives held permissions these descriptions.
    pub fn redescribe(&self, api: &Ec2, group_id: &str, permissions: &Permissions) -> Result<()> {
        if permissions.is_empty() {
            return Ok(());
        }
        match call(api, self.redescribe, group_id, &permissions.parameters()).send() {
            // A policy that was written for hashicorp/aws allows only its way, which cuts the traffic for a moment.
            Err(error) if error.has_code("UnauthorizedOperation") => {
                self.revoke(api, group_id, permissions)?;
                self.authorize(api, group_id, permissions)
            }
            sent => sent.map(drop),
        }
    }

    /// Goes from the `old` rules to the `new`. New ones come before old ones go, so that no traffic is cut off between.
    pub fn change(&self, api: &Ec2, group: &Xml, old: &[Rule], new: &[Rule]) -> Result<()> {
        let id = group.required("groupId")?;
        let (held, old, new) =
            (Permissions::held(group, self), Permissions::wanted(old, &id), Permissions::wanted(new, &id));
        let due = new.without(&old).without(&held);
        let added = due.only(|key, _| !held.0.contains_key(key));
        let removed = old.only(|key, _| !new.0.contains_key(key));
        match self.authorize(api, &id, &added) {
            Err(error) if error.has_code("RulesPerSecurityGroupLimitExceeded") && !removed.is_empty() => {
                self.revoke(api, &id, &removed)?;
                self.authorize(api, &id, &added)?;
            }
            authorized => authorized.and_then(|()| self.revoke(api, &id, &removed))?,
        }
        self.redescribe(api, &id, &due.without(&added))
    }

    /// Revokes other groups' rules that name this one.
    pub fn revoke_references(&self, api: &Ec2, id: &str) -> Result<()> {
        for other in api.search(&GROUP, &[(self.peer_filter, id)])?.iter().filter(|other| other.text("groupId") != id) {
            let references = Permissions::held(other, self).only(|key, _| key.peer == id);
            match self.revoke(api, &other.required("groupId")?, &references) {
                Err(error) if error.has_code("InvalidGroup.NotFound") => {}
                sent => sent?,
            }
        }
        Ok(())
    }
}
