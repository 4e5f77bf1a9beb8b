//! `aws_lb`.

mod capacity;
mod interfaces;
mod logs;
mod settings;
mod subnets;

use aws_core::tags::{self, Tagged};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use self::capacity::Capacity;
use self::settings::Settings;
use self::subnets::Mapping;
use crate::api::{Elb, Kind, Live, given, merged, unless_empty};
use crate::arn;
use crate::naming::Naming;

pub const KIND: Kind = Kind {
    noun: "load balancer",
    stem: "LoadBalancer",
    create: "CreateLoadBalancer",
    describe: "DescribeLoadBalancers",
    delete: "DeleteLoadBalancer",
    attributes: Some(("DescribeLoadBalancerAttributes", "ModifyLoadBalancerAttributes")),
    not_found: &["LoadBalancerNotFound"],
};
const ENFORCE: &str = "EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic";

/// An Application, Network or Gateway Load Balancer.
#[derive(Schema)]
#[tf(resource = "aws_lb", alias = "aws_alb", legacy, natural_key = "name")]
#[tf(import = "{arn}@{region}", import = "{arn}", identity = "arn", timeouts = "create 30m, update 30m, delete 45m")]
pub struct Balancer {
    /// The same as `arn`.
    #[tf(computed, key)]
    id: String,
    /// The load balancer's ARN.
    #[tf(computed, key, pattern = arn::pattern("loadbalancer"))]
    arn: String,
    #[tf(flatten)]
    naming: Naming,
    /// The kind of load balancer.
    #[tf(default = "application", replace, one_of = "application, network, gateway")]
    load_balancer_type: String,
    /// Whether it has only private addresses.
    #[tf(optional, computed, replace)]
    internal: Option<bool>,
    /// The kinds of address at which clients reach it.
    #[tf(optional, computed, one_of = "ipv4, dualstack, dualstack-without-public-ipv4")]
    ip_address_type: Option<String>,
    /// Its subnets, one for each zone.
    #[tf(optional, computed, set, min_length = 1, exactly_one_of = "subnet_mapping", changes_with = "subnet_mapping")]
    subnets: Vec<String>,
    /// Its subnets, each with the addresses to use there.
    #[tf(block, optional, computed, set, changes_with = "subnets")]
    subnet_mapping: Vec<Mapping>,
    /// Its security groups. A Network Load Balancer is replaced to get its first or lose its last.
    #[tf(optional, computed, set, min_length = 1)]
    security_groups: Vec<String>,
    /// Whether the security groups also judge traffic that comes through PrivateLink.
    #[tf(optional, computed, one_of = "on, off", applies_when = "load_balancer_type == network")]
    enforce_security_group_inbound_rules_on_private_link_traffic: Option<String>,
    /// The customer-owned pool of an Outpost that supplies its addresses.
    #[tf(replace, allowed_when = "load_balancer_type == application")]
    customer_owned_ipv4_pool: Option<String>,
    /// The IPAM pool that supplies its public addresses.
    #[tf(block, applies_when = "load_balancer_type == application")]
    ipam_pools: Option<IpamPools>,
    /// Capacity to hold ready for a surge.
    #[tf(block, applies_when = "load_balancer_type != gateway")]
    minimum_load_balancer_capacity: Option<Capacity>,
    /// The name that resolves to its addresses.
    #[tf(computed, filled_when = "load_balancer_type != gateway")]
    dns_name: Option<String>,
    /// The Route 53 zone of that name, for alias records.
    #[tf(computed, filled_when = "load_balancer_type != gateway")]
    zone_id: Option<String>,
    /// The VPC of its subnets.
    #[tf(computed)]
    vpc_id: String,
    #[tf(flatten)]
    settings: Settings,
    #[tf(flatten)]
    tagged: Tagged,
}

#[derive(Schema)]
struct IpamPools {
    /// The pool of IPv4 addresses.
    ipv4_ipam_pool_id: String,
}

impl Resource for Balancer {
    type Api = Elb;

