//! `aws_lb_target_group`.

use aws_core::tags::{self, Tags};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema::{self, Mode};

use super::{Outputs, Search, Shown};
use crate::api::Elb;
use crate::target_group::{KIND, TargetGroup};

/// Finds one target group.
#[derive(Schema)]
#[tf(data_source = "aws_lb_target_group", alias = "aws_alb_target_group", legacy, timeouts = "read 20m")]
pub struct FoundTargetGroup {
    #[tf(flatten)]
    outputs: Outputs<TargetGroup>,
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

impl Shown for TargetGroup {
    fn hides(name: &str) -> bool {
        matches!(name, "ip_address_type" | "target_failover" | "target_group_health" | "target_health_state")
    }
}

impl DataSource for FoundTargetGroup {
    type Api = Elb;

    fn read(elb: &Elb, query: FoundTargetGroupPlan) -> Result<FoundTargetGroup> {
        let search = Search::new(elb, &KIND, &query);
        let found = search.tagged(search.named(&query.arn, &query.name)?, &query.tags.unwrap_or_default())?;
        let live = search.complete(&found, true)?;
        Ok(FoundTargetGroup {
            region: query.region,
            arn: live.arn.clone(),
            name: live.object.text("TargetGroupName"),
            tags: tags::not_ignored(live.tags.clone()),
            outputs: TargetGroup::from_live(elb, live, None)?.into(),
        })
    }

    fn amend(_: &str, schema: &mut schema::Schema) {
        if let Some(mitigation) = schema.attributes.get_mut("load_balancing_anomaly_mitigation") {
            mitigation.mode = Mode::OptionalComputed;
            mitigation.no_effect = Some("groups are found only by `arn`, `name` and `tags`".into());
        }
    }
}
