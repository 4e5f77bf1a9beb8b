//! The alias ranges of a network interface.

use google_core::json::Members;
use tfwasm_sdk::prelude::*;

#[derive(Schema, Clone, PartialEq)]
pub struct AliasRange {
    /// A block, one address, or a size such as `/28` for the API to place.
    #[tf(equivalence = "cidr")]
    ip_cidr_range: String,
    /// The subnetwork's secondary range that it lies in.
    subnetwork_range_name: Option<String>,
}

pub fn validate(ranges: &[AliasRange], interface: usize, report: &Report) {
    for (index, _) in ranges.iter().enumerate().filter(|(_, range)| range.ip_cidr_range.is_empty()) {
        let path = format!("network_interface.{interface}.alias_ip_range.{index}.ip_cidr_range");
        report.error(&path, "It is blank. Give a range, or leave the block out.");
    }
}

/// Whether `range` is what the API made of a bare size such as `/28`.
pub fn is_placed(size: &str, range: &str) -> bool {
    size.starts_with('/') && range.ends_with(size)
}

pub fn bodies(ranges: &[AliasRange]) -> Vec<Json> {
    let body = |range: &AliasRange| json!({ "ipCidrRange": range.ip_cidr_range, "subnetworkRangeName": range.subnetwork_range_name });
    ranges.iter().map(body).collect()
}

fn of_interface(interface: &Json) -> Vec<AliasRange> {
    let range = |live: &Json| AliasRange {
        ip_cidr_range: live.text("ipCidrRange"),
        subnetwork_range_name: live.optional("subnetworkRangeName"),
    };
    interface.items("aliasIpRanges").iter().map(range).collect()
}

/// Takes out of `live` the range that each of `wanted` stands for. Blocks choose before bare sizes do.
fn claim(wanted: &[AliasRange], live: &mut Vec<AliasRange>) -> Vec<Option<AliasRange>> {
    let is_same_block: fn(&str, &str) -> bool =
        |one, other| one.trim_end_matches("/32") == other.trim_end_matches("/32");
    let mut claimed = vec![None; wanted.len()];
    for fits in [is_same_block, is_placed] {
        for (range, slot) in wanted.iter().zip(&mut claimed).filter(|(_, slot)| slot.is_none()) {
            let position = live.iter().position(|found| {
                found.subnetwork_range_name == range.subnetwork_range_name
                    && fits(&range.ip_cidr_range, &found.ip_cidr_range)
            });
            *slot = position.map(|position| live.remove(position));
        }
    }
    claimed
}

/// In the order and the spelling of `prior`, and then the API's.
pub fn read(interface: &Json, prior: &[AliasRange]) -> Vec<AliasRange> {
    let mut others = of_interface(interface);
    let claimed = claim(prior, &mut others);
    prior.iter().zip(claimed).filter(|(_, live)| live.is_some()).map(|(range, _)| range.clone()).chain(others).collect()
}

/// What an update's two requests must list, since one may not both remove and add. None where there is nothing to
/// do. A range that stays is listed as the API has placed it, and so is one that others have added since the plan.
pub struct Steps {
    pub removal: Option<Vec<AliasRange>>,
    pub addition: Option<Vec<AliasRange>>,
}

pub fn steps(interface: &Json, prior: &[AliasRange], planned: &[AliasRange]) -> Steps {
    let mut others = of_interface(interface);
    let staying = claim(planned, &mut others);
    let has_removals = claim(prior, &mut others).iter().any(Option::is_some);
    let all = staying.iter().zip(planned).map(|(live, new)| live.as_ref().unwrap_or(new));
    Steps {
        removal: has_removals.then(|| staying.iter().flatten().chain(&others).cloned().collect()),
        addition: staying.contains(&None).then(|| all.chain(&others).cloned().collect()),
    }
}