    fn create(elb: &Elb, plan: &BalancerPlan) -> Result<BalancerKey> {
        let balancer = json!({
            "Name": plan.naming.name,
            "Type": plan.load_balancer_type,
            "Scheme": given(&plan.internal).map(|_| "internal"),
            "IpAddressType": plan.ip_address_type,
            "SecurityGroups": unless_empty(plan.security_groups.clone().unwrap_or_default()),
            "CustomerOwnedIpv4Pool": plan.customer_owned_ipv4_pool,
            "IpamPools": plan.ipam_pools(),
        });
        let arn = elb.create(&KIND, merged(balancer, subnets::parameters(plan)), &plan.tagged)?;
        await_active(elb, &arn)?;
        plan.settings.send(elb, &arn, &plan.load_balancer_type, None)?;
        if plan.enforce_security_group_inbound_rules_on_private_link_traffic.is_some() {
            set_security_groups(elb, &arn, plan, &plan.security_groups)?;
        }
        if capacity::units(&plan.minimum_load_balancer_capacity) > 0 {
            capacity::reserve(elb, &arn, &plan.minimum_load_balancer_capacity)?;
        }
        Ok(BalancerKey { id: arn.clone(), arn })
    }

    fn read(elb: &Elb, prior: BalancerPrior) -> Result<Option<Balancer>> {
        let arn = &prior.arn;
        let is_gateway = arn::is_gateway(arn) || prior.load_balancer_type.as_deref() == Some("gateway");
        let [described, attributes, tags, reservation] = elb.client.send_all([
            Some(elb.describe(&KIND, arn)),
            elb.attributes(&KIND, arn),
            Some(elb.tags(arn)),
            (!is_gateway).then(|| capacity::describe(elb, arn)),
        ])?;
        let live = Live::new(&KIND, KIND.only(&described?)?, attributes, tags)?;
        let minimum_load_balancer_capacity = capacity::read(reservation, &prior.minimum_load_balancer_capacity)?;
        Ok(Some(Balancer { minimum_load_balancer_capacity, ..Balancer::from_live(elb, live, Some(&prior))? }))
    }

    fn delete(elb: &Elb, prior: BalancerPrior) -> Result<()> {
        elb.delete(&KIND, &prior.arn)?;
        interfaces::await_release(elb, arn::suffix(&prior.arn))
    }

    fn validate(config: &BalancerPlan, report: &Report) {
        let kind = config.load_balancer_type.as_str();
        let is_public_application = kind == "application" && config.internal != Some(true);
        if config.naming.name.starts_with("internal-") {
            report.error("name", "AWS keeps names that start with `internal-` for itself.");
        }
        if kind == "gateway" && given(&config.security_groups).is_some() {
            report.error("security_groups", "A Gateway Load Balancer takes no security groups.");
        }
        if kind == "gateway" && config.internal == Some(true) {
            report.error("internal", "A Gateway Load Balancer is neither internal nor public. Remove `internal`.");
        }
        if !is_public_application && config.ip_address_type.as_deref() == Some("dualstack-without-public-ipv4") {
            report.error("ip_address_type", "Only a public Application Load Balancer can do without public IPv4.");
        }
        if !is_public_application && config.ipam_pools.is_some() {
            report.error("ipam_pools", "Only a public Application Load Balancer takes addresses from IPAM.");
        }
        subnets::validate(config, report);
        config.settings.validate(kind, report);
    }

