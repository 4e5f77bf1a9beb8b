//! CIDR blocks: their spelling, and their association with a VPC or subnet.

use std::ops::RangeInclusive;

use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use crate::api::{Ec2, Kind};

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    V4 = 32,
    V6 = 128,
}

fn parse(block: &str) -> Option<(IpAddr, u32)> {
    let (address, length) = block.split_once('/')?;
    Some((address.parse().ok()?, length.parse().ok()?))
}

pub fn netmask_length(block: &str) -> Option<u32> {
    parse(block).map(|(_, length)| length)
}

/// As EC2 spells it.
pub fn canonical(block: &str) -> String {
    parse(block).map_or_else(|| block.into(), |(address, length)| format!("{address}/{length}"))
}

/// Refuses a block of the wrong family or size, and one whose host bits EC2 would clear.
pub fn check(report: &Report, path: &str, block: &str, family: Family, lengths: RangeInclusive<u32>) {
    let (bits, length) = match (parse(block), family) {
        _ if block == Report::UNKNOWN => return,
        (Some((IpAddr::V4(address), length)), Family::V4) => (address.to_bits().into(), length),
        (Some((IpAddr::V6(address), length)), Family::V6) => (address.to_bits(), length),
        (_, Family::V4) => return report.error(path, format!("{block:?} is not an IPv4 block such as 10.0.0.0/16.")),
        (_, Family::V6) => return report.error(path, format!("{block:?} is not an IPv6 block such as 2001:db8::/56.")),
    };
    if !lengths.contains(&length) {
        report.error(path, format!("{block} must have a netmask from /{} to /{}.", lengths.start(), lengths.end()));
    } else if u128::trailing_zeros(bits) < family as u32 - length {
        report.error(path, format!("{block} has bits set beyond its netmask. Write the block's first address."));
    }
}

/// An IPv6 block of a VPC or subnet.
pub struct Association {
    pub id: String,
    pub block: String,
    pub pool: String,
    pub border_group: String,
    state: String,
}

impl Association {
    fn all(owner: &Xml) -> impl Iterator<Item = Association> {
        owner.list("ipv6CidrBlockAssociationSet").iter().map(|item| Association {
            id: item.text("associationId"),
            block: item.text("ipv6CidrBlock"),
            pool: item.text("ipv6Pool"),
            border_group: item.text("networkBorderGroup"),
            state: item.text("ipv6CidrBlockState/state"),
        })
    }

    /// EC2 goes on listing those that have ended.
    pub fn current(owner: &Xml) -> impl Iterator<Item = Association> {
        Association::all(owner)
            .filter(|each| !["disassociating", "disassociated", "failing", "failed"].contains(&each.state.as_str()))
    }
}

/// Whether a new VPC or subnet can be used.
pub fn is_available(owner: &Xml) -> Result<bool> {
    if let Some(failed) = Association::all(owner).find(|each| each.state == "failed") {
        bail!("EC2 failed to associate the IPv6 block {}", failed.block);
    }
    match owner.text("state").as_str() {
        state if state.starts_with("failed") => bail!("EC2 reports its state as {state}"),
        state => Ok(state == "available" && Association::all(owner).all(|each| each.state != "associating")),
    }
}

impl Ec2 {
    pub fn associate(&self, kind: &Kind, id: &str, action: &'static str, parameters: Json) -> Result<()> {
        let made = self.call(action, parameters).send()?.required("ipv6CidrBlockAssociation/associationId")?;
        let is_made = |owner: &Xml| match Association::all(owner).find(|each| each.id == made) {
            Some(failed) if failed.state.starts_with("fail") => {
                bail!("EC2 failed to associate the IPv6 block {}", failed.block)
            }
            found => Ok(found.is_some_and(|found| found.state != "associating")),
        };
        self.wait_for(kind, id, is_made).map(drop)
    }

    pub fn disassociate(&self, kind: &Kind, id: &str, action: &'static str, old: &Association) -> Result<()> {
        self.call(action, json!({ "AssociationId": old.id })).send()?;
        let has_ended =
            |owner: &Xml| Ok(Association::all(owner).all(|each| each.id != old.id || each.state == "disassociated"));
        self.wait_for(kind, id, has_ended).map(drop)
    }
}
