//! `aws_lb_listener`.

use aws_core::tags::{self, Tags};
use tfwasm_sdk::prelude::*;

use super::{Outputs, Search, Shown};
use crate::api::Elb;
use crate::listener::{KIND, Listener};

/// Finds one listener.
#[derive(Schema)]
#[tf(data_source = "aws_lb_listener", alias = "aws_alb_listener", legacy, timeouts = "read 20m")]
pub struct FoundListener {
    #[tf(flatten)]
    outputs: Outputs<Listener>,
    /// The region to look in; the provider's by default.
    #[tf(computed, default_from = "region")]
    region: String,
    /// Its ARN.
    #[tf(optional, computed, format = "arn", exactly_one_of = "load_balancer_arn")]
    arn: String,
    /// Its load balancer.
    #[tf(optional, computed, format = "arn")]
    load_balancer_arn: String,
    /// Its port on that load balancer.
    #[tf(optional, computed, conflicts_with = "arn")]
    port: u16,
    /// Tags that it must have. The result has all that the provider does not ignore.
    #[tf(optional, computed)]
    tags: Tags,
}

impl Shown for Listener {
    fn hides(name: &str) -> bool {
        name.starts_with("routing_http_") || name == "tcp_idle_timeout_seconds"
    }
}

impl DataSource for FoundListener {
    type Api = Elb;

    fn read(elb: &Elb, query: FoundListenerPlan) -> Result<FoundListener> {
        let search = Search::new(elb, &KIND, &query);
        let of_balancer = || json!({ "LoadBalancerArn": query.load_balancer_arn });
        let mut found = elb.list(&KIND, query.arn.as_ref().map_or_else(of_balancer, |arn| KIND.by_arn(arn)))?;
        found.retain(|listener| query.port.is_none() || listener.get("Port") == query.port);
        let live = search.complete(&search.tagged(found, &query.tags.unwrap_or_default())?, false)?;
        Ok(FoundListener {
            region: query.region,
            arn: live.arn.clone(),
            load_balancer_arn: live.object.text("LoadBalancerArn"),
            port: live.object.get("Port").unwrap_or_default(),
            tags: tags::not_ignored(live.tags.clone()),
            outputs: Listener::from_live(elb, live, None)?.into(),
        })
    }
}
