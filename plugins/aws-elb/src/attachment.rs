//! `aws_lb_target_group_attachment`.

use std::time::Duration;

use aws_core::{Call, Xml, wait};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::{Elb, given};
use crate::arn;

const NOT_FOUND: &[&str] = &["TargetGroupNotFound", "InvalidTarget"];
const DRAINING: &str = "Target.DeregistrationInProgress";
const LONGEST_DRAIN: Duration = Duration::from_secs(60 * 60);
const READ_LAG: Duration = Duration::from_secs(60);

/// The registration of one target in a target group.
#[derive(Schema)]
#[tf(resource = "aws_lb_target_group_attachment", alias = "aws_alb_target_group_attachment", legacy)]
#[tf(import = "{target_group_arn},{target_id}", natural_key = "target_group_arn, target_id, port")]
#[tf(identity = "target_group_arn, target_id, port?, availability_zone?, quic_server_id?, account_id?, region?")]
pub struct Attachment {
    /// The group, the target, and any port and zone, separated by commas.
    #[tf(computed, key)]
    id: String,
    /// The region that it is in; the provider's by default.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The group.
    #[tf(replace, pattern = arn::pattern("targetgroup"))]
    target_group_arn: String,
    /// An instance's id, an IP address, or the ARN of a Lambda function or an Application Load Balancer.
    #[tf(replace, pattern = "[^,@]+")]
    target_id: String,
    /// The target's port, if it is not the group's.
    #[tf(replace)]
    port: Option<u16>,
    /// The zone of an IP address outside the group's VPC, or `all`.
    #[tf(replace)]
    availability_zone: Option<String>,
    /// What identifies the target in QUIC connection ids: `0x` and 16 hexadecimal digits.
    #[tf(replace, pattern = "0x[0-9a-fA-F]{16}")]
    quic_server_id: Option<String>,
}

impl Resource for Attachment {
    type Api = Elb;

    fn create(elb: &Elb, plan: &AttachmentPlan) -> Result<AttachmentKey> {
        plan.call(elb, "RegisterTargets").send()?;
        Ok(plan.key())
    }

    fn read(elb: &Elb, prior: AttachmentPrior) -> Result<Option<Attachment>> {
        let target = AttachmentPlan::from_value(&prior.to_value())?;
        let Some(live) = target.registration(elb)? else { return Ok(None) };
        // The arguments are what the API was asked about. It would fill in a port and a zone that are unset.
        Ok(Some(Attachment {
            id: prior.id.unwrap_or_else(|| target.key().id),
            quic_server_id: live.get("Target/QuicServerId"),
            region: prior.region,
            target_group_arn: prior.target_group_arn,
            target_id: prior.target_id,
            port: prior.port,
            availability_zone: prior.availability_zone,
        }))
    }

    fn delete(elb: &Elb, prior: AttachmentPrior) -> Result<()> {
        let target = AttachmentPlan::from_value(&prior.to_value())?;
        target.call(elb, "DeregisterTargets").gone_on(NOT_FOUND).send()?;
        let mut health = Xml::default();
        let shows = wait::up_to(READ_LAG, "the target to leave", || {
            health = target.health(elb)?;
            Ok(has_left(&health))
        })?;
        if !shows {
            // The host's read-back has the last word.
            return Ok(());
        }
        // Another attachment may register the same target from now on, which the host would take for this one.
        host::leave_in_place();
        // Terraform registers a successor only after this, so waiting would leave the group without a target.
        if host::is_replacement() || !is_draining(&health) {
            return Ok(());
        }
        if !wait::up_to(LONGEST_DRAIN, "the target to drain", || Ok(!is_draining(&target.health(elb)?)))? {
            host::warn("", "The target is deregistered, but its connections are still draining.");
        }
        Ok(())
    }

    fn import(_: &Elb, parsed: Value) -> Result<Value> {
        arn::import(parsed, "target_group_arn")
    }

    fn amend(_: &str, schema: &mut schema::Schema) {
        schema.import = arn::forms_with_region(&[
            "{target_group_arn},{target_id},,{availability_zone}",
            "{target_group_arn},{target_id},{port},{availability_zone}",
            "{target_group_arn},{target_id},{port}",
            "{target_group_arn},{target_id}",
        ]);
    }
}

impl LookUp for Attachment {
    fn look_up(elb: &Elb, plan: &AttachmentPlan) -> Result<Option<AttachmentKey>> {
        let found = http::unless_gone(plan.registration(elb))?.flatten();
        Ok(found.filter(|live| given(&plan.port).is_none() || live.get("Target/Port") == plan.port).map(|_| plan.key()))
    }
}

impl AttachmentPlan {
    fn key(&self) -> AttachmentKey {
        let port = given(&self.port).map(u16::to_string).unwrap_or_default();
        let zone = self.availability_zone.as_deref().unwrap_or_default();
        let id = format!("{},{},{port},{zone}", self.target_group_arn, self.target_id);
        AttachmentKey { id: id.trim_end_matches(',').into() }
    }

    fn call<'a>(&self, elb: &'a Elb, action: &'static str) -> Call<'a> {
        let target = json!({
            "Id": self.target_id,
            "Port": given(&self.port),
            "AvailabilityZone": given(&self.availability_zone),
            "QuicServerId": given(&self.quic_server_id),
        });
        elb.call(action, json!({ "TargetGroupArn": self.target_group_arn, "Targets": [target] }))
    }

    fn health(&self, elb: &Elb) -> Result<Xml> {
        let reply = self.call(elb, "DescribeTargetHealth").gone_on(NOT_FOUND).send()?;
        let Some(listed) = reply.find("TargetHealthDescriptions") else { bail!("AWS's reply has no list of targets") };
        listed.children.first().cloned().ok_or_else(|| Error::gone("AWS does not list the target"))
    }

    fn registration(&self, elb: &Elb) -> Result<Option<Xml>> {
        Ok(Some(self.health(elb)?).filter(|health| !has_left(health)))
    }
}

fn is_draining(health: &Xml) -> bool {
    health.text("TargetHealth/Reason") == DRAINING
}

/// AWS also describes a target that is leaving, or was never there.
pub fn has_left(health: &Xml) -> bool {
    is_draining(health) || health.text("TargetHealth/Reason") == "Target.NotRegistered"
}
