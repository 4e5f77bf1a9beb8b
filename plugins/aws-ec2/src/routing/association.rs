//! `aws_route_table_association`.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::{Ec2, TABLE};

const NOT_FOUND: &[&str] = &["InvalidAssociationID.NotFound"];

/// Makes a subnet, or the traffic that enters through a gateway, use a route table.
#[derive(Schema)]
#[tf(resource = "aws_route_table_association", legacy, timeouts = "create 10m, update 10m, delete 10m")]
#[tf(
    import = "{subnet_id}/{route_table_id}",
    identity = "id, account_id?, region?",
    natural_key = "subnet_id, gateway_id"
)]
pub struct Association {
    /// The association's id, which changes with its table.
    #[tf(computed, key, changes_with = "route_table_id")]
    id: String,
    /// Its region, if that is not the provider's.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The table.
    route_table_id: String,
    /// The subnet.
    #[tf(replace, exactly_one_of = "gateway_id", pattern = "subnet-.+")]
    subnet_id: Option<String>,
    /// The internet gateway or virtual private gateway.
    #[tf(replace)]
    gateway_id: Option<String>,
}

/// EC2 goes on listing those that have ended.
pub fn current(table: &Xml) -> impl Iterator<Item = &Xml> {
    let has_ended = |each: &Xml| ["disassociated", "failed"].contains(&each.text("associationState/state").as_str());
    table.list("associationSet").iter().filter(move |each| !has_ended(each))
}

pub fn end(api: &Ec2, id: &str) -> Result<()> {
    api.call("DisassociateRouteTable", json!({ "AssociationId": id })).gone_on(NOT_FOUND).send().map(drop)
}

/// By its subnet or gateway where that is known, since its id changes whenever its table does.
fn find(api: &Ec2, subnet: &Option<String>, gateway: &Option<String>, id: Option<&String>) -> Result<Option<Xml>> {
    let (filter, member, wanted) = match (subnet, gateway, id) {
        (Some(subnet), ..) => (Some("association.subnet-id"), "subnetId", subnet),
        // Emulators have no filter for this rare kind.
        (_, Some(gateway), _) => (None, "gatewayId", gateway),
        (.., Some(id)) => (Some("association.route-table-association-id"), "routeTableAssociationId", id),
        _ => bail!("an association needs a subnet or a gateway"),
    };
    let tables = api.search(&TABLE, filter.map(|filter| (filter, wanted.as_str())).as_slice())?;
    Ok(tables.iter().flat_map(current).find(|each| each.text(member) == *wanted).cloned())
}

/// A resource that takes a subnet over must not associate it before this one's delete has been read back.
fn lock(subnet: &Option<String>, gateway: &Option<String>) -> Result<()> {
    host::lock(&format!("route table of {}", subnet.as_deref().or(gateway.as_deref()).unwrap_or_default()))
}

impl Resource for Association {
    type Api = Ec2;

    fn create(api: &Ec2, plan: &AssociationPlan) -> Result<AssociationKey> {
        lock(&plan.subnet_id, &plan.gateway_id)?;
        let request =
            json!({ "RouteTableId": plan.route_table_id, "SubnetId": plan.subnet_id, "GatewayId": plan.gateway_id });
        Ok(AssociationKey { id: api.call("AssociateRouteTable", request).send()?.required("associationId")? })
    }

    fn read(api: &Ec2, prior: AssociationPrior) -> Result<Option<Association>> {
        let Some(live) = find(api, &prior.subnet_id, &prior.gateway_id, prior.id.as_ref())? else { return Ok(None) };
        Ok(Some(Association {
            id: live.required("routeTableAssociationId")?,
            region: api.region.clone(),
            route_table_id: live.required("routeTableId")?,
            subnet_id: Some(live.text("subnetId")),
            gateway_id: Some(live.text("gatewayId")),
        }))
    }

    fn delete(api: &Ec2, prior: AssociationPrior) -> Result<()> {
        lock(&prior.subnet_id, &prior.gateway_id)?;
        end(api, &prior.id.unwrap_or_default())
    }

    fn amend(_: &str, schema: &mut schema::Schema) {
        let forms = ["{subnet_id}/{route_table_id}", "{gateway_id}/{route_table_id}"];
        schema.import = forms.iter().flat_map(|form| [format!("{form}@{{region}}"), form.to_string()]).collect();
    }
}

impl Update for Association {
    fn update(api: &Ec2, Change { prior, plan, .. }: &Change<Self>) -> Result<()> {
        let request = json!({ "AssociationId": prior.id, "RouteTableId": plan.route_table_id });
        // An earlier attempt may have ended the old association. The read-back tells.
        http::unless_gone(api.call("ReplaceRouteTableAssociation", request).gone_on(NOT_FOUND).send()).map(drop)
    }
}

impl LookUp for Association {
    fn look_up(api: &Ec2, plan: &AssociationPlan) -> Result<Option<AssociationKey>> {
        let found = find(api, &plan.subnet_id, &plan.gateway_id, None)?;
        found.map(|live| Ok(AssociationKey { id: live.required("routeTableAssociationId")? })).transpose()
    }
}
