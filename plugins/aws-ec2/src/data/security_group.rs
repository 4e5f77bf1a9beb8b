//! The data source `aws_security_group`.

use aws_core::tags::{self, Tags};
use tfwasm_sdk::prelude::*;

use super::{Filter, Search};
use crate::api::{Ec2, GROUP};

/// Finds one security group.
#[derive(Schema)]
#[tf(data_source = "aws_security_group", legacy, timeouts = "read 20m")]
pub struct FoundGroup {
    /// Its id.
    #[tf(optional, computed)]
    id: String,
    /// The region to look in; the provider's by default.
    #[tf(computed, default_from = "region")]
    region: String,
    /// Filters of EC2's own that must all match.
    #[tf(block, set)]
    filter: Vec<Filter>,
    /// Its name.
    #[tf(optional, computed)]
    name: String,
    /// Its VPC.
    #[tf(optional, computed)]
    vpc_id: String,
    /// Tags that it must have. The result has all that the provider does not ignore.
    #[tf(optional, computed)]
    tags: Tags,
    /// Its ARN.
    #[tf(computed)]
    arn: String,
    /// What it is for.
    #[tf(computed)]
    description: String,
}

impl DataSource for FoundGroup {
    type Api = Ec2;

    fn read(api: &Ec2, query: FoundGroupPlan) -> Result<FoundGroup> {
        let group = Search::new(&query.filter)
            .with("group-id", query.id.as_deref())
            .with("group-name", query.name.as_deref())
            .with("vpc-id", query.vpc_id.as_deref())
            .tagged(&query.tags)
            .only(api, &GROUP)?;
        let id = GROUP.id_of(&group)?;
        Ok(FoundGroup {
            arn: api.arn(&GROUP, &group.required("ownerId")?, &id)?,
            id,
            region: query.region,
            filter: query.filter,
            name: group.required("groupName")?,
            vpc_id: group.text("vpcId"),
            tags: tags::not_ignored(group.pairs("tagSet")),
            description: group.text("groupDescription"),
        })
    }
}
