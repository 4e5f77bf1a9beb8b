//! A route as EC2 has it, whether `aws_route` or a table's `route` block manages it.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use crate::api::{Ec2, TABLE};
use crate::blocks::{self, Family};

/// The gateway of the routes that a table has for its own VPC. They can be redirected, but not made or deleted.
pub const LOCAL: &str = "local";

/// Where a route leads: exactly one of these.
#[derive(Schema, Clone, Default, PartialEq)]
pub struct Target {
    /// A carrier gateway in a Wavelength Zone.
    carrier_gateway_id: Option<String>,
    /// A Cloud WAN core network.
    core_network_arn: Option<String>,
    /// An egress-only internet gateway.
    egress_only_gateway_id: Option<String>,
    /// An internet gateway, a virtual private gateway, or `local`.
    gateway_id: Option<String>,
    /// An Outpost's local gateway.
    local_gateway_id: Option<String>,
    /// A NAT gateway.
    nat_gateway_id: Option<String>,
    /// A network interface.
    pub network_interface_id: Option<String>,
    /// A transit gateway.
    transit_gateway_id: Option<String>,
    /// The endpoint of a Gateway Load Balancer.
    pub vpc_endpoint_id: Option<String>,
    /// A peering connection.
    vpc_peering_connection_id: Option<String>,
}

impl Target {
    pub fn read(route: &Xml) -> Target {
        // EC2 reports an endpoint as a gateway.
        let gateway: Option<String> = route.get("gatewayId");
        let is_endpoint = gateway.as_ref().is_some_and(|id| id.starts_with("vpce-"));
        Target {
            carrier_gateway_id: route.get("carrierGatewayId"),
            core_network_arn: route.get("coreNetworkArn"),
            egress_only_gateway_id: route.get("egressOnlyInternetGatewayId"),
            gateway_id: gateway.clone().filter(|_| !is_endpoint),
            local_gateway_id: route.get("localGatewayId"),
            nat_gateway_id: route.get("natGatewayId"),
            network_interface_id: route.get("networkInterfaceId"),
            transit_gateway_id: route.get("transitGatewayId"),
            vpc_endpoint_id: gateway.filter(|_| is_endpoint),
            vpc_peering_connection_id: route.get("vpcPeeringConnectionId"),
        }
    }

    pub fn is_local(&self) -> bool {
        self.gateway_id.as_deref() == Some(LOCAL)
    }

    fn parameters(&self) -> Json {
        json!({
            "CarrierGatewayId": self.carrier_gateway_id,
            "CoreNetworkArn": self.core_network_arn,
            "EgressOnlyInternetGatewayId": self.egress_only_gateway_id,
            "GatewayId": self.gateway_id.as_ref().filter(|_| !self.is_local()),
            "LocalTarget": self.is_local().then_some(true),
            "LocalGatewayId": self.local_gateway_id,
            "NatGatewayId": self.nat_gateway_id,
            "NetworkInterfaceId": self.network_interface_id,
            "TransitGatewayId": self.transit_gateway_id,
            "VpcEndpointId": self.vpc_endpoint_id,
            "VpcPeeringConnectionId": self.vpc_peering_connection_id,
        })
    }

    pub fn validate(&self, path: &str, report: &Report) {
        let fields = self.to_value();
        if !is_exactly_one(fields.entries().values().map(Value::as_str)) {
            let names: Vec<&str> = fields.entries().keys().map(String::as_str).collect();
            report.error(path, format!("A route needs exactly one target: {}.", names.join(", ")));
        }
        if self.gateway_id.as_ref().is_some_and(|id| id.starts_with("vpce-")) {
            report.error(path, "Name an endpoint in `vpc_endpoint_id`, not in `gateway_id`.");
        }
        if self.gateway_id.as_ref().is_some_and(|id| id.starts_with("nat-")) {
            report.error(path, "Name a NAT gateway in `nat_gateway_id`, not in `gateway_id`.");
        }
    }
}

