//! The name of a load balancer, target group or trust store, and the region in which that is unique.

use tfwasm_sdk::prelude::*;

use crate::api::Elb;
use crate::arn;

/// To be flattened into a resource.
#[derive(Schema)]
pub struct Naming {
    /// The region that it is in; the provider's by default.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// Unique in the region. One is made up if it is unset.
    #[tf(generate = "tf-", prefix_from = "name_prefix", replace)]
    #[tf(pattern = "[0-9A-Za-z]([0-9A-Za-z-]*[0-9A-Za-z])?", max_length = 32)]
    pub name: String,
    /// The start of a made-up name.
    #[tf(optional, computed, replace, conflicts_with = "name", pattern = "[0-9A-Za-z][0-9A-Za-z-]*", max_length = 6)]
    name_prefix: Option<String>,
    /// The end of the ARN, which is its name in CloudWatch.
    #[tf(computed)]
    arn_suffix: String,
}

impl Naming {
    pub fn read(elb: &Elb, name: String, arn: &str) -> Naming {
        let name_prefix = Some(aws_core::name_prefix(&name));
        Naming { region: elb.region.clone(), name, name_prefix, arn_suffix: arn::suffix(arn).into() }
    }
}
