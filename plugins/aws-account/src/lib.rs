//! Where the provider works, and as whom.

mod arn;
mod caller;
mod partition;
mod places;
mod region;

use tfwasm_sdk::prelude::*;

/// The provider's region, which is all that these data sources start from.
pub struct Provider {
    region: String,
}

impl Api for Provider {
    fn connect(_: &Value) -> Result<Provider> {
        Ok(Provider { region: aws_core::region(&Value::Null) })
    }
}

tfwasm_sdk::export! {
    resources: [],
    data_sources: [caller::Caller, partition::Partition, region::Region],
    functions: [arn::Build, arn::Parse],
}