/// A value that is not known yet may turn out to be set or not.
fn is_exactly_one<'a>(values: impl Iterator<Item = Option<&'a str>>) -> bool {
    let set: Vec<&str> = values.flatten().collect();
    !set.is_empty() && set.iter().filter(|value| **value != Report::UNKNOWN).count() <= 1
}

/// An IPv4 block, an IPv6 block and a prefix list, of which a route has one.
pub type Destinations<'a> = [&'a Option<String>; 3];

/// As EC2 spells it.
pub fn destination(destinations: Destinations) -> String {
    destinations.into_iter().flatten().next().map(|given| blocks::canonical(given)).unwrap_or_default()
}

/// `paths` are those of the three arguments.
pub fn validate_destination(destinations: Destinations, paths: [&str; 3], report: &Report) {
    if !is_exactly_one(destinations.iter().map(|given| given.as_deref())) {
        report.error(paths[0], "A route needs exactly one destination: an IPv4 block, an IPv6 block or a prefix list.");
    }
    let [ipv4, ipv6, list] = destinations;
    ipv4.iter().for_each(|block| blocks::check(report, paths[0], block, Family::V4, 0..=32));
    ipv6.iter().for_each(|block| blocks::check(report, paths[1], block, Family::V6, 0..=128));
    if list.as_ref().is_some_and(|id| !id.starts_with("pl-") && id != Report::UNKNOWN) {
        report.error(paths[2], "The id of a prefix list starts with `pl-`.");
    }
}

pub fn destinations_of(route: &Xml) -> [Option<String>; 3] {
    ["destinationCidrBlock", "destinationIpv6CidrBlock", "destinationPrefixListId"].map(|name| route.get(name))
}

/// A table's routes, less those that a gateway has propagated, which may repeat a destination.
pub fn static_routes(table: &Xml) -> impl Iterator<Item = &Xml> {
    table.list("routeSet").iter().filter(|route| route.text("origin") != "EnableVgwRoutePropagation")
}

/// The place for one route.
pub struct Entry<'a> {
    pub api: &'a Ec2,
    pub table: &'a str,
    pub destination: String,
}

impl Entry<'_> {
    pub fn find(&self) -> Result<Option<Xml>> {
        let Some(table) = self.api.find(&TABLE, self.table)? else { return Ok(None) };
        Ok(static_routes(&table)
            .find(|route| destination(destinations_of(route).each_ref()) == self.destination)
            .cloned())
    }

    fn send(&self, action: &'static str, mut parameters: Json) -> Result<()> {
        let name = match &self.destination {
            list if list.starts_with("pl-") => "DestinationPrefixListId",
            block if block.contains(':') => "DestinationIpv6CidrBlock",
            _ => "DestinationCidrBlock",
        };
        parameters[name] = self.destination.as_str().into();
        parameters["RouteTableId"] = self.table.into();
        self.api.call(action, parameters).send().map(drop)
    }

    pub fn create(&self, target: &Target) -> Result<()> {
        match self.send("CreateRoute", target.parameters()) {
            // The host repeats the call, so this may be the echo of an attempt that worked.
            Err(error) if error.has_code("RouteAlreadyExists") => {
                self.find()?.filter(|route| Target::read(route) == *target).map(drop).ok_or(error)
            }
            created => created,
        }
    }

    pub fn redirect(&self, target: &Target) -> Result<()> {
        self.send("ReplaceRoute", target.parameters())
    }

    /// False for a local route, which stays, and leads to its VPC again.
    pub fn delete(&self, target: &Target) -> Result<bool> {
        if target.is_local() {
            return Ok(false);
        }
        match self.send("DeleteRoute", json!({})) {
            Err(error) if error.has_code("InvalidRoute.NotFound") || error.has_code("InvalidRouteTableID.NotFound") => {
                Ok(true)
            }
            Err(error) if error.message.contains("cannot remove local route") => {
                self.redirect(&Target { gateway_id: Some(LOCAL.into()), ..Target::default() }).map(|()| false)
            }
            deleted => deleted.map(|()| true),
        }
    }
}
