//! `aws_lb_target_group`.

mod health_check;
mod settings;

use std::collections::BTreeSet;

use aws_core::tags::{self, Tagged};
use tfwasm_sdk::prelude::*;

use self::health_check::HealthCheck;
use self::settings::{Settings, Traffic};
use crate::api::{Elb, Kind, Live, differing, given, merged};
use crate::arn;
use crate::naming::Naming;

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
    #[tf(flatten)]
    naming: Naming,
    /// What the targets are.
    #[tf(default = "instance", replace, one_of = "instance, ip, lambda, alb")]
    target_type: String,
    /// The VPC of the targets.
    #[tf(replace, applies_when = "target_type != lambda", required_when = "target_type != lambda")]
    vpc_id: Option<String>,
    /// The port on which targets receive traffic, unless they are registered with their own.
    #[tf(replace, applies_when = "target_type != lambda", required_when = "target_type != lambda", min = 1)]
    #[tf(refuse_when = "protocol == GENEVE && port != 6081: A GENEVE group must use the port 6081.")]
    port: Option<u16>,
    /// The protocol from the load balancer to the targets.
    #[tf(replace, applies_when = "target_type != lambda", required_when = "target_type != lambda")]
    #[tf(one_of = "HTTP, HTTPS, TCP, TLS, UDP, TCP_UDP, QUIC, TCP_QUIC, GENEVE")]
    #[tf(refuse_when = "target_type == alb && protocol != TCP: A load balancer is a target only of TCP.")]
    protocol: Option<String>,
    /// The version of HTTP that the targets speak.
    #[tf(optional, computed, replace, applies_when = "target_type != lambda && protocol == HTTP|HTTPS")]
    #[tf(one_of = "HTTP1, HTTP2, GRPC", equivalence = "case", store = "upper")]
    protocol_version: Option<String>,
    /// The kind of address by which targets are reached.
    #[tf(optional, computed, replace, applies_when = "target_type != lambda", one_of = "ipv4, ipv6")]
    #[tf(refuse_when = "target_type == alb && ip_address_type == ipv6: A load balancer is reached only by IPv4.")]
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
            "Name": plan.naming.name,
            "TargetType": plan.target_type,
            "VpcId": plan.vpc_id,
            "Port": plan.port,
            "Protocol": plan.protocol,
            "ProtocolVersion": plan.protocol_version,
            "IpAddressType": plan.ip_address_type,
            "TargetControlPort": plan.target_control_port,
        });
        let arn = elb.create(&KIND, merged(group, plan.parameters_of(&plan.health_check)), &plan.tagged)?;
        let (initial, traffic) = (Settings::from_value(&Settings::defaults())?, plan.traffic());
        elb.set_attributes(&KIND, &arn, &initial.write(traffic), &plan.settings.write(traffic))?;
        Ok(TargetGroupKey { id: arn.clone(), arn })
    }

    fn read(elb: &Elb, prior: TargetGroupPrior) -> Result<Option<TargetGroup>> {
        TargetGroup::from_live(elb, elb.read(&KIND, &prior.arn)?, Some(&prior)).map(Some)
    }

    fn delete(elb: &Elb, prior: TargetGroupPrior) -> Result<()> {
        elb.delete(&KIND, &prior.arn)
    }

    fn validate(config: &TargetGroupPlan, report: &Report) {
        config.health_check.iter().for_each(|check| check.validate(config.traffic(), report));
        config.settings.validate(config.traffic(), config.protocol.as_deref().unwrap_or_default(), report);
    }

    fn plan(_: &Elb, draft: &mut Draft<Self>) -> Result<()> {
        tags::plan(draft);
        // Modules pass "" to mean the default.
        if draft.plan_value["deregistration_delay"].is_empty() {
            draft.set("deregistration_delay", Settings::defaults().take("deregistration_delay"));
        }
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
            let (old, new) = (plan.parameters_of(&prior.health_check), plan.parameters_of(&plan.health_check));
            // What a check has depends on its protocol and on whether it is on, so those send all of it.
            let is_same_kind = ["HealthCheckProtocol", "HealthCheckEnabled"].iter().all(|part| old[part] == new[part]);
            let sent = if is_same_kind { differing(new, &old) } else { new };
            elb.act(&KIND, "ModifyTargetGroup", &prior.arn, sent)?;
        }
        let traffic = plan.traffic();
        elb.set_attributes(&KIND, &prior.arn, &prior.settings.write(traffic), &plan.settings.write(traffic))?;
        elb.retag(&prior.arn, &prior.tagged, &plan.tagged)
    }
}

impl LookUp for TargetGroup {
    fn look_up(elb: &Elb, plan: &TargetGroupPlan) -> Result<Option<TargetGroupKey>> {
        Ok(elb.arn_by_name(&KIND, &plan.naming.name)?.map(|arn| TargetGroupKey { id: arn.clone(), arn }))
    }
}

impl TargetGroupPlan {
    fn traffic(&self) -> Traffic {
        Traffic::of(&self.target_type, self.protocol.as_deref().unwrap_or_default())
    }

    fn parameters_of(&self, check: &Option<HealthCheck>) -> Json {
        let is_grpc = given(&self.protocol_version).is_some_and(|version| version == "GRPC");
        check.as_ref().map_or(Json::Null, |check| check.parameters(is_grpc))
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
        Ok(TargetGroup {
            id: arn.clone(),
            naming: Naming::read(elb, name, &arn),
            arn,
            target_type,
            vpc_id: group.get("VpcId"),
            port: group.get("Port"),
            protocol: group.get("Protocol"),
            protocol_version: group.get("ProtocolVersion"),
            ip_address_type: Some(group.get("IpAddressType").or(implied).unwrap_or_default()),
            target_control_port: Some(group.get("TargetControlPort").unwrap_or_default()),
            health_check: Some(HealthCheck::read(&group)),
            load_balancer_arns: BTreeSet::from_iter(group.texts("LoadBalancerArns")).into_iter().collect(),
            settings: Settings::read(&attributes, traffic, prior.map(|prior| &prior.settings))?,
            tagged: Tagged::read(tags, prior.map_or(&Tagged::default(), |prior| &prior.tagged)),
        })
    }
}
