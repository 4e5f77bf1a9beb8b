use aws_core::tags::{self, Tagged};
use aws_core::{Call, Xml};
use tfwasm_sdk::prelude::*;

use crate::api::{Ec2, VPC, filters};
use crate::blocks::{self, Association, Family};
use crate::ipam;

const AMAZON_POOL: &str = "Amazon";
/// What EC2 shows in place of an IPAM pool's id.
const ANY_IPAM_POOL: &str = "IPAM Managed";

/// A virtual private cloud: a network of your own in one region.
#[derive(Schema)]
#[tf(resource = "aws_vpc", legacy, version = 1, import = "{id}@{region}", import = "{id}")]
#[tf(identity = "id, account_id?, region?")]
pub struct Vpc {
    /// The VPC's id.
    #[tf(computed, key, pattern = "vpc-[0-9a-z]+")]
    id: String,
    /// The VPC's ARN.
    #[tf(computed)]
    arn: String,
    /// The account that owns it.
    #[tf(computed)]
    owner_id: String,
    /// Its region, if that is not the provider's.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// Its first IPv4 block, from /16 to /28. An IPAM pool can choose it.
    #[tf(optional, computed, replace)]
    cidr_block: String,
    /// The IPAM pool that the IPv4 block comes from. Another pool replaces the VPC.
    #[tf(unreturned)]
    ipv4_ipam_pool_id: Option<String>,
    /// The size of the IPv4 block that the pool is to choose. Another size replaces the VPC.
    #[tf(unreturned, max = 28)]
    ipv4_netmask_length: Option<u32>,
    /// Whether its instances must run on dedicated hardware. Changing to `dedicated` replaces the VPC.
    #[tf(default = "default", one_of = "default, dedicated", replace_when = "instance_tenancy == dedicated")]
    instance_tenancy: String,
    /// Whether Amazon's resolver answers in it.
    #[tf(default = true)]
    enable_dns_support: bool,
    /// Whether instances with public addresses get public host names.
    #[tf(optional, computed)]
    enable_dns_hostnames: bool,
    /// Whether its use of addresses is reported to CloudWatch.
    #[tf(optional, computed)]
    enable_network_address_usage_metrics: bool,
    /// Whether it has a /56 IPv6 block from Amazon's own pool.
    #[tf(optional)]
    assign_generated_ipv6_cidr_block: bool,
    /// The group of zones from which Amazon's block is announced.
    #[tf(optional, computed, changes_with = "assign_generated_ipv6_cidr_block, ipv6_ipam_pool_id")]
    ipv6_cidr_block_network_border_group: Option<String>,
    /// The IPAM pool that the IPv6 block comes from.
    ipv6_ipam_pool_id: Option<String>,
    /// The size of the IPv6 block that the pool is to choose: 44, 48, 52, 56 or 60.
    ipv6_netmask_length: Option<u32>,
    /// Its IPv6 block. It can be chosen only from an IPAM pool.
    #[tf(optional, computed, equivalence = "cidr")]
    #[tf(
        changes_with = "assign_generated_ipv6_cidr_block, ipv6_cidr_block_network_border_group, ipv6_ipam_pool_id, ipv6_netmask_length"
    )]
    ipv6_cidr_block: Option<String>,
    /// The id of the IPv6 block's association.
    #[tf(computed, filled_when = "assign_generated_ipv6_cidr_block || ipv6_ipam_pool_id")]
    #[tf(
        changes_with = "assign_generated_ipv6_cidr_block, ipv6_cidr_block_network_border_group, ipv6_ipam_pool_id, ipv6_netmask_length, ipv6_cidr_block"
    )]
    ipv6_association_id: Option<String>,
    /// Its set of DHCP options.
    #[tf(computed)]
    dhcp_options_id: Option<String>,
    /// The network ACL that it came with.
    #[tf(computed)]
    default_network_acl_id: Option<String>,
    /// The same as `main_route_table_id`.
    #[tf(computed)]
    default_route_table_id: Option<String>,
    /// The route table of subnets that have no other.
    #[tf(computed)]
    main_route_table_id: Option<String>,
    /// The security group that it came with.
    #[tf(computed)]
    default_security_group_id: Option<String>,
    #[tf(flatten)]
    tagged: Tagged,
}

impl VpcPlan {
    fn ipv6_length(&self) -> Option<u32> {
        self.ipv6_netmask_length.filter(|length| *length > 0)
    }

