use aws_core::Xml;
use aws_core::tags::{self, Tagged};
use tfwasm_sdk::prelude::*;

use crate::api::{Ec2, SUBNET};
use crate::blocks::{self, Association, Family};
use crate::{interfaces, ipam};

const ASSIGNS_IPV6: &str = "assignIpv6AddressOnCreation";
const A_RECORD: &str = "privateDnsNameOptionsOnLaunch/enableResourceNameDnsARecord";
const AAAA_RECORD: &str = "privateDnsNameOptionsOnLaunch/enableResourceNameDnsAAAARecord";
const HOSTNAME_TYPE: &str = "privateDnsNameOptionsOnLaunch/hostnameType";
/// Each argument, with its name in a request and its path in a reply.
const SWITCHES: [(&str, &str, &str); 5] = [
    ("assign_ipv6_address_on_creation", "AssignIpv6AddressOnCreation", ASSIGNS_IPV6),
    ("enable_dns64", "EnableDns64", "enableDns64"),
    ("enable_resource_name_dns_a_record_on_launch", "EnableResourceNameDnsARecordOnLaunch", A_RECORD),
    ("enable_resource_name_dns_aaaa_record_on_launch", "EnableResourceNameDnsAAAARecordOnLaunch", AAAA_RECORD),
    ("map_public_ip_on_launch", "MapPublicIpOnLaunch", "mapPublicIpOnLaunch"),
];

/// A range of a VPC's addresses in one availability zone.
#[derive(Schema)]
#[tf(resource = "aws_subnet", legacy, version = 1, import = "{id}@{region}", import = "{id}")]
#[tf(identity = "id, account_id?, region?", natural_key = "vpc_id, cidr_block", timeouts = "create 10m, delete 60m")]
pub struct Subnet {
    /// The subnet's id.
    #[tf(computed, key, pattern = "subnet-[0-9a-z]+")]
    id: String,
    /// The subnet's ARN.
    #[tf(computed)]
    arn: String,
    /// The account that owns it.
    #[tf(computed)]
    owner_id: String,
    /// Its region, if that is not the provider's.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The VPC that it is part of.
    #[tf(replace)]
    vpc_id: String,
    /// The name of its zone, such as `us-east-1a`. AWS chooses one if neither this nor the id is set.
    #[tf(optional, computed, replace, conflicts_with = "availability_zone_id")]
    availability_zone: String,
    /// The id of its zone, such as `use1-az1`, which means the same place in every account.
    #[tf(optional, computed, replace)]
    availability_zone_id: Option<String>,
    /// The Outpost that it lies on.
    #[tf(replace, format = "arn")]
    outpost_arn: Option<String>,
    /// Its IPv4 block, from /16 to /28. An IPAM pool can choose it.
    #[tf(optional, computed, replace, filled_when = "!ipv6_native")]
    cidr_block: Option<String>,
    /// The IPAM pool that the IPv4 block comes from. Another pool replaces the subnet.
    #[tf(unreturned)]
    ipv4_ipam_pool_id: Option<String>,
    /// The size of the IPv4 block that the pool is to choose. Another size replaces the subnet.
    #[tf(unreturned, min = 16, max = 28, requires = "ipv4_ipam_pool_id", conflicts_with = "cidr_block")]
    ipv4_netmask_length: Option<u32>,
    /// Its IPv6 block, from /44 to /64. Changing it replaces a subnet that assigns IPv6 addresses.
    #[tf(optional, computed, equivalence = "cidr", filled_when = "ipv6_native || ipv6_ipam_pool_id")]
    ipv6_cidr_block: Option<String>,
    /// The id of the IPv6 block's association.
    #[tf(computed, changes_with = "ipv6_cidr_block", filled_when = "ipv6_cidr_block")]
    ipv6_cidr_block_association_id: Option<String>,
    /// The IPAM pool that the IPv6 block comes from. Another pool replaces the subnet.
    #[tf(unreturned)]
    ipv6_ipam_pool_id: Option<String>,
    /// The size of the IPv6 block that the pool is to choose. Another size replaces the subnet.
    #[tf(unreturned, min = 44, max = 64, requires = "ipv6_ipam_pool_id", conflicts_with = "ipv6_cidr_block")]
    ipv6_netmask_length: Option<u32>,
    /// Whether it has IPv6 addresses alone.
    #[tf(default = false, replace)]
    ipv6_native: bool,
    /// Whether new network interfaces get an IPv6 address.
    #[tf(default = false)]
    assign_ipv6_address_on_creation: bool,
    /// Whether new instances get a public IPv4 address.
    #[tf(default = false)]
    map_public_ip_on_launch: bool,
    /// Whether new network interfaces get an address from `customer_owned_ipv4_pool`.
    #[tf(optional)]
    map_customer_owned_ip_on_launch: bool,
    /// The Outpost's pool of your own addresses.
    #[tf(requires = "map_customer_owned_ip_on_launch, outpost_arn")]
    customer_owned_ipv4_pool: Option<String>,
    /// The position, from 1, at which an Outpost server's instances get a local network interface.
    enable_lni_at_device_index: Option<u32>,
    /// Whether Amazon's resolver makes up IPv6 addresses for hosts that have only IPv4.
    #[tf(default = false)]
    enable_dns64: bool,
    /// Whether a new instance's resource name gets an A record.
    #[tf(default = false)]
    enable_resource_name_dns_a_record_on_launch: bool,
    /// Whether a new instance's resource name gets an AAAA record.
    #[tf(default = false)]
    enable_resource_name_dns_aaaa_record_on_launch: bool,
    /// Whether new instances are named after their address or their id.
    #[tf(optional, computed, one_of = "ip-name, resource-name")]
    private_dns_hostname_type_on_launch: Option<String>,
    #[tf(flatten)]
    tagged: Tagged,
}

