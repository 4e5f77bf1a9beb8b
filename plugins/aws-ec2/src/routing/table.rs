//! `aws_route_table`.

use aws_core::Xml;
use aws_core::tags::{self, Tagged};
use tfwasm_sdk::prelude::*;

use super::association;
use super::entry::{self, Destinations, Entry, Target};
use crate::api::{Ec2, TABLE};

/// The routes for some subnets or a gateway.
#[derive(Schema)]
#[tf(resource = "aws_route_table", legacy, import = "{id}@{region}", import = "{id}")]
#[tf(identity = "id, account_id?, region?", timeouts = "create 10m, update 10m, delete 10m")]
pub struct Table {
    /// The table's id.
    #[tf(computed, key, pattern = "rtb-[0-9a-z]+")]
    id: String,
    /// The table's ARN.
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
    /// The virtual private gateways that add their routes to it.
    #[tf(optional, computed, set, min_length = 1)]
    propagating_vgws: Vec<String>,
    /// All its routes but those that AWS adds. With none written, other resources may manage them; `= []` has none.
    #[tf(optional, computed, set, objects, may_be_empty)]
    #[tf(warn_when_removed = "The table keeps those routes. To delete them all, write `route = []`.")]
    route: Vec<InlineRoute>,
    #[tf(flatten)]
    tagged: Tagged,
}

#[derive(Schema)]
struct InlineRoute {
    /// The IPv4 block that it is for.
    cidr_block: Option<String>,
    /// The IPv6 block that it is for.
    #[tf(equivalence = "cidr")]
    ipv6_cidr_block: Option<String>,
    /// The prefix list that it is for.
    destination_prefix_list_id: Option<String>,
    #[tf(flatten)]
    target: Target,
}

impl InlineRoute {
    fn destinations(&self) -> Destinations<'_> {
        [&self.cidr_block, &self.ipv6_cidr_block, &self.destination_prefix_list_id]
    }

    fn read(live: &Xml) -> InlineRoute {
        let [cidr_block, ipv6_cidr_block, destination_prefix_list_id] = entry::destinations_of(live);
        InlineRoute { cidr_block, ipv6_cidr_block, destination_prefix_list_id, target: Target::read(live) }
    }

    /// Whether AWS made it, for the VPC, an endpoint, VPC Lattice, or a service with an interface in this account.
    fn is_of_aws(&self, api: &Ec2, live: &Xml) -> Result<bool> {
        if let Some(id) = &self.target.network_interface_id {
            let reply = match api.call("DescribeNetworkInterfaces", json!({ "NetworkInterfaceId": [id] })).send() {
                // A route outlives its interface, and a policy may deny the call.
                Err(error)
                    if error.has_code("InvalidNetworkInterfaceID.NotFound")
                        || error.has_code("UnauthorizedOperation") =>
                {
                    return Ok(false);
                }
                reply => reply?,
            };
            let interface = reply.at("networkInterfaceSet/item");
            let user = interface.get::<String>("attachment/instanceOwnerId");
            return Ok(user.is_some_and(|user| user != interface.text("ownerId")));
        }
        let is_gateway_endpoint = self.destination_prefix_list_id.is_some() && self.target.vpc_endpoint_id.is_some();
        Ok(self.target.is_local() || is_gateway_endpoint || live.text("gatewayId") == "VpcLattice")
    }
}

fn by_destination(routes: &[InlineRoute]) -> BTreeMap<String, &Target> {
    routes.iter().map(|route| (entry::destination(route.destinations()), &route.target)).collect()
}

/// Sends the difference between two lists of routes. `table` says which destinations have a local route.
fn change_routes(api: &Ec2, table: &Xml, old: &[InlineRoute], new: &[InlineRoute]) -> Result<()> {
    let id = TABLE.id_of(table)?;
    let entry = |destination: &String| Entry { api, table: &id, destination: destination.clone() };
    let (old, new) = (by_destination(old), by_destination(new));
    let held: Vec<InlineRoute> = entry::static_routes(table).map(InlineRoute::read).collect();
    let held = by_destination(&held);
    for (destination, target) in new.iter().filter(|(destination, target)| old.get(*destination) != Some(target)) {
        match held.get(destination) {
            Some(live) if live == target => {}
            Some(live) if live.is_local() || old.contains_key(destination) => entry(destination).redirect(target)?,
            _ if target.is_local() => bail!("The table has no local route for {destination}, and EC2 cannot make one."),
            _ => entry(destination).create(target)?,
        }
    }
    let mut removed = old.iter().filter(|(destination, _)| !new.contains_key(*destination));
    removed.try_for_each(|(destination, target)| entry(destination).delete(target).map(drop))
}