    fn plan(_: &Elb, draft: &mut Draft<Self>) -> Result<()> {
        tags::plan(draft);
        logs::plan(draft);
        settings::plan(draft);
        subnets::plan(draft);
        let (had, has) = (&draft.prior_value["security_groups"], &draft.plan_value["security_groups"]);
        let gains_or_loses_all = !has.is_unknown() && had.is_empty() != has.is_empty();
        match (draft.plan.load_balancer_type.as_str(), &draft.prior) {
            // Given none, it gets the VPC's default group.
            ("application", None) if has.is_empty() => draft.set("security_groups", Value::Unknown),
            ("application", Some(_)) if has.is_empty() => draft.keep("security_groups"),
            ("network", Some(prior)) => {
                if draft.plan.settings.has_fewer_addresses_than(&prior.settings) {
                    draft.replace("secondary_ips_auto_assigned_per_subnet");
                }
                if gains_or_loses_all {
                    draft.replace("security_groups");
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn import(_: &Elb, parsed: Value) -> Result<Value> {
        arn::import(parsed, "arn")
    }

    fn amend(_: &str, schema: &mut schema::Schema) {
        if let Some(generate) = schema.attributes.get_mut("name").and_then(|name| name.generate.as_mut()) {
            generate.prefix = "tf-lb-".into();
        }
    }
}

impl Update for Balancer {
    fn update(elb: &Elb, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        let arn = &prior.arn;
        plan.settings.send(elb, arn, &plan.load_balancer_type, Some(&prior.settings))?;
        if changed.security_groups {
            set_security_groups(elb, arn, plan, &plan.security_groups)?;
        } else if changed.enforce_security_group_inbound_rules_on_private_link_traffic {
            // The call needs the groups, which another tool may have changed since the plan.
            set_security_groups(elb, arn, plan, &Some(elb.get(&KIND, arn)?.texts("SecurityGroups")))?;
        }
        let moves = changed.subnets || changed.subnet_mapping;
        let addressing = json!({ "IpAddressType": plan.ip_address_type.as_ref().filter(|_| changed.ip_address_type) });
        if moves {
            // A mapping's IPv6 address is legal only together with its address type.
            elb.act(&KIND, "SetSubnets", arn, merged(subnets::parameters(plan), addressing.clone()))?;
        }
        if changed.ip_address_type {
            elb.act(&KIND, "SetIpAddressType", arn, addressing)?;
        }
        if changed.ipam_pools {
            let removed = plan.ipam_pools.is_none().then_some(["ipv4"]);
            elb.act(
                &KIND,
                "ModifyIpPools",
                arn,
                json!({ "IpamPools": plan.ipam_pools(), "RemoveIpamPools": removed }),
            )?;
        }
        if changed.minimum_load_balancer_capacity {
            capacity::reserve(elb, arn, &plan.minimum_load_balancer_capacity)?;
        }
        elb.retag(arn, &prior.tagged, &plan.tagged)?;
        if moves || changed.ip_address_type || changed.ipam_pools {
            await_active(elb, arn)?;
        }
        Ok(())
    }
}

impl LookUp for Balancer {
    fn look_up(elb: &Elb, plan: &BalancerPlan) -> Result<Option<BalancerKey>> {
        Ok(elb.arn_by_name(&KIND, &plan.naming.name)?.map(|arn| BalancerKey { id: arn.clone(), arn }))
    }
}

impl BalancerPlan {
    fn ipam_pools(&self) -> Json {
        json!({ "Ipv4IpamPoolId": self.ipam_pools.as_ref().map(|pools| &pools.ipv4_ipam_pool_id) })
    }
}

impl Balancer {
    /// All but the capacity reservation. A data source has no `prior`.
    pub fn from_live(elb: &Elb, live: Live, prior: Option<&BalancerPrior>) -> Result<Balancer> {
        let Live { arn, object: balancer, attributes, tags } = live;
        let (name, kind) = (balancer.required("LoadBalancerName")?, balancer.required("Type")?);
        let zones = balancer.list("AvailabilityZones");
        // AWS may leave out the setting while it is on.
        let enforced =
            prior.and_then(|prior| prior.enforce_security_group_inbound_rules_on_private_link_traffic.clone());
        let enforced = balancer.get(ENFORCE).or(enforced.filter(|setting| setting == "on"));
        Ok(Balancer {
            id: arn.clone(),
            naming: Naming::read(elb, name, &arn),
            arn,
            internal: Some(balancer.text("Scheme") == "internal"),
            ip_address_type: balancer.get("IpAddressType"),
            subnets: zones.iter().map(|zone| zone.text("SubnetId")).collect(),
            subnet_mapping: zones.iter().map(Mapping::read).collect(),
            security_groups: balancer.texts("SecurityGroups"),
            enforce_security_group_inbound_rules_on_private_link_traffic: Some(enforced.unwrap_or_default()),
            customer_owned_ipv4_pool: Some(balancer.text("CustomerOwnedIpv4Pool")),
            ipam_pools: balancer.get("IpamPools/Ipv4IpamPoolId").map(|id| IpamPools { ipv4_ipam_pool_id: id }),
            minimum_load_balancer_capacity: None,
            dns_name: Some(balancer.text("DNSName")),
            zone_id: Some(balancer.text("CanonicalHostedZoneId")),
            vpc_id: balancer.text("VpcId"),
            settings: Settings::read(&attributes, &kind, prior.is_some())?,
            load_balancer_type: kind,
            tagged: Tagged::read(tags, prior.map_or(&Tagged::default(), |prior| &prior.tagged)),
        })
    }
}

fn set_security_groups(elb: &Elb, arn: &str, plan: &BalancerPlan, groups: &Option<Vec<String>>) -> Result<()> {
    let enforced = given(&plan.enforce_security_group_inbound_rules_on_private_link_traffic);
    elb.act(&KIND, "SetSecurityGroups", arn, json!({ "SecurityGroups": groups, ENFORCE: enforced }))
}

fn await_active(elb: &Elb, arn: &str) -> Result<()> {
    elb.await_ready(&KIND, arn, |balancer| match balancer.text("State/Code").as_str() {
        "provisioning" => Ok(false),
        "failed" => bail!("AWS could not set up the load balancer: {}", balancer.text("State/Reason")),
        _ => Ok(true),
    })
}