impl Resource for Subnet {
    type Api = Ec2;

    fn validate(config: &SubnetPlan, report: &Report) {
        match (&config.cidr_block, &config.ipv4_ipam_pool_id, config.ipv6_native) {
            (None, None, false) => {
                report.error("cidr_block", "Set `cidr_block`, `ipv4_ipam_pool_id` or `ipv6_native`.")
            }
            (Some(_), _, true) => report.error("cidr_block", "A subnet with `ipv6_native` has no IPv4 block."),
            (_, Some(_), true) => report.error("ipv4_ipam_pool_id", "A subnet with `ipv6_native` has no IPv4 block."),
            (Some(block), ..) => blocks::check(report, "cidr_block", block, Family::V4, 16..=28),
            _ => {}
        }
        match &config.ipv6_cidr_block {
            Some(block) => blocks::check(report, "ipv6_cidr_block", block, Family::V6, 44..=64),
            None if config.ipv6_native && config.ipv6_ipam_pool_id.is_none() => {
                report.error("ipv6_native", "This needs `ipv6_cidr_block` or `ipv6_ipam_pool_id`.");
            }
            None => {}
        }
        if config.map_customer_owned_ip_on_launch && config.customer_owned_ipv4_pool.is_none() {
            report.error("map_customer_owned_ip_on_launch", "This needs `customer_owned_ipv4_pool`.");
        }
    }

    fn plan(api: &Ec2, draft: &mut Draft<Subnet>) -> Result<()> {
        tags::plan(draft);
        // EC2 does not part with a block from which it has been assigning addresses.
        let is_in_use =
            |prior: &SubnetPrior| [prior.assign_ipv6_address_on_creation, prior.ipv6_native].contains(&Some(true));
        if draft.changed.ipv6_cidr_block && draft.prior.as_ref().is_some_and(is_in_use) {
            draft.replace("ipv6_cidr_block");
        }
        ipam::plan(api, draft, "ipv4")?;
        ipam::plan(api, draft, "ipv6")
    }

