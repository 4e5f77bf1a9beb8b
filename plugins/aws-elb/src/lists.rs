//! The lists, for `terraform query`.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{List, Page};

use crate::api::{Elb, Kind};
use crate::{arn, attachment, balancer, listener, rule, target_group, trust_store};

/// One page of a kind's objects. One for which `name` gives nothing is left out.
fn page_of(
    api: &Elb,
    kind: &Kind,
    parameters: Json,
    cursor: Option<&str>,
    name: impl Fn(&Xml) -> Option<String>,
) -> Result<Page> {
    let (objects, next) = api.call(kind.describe, parameters).page(&kind.list(), cursor)?;
    let found = objects.iter().filter_map(|object| Some((name(object)?, object)));
    let found: Vec<_> =
        found.map(|(name, object)| Ok((name, json!({ "arn": kind.arn_of(object)? })))).collect::<Result<_>>()?;
    Ok(Page::new(found, next))
}

/// The load balancers of a region.
#[derive(Schema)]
#[tf(list = "aws_lb", alias = "aws_alb")]
pub struct Balancers {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
}

impl List for Balancers {
    type Api = Elb;

    fn page(&self, api: &Elb, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &balancer::KIND, json!({}), cursor, |found| Some(found.text("LoadBalancerName")))
    }
}

/// The target groups of a region.
#[derive(Schema)]
#[tf(list = "aws_lb_target_group", alias = "aws_alb_target_group")]
pub struct TargetGroups {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// Only those of this load balancer.
    load_balancer_arn: Option<String>,
}

impl List for TargetGroups {
    type Api = Elb;

    fn page(&self, api: &Elb, cursor: Option<&str>) -> Result<Page> {
        let parameters = json!({ "LoadBalancerArn": self.load_balancer_arn });
        page_of(api, &target_group::KIND, parameters, cursor, |found| Some(found.text("TargetGroupName")))
    }
}

/// The trust stores of a region.
#[derive(Schema)]
#[tf(list = "aws_lb_trust_store")]
pub struct TrustStores {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
}

impl List for TrustStores {
    type Api = Elb;

    fn page(&self, api: &Elb, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &trust_store::KIND, json!({}), cursor, |found| Some(found.text("Name")))
    }
}

/// The listeners of a load balancer.
#[derive(Schema)]
#[tf(list = "aws_lb_listener", alias = "aws_alb_listener")]
pub struct Listeners {
    /// The load balancer.
    #[tf(pattern = arn::pattern("loadbalancer"))]
    load_balancer_arn: String,
}

impl List for Listeners {
    type Api = Elb;

    fn page(&self, api: &Elb, cursor: Option<&str>) -> Result<Page> {
        let name = |found: &Xml| Some(format!("{} {}", found.text("Protocol"), found.text("Port")));
        page_of(api, &listener::KIND, balancer::KIND.naming(&self.load_balancer_arn), cursor, name)
    }
}

/// The rules of a listener, less its default one.
#[derive(Schema)]
#[tf(list = "aws_lb_listener_rule", alias = "aws_alb_listener_rule")]
pub struct Rules {
    /// The listener.
    #[tf(pattern = arn::pattern("listener"))]
    listener_arn: String,
}

impl List for Rules {
    type Api = Elb;

    fn page(&self, api: &Elb, cursor: Option<&str>) -> Result<Page> {
        let name = |found: &Xml| (!found.flag("IsDefault")).then(|| format!("priority {}", found.text("Priority")));
        page_of(api, &rule::KIND, listener::KIND.naming(&self.listener_arn), cursor, name)
    }
}

/// The certificates of a listener, less its default one.
#[derive(Schema)]
#[tf(list = "aws_lb_listener_certificate", alias = "aws_alb_listener_certificate")]
pub struct Certificates {
    /// The listener.
    #[tf(pattern = arn::pattern("listener"))]
    listener_arn: String,
}

impl List for Certificates {
    type Api = Elb;

    fn page(&self, api: &Elb, cursor: Option<&str>) -> Result<Page> {
        let (all, next) = api
            .call("DescribeListenerCertificates", listener::KIND.naming(&self.listener_arn))
            .page("Certificates", cursor)?;
        let further = all.iter().filter(|each| !each.flag("IsDefault")).map(|each| each.text("CertificateArn"));
        Ok(Page::new(further.map(|arn| (arn.clone(), json!({ "certificate_arn": arn }))), next))
    }
}

/// The targets of a group.
#[derive(Schema)]
#[tf(list = "aws_lb_target_group_attachment", alias = "aws_alb_target_group_attachment")]
pub struct Attachments {
    /// The group.
    #[tf(pattern = arn::pattern("targetgroup"))]
    target_group_arn: String,
}

impl List for Attachments {
    type Api = Elb;

    fn page(&self, api: &Elb, _: Option<&str>) -> Result<Page> {
        let reply = api.call("DescribeTargetHealth", target_group::KIND.naming(&self.target_group_arn)).send()?;
        let found = |health: &Xml| {
            let (id, zone) = (health.text("Target/Id"), health.get::<String>("Target/AvailabilityZone"));
            // AWS fills in the zone of a target inside the VPC, which a configuration may not state.
            let zone = zone.filter(|zone| zone == "all" && id.parse::<IpAddr>().is_ok());
            (
                id.clone(),
                json!({ "target_id": id, "port": health.get::<u16>("Target/Port"), "availability_zone": zone }),
            )
        };
        Ok(Page::new(
            reply.list("TargetHealthDescriptions").iter().filter(|health| !attachment::has_left(health)).map(found),
            None,
        ))
    }
}

/// The revocation lists of a trust store.
#[derive(Schema)]
#[tf(list = "aws_lb_trust_store_revocation")]
pub struct Revocations {
    /// The store.
    #[tf(pattern = arn::pattern("truststore"))]
    trust_store_arn: String,
}

impl List for Revocations {
    type Api = Elb;

    fn page(&self, api: &Elb, cursor: Option<&str>) -> Result<Page> {
        let mut listing = api.call("DescribeTrustStoreRevocations", trust_store::KIND.naming(&self.trust_store_arn));
        let (all, next) = listing.page("TrustStoreRevocations", cursor)?;
        Ok(Page::new(
            all.iter().map(|each| each.text("RevocationId")).map(|id| (id.clone(), json!({ "revocation_id": id }))),
            next,
        ))
    }
}