    /// The parameters that ask for an IPv6 block; null for none.
    fn ipv6_request(&self) -> Json {
        match &self.ipv6_ipam_pool_id {
            _ if self.assign_generated_ipv6_cidr_block => json!({
                "AmazonProvidedIpv6CidrBlock": true,
                "Ipv6CidrBlockNetworkBorderGroup": self.ipv6_cidr_block_network_border_group,
            }),
            Some(pool) => json!({
                "Ipv6IpamPoolId": pool,
                "Ipv6NetmaskLength": self.ipv6_length(),
                "Ipv6CidrBlock": self.ipv6_cidr_block.as_ref().filter(|_| self.ipv6_length().is_none()),
            }),
            None => Json::Null,
        }
    }

    /// An imported VPC's pool is not known, and learning it from the configuration must not cost it its block.
    fn is_met_by(&self, held: &Association, known_pool: Option<&String>) -> bool {
        if held.pool == AMAZON_POOL {
            let group = self.ipv6_cidr_block_network_border_group.as_ref();
            return self.assign_generated_ipv6_cidr_block && group.is_none_or(|group| *group == held.border_group);
        }
        self.ipv6_ipam_pool_id.as_ref().is_some_and(|pool| known_pool.is_none_or(|known| known == pool))
            && self.ipv6_cidr_block.as_ref().is_none_or(|block| blocks::canonical(block) == held.block)
            && self.ipv6_length().is_none_or(|length| Some(length) == blocks::netmask_length(&held.block))
    }

    /// Each with the value that a new VPC has.
    fn switches(&self) -> [(&'static str, Option<bool>, bool); 3] {
        [
            ("EnableDnsSupport", Some(self.enable_dns_support), true),
            ("EnableDnsHostnames", self.enable_dns_hostnames, false),
            ("EnableNetworkAddressUsageMetrics", self.enable_network_address_usage_metrics, false),
        ]
    }
}

/// The block that this resource manages. Other resources may have added more.
fn own_association(vpc: &Xml, prior: &VpcPrior) -> Option<Association> {
    Association::current(vpc).max_by_key(|each| {
        let is_of_its_kind = (each.pool == AMAZON_POOL) == (prior.assign_generated_ipv6_cidr_block == Some(true));
        (
            prior.ipv6_association_id.as_ref() == Some(&each.id),
            prior.ipv6_cidr_block.as_ref() == Some(&each.block),
            is_of_its_kind,
        )
    })
}

/// Where each answer to [`ask_for_defaults`] has its id.
pub const DEFAULT_IDS: [&str; 3] =
    ["networkAclSet/item/networkAclId", "routeTableSet/item/routeTableId", "securityGroupInfo/item/groupId"];

pub fn ask_for_defaults<'a>(api: &'a Ec2, id: &str) -> [Call<'a>; 3] {
    [
        api.call("DescribeNetworkAcls", filters(&[("vpc-id", id), ("default", "true")])),
        api.call("DescribeRouteTables", filters(&[("vpc-id", id), ("association.main", "true")])),
        api.call("DescribeSecurityGroups", filters(&[("vpc-id", id), ("group-name", "default")])),
    ]
}

/// The official provider does without these, so policies that deny them exist.
pub fn default_id(answer: Result<Xml>, path: &str, when_denied: Option<String>) -> Result<Option<String>> {
    match answer {
        Err(error) if error.has_code("UnauthorizedOperation") => Ok(when_denied),
        answer => Ok(answer?.get(path)),
    }
}

const SWITCHES: [&str; 3] = ["enableDnsSupport", "enableDnsHostnames", "enableNetworkAddressUsageMetrics"];

pub fn ask_for_switches<'a>(api: &'a Ec2, id: &str) -> [Call<'a>; 3] {
    SWITCHES.map(|name| VPC.about(api.call("DescribeVpcAttribute", json!({ "VpcId": id, "Attribute": name }))))
}

/// From the answers to [`ask_for_switches`].
pub fn read_switches(answers: [Result<Xml>; 3]) -> Result<[bool; 3]> {
    let mut are_on = [false; 3];
    for ((is_on, answer), name) in are_on.iter_mut().zip(answers).zip(SWITCHES) {
        *is_on = answer?.required(&format!("{name}/value"))?.eq_ignore_ascii_case("true");
    }
    Ok(are_on)
}

fn switch(api: &Ec2, id: &str, name: &str, is_on: bool) -> Result<()> {
    api.call("ModifyVpcAttribute", json!({ "VpcId": id, name: { "Value": is_on } })).send().map(drop)
}

impl Resource for Vpc {
    type Api = Ec2;