    fn create(api: &Ec2, plan: &SubnetPlan) -> Result<SubnetKey> {
        let request = json!({
            "VpcId": plan.vpc_id,
            "AvailabilityZone": plan.availability_zone,
            "AvailabilityZoneId": plan.availability_zone_id,
            "OutpostArn": plan.outpost_arn,
            "CidrBlock": plan.cidr_block,
            "Ipv4IpamPoolId": plan.ipv4_ipam_pool_id,
            "Ipv4NetmaskLength": plan.ipv4_netmask_length,
            "Ipv6CidrBlock": plan.ipv6_cidr_block,
            "Ipv6IpamPoolId": plan.ipv6_ipam_pool_id,
            "Ipv6NetmaskLength": plan.ipv6_netmask_length,
            "Ipv6Native": plan.ipv6_native.then_some(true),
            "TagSpecification": SUBNET.tag_specification(&plan.tagged),
        });
        let key = SubnetKey { id: api.call("CreateSubnet", request).send()?.required("subnet/subnetId")? };
        Self::checkpoint(&key);
        let live = api.wait_for(&SUBNET, &key.id, blocks::is_available)?;
        bring_to_plan(api, &key.id, &live, plan, |_| true)?;
        Ok(key)
    }

    fn read(api: &Ec2, prior: SubnetPrior) -> Result<Option<Subnet>> {
        let Some(subnet) = api.find(&SUBNET, &prior.id)? else { return Ok(None) };
        let (id, owner_id) = (subnet.required("subnetId")?, subnet.required("ownerId")?);
        let (association, ipv6) =
            Association::current(&subnet).next().map(|held| (held.id, held.block)).unwrap_or_default();
        Ok(Some(Subnet {
            arn: api.arn(&SUBNET, &owner_id, &id)?,
            id,
            owner_id,
            region: api.region.clone(),
            vpc_id: subnet.required("vpcId")?,
            availability_zone: subnet.required("availabilityZone")?,
            availability_zone_id: Some(subnet.text("availabilityZoneId")),
            outpost_arn: Some(subnet.text("outpostArn")),
            cidr_block: Some(subnet.text("cidrBlock")),
            ipv4_ipam_pool_id: None,
            ipv4_netmask_length: None,
            ipv6_cidr_block: Some(ipv6),
            ipv6_cidr_block_association_id: Some(association),
            ipv6_ipam_pool_id: None,
            ipv6_netmask_length: None,
            ipv6_native: subnet.flag("ipv6Native"),
            assign_ipv6_address_on_creation: subnet.flag(ASSIGNS_IPV6),
            map_public_ip_on_launch: subnet.flag("mapPublicIpOnLaunch"),
            map_customer_owned_ip_on_launch: subnet.flag("mapCustomerOwnedIpOnLaunch"),
            customer_owned_ipv4_pool: Some(subnet.text("customerOwnedIpv4Pool")),
            enable_lni_at_device_index: subnet.get("enableLniAtDeviceIndex").or(Some(0)),
            enable_dns64: subnet.flag("enableDns64"),
            enable_resource_name_dns_a_record_on_launch: subnet.flag(A_RECORD),
            enable_resource_name_dns_aaaa_record_on_launch: subnet.flag(AAAA_RECORD),
            private_dns_hostname_type_on_launch: Some(subnet.text(HOSTNAME_TYPE)),
            tagged: Tagged::read(subnet.pairs("tagSet"), &prior.tagged),
        }))
    }

    fn delete(api: &Ec2, prior: SubnetPrior) -> Result<()> {
        interfaces::delete_owner(api, &SUBNET, "DeleteSubnet", &prior.id, "subnet-id")?;
        ipam::wait_for_release(api, &prior.id, [prior.ipv4_ipam_pool_id, prior.ipv6_ipam_pool_id])
    }
}

