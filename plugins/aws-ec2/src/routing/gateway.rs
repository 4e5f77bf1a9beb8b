//! `aws_internet_gateway`.

use std::time::Duration;

use aws_core::tags::{self, Tagged};
use aws_core::{Xml, wait};
use tfwasm_sdk::prelude::*;

use crate::api::{Ec2, GATEWAY};

/// A VPC's way to and from the internet.
#[derive(Schema)]
#[tf(resource = "aws_internet_gateway", legacy, import = "{id}@{region}", import = "{id}")]
#[tf(identity = "id, account_id?, region?", timeouts = "create 20m, update 20m, delete 20m")]
pub struct Gateway {
    /// The gateway's id.
    #[tf(computed, key, pattern = "igw-[0-9a-z]+")]
    id: String,
    /// The gateway's ARN.
    #[tf(computed)]
    arn: String,
    /// The account that owns it.
    #[tf(computed)]
    owner_id: String,
    /// Its region, if that is not the provider's.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The VPC that it is attached to. If this is unset, another resource may attach it.
    #[tf(optional, computed)]
    vpc_id: Option<String>,
    #[tf(flatten)]
    tagged: Tagged,
}

fn attached_to(gateway: &Xml) -> Option<String> {
    let attachment = gateway.list("attachmentSet").iter().find(|each| each.text("state") != "detached");
    attachment.map(|each| each.text("vpcId"))
}

/// A VPC has one gateway, which another resource of the same apply may be about to detach.
fn attach(api: &Ec2, id: &str, vpc: &str) -> Result<()> {
    let is_attached = wait::up_to(Duration::from_secs(2 * 60), &format!("{vpc} to be free of its gateway"), || {
        match api.call("AttachInternetGateway", json!({ "InternetGatewayId": id, "VpcId": vpc })).send() {
            // The host repeats the call, so this may also be the echo of an attempt that worked.
            Err(error)
                if error.has_code("Resource.AlreadyAssociated")
                    || error.message.contains("already has an internet gateway") =>
            {
                Ok(api.find(&GATEWAY, id)?.as_ref().and_then(attached_to).as_deref() == Some(vpc))
            }
            sent => sent.map(|_| true),
        }
    })?;
    let refusal =
        || Error::new(format!("{vpc} already has an internet gateway. Import that one instead.")).at("vpc_id");
    is_attached.then_some(()).ok_or_else(refusal)
}

fn detach(api: &Ec2, id: &str, vpc: &str) -> Result<()> {
    match GATEWAY.about(api.call("DetachInternetGateway", json!({ "InternetGatewayId": id, "VpcId": vpc }))).send() {
        Err(error) if error.has_code("Gateway.NotAttached") || error.has_code("InvalidVpcID.NotFound") => Ok(()),
        sent => sent.map(drop),
    }
}

impl Resource for Gateway {
    type Api = Ec2;

    fn plan(_: &Ec2, draft: &mut Draft<Self>) -> Result<()> {
        tags::plan(draft);
        Ok(())
    }

    fn create(api: &Ec2, plan: &GatewayPlan) -> Result<GatewayKey> {
        let request = json!({ "TagSpecification": GATEWAY.tag_specification(&plan.tagged) });
        let key =
            GatewayKey { id: GATEWAY.id_of(api.call("CreateInternetGateway", request).send()?.at("internetGateway"))? };
        Self::checkpoint(&key);
        plan.vpc_id.iter().try_for_each(|vpc| attach(api, &key.id, vpc))?;
        Ok(key)
    }

    fn read(api: &Ec2, prior: GatewayPrior) -> Result<Option<Gateway>> {
        let Some(gateway) = api.find(&GATEWAY, &prior.id)? else { return Ok(None) };
        let (id, owner_id) = (GATEWAY.id_of(&gateway)?, gateway.required("ownerId")?);
        Ok(Some(Gateway {
            arn: api.arn(&GATEWAY, &owner_id, &id)?,
            id,
            owner_id,
            region: api.region.clone(),
            vpc_id: Some(attached_to(&gateway).unwrap_or_default()),
            tagged: Tagged::read(gateway.pairs("tagSet"), &prior.tagged),
        }))
    }

    fn delete(api: &Ec2, prior: GatewayPrior) -> Result<()> {
        prior.vpc_id.iter().try_for_each(|vpc| detach(api, &prior.id, vpc))?;
        api.delete(&GATEWAY, "DeleteInternetGateway", &prior.id)
    }
}

impl Update for Gateway {
    fn update(api: &Ec2, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        if changed.vpc_id {
            prior.vpc_id.iter().try_for_each(|vpc| detach(api, &prior.id, vpc))?;
            plan.vpc_id.iter().try_for_each(|vpc| attach(api, &prior.id, vpc))?;
        }
        api.retag(&prior.id, &prior.tagged, &plan.tagged)
    }
}
