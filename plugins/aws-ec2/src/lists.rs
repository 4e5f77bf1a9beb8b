//! The lists, for `terraform query`.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{List, Page};

use crate::api::{Ec2, GATEWAY, GROUP, Kind, RULE, SUBNET, TABLE, VPC, filters};
use crate::routing::{association, entry};

/// One page of a kind's objects, each of which stands for any number of listed ones.
fn page_of(
    api: &Ec2,
    kind: &Kind,
    (filter, wanted): (&str, &Option<String>),
    cursor: Option<&str>,
    found: impl Fn(&Xml, String) -> Vec<(String, Json)>,
) -> Result<Page> {
    let mut parameters = filters(wanted.as_deref().map(|wanted| (filter, wanted)).as_slice());
    parameters["MaxResults"] = 100.into();
    let (objects, next) = api.call(kind.describe, parameters).page(kind.list, cursor)?;
    let all: Vec<_> = objects.iter().map(|object| Ok(found(object, kind.id_of(object)?))).collect::<Result<_>>()?;
    Ok(Page::new(all.concat(), next))
}

fn itself(object: &Xml, id: String) -> Vec<(String, Json)> {
    let name = object.pairs("tagSet").remove("Name").or(object.get("groupName"));
    vec![(name.map_or(id.clone(), |name| format!("{name} ({id})")), json!({ "id": id }))]
}

fn rule_if(is_egress: bool) -> impl Fn(&Xml, String) -> Vec<(String, Json)> {
    move |rule, id| if rule.flag("isEgress") == is_egress { itself(rule, id) } else { Vec::new() }
}

/// The VPCs of a region.
#[derive(Schema)]
#[tf(list = "aws_vpc")]
pub struct Vpcs {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
}

impl List for Vpcs {
    type Api = Ec2;

    fn page(&self, api: &Ec2, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &VPC, ("", &None), cursor, itself)
    }
}

/// The subnets of a region.
#[derive(Schema)]
#[tf(list = "aws_subnet")]
pub struct Subnets {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// Only those of this VPC.
    vpc_id: Option<String>,
}

impl List for Subnets {
    type Api = Ec2;

    fn page(&self, api: &Ec2, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &SUBNET, ("vpc-id", &self.vpc_id), cursor, itself)
    }
}

/// The security groups of a region.
#[derive(Schema)]
#[tf(list = "aws_security_group")]
pub struct Groups {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// Only those of this VPC.
    vpc_id: Option<String>,
}

impl List for Groups {
    type Api = Ec2;

    fn page(&self, api: &Ec2, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &GROUP, ("vpc-id", &self.vpc_id), cursor, itself)
    }
}

/// The internet gateways of a region.
#[derive(Schema)]
#[tf(list = "aws_internet_gateway")]
pub struct Gateways {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// Only those of this VPC.
    vpc_id: Option<String>,
}

impl List for Gateways {
    type Api = Ec2;

    fn page(&self, api: &Ec2, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &GATEWAY, ("attachment.vpc-id", &self.vpc_id), cursor, itself)
    }
}

/// The route tables of a region.
#[derive(Schema)]
#[tf(list = "aws_route_table")]
pub struct Tables {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// Only those of this VPC.
    vpc_id: Option<String>,
}

impl List for Tables {
    type Api = Ec2;

    fn page(&self, api: &Ec2, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &TABLE, ("vpc-id", &self.vpc_id), cursor, itself)
    }
}

/// The ingress rules of a region.
#[derive(Schema)]
#[tf(list = "aws_vpc_security_group_ingress_rule")]
pub struct IngressRules {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// Only those of this security group.
    security_group_id: Option<String>,
}

impl List for IngressRules {
    type Api = Ec2;

    fn page(&self, api: &Ec2, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &RULE, ("group-id", &self.security_group_id), cursor, rule_if(false))
    }
}

/// The egress rules of a region.
#[derive(Schema)]
#[tf(list = "aws_vpc_security_group_egress_rule")]
pub struct EgressRules {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// Only those of this security group.
    security_group_id: Option<String>,
}

impl List for EgressRules {
    type Api = Ec2;

    fn page(&self, api: &Ec2, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &RULE, ("group-id", &self.security_group_id), cursor, rule_if(true))
    }
}

/// The rules of a region, with one for each peer.
#[derive(Schema)]
#[tf(list = "aws_security_group_rule")]
pub struct LegacyRules {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// Only those of this security group.
    security_group_id: Option<String>,
}

impl List for LegacyRules {
    type Api = Ec2;

    fn page(&self, api: &Ec2, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &RULE, ("group-id", &self.security_group_id), cursor, |rule, id| {
            let (group, protocol) = (rule.text("groupId"), rule.text("ipProtocol"));
            let port = |name| if protocol == "-1" { 0 } else { rule.get::<i64>(name).unwrap_or_default() };
            let peers = |name| rule.get::<String>(name).map(|peer| [peer]);
            let source = rule.get::<String>("referencedGroupInfo/groupId");
            let identity = json!({
                "security_group_id": group,
                "type": if rule.flag("isEgress") { "egress" } else { "ingress" },
                "protocol": protocol,
                "from_port": port("fromPort"),
                "to_port": port("toPort"),
                "cidr_blocks": peers("cidrIpv4"),
                "ipv6_cidr_blocks": peers("cidrIpv6"),
                "prefix_list_ids": peers("prefixListId"),
                "self": (source.as_ref() == Some(&group)).then_some(true),
                "source_security_group_id": source.filter(|source| *source != group),
            });
            vec![(id, identity)]
        })
    }
}

/// The routes that were added to the tables of a region.
#[derive(Schema)]
#[tf(list = "aws_route")]
pub struct Routes {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// Only those of this route table.
    route_table_id: Option<String>,
}

impl List for Routes {
    type Api = Ec2;

    fn page(&self, api: &Ec2, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &TABLE, ("route-table-id", &self.route_table_id), cursor, |table, id| {
            let found = |route: &Xml| {
                let destinations = entry::destinations_of(route);
                let [ipv4, ipv6, list] = &destinations;
                let identity = json!({ "route_table_id": id, "destination_cidr_block": ipv4, "destination_ipv6_cidr_block": ipv6, "destination_prefix_list_id": list });
                (format!("{id} {}", entry::destination(destinations.each_ref())), identity)
            };
            entry::static_routes(table).filter(|route| route.text("gatewayId") != "local").map(found).collect()
        })
    }
}

/// The associations of the tables of a region, less those of a main table with its VPC.
#[derive(Schema)]
#[tf(list = "aws_route_table_association")]
pub struct Associations {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// Only those of this route table.
    route_table_id: Option<String>,
}

impl List for Associations {
    type Api = Ec2;

    fn page(&self, api: &Ec2, cursor: Option<&str>) -> Result<Page> {
        page_of(api, &TABLE, ("route-table-id", &self.route_table_id), cursor, |table, _| {
            let explicit = association::current(table).filter(|each| !each.flag("main"));
            explicit.flat_map(|each| itself(each, each.text("routeTableAssociationId"))).collect()
        })
    }
}