impl Update for Subnet {
    fn update(api: &Ec2, Change { prior, plan, .. }: &Change<Subnet>) -> Result<()> {
        let (old, new) = (prior.to_value(), plan.to_value());
        let is_changed = |name: &str| old[name] != new[name] && !(old[name].is_zero() && new[name].is_zero());
        bring_to_plan(api, &prior.id, &api.get(&SUBNET, &prior.id)?, plan, is_changed)?;
        api.retag(&prior.id, &prior.tagged, &plan.tagged)
    }
}

impl LookUp for Subnet {
    fn look_up(api: &Ec2, plan: &SubnetPlan) -> Result<Option<SubnetKey>> {
        let Some(block) = &plan.cidr_block else { return Ok(None) };
        let found = api.id_where(&SUBNET, &[("vpc-id", &plan.vpc_id), ("cidr-block", block)], |_| true)?;
        Ok(found.map(|id| SubnetKey { id }))
    }
}

/// Sends the arguments that `is_due` names, where the subnet has something else. EC2 takes one attribute a call.
/// Switches that need an IPv6 block go off before it changes, and on after.
fn bring_to_plan(api: &Ec2, id: &str, live: &Xml, plan: &SubnetPlan, is_due: impl Fn(&str) -> bool) -> Result<()> {
    let modify = |mut request: Json| {
        request["SubnetId"] = json!(id);
        api.call("ModifySubnetAttribute", request).send().map(drop)
    };
    let planned = plan.to_value();
    let turn = |on: bool| {
        let is_wanted = |argument: &str| is_due(argument) && planned[argument] == on.into();
        let mut due = SWITCHES.iter().filter(|(argument, _, path)| is_wanted(argument) && live.flag(path) != on);
        due.try_for_each(|(_, name, _)| modify(json!({ *name: { "Value": on } })))
    };

    turn(false)?;
    let held = Association::current(live).next();
    let is_held = |block: &&String| held.as_ref().is_some_and(|held| held.block == blocks::canonical(block));
    if let Some(block) = plan.ipv6_cidr_block.as_ref().filter(|block| is_due("ipv6_cidr_block") && !is_held(block)) {
        if let Some(old) = &held {
            api.disassociate(&SUBNET, id, "DisassociateSubnetCidrBlock", old)?;
        }
        let request = json!({ "SubnetId": id, "Ipv6CidrBlock": block, "Ipv6IpamPoolId": plan.ipv6_ipam_pool_id });
        api.associate(&SUBNET, id, "AssociateSubnetCidrBlock", request)?;
    }
    turn(true)?;

    if let Some(kind) =
        plan.private_dns_hostname_type_on_launch.as_ref().filter(|kind| **kind != live.text(HOSTNAME_TYPE))
        && is_due("private_dns_hostname_type_on_launch")
    {
        modify(json!({ "PrivateDnsHostnameTypeOnLaunch": kind }))?;
    }
    let (maps, pool) = (plan.map_customer_owned_ip_on_launch, &plan.customer_owned_ipv4_pool);
    if is_due("map_customer_owned_ip_on_launch") && maps != live.flag("mapCustomerOwnedIpOnLaunch")
        || is_due("customer_owned_ipv4_pool") && *pool != live.get("customerOwnedIpv4Pool")
    {
        modify(json!({ "MapCustomerOwnedIpOnLaunch": { "Value": maps }, "CustomerOwnedIpv4Pool": pool }))?;
    }
    match plan.enable_lni_at_device_index.unwrap_or(0) {
        _ if !is_due("enable_lni_at_device_index") => Ok(()),
        index if index == live.get("enableLniAtDeviceIndex").unwrap_or(0) => Ok(()),
        0 => modify(json!({ "DisableLniAtDeviceIndex": { "Value": true } })),
        index => modify(json!({ "EnableLniAtDeviceIndex": index })),
    }
}