    fn validate(config: &VpcPlan, report: &Report) {
        let ipv4_length = config.ipv4_netmask_length.filter(|length| *length > 0);
        match (&config.cidr_block, &config.ipv4_ipam_pool_id, ipv4_length) {
            (None, None, _) => report.error("cidr_block", "Set `cidr_block` or `ipv4_ipam_pool_id`."),
            (Some(_), _, Some(_)) if report.is_known("cidr_block") => {
                report.error("ipv4_netmask_length", "Set this or `cidr_block`, not both.")
            }
            (_, _, Some(..16)) => report.error("ipv4_netmask_length", "A VPC's netmask is from 16 to 28."),
            (Some(block), ..) => blocks::check(report, "cidr_block", block, Family::V4, 16..=28),
            _ => {}
        }
        let has_pool = config.ipv6_ipam_pool_id.is_some();
        if config.assign_generated_ipv6_cidr_block && has_pool {
            report.error("ipv6_ipam_pool_id", "Set this or `assign_generated_ipv6_cidr_block`, not both.");
        }
        if config.ipv6_cidr_block_network_border_group.is_some() && !config.assign_generated_ipv6_cidr_block {
            report
                .error("ipv6_cidr_block_network_border_group", "This needs `assign_generated_ipv6_cidr_block = true`.");
        }
        match (&config.ipv6_cidr_block, config.ipv6_length()) {
            (Some(_), _) if !has_pool => report.error("ipv6_cidr_block", "This needs `ipv6_ipam_pool_id`."),
            (_, Some(_)) if !has_pool => report.error("ipv6_netmask_length", "This needs `ipv6_ipam_pool_id`."),
            (Some(_), Some(_)) => report.error("ipv6_cidr_block", "Set this or `ipv6_netmask_length`, not both."),
            (Some(block), _) => blocks::check(report, "ipv6_cidr_block", block, Family::V6, 44..=60),
            (_, None | Some(44 | 48 | 52 | 56 | 60)) => {}
            _ => report.error("ipv6_netmask_length", "A VPC's IPv6 netmask is 44, 48, 52, 56 or 60."),
        }
    }

    fn plan(api: &Ec2, draft: &mut Draft<Vpc>) -> Result<()> {
        tags::plan(draft);
        ipam::plan(api, draft, "ipv4")
    }

    fn create(api: &Ec2, plan: &VpcPlan) -> Result<VpcKey> {
        let mut request = plan.ipv6_request();
        request["CidrBlock"] = json!(plan.cidr_block);
        request["Ipv4IpamPoolId"] = json!(plan.ipv4_ipam_pool_id);
        request["Ipv4NetmaskLength"] = json!(plan.ipv4_netmask_length.filter(|length| *length > 0));
        request["InstanceTenancy"] = json!(plan.instance_tenancy);
        request["TagSpecification"] = VPC.tag_specification(&plan.tagged);
        let key = VpcKey { id: api.call("CreateVpc", request).send()?.required("vpc/vpcId")? };
        Self::checkpoint(&key);
        api.wait_for(&VPC, &key.id, blocks::is_available)?;
        for (name, wanted, initial) in plan.switches() {
            if wanted == Some(!initial) {
                switch(api, &key.id, name, !initial)?;
            }
        }
        poll("the VPC's default network ACL, route table and security group", || {
            let answers = api.send_all(ask_for_defaults(api, &key.id))?.into_iter().zip(DEFAULT_IDS);
            let ids = answers.map(|(answer, path)| default_id(answer, path, Some(String::new())));
            Ok(ids.collect::<Result<Option<Vec<_>>>>()?.map(drop))
        })?;
        Ok(key)
    }