fn change_propagation(api: &Ec2, id: &str, old: &[String], new: &[String]) -> Result<()> {
    for (action, gateways, others) in
        [("EnableVgwRoutePropagation", new, old), ("DisableVgwRoutePropagation", old, new)]
    {
        for gateway in gateways.iter().filter(|gateway| !others.contains(gateway)) {
            api.call(action, json!({ "RouteTableId": id, "GatewayId": gateway })).send()?;
        }
    }
    Ok(())
}

impl Resource for Table {
    type Api = Ec2;

    fn validate(config: &TablePlan, report: &Report) {
        let mut seen = Vec::new();
        for route in config.route.iter().flatten() {
            entry::validate_destination(route.destinations(), ["route"; 3], report);
            route.target.validate("route", report);
            let destination = entry::destination(route.destinations());
            if seen.contains(&destination) && destination != Report::UNKNOWN {
                report.error("route", format!("Two routes have the destination {destination}. Remove one."));
            }
            seen.push(destination);
        }
    }

    fn plan(_: &Ec2, draft: &mut Draft<Self>) -> Result<()> {
        tags::plan(draft);
        Ok(())
    }

    fn create(api: &Ec2, plan: &TablePlan) -> Result<TableKey> {
        let request = json!({
            "VpcId": plan.vpc_id,
            "ClientToken": host::uuid(),
            "TagSpecification": TABLE.tag_specification(&plan.tagged),
        });
        let reply = api.call("CreateRouteTable", request).send()?;
        let key = TableKey { id: TABLE.id_of(reply.at("routeTable"))? };
        Self::checkpoint(&key);
        change_propagation(api, &key.id, &[], plan.propagating_vgws.as_deref().unwrap_or_default())?;
        change_routes(api, reply.at("routeTable"), &[], plan.route.as_deref().unwrap_or_default())?;
        Ok(key)
    }

    fn read(api: &Ec2, prior: TablePrior) -> Result<Option<Table>> {
        let Some(table) = api.find(&TABLE, &prior.id)? else { return Ok(None) };
        let (id, owner_id, known) = (TABLE.id_of(&table)?, table.required("ownerId")?, by_destination(&prior.route));
        let mut routes = Vec::new();
        for live in entry::static_routes(&table) {
            let route = InlineRoute::read(live);
            if known.get(&entry::destination(route.destinations())) == Some(&&route.target)
                || !route.is_of_aws(api, live)?
            {
                routes.push(route);
            }
        }
        Ok(Some(Table {
            arn: api.arn(&TABLE, &owner_id, &id)?,
            id,
            owner_id,
            region: api.region.clone(),
            vpc_id: table.required("vpcId")?,
            propagating_vgws: table.list("propagatingVgwSet").iter().map(|each| each.text("gatewayId")).collect(),
            route: routes,
            tagged: Tagged::read(table.pairs("tagSet"), &prior.tagged),
        }))
    }

    /// As with hashicorp/aws, subnets that still use the table go back to the main one.
    fn delete(api: &Ec2, prior: TablePrior) -> Result<()> {
        let table = api.get(&TABLE, &prior.id)?;
        if association::current(&table).any(|each| each.flag("main")) {
            bail!("{} is its VPC's main route table. Make another the main one first.", prior.id);
        }
        for each in association::current(&table) {
            http::unless_gone(association::end(api, &each.required("routeTableAssociationId")?))?;
        }
        api.delete(&TABLE, "DeleteRouteTable", &prior.id)
    }
}

impl Update for Table {
    fn update(api: &Ec2, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        if changed.propagating_vgws {
            change_propagation(
                api,
                &prior.id,
                &prior.propagating_vgws,
                plan.propagating_vgws.as_deref().unwrap_or_default(),
            )?;
        }
        if changed.route {
            change_routes(api, &api.get(&TABLE, &prior.id)?, &prior.route, plan.route.as_deref().unwrap_or_default())?;
        }
        api.retag(&prior.id, &prior.tagged, &plan.tagged)
    }
}
