//! `aws_lb_target_group`.

mod health_check;
mod settings;

use aws_core::tags::{self, Tagged};
use tfwasm_sdk::prelude::*;

use self::health_check::HealthCheck;
use self::settings::{Settings, Traffic};
use crate::api::{Elb, Kind, Live, NAME, NAME_PREFIX, given, merged};
use crate::arn;

pub const KIND: Kind = Kind {
    noun: "target group",
    stem: "TargetGroup",
    create: "CreateTargetGroup",
    describe: "DescribeTargetGroups",
    delete: "DeleteTargetGroup",
    attributes: Some(("DescribeTargetGroupAttributes", "ModifyTargetGroupAttributes")),
    not_found: &["TargetGroupNotFound"],
};

/// A group of targets to which listeners and rules forward traffic.
#[derive(Schema)]
#[tf(resource = "aws_lb_target_group", alias = "aws_alb_target_group", legacy, natural_key = "name")]
#[tf(import = "{arn}@{region}", import = "{arn}", identity = "arn")]
pub struct TargetGroup {
    /// The same as `arn`.
    #[tf(computed, key)]
    id: String,
    /// The group's ARN.
    #[tf(computed, key, pattern = arn::pattern("targetgroup"))]
    arn: String,
    /// The end of the ARN, by which CloudWatch knows the group.
    #[tf(computed)]
    arn_suffix: String,
    /// The region that it is in; the provider's by default.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// Unique in the region. One is made up if it is unset.
    #[tf(generate = "tf-", prefix_from = "name_prefix", replace, pattern = NAME, max_length = 32)]
    name: String,
    /// The start of a made-up name.
    #[tf(optional, computed, replace, conflicts_with = "name", pattern = NAME_PREFIX, max_length = 6)]
    name_prefix: Option<String>,
    /// What the targets are.
    #[tf(default = "instance", replace, one_of = "instance, ip, lambda, alb")]
    target_type: String,
    /// The VPC of the targets.
    #[tf(replace, applies_when = "target_type != lambda", required_when = "target_type != lambda")]
    vpc_id: Option<String>,
    /// The port on which targets receive traffic, unless they are registered with their own.
    #[tf(replace, applies_when = "target_type != lambda", required_when = "target_type != lambda", min = 1)]
    port: Option<u16>,
    /// The protocol from the load balancer to the targets.
    #[tf(replace, applies_when = "target_type != lambda", required_when = "target_type != lambda")]
    #[tf(one_of = "HTTP, HTTPS, TCP, TLS, UDP, TCP_UDP, QUIC, TCP_QUIC, GENEVE")]
    protocol: Option<String>,
    /// The version of HTTP that the targets speak.
    #[tf(optional, computed, replace, applies_when = "target_type != lambda && protocol == HTTP|HTTPS")]
    #[tf(one_of = "HTTP1, HTTP2, GRPC", equivalence = "case", store = "upper")]
    protocol_version: Option<String>,
    /// The kind of address by which targets are reached.
    #[tf(optional, computed, replace, one_of = "ipv4, ipv6")]
    ip_address_type: Option<String>,
    /// The port on which each target's agent tells the load balancer how many requests it can take.
    #[tf(replace, applies_when = "target_type == instance|ip && protocol == HTTP|HTTPS", min = 1)]
    target_control_port: Option<u16>,
    /// How targets are checked. Without the block, the group keeps what AWS has.
    #[tf(block, optional, computed)]
    health_check: Option<HealthCheck>,
    /// The load balancers that forward to the group.
    #[tf(computed, set)]
    load_balancer_arns: Vec<String>,
    #[tf(flatten)]
    settings: Settings,
    #[tf(flatten)]
    tagged: Tagged,
}

impl Resource for TargetGroup {
    type Api = Elb;

    fn create(elb: &Elb, plan: &TargetGroupPlan) -> Result<TargetGroupKey> {
        let group = json!({
            "Name": plan.name,
            "TargetType": plan.target_type,
            "VpcId": plan.vpc_id,
            "Port": plan.port,
            "Protocol": plan.protocol,
            "ProtocolVersion": plan.protocol_version,
            "IpAddressType": plan.ip_address_type.as_ref().filter(|_| plan.traffic().has_addresses()),
            "TargetControlPort": plan.target_control_port,
        });
        let arn = elb.create(&KIND, merged(group, plan.check_parameters()), &plan.tagged)?;
        let traffic = plan.traffic();
        elb.set_attributes(&KIND, &arn, &Settings::initial()?.write(traffic), &plan.settings.write(traffic))?;
        Ok(TargetGroupKey { id: arn.clone(), arn })
    }

