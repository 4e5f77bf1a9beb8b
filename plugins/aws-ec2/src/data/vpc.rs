//! The data source `aws_vpc`.

use aws_core::Xml;
use aws_core::tags::{self, Tags};
use tfwasm_sdk::prelude::*;

use super::{Filter, Search};
use crate::api::{Ec2, VPC};
use crate::blocks::Association;
use crate::vpc::{DEFAULT_IDS, ask_for_defaults, ask_for_switches, default_id, read_switches};

/// Finds one VPC.
#[derive(Schema)]
#[tf(data_source = "aws_vpc", legacy, timeouts = "read 20m")]
pub struct FoundVpc {
    /// Its id.
    #[tf(optional, computed)]
    id: String,
    /// The region to look in; the provider's by default.
    #[tf(computed, default_from = "region")]
    region: String,
    /// Filters of EC2's own that must all match.
    #[tf(block, set)]
    filter: Vec<Filter>,
    /// Its first IPv4 block.
    #[tf(optional, computed)]
    cidr_block: String,
    /// Whether it is the region's default VPC. As in hashicorp/aws, `false` does not narrow the query.
    #[tf(optional, computed)]
    default: bool,
    /// Its set of DHCP options.
    #[tf(optional, computed)]
    dhcp_options_id: String,
    /// `pending` or `available`.
    #[tf(optional, computed)]
    state: Option<String>,
    /// Tags that it must have. The result has all that the provider does not ignore.
    #[tf(optional, computed)]
    tags: Tags,
    /// Its ARN.
    #[tf(computed)]
    arn: String,
    /// The account that owns it.
    #[tf(computed)]
    owner_id: String,
    /// Whether its instances must run on dedicated hardware.
    #[tf(computed)]
    instance_tenancy: String,
    /// All its IPv4 blocks.
    #[tf(computed, objects)]
    cidr_block_associations: Vec<Block>,
    /// Its first IPv6 block.
    #[tf(computed)]
    ipv6_cidr_block: Option<String>,
    /// The id of that block's association.
    #[tf(computed)]
    ipv6_association_id: Option<String>,
    /// Whether Amazon's resolver answers in it.
    #[tf(computed)]
    enable_dns_support: bool,
    /// Whether instances with public addresses get public host names.
    #[tf(computed)]
    enable_dns_hostnames: bool,
    /// Whether its use of addresses is reported to CloudWatch.
    #[tf(computed)]
    enable_network_address_usage_metrics: bool,
    /// The route table of subnets that have no other.
    #[tf(computed)]
    main_route_table_id: Option<String>,
}

#[derive(Schema)]
struct Block {
    /// The id of its association with the VPC.
    association_id: String,
    /// The block.
    cidr_block: String,
    /// Such as `associated`.
    state: String,
}

impl DataSource for FoundVpc {
    type Api = Ec2;

    fn read(api: &Ec2, query: FoundVpcPlan) -> Result<FoundVpc> {
        let vpc = Search::new(&query.filter)
            .with("vpc-id", query.id.as_deref())
            .with("cidr", query.cidr_block.as_deref())
            .with("is-default", (query.default == Some(true)).then_some("true"))
            .with("dhcp-options-id", query.dhcp_options_id.as_deref())
            .with("state", query.state.as_deref())
            .tagged(&query.tags)
            .only(api, &VPC)?;
        let (id, owner_id) = (VPC.id_of(&vpc)?, vpc.required("ownerId")?);
        let ([support, hostnames, metrics], [_, table, _]) = (ask_for_switches(api, &id), ask_for_defaults(api, &id));
        let [support, hostnames, metrics, table] = api.send_all([support, hostnames, metrics, table])?;
        let [enable_dns_support, enable_dns_hostnames, enable_network_address_usage_metrics] =
            read_switches([support, hostnames, metrics])?;
        let (ipv6_association_id, ipv6_cidr_block) =
            Association::current(&vpc).next().map(|held| (held.id, held.block)).unwrap_or_default();
        let block = |each: &Xml| Block {
            association_id: each.text("associationId"),
            cidr_block: each.text("cidrBlock"),
            state: each.text("cidrBlockState/state"),
        };
        Ok(FoundVpc {
            arn: api.arn(&VPC, &owner_id, &id)?,
            id,
            owner_id,
            region: query.region,
            filter: query.filter,
            cidr_block: vpc.required("cidrBlock")?,
            default: vpc.flag("isDefault"),
            dhcp_options_id: vpc.text("dhcpOptionsId"),
            // As in hashicorp/aws, it only filters.
            state: query.state.clone(),
            tags: tags::not_ignored(vpc.pairs("tagSet")),
            instance_tenancy: vpc.text("instanceTenancy"),
            cidr_block_associations: vpc.list("cidrBlockAssociationSet").iter().map(block).collect(),
            ipv6_cidr_block: Some(ipv6_cidr_block),
            ipv6_association_id: Some(ipv6_association_id),
            enable_dns_support,
            enable_dns_hostnames,
            enable_network_address_usage_metrics,
            main_route_table_id: default_id(table, DEFAULT_IDS[1], None)?,
        })
    }
}
