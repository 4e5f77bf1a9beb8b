//! `aws_region`.

use tfwasm_sdk::prelude::*;

use crate::Provider;
use crate::places::{self, REGIONS};

/// A region; the provider's by default.
#[derive(Schema)]
#[tf(data_source = "aws_region", legacy)]
pub struct Region {
    /// The same as `region`.
    #[tf(computed)]
    id: String,
    /// Its name, such as `eu-west-1`.
    #[tf(optional, computed)]
    region: String,
    /// The same as `region`.
    #[tf(optional, computed, deprecated = "use `region`")]
    name: String,
    /// The host name of EC2 there.
    #[tf(optional, computed)]
    endpoint: String,
    /// Its name in words. It is empty for a region that is newer than this release.
    #[tf(computed)]
    description: Option<String>,
}

fn endpoint_of(region: &str) -> String {
    format!("ec2.{region}.{}", places::partition_of(region).1)
}

impl DataSource for Region {
    type Api = Provider;

    fn read(provider: &Provider, query: RegionPlan) -> Result<Region> {
        let of_endpoint = query.endpoint.as_ref().and_then(|endpoint| endpoint.split('.').nth(1));
        let region = query.region.as_deref().or(query.name.as_deref()).or(of_endpoint).unwrap_or(&provider.region);
        if region.is_empty() {
            bail!("There is no region. Set it here, in the provider block or in AWS_REGION.");
        }
        if query.name.as_ref().is_some_and(|name| name != region) {
            return Err(Error::new(format!("It names another region than {region}. Remove it.")).at("name"));
        }
        if query.endpoint.as_ref().is_some_and(|endpoint| *endpoint != endpoint_of(region)) {
            return Err(
                Error::new(format!("It is not the endpoint of {region}, {}.", endpoint_of(region))).at("endpoint")
            );
        }
        let description =
            REGIONS.iter().find(|(name, _)| *name == region).map(|(_, description)| description.to_string());
        if description.is_none() && region != provider.region {
            bail!("{region:?} is not a region that this release knows. Check its spelling.");
        }
        let endpoint = endpoint_of(region);
        Ok(Region { id: region.into(), region: region.into(), name: region.into(), endpoint, description })
    }
}
