//! `aws_lb_trust_store`.

use tfwasm_sdk::prelude::*;

use super::Search;
use crate::api::Elb;
use crate::trust_store::KIND;

/// Finds one trust store.
#[derive(Schema)]
#[tf(data_source = "aws_lb_trust_store", legacy)]
pub struct FoundTrustStore {
    /// The same as `arn`.
    #[tf(computed)]
    id: String,
    /// The region to look in; the provider's by default.
    #[tf(computed, default_from = "region")]
    region: String,
    /// Its ARN.
    #[tf(optional, computed, format = "arn")]
    arn: String,
    /// Its name. An ARN takes precedence.
    #[tf(optional, computed)]
    name: String,
}

impl DataSource for FoundTrustStore {
    type Api = Elb;

    fn read(elb: &Elb, query: FoundTrustStorePlan) -> Result<FoundTrustStore> {
        let search = Search::new(elb, &KIND, &query);
        let found = search.named(&query.arn, &query.name)?;
        let store = search.only(&found)?;
        let arn = KIND.arn_of(store)?;
        Ok(FoundTrustStore { id: arn.clone(), region: query.region, arn, name: store.text("Name") })
    }
}