    fn read(api: &Ec2, prior: VpcPrior) -> Result<Option<Vpc>> {
        let id = prior.id.as_str();
        let [support, hostnames, metrics] = ask_for_switches(api, id);
        let [acl, table, group] = ask_for_defaults(api, id);
        let [vpc, support, hostnames, metrics, acl, table, group] =
            api.send_all([api.describe(&VPC, id), support, hostnames, metrics, acl, table, group])?;
        let Some(vpc) = VPC.only(vpc)? else { return Ok(None) };
        let [enable_dns_support, enable_dns_hostnames, enable_network_address_usage_metrics] =
            read_switches([support, hostnames, metrics])?;
        let ipv6 = own_association(&vpc, &prior);
        let pooled = ipv6.as_ref().filter(|held| held.pool != AMAZON_POOL);
        let owner_id = vpc.required("ownerId")?;
        let main_route_table_id = default_id(table, DEFAULT_IDS[1], prior.main_route_table_id)?;
        Ok(Some(Vpc {
            arn: api.arn(&VPC, &owner_id, id)?,
            owner_id,
            region: api.region.clone(),
            cidr_block: vpc.required("cidrBlock")?,
            ipv4_ipam_pool_id: None,
            ipv4_netmask_length: None,
            instance_tenancy: vpc.required("instanceTenancy")?,
            enable_dns_support,
            enable_dns_hostnames,
            enable_network_address_usage_metrics,
            assign_generated_ipv6_cidr_block: ipv6.is_some() && pooled.is_none(),
            ipv6_ipam_pool_id: Some(match pooled {
                Some(held) if held.pool == ANY_IPAM_POOL => prior.ipv6_ipam_pool_id.unwrap_or_default(),
                held => held.map(|held| held.pool.clone()).unwrap_or_default(),
            }),
            // Reporting a length that nobody asked for would be a change in every plan.
            ipv6_netmask_length: pooled
                .filter(|_| prior.ipv6_netmask_length > Some(0))
                .and_then(|held| blocks::netmask_length(&held.block))
                .or(Some(0)),
            ipv6_cidr_block_network_border_group: Some(
                ipv6.as_ref().map(|held| held.border_group.clone()).unwrap_or_default(),
            ),
            ipv6_cidr_block: Some(ipv6.as_ref().map(|held| held.block.clone()).unwrap_or_default()),
            ipv6_association_id: Some(ipv6.map(|held| held.id).unwrap_or_default()),
            dhcp_options_id: vpc.get("dhcpOptionsId"),
            default_network_acl_id: default_id(acl, DEFAULT_IDS[0], prior.default_network_acl_id)?,
            default_route_table_id: main_route_table_id.clone(),
            main_route_table_id,
            default_security_group_id: default_id(group, DEFAULT_IDS[2], prior.default_security_group_id)?,
            tagged: Tagged::read(vpc.pairs("tagSet"), &prior.tagged),
            id: vpc.required("vpcId")?,
        }))
    }

    fn delete(api: &Ec2, prior: VpcPrior) -> Result<()> {
        api.delete(&VPC, "DeleteVpc", &prior.id)?;
        ipam::wait_for_release(api, &prior.id, [prior.ipv4_ipam_pool_id, prior.ipv6_ipam_pool_id])
    }
}

impl Update for Vpc {
    fn update(api: &Ec2, Change { prior, plan, changed, .. }: &Change<Vpc>) -> Result<()> {
        let id = prior.id.as_str();
        let flags =
            [changed.enable_dns_support, changed.enable_dns_hostnames, changed.enable_network_address_usage_metrics];
        for ((name, wanted, _), is_changed) in plan.switches().into_iter().zip(flags) {
            if let Some(is_on) = wanted.filter(|_| is_changed) {
                switch(api, id, name, is_on)?;
            }
        }
        if changed.instance_tenancy {
            api.call("ModifyVpcTenancy", json!({ "VpcId": id, "InstanceTenancy": plan.instance_tenancy })).send()?;
        }
        if changed.assign_generated_ipv6_cidr_block
            || changed.ipv6_cidr_block_network_border_group
            || changed.ipv6_ipam_pool_id
            || changed.ipv6_netmask_length
            || changed.ipv6_cidr_block
        {
            change_ipv6(api, prior, plan)?;
        }
        api.retag(id, &prior.tagged, &plan.tagged)
    }
}

fn change_ipv6(api: &Ec2, prior: &VpcPrior, plan: &VpcPlan) -> Result<()> {
    let held = own_association(&api.get(&VPC, &prior.id)?, prior);
    if held.as_ref().is_some_and(|held| plan.is_met_by(held, prior.ipv6_ipam_pool_id.as_ref())) {
        return Ok(());
    }
    // A block that was never this resource's argument belongs to another resource.
    let was_asked_for = prior.assign_generated_ipv6_cidr_block == Some(true) || prior.ipv6_ipam_pool_id.is_some();
    if let Some(old) = held.filter(|_| was_asked_for) {
        api.disassociate(&VPC, &prior.id, "DisassociateVpcCidrBlock", &old)?;
    }
    let mut request = plan.ipv6_request();
    if request.is_null() {
        return Ok(());
    }
    request["VpcId"] = json!(prior.id);
    api.associate(&VPC, &prior.id, "AssociateVpcCidrBlock", request)
}
