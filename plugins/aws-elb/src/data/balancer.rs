//! `aws_lb` and `aws_lbs`.

use aws_core::tags::{self, Tags};
use tfwasm_sdk::prelude::*;

use super::{Outputs, Search, Shown};
use crate::api::Elb;
use crate::balancer::{Balancer, KIND};

/// Finds one load balancer.
#[derive(Schema)]
#[tf(data_source = "aws_lb", alias = "aws_alb", legacy, timeouts = "read 20m")]
pub struct FoundBalancer {
    #[tf(flatten)]
    outputs: Outputs<Balancer>,
    /// The region to look in; the provider's by default.
    #[tf(computed, default_from = "region")]
    region: String,
    /// Its ARN.
    #[tf(optional, computed, format = "arn")]
    arn: String,
    /// Its name. An ARN takes precedence.
    #[tf(optional, computed)]
    name: String,
    /// Tags that it must have. The result has all that the provider does not ignore.
    #[tf(optional, computed)]
    tags: Tags,
}

impl Shown for Balancer {
    fn hides(name: &str) -> bool {
        name == "minimum_load_balancer_capacity"
    }
}

impl DataSource for FoundBalancer {
    type Api = Elb;

    fn read(elb: &Elb, query: FoundBalancerPlan) -> Result<FoundBalancer> {
        let search = Search::new(elb, &KIND, &query);
        let found = search.tagged(search.named(&query.arn, &query.name)?, &query.tags.unwrap_or_default())?;
        let live = search.complete(&found, true)?;
        let (arn, name) = (live.arn.clone(), live.object.text("LoadBalancerName"));
        let tags = tags::not_ignored(live.tags.clone());
        let mut outputs = Outputs::from(Balancer::from_live(elb, live, None)?);
        // Configurations index into these, which hashicorp/aws has even for a kind that lacks the log.
        for logs in ["connection_logs", "health_check_logs"] {
            if outputs.0[logs].is_empty() {
                outputs.0.set(logs, Value::List(vec![Value::Map(BTreeMap::new())]));
            }
        }
        Ok(FoundBalancer { outputs, region: query.region, arn, name, tags })
    }
}

/// Lists load balancers.
#[derive(Schema)]
#[tf(data_source = "aws_lbs", legacy)]
pub struct FoundBalancers {
    /// The same as `region`.
    #[tf(computed)]
    id: String,
    /// The region to look in; the provider's by default.
    #[tf(computed, default_from = "region")]
    region: String,
    /// Tags that each must have.
    #[tf(optional)]
    tags: Tags,
    /// Their ARNs.
    #[tf(computed, set)]
    arns: Vec<String>,
}

impl DataSource for FoundBalancers {
    type Api = Elb;

    fn read(elb: &Elb, query: FoundBalancersPlan) -> Result<FoundBalancers> {
        let found = Search::new(elb, &KIND, &query).tagged(elb.list(&KIND, json!({}))?, &query.tags)?;
        let arns = found.iter().map(|balancer| KIND.arn_of(balancer)).collect::<Result<_>>()?;
        Ok(FoundBalancers { id: query.region.clone(), region: query.region, tags: query.tags, arns })
    }
}
