//! `aws_route`.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema::{self, Mode};

use super::entry::{self, Destinations, Entry, Target};
use crate::api::Ec2;

const DESTINATIONS: [&str; 3] = ["destination_cidr_block", "destination_ipv6_cidr_block", "destination_prefix_list_id"];

/// One route of a table. The table must have no `route` blocks of its own.
#[derive(Schema)]
#[tf(resource = "aws_route", legacy, timeouts = "create 10m, update 10m, delete 10m")]
#[tf(import = "{route_table_id}_{destination}@{region}", import = "{route_table_id}_{destination}")]
#[tf(
    identity = "route_table_id, destination_cidr_block?, destination_ipv6_cidr_block?, destination_prefix_list_id?, account_id?, region?"
)]
#[tf(natural_key = "route_table_id, destination_cidr_block, destination_ipv6_cidr_block, destination_prefix_list_id")]
pub struct Route {
    /// The table's id, and a hash of the destination.
    #[tf(computed, key)]
    id: String,
    /// Its region, if that is not the provider's.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The table.
    #[tf(replace, pattern = "rtb-[0-9a-z]+")]
    route_table_id: String,
    /// The IPv4 block that it is for.
    #[tf(replace)]
    destination_cidr_block: Option<String>,
    /// The IPv6 block that it is for.
    #[tf(replace, equivalence = "cidr")]
    destination_ipv6_cidr_block: Option<String>,
    /// The prefix list that it is for.
    #[tf(replace)]
    destination_prefix_list_id: Option<String>,
    #[tf(flatten)]
    target: Target,
    /// The instance that has the target's network interface.
    #[tf(computed, volatile)]
    instance_id: Option<String>,
    /// The account that owns that instance.
    #[tf(computed, volatile)]
    instance_owner_id: Option<String>,
    /// How it was made: `CreateRoute`, or `CreateRouteTable` for a local route.
    #[tf(computed)]
    origin: Option<String>,
    /// `active`, or `blackhole` while its target is missing.
    #[tf(computed, volatile)]
    state: Option<String>,
}

impl RoutePlan {
    fn destinations(&self) -> Destinations<'_> {
        [&self.destination_cidr_block, &self.destination_ipv6_cidr_block, &self.destination_prefix_list_id]
    }

    fn entry<'a>(&'a self, api: &'a Ec2) -> Entry<'a> {
        Entry { api, table: &self.route_table_id, destination: entry::destination(self.destinations()) }
    }

    /// As hashicorp/aws makes it.
    fn key(&self) -> RouteKey {
        let hash = crc32fast::hash(entry::destination(self.destinations()).as_bytes());
        RouteKey { id: format!("r-{}{hash}", self.route_table_id) }
    }
}

impl Resource for Route {
    type Api = Ec2;

    fn validate(config: &RoutePlan, report: &Report) {
        entry::validate_destination(config.destinations(), DESTINATIONS, report);
        config.target.validate("", report);
    }

    fn create(api: &Ec2, plan: &RoutePlan) -> Result<RouteKey> {
        if plan.target.is_local() {
            return Err(Error::new("A local route comes with its table, and can only be imported.").at("gateway_id"));
        }
        host::lock(&plan.key().id)?;
        plan.entry(api).create(&plan.target)?;
        Ok(plan.key())
    }

    fn read(api: &Ec2, prior: RoutePrior) -> Result<Option<Route>> {
        let known = RoutePlan::from_value(&prior.to_value())?;
        let Some(live) = known.entry(api).find()? else { return Ok(None) };
        let [destination_cidr_block, destination_ipv6_cidr_block, destination_prefix_list_id] =
            entry::destinations_of(&live);
        Ok(Some(Route {
            id: prior.id.unwrap_or_else(|| known.key().id),
            region: api.region.clone(),
            route_table_id: prior.route_table_id,
            destination_cidr_block,
            destination_ipv6_cidr_block,
            destination_prefix_list_id,
            target: Target::read(&live),
            instance_id: Some(live.text("instanceId")),
            instance_owner_id: Some(live.text("instanceOwnerId")),
            origin: Some(live.text("origin")),
            state: Some(live.text("state")),
        }))
    }

    fn delete(api: &Ec2, prior: RoutePrior) -> Result<()> {
        let known = RoutePlan::from_value(&prior.to_value())?;
        // A resource that takes the destination over must not fill it before this delete has been read back.
        host::lock(&known.key().id)?;
        if !known.entry(api).delete(&known.target)? {
            host::leave_in_place();
        }
        Ok(())
    }

    fn import(_: &Ec2, mut parsed: Value) -> Result<Value> {
        if let Some(destination) = parsed.take("destination").as_str() {
            let kind = [".", ":", "pl-"].iter().position(|mark| destination.contains(mark));
            let Some(kind) = kind else { bail!("the destination {destination:?} is no CIDR block or prefix list") };
            parsed.set(DESTINATIONS[kind], destination);
        }
        Ok(parsed)
    }

    fn amend(_: &str, schema: &mut schema::Schema) {
        if let Some(interface) = schema.attributes.get_mut("network_interface_id") {
            (interface.mode, interface.may_be_empty, interface.volatile) = (Mode::OptionalComputed, true, true);
        }
    }
}

impl Update for Route {
    fn update(api: &Ec2, Change { plan, .. }: &Change<Self>) -> Result<()> {
        plan.entry(api).redirect(&plan.target)
    }
}

impl LookUp for Route {
    fn look_up(api: &Ec2, plan: &RoutePlan) -> Result<Option<RouteKey>> {
        Ok(plan.entry(api).find()?.map(|_| plan.key()))
    }
}
