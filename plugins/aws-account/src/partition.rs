//! `aws_partition`.

use tfwasm_sdk::prelude::*;

use crate::{Provider, places};

/// The partition of the provider's region.
#[derive(Schema)]
#[tf(data_source = "aws_partition", legacy)]
pub struct Partition {
    /// The same as `partition`.
    #[tf(computed)]
    id: String,
    /// Its name in ARNs, such as `aws` or `aws-cn`.
    #[tf(computed)]
    partition: String,
    /// The domain of its services, such as `amazonaws.com`.
    #[tf(computed)]
    dns_suffix: String,
    /// That domain backwards, such as `com.amazonaws`.
    #[tf(computed)]
    reverse_dns_prefix: String,
}

impl DataSource for Partition {
    type Api = Provider;

    fn read(provider: &Provider, _: PartitionPlan) -> Result<Partition> {
        if provider.region.is_empty() {
            bail!("The partition follows from the provider's region, and there is none. Set `region` or AWS_REGION.");
        }
        let (name, domain) = places::partition_of(&provider.region);
        let reverse_dns_prefix = domain.rsplit('.').collect::<Vec<_>>().join(".");
        Ok(Partition { id: name.into(), partition: name.into(), dns_suffix: domain.into(), reverse_dns_prefix })
    }
}
