pub mod legacy_rule;
mod permissions;
mod rule;
pub mod vpc_rule;

use aws_core::Xml;
use aws_core::tags::{self, Tagged};
use tfwasm_sdk::prelude::*;

use self::permissions::{EGRESS, INGRESS, Permissions};
use self::rule::Rule;
use crate::api::{Ec2, GROUP, VPC};
use crate::interfaces;

/// A firewall for network interfaces. It starts with no rules: the one that allows all outgoing traffic is revoked.
#[derive(Schema)]
#[tf(resource = "aws_security_group", legacy, version = 1, import = "{id}@{region}", import = "{id}")]
#[tf(identity = "id, account_id?, region?", natural_key = "name", timeouts = "create 10m, delete 60m")]
pub struct SecurityGroup {
    /// The group's id.
    #[tf(computed, key, pattern = "sg-[0-9a-z]+")]
    id: String,
    /// The group's ARN.
    #[tf(computed)]
    arn: String,
    /// The account that owns it.
    #[tf(computed)]
    owner_id: String,
    /// Its region, if that is not the provider's.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// Its name, which is unique in the VPC. One is made up if it is not set.
    #[tf(
        generate = "terraform-",
        prefix_from = "name_prefix",
        replace,
        max_length = 255,
        conflicts_with = "name_prefix"
    )]
    name: String,
    /// The start of a made-up name.
    #[tf(optional, computed, replace, max_length = 229)]
    name_prefix: Option<String>,
    /// What it is for. EC2 cannot change this, so a change replaces the group.
    #[tf(default = "Managed by Terraform", replace, max_length = 255)]
    description: String,
    /// Its VPC, or else the region's default one.
    #[tf(optional, computed, replace)]
    vpc_id: String,
    /// All the incoming traffic that it allows. With none written, other resources may manage it; `= []` allows none.
    #[tf(optional, computed, set, objects, may_be_empty)]
    #[tf(warn_when_removed = "The group keeps those rules. To revoke them all, write `ingress = []`.")]
    ingress: Vec<Rule>,
    /// All the outgoing traffic that it allows, in the same way as `ingress`.
    #[tf(optional, computed, set, objects, may_be_empty)]
    #[tf(warn_when_removed = "The group keeps those rules. To revoke them all, write `egress = []`.")]
    egress: Vec<Rule>,
    /// Whether deleting it first revokes its rules, and other groups' rules that name it.
    #[tf(default = false, local)]
    revoke_rules_on_delete: bool,
    #[tf(flatten)]
    tagged: Tagged,
}

impl Resource for SecurityGroup {
    type Api = Ec2;

    fn validate(config: &SecurityGroupPlan, report: &Report) {
        for (path, name) in [("name", Some(&config.name)), ("name_prefix", config.name_prefix.as_ref())] {
            if name.is_some_and(|name| name.starts_with("sg-")) {
                report.error(path, "EC2 keeps `sg-` for ids. Begin the name with something else.");
            }
        }
        rule::validate(report, "ingress", config.ingress.as_deref().unwrap_or_default());
        rule::validate(report, "egress", config.egress.as_deref().unwrap_or_default());
    }

    fn plan(_: &Ec2, draft: &mut Draft<SecurityGroup>) -> Result<()> {
        tags::plan(draft);
        rule::plan(draft, "ingress")?;
        rule::plan(draft, "egress")
    }

    fn create(api: &Ec2, plan: &SecurityGroupPlan) -> Result<SecurityGroupKey> {
        let request = json!({
            "GroupName": plan.name,
            "GroupDescription": plan.description,
            "VpcId": plan.vpc_id,
            "TagSpecification": GROUP.tag_specification(&plan.tagged),
        });
        let key = SecurityGroupKey { id: api.call("CreateSecurityGroup", request).send()?.required("groupId")? };
        Self::checkpoint(&key);
        permissions::revoke_defaults(api, &key.id)?;
        for (direction, rules) in [(EGRESS, &plan.egress), (INGRESS, &plan.ingress)] {
            direction.authorize(api, &key.id, &Permissions::wanted(rules.as_deref().unwrap_or_default(), &key.id))?;
        }
        Ok(key)
    }

    fn read(api: &Ec2, prior: SecurityGroupPrior) -> Result<Option<SecurityGroup>> {
        let Some(group) = api.find(&GROUP, &prior.id)? else { return Ok(None) };
        let (id, owner_id, name) =
            (group.required("groupId")?, group.required("ownerId")?, group.required("groupName")?);
        Ok(Some(SecurityGroup {
            arn: api.arn(&GROUP, &owner_id, &id)?,
            owner_id,
            region: api.region.clone(),
            name_prefix: Some(aws_core::name_prefix(&name)),
            name,
            description: group.text("groupDescription"),
            vpc_id: group.required("vpcId")?,
            ingress: Permissions::held(&group, &INGRESS).into_rules(&id, prior.ingress),
            egress: Permissions::held(&group, &EGRESS).into_rules(&id, prior.egress),
            revoke_rules_on_delete: false,
            tagged: Tagged::read(group.pairs("tagSet"), &prior.tagged),
            id,
        }))
    }

    fn delete(api: &Ec2, prior: SecurityGroupPrior) -> Result<()> {
        if prior.revoke_rules_on_delete == Some(true) {
            // Groups that name each other would race to revoke the same rules.
            host::lock("revoking rules")?;
            let group = api.get(&GROUP, &prior.id)?;
            for direction in [INGRESS, EGRESS] {
                direction.revoke(api, &prior.id, &Permissions::held(&group, &direction))?;
                direction.revoke_references(api, &prior.id)?;
            }
        }
        interfaces::delete_owner(api, &GROUP, "DeleteSecurityGroup", &prior.id, "group-id")
    }
}

impl Update for SecurityGroup {
    fn update(api: &Ec2, Change { prior, plan, changed, .. }: &Change<SecurityGroup>) -> Result<()> {
        if changed.ingress || changed.egress {
            let group = api.get(&GROUP, &prior.id)?;
            for (direction, is_changed, old, new) in [
                (INGRESS, changed.ingress, &prior.ingress, &plan.ingress),
                (EGRESS, changed.egress, &prior.egress, &plan.egress),
            ] {
                if is_changed {
                    direction.change(api, &group, old, new.as_deref().unwrap_or_default())?;
                }
            }
        }
        api.retag(&prior.id, &prior.tagged, &plan.tagged)
    }
}

/// `vpc_id` is not in the natural key, since the host would not look up a group that leaves it to the API.
impl LookUp for SecurityGroup {
    fn look_up(api: &Ec2, plan: &SecurityGroupPlan) -> Result<Option<SecurityGroupKey>> {
        let vpc = match &plan.vpc_id {
            Some(id) => Some(id.clone()),
            None => api.search(&VPC, &[("is-default", "true")])?.first().map(|vpc| vpc.text("vpcId")),
        };
        let Some(vpc) = vpc else { return Ok(None) };
        // A `*` in the name is a wildcard to the filter.
        let is_named = |group: &Xml| group.text("groupName") == plan.name;
        let found = api.id_where(&GROUP, &[("vpc-id", &vpc), ("group-name", &plan.name)], is_named)?;
        Ok(found.map(|id| SecurityGroupKey { id }))
    }
}
