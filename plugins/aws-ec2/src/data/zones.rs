//! `aws_availability_zones`.

use std::collections::BTreeSet;

use tfwasm_sdk::prelude::*;

use super::{Filter, Search};
use crate::api::Ec2;

/// Lists the zones of a region.
#[derive(Schema)]
#[tf(data_source = "aws_availability_zones", legacy, timeouts = "read 20m")]
pub struct FoundZones {
    /// The same as `region`.
    #[tf(computed)]
    id: String,
    /// The region to look in; the provider's by default.
    #[tf(computed, default_from = "region")]
    region: String,
    /// Filters of EC2's own that must all match.
    #[tf(block, set)]
    filter: Vec<Filter>,
    /// Whether to include Local Zones and Wavelength Zones that the account has not opted in to.
    all_availability_zones: Option<bool>,
    /// The state that each must have.
    #[tf(one_of = "available, information, impaired, unavailable, constrained")]
    state: Option<String>,
    /// Zones to leave out, by name.
    #[tf(set)]
    exclude_names: Vec<String>,
    /// Zones to leave out, by id.
    #[tf(set)]
    exclude_zone_ids: Vec<String>,
    /// Their names, sorted.
    #[tf(computed)]
    names: Vec<String>,
    /// Their ids, in the order of `names`.
    #[tf(computed)]
    zone_ids: Vec<String>,
    /// The groups that they belong to.
    #[tf(computed, set)]
    group_names: Vec<String>,
}

impl DataSource for FoundZones {
    type Api = Ec2;

    fn read(api: &Ec2, query: FoundZonesPlan) -> Result<FoundZones> {
        let search = Search::new(&query.filter).with("state", query.state.as_deref());
        let parameters = json!({ "AllAvailabilityZones": query.all_availability_zones });
        let mut zones = search.all(api, "DescribeAvailabilityZones", "availabilityZoneInfo", parameters)?;
        zones.retain(|zone| {
            !query.exclude_names.contains(&zone.text("zoneName"))
                && !query.exclude_zone_ids.contains(&zone.text("zoneId"))
        });
        zones.sort_by_key(|zone| zone.text("zoneName"));
        let each = |member| zones.iter().map(move |zone| zone.text(member));
        Ok(FoundZones {
            id: query.region.clone(),
            region: query.region,
            filter: query.filter,
            all_availability_zones: query.all_availability_zones,
            state: query.state,
            exclude_names: query.exclude_names,
            exclude_zone_ids: query.exclude_zone_ids,
            names: each("zoneName").collect(),
            zone_ids: each("zoneId").collect(),
            group_names: BTreeSet::from_iter(each("groupName")).into_iter().collect(),
        })
    }
}