    fn read(elb: &Elb, prior: TargetGroupPrior) -> Result<Option<TargetGroup>> {
        TargetGroup::from_live(elb, elb.read(&KIND, &prior.arn)?, Some(&prior)).map(Some)
    }

    fn delete(elb: &Elb, prior: TargetGroupPrior) -> Result<()> {
        elb.delete(&KIND, &prior.arn)
    }

    fn validate(config: &TargetGroupPlan, report: &Report) {
        let (traffic, protocol) = (config.traffic(), config.protocol.as_deref().unwrap_or_default());
        if traffic == Traffic::Balancer && protocol != "TCP" {
            report.error("protocol", "A group whose target is a load balancer must use TCP.");
        }
        if traffic == Traffic::Gateway && config.port != Some(6081) {
            report.error("port", "A GENEVE group must use the port 6081.");
        }
        if !traffic.has_addresses() && config.ip_address_type.as_deref() == Some("ipv6") {
            report.error("ip_address_type", "Only instance and ip targets can be reached by IPv6.");
        }
        config.health_check.iter().for_each(|check| check.validate(traffic, report));
        config.settings.validate(traffic, protocol, report);
    }

    fn plan(_: &Elb, draft: &mut Draft<Self>) -> Result<()> {
        tags::plan(draft);
        // Mitigation that is no longer configured must not outlive the one algorithm that allows it.
        if draft.plan.settings.mitigates_in_vain() {
            draft.set("load_balancing_anomaly_mitigation", "off");
        }
        Ok(())
    }

    fn import(_: &Elb, parsed: Value) -> Result<Value> {
        arn::import(parsed, "arn")
    }
}

impl Update for TargetGroup {
    fn update(elb: &Elb, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        if changed.health_check {
            elb.act(&KIND, "ModifyTargetGroup", &prior.arn, plan.check_parameters())?;
        }
        let traffic = plan.traffic();
        elb.set_attributes(&KIND, &prior.arn, &prior.settings.write(traffic), &plan.settings.write(traffic))?;
        elb.retag(&prior.arn, &prior.tagged, &plan.tagged)
    }
}

impl LookUp for TargetGroup {
    fn look_up(elb: &Elb, plan: &TargetGroupPlan) -> Result<Option<TargetGroupKey>> {
        Ok(elb.arn_by_name(&KIND, &plan.name)?.map(|arn| TargetGroupKey { id: arn.clone(), arn }))
    }
}

impl TargetGroupPlan {
    fn traffic(&self) -> Traffic {
        Traffic::of(&self.target_type, self.protocol.as_deref().unwrap_or_default())
    }

    fn check_parameters(&self) -> Json {
        let is_grpc = given(&self.protocol_version).is_some_and(|version| version == "GRPC");
        self.health_check.as_ref().map_or(Json::Null, |check| check.parameters(is_grpc))
    }
}

impl TargetGroup {
    /// A data source has no `prior`.
    pub fn from_live(elb: &Elb, live: Live, prior: Option<&TargetGroupPrior>) -> Result<TargetGroup> {
        let Live { arn, object: group, attributes, tags } = live;
        let (name, target_type) = (group.required("TargetGroupName")?, group.required("TargetType")?);
        let traffic = Traffic::of(&target_type, &group.text("Protocol"));
        // A reply with no address type means IPv4.
        let implied = prior.and_then(|prior| prior.ip_address_type.clone()).filter(|kind| kind == "ipv4");
        let mut load_balancer_arns = group.texts("LoadBalancerArns");
        load_balancer_arns.sort();
        load_balancer_arns.dedup();
        Ok(TargetGroup {
            id: arn.clone(),
            arn_suffix: arn::resource(&arn).into(),
            arn,
            region: elb.region.clone(),
            name_prefix: Some(aws_core::name_prefix(&name)),
            name,
            target_type,
            vpc_id: group.get("VpcId"),
            port: group.get("Port"),
            protocol: group.get("Protocol"),
            protocol_version: group.get("ProtocolVersion"),
            ip_address_type: group.get("IpAddressType").or(implied),
            target_control_port: Some(group.get("TargetControlPort").unwrap_or_default()),
            health_check: Some(HealthCheck::read(&group)),
            load_balancer_arns,
            settings: Settings::read(&attributes, traffic, prior.map(|prior| &prior.settings))?,
            tagged: Tagged::read(tags, prior.map_or(&Tagged::default(), |prior| &prior.tagged)),
        })
    }
}
