use serde::Deserialize;
use tfwasm_sdk::prelude::*;

use crate::api::{Cloud, Identified, lock_rules, member, remove};
use crate::compute_rule::{ComputeRule, NovaRule};

/// A security group with its inbound rules, managed through Nova.
#[derive(Schema)]
#[tf(resource = "openstack_compute_secgroup_v2", legacy, import = "{id}", timeouts = "delete 10m")]
#[tf(identity = "id, region?")]
pub struct ComputeGroup {
    /// The group's UUID.
    #[tf(computed, key)]
    id: String,
    /// The region whose Nova holds the group; by default the provider's at the time of the create.
    #[tf(replace, optional, computed)]
    region: Option<String>,
    /// A name, which may repeat.
    #[tf(max_length = 255)]
    name: String,
    /// What the group is for.
    #[tf(max_length = 255)]
    description: String,
    /// The traffic that may come in. With no block at all, the group's rules are left alone.
    #[tf(block, set, optional, computed, may_be_empty)]
    rule: Vec<ComputeRule>,
}

#[derive(Deserialize)]
struct NovaGroup {
    id: String,
    name: String,
    description: Option<String>,
    rules: Vec<NovaRule>,
}

fn body(name: &str, description: &str) -> Json {
    json!({ "security_group": { "name": name, "description": description } })
}

fn fetch(cloud: &Cloud, id: &str) -> Result<NovaGroup> {
    member(cloud.nova.get(path!("/os-security-groups/{}", id)).ok()?, "security_group")
}

/// Nova gives a source group only by its name, which may repeat, so its id comes from Neutron.
fn blocks(cloud: &Cloud, id: &str, rules: Vec<NovaRule>) -> Result<Vec<ComputeRule>> {
    let needs_neutron = rules.iter().any(NovaRule::has_source_group);
    let in_neutron = if needs_neutron { cloud.group(id)?.security_group_rules } else { Vec::new() };
    let block = |rule: NovaRule| {
        let source = in_neutron.iter().find(|same| same.id == rule.id).and_then(|same| same.remote_group_id.clone());
        // Neutron lacks only a rule that was deleted between the two reads.
        (source.is_some() || !rule.has_source_group()).then(|| rule.into_block(id, source))
    };
    Ok(rules.into_iter().filter_map(block).collect())
}

/// Adds before it deletes, so that traffic which both the old and the new rules admit is never cut off.
/// It reads first even in a create, because a cloud may give new groups inbound rules. An update leaves alone
/// a rule that is not among the `prior` ones, which another tool has added since the plan.
fn set_rules(cloud: &Cloud, id: &str, prior: Option<&[ComputeRule]>, plan: &ComputeGroupPlan) -> Result<()> {
    let Some(wanted) = plan.rule.as_deref().filter(|rules| !rules.is_empty()) else { return Ok(()) };
    lock_rules(id)?;
    let live = &blocks(cloud, id, fetch(cloud, id)?.rules)?;
    let is_among = |rule: &ComputeRule, rules: &[ComputeRule]| rules.iter().any(|other| other.means(rule, id));
    for rule in wanted.iter().filter(|rule| !is_among(rule, live)) {
        cloud.nova.post("/os-security-group-rules").json(&rule.request(id)).ok()?;
    }
    let mut unwanted =
        live.iter().filter(|rule| !is_among(rule, wanted) && prior.is_none_or(|prior| is_among(rule, prior)));
    unwanted.try_for_each(|rule| remove(cloud.nova.delete(path!("/os-security-group-rules/{}", rule.id))))
}

impl Resource for ComputeGroup {
    type Api = Cloud;

    fn validate(config: &ComputeGroupPlan, report: &Report) {
        let rules = config.rule.as_deref().unwrap_or_default();
        let faults = rules.iter().enumerate().filter_map(|(index, rule)| rule.fault(&rules[..index]));
        faults.for_each(|fault| report.error("rule", fault));
    }

    fn create(cloud: &Cloud, plan: &ComputeGroupPlan) -> Result<ComputeGroupKey> {
        let namesakes = || {
            let all: Vec<NovaGroup> = member(cloud.nova.get("/os-security-groups").ok()?, "security_groups")?;
            Ok(all.into_iter().filter(|group| group.name == plan.name).map(|group| group.id).collect())
        };
        let request = cloud.nova.post("/os-security-groups").json(&body(&plan.name, &plan.description));
        let make = || Ok(member::<Identified>(request.ok()?, "security_group")?.id);
        let key = ComputeGroupKey { id: host::create_among(&plan.name, namesakes, make)? };
        Self::checkpoint(&key);
        set_rules(cloud, &key.id, None, plan)?;
        Ok(key)
    }

    fn read(cloud: &Cloud, prior: ComputeGroupPrior) -> Result<Option<ComputeGroup>> {
        let NovaGroup { id, name, description, rules } = fetch(cloud, &prior.id)?;
        let mut rule = blocks(cloud, &id, rules)?;
        for live in &mut rule {
            if let Some(known) = prior.rule.iter().find(|known| known.means(live, &id)) {
                live.spell_like(known);
            }
        }
        Ok(Some(ComputeGroup {
            id,
            region: cloud.region.clone(),
            name,
            description: description.unwrap_or_default(),
            rule,
        }))
    }

    fn delete(cloud: &Cloud, prior: ComputeGroupPrior) -> Result<()> {
        remove(cloud.nova.delete(path!("/os-security-groups/{}", prior.id)))
    }
}

impl Update for ComputeGroup {
    fn update(cloud: &Cloud, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        if changed.name || changed.description {
            // Nova demands both.
            let live = fetch(cloud, &prior.id)?;
            let name = if changed.name { &plan.name } else { &live.name };
            let description =
                if changed.description { &plan.description } else { &live.description.unwrap_or_default() };
            cloud.nova.put(path!("/os-security-groups/{}", prior.id)).json(&body(name, description)).ok()?;
        }
        if changed.rule { set_rules(cloud, &prior.id, Some(&prior.rule), plan) } else { Ok(()) }
    }
}
