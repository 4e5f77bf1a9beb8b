//! `aws_subnets`.

use aws_core::tags::Tags;
use tfwasm_sdk::prelude::*;

use super::{Filter, Search};
use crate::api::{Ec2, SUBNET};

/// Lists subnets.
#[derive(Schema)]
#[tf(data_source = "aws_subnets", legacy, timeouts = "read 20m")]
pub struct FoundSubnets {
    /// The same as `region`.
    #[tf(computed)]
    id: String,
    /// The region to look in; the provider's by default.
    #[tf(computed, default_from = "region")]
    region: String,
    /// Filters of EC2's own that must all match.
    #[tf(block, set)]
    filter: Vec<Filter>,
    /// Tags that each must have.
    #[tf(optional, computed)]
    tags: Option<Tags>,
    /// Their ids, in EC2's order.
    #[tf(computed)]
    ids: Vec<String>,
}

impl DataSource for FoundSubnets {
    type Api = Ec2;

    fn read(api: &Ec2, query: FoundSubnetsPlan) -> Result<FoundSubnets> {
        let found = Search::new(&query.filter).tagged(&query.tags).all(api, SUBNET.describe, SUBNET.list, json!({}))?;
        let ids = found.iter().map(|subnet| SUBNET.id_of(subnet)).collect::<Result<_>>()?;
        Ok(FoundSubnets { id: query.region.clone(), region: query.region, filter: query.filter, tags: query.tags, ids })
    }
}
