use std::collections::BTreeSet;

use tfwasm_sdk::prelude::*;

use crate::api::{Cloud, Identified, lock_rules, member, remove, wrapped};

/// A Neutron security group. Its rules are resources of their own.
#[derive(Schema)]
#[tf(resource = "openstack_networking_secgroup_v2", legacy, import = "{id}", timeouts = "delete 10m")]
#[tf(identity = "id, region?")]
pub struct Group {
    /// The group's UUID.
    #[tf(computed, key)]
    id: String,
    /// The region whose Neutron holds the group; by default the provider's at the time of the create.
    #[tf(replace, optional, computed)]
    region: Option<String>,
    /// A name, which may repeat.
    #[tf(max_length = 255)]
    name: String,
    /// What the group is for.
    #[tf(optional, computed, max_length = 255)]
    description: Option<String>,
    /// The project that owns the group. Only an administrator may name another than the login's.
    #[tf(replace, optional, computed)]
    tenant_id: String,
    /// Whether to delete the rules that a new group comes with, which let all traffic out. A change replaces the
    /// group, unless it is to `true` and the group has none of them, as after an import.
    #[tf(unreturned)]
    delete_default_rules: Option<bool>,
    /// Whether replies to permitted traffic pass without a rule of their own. Neutron's default is true.
    #[tf(optional, computed)]
    stateful: Option<bool>,
    /// The tags that this configuration manages. Tags added by other means are kept.
    #[tf(set, min_length = 1, max_length = 255)]
    tags: Vec<String>,
    /// Every tag that the group has.
    #[tf(computed, set, may_be_empty, changes_with = "tags")]
    all_tags: Vec<String>,
}

fn set_tags(cloud: &Cloud, id: &str, tags: BTreeSet<&String>) -> Result<()> {
    cloud.neutron.put(path!("/security-groups/{}/tags", id)).json(&json!({ "tags": tags })).ok().map(drop)
}

impl Resource for Group {
    type Api = Cloud;

    fn plan(cloud: &Cloud, draft: &mut Draft<Self>) -> Result<()> {
        let Some(prior) = draft.prior.as_ref().filter(|_| draft.changed.delete_default_rules) else { return Ok(()) };
        // Only the rules that Neutron makes itself have no description, not even an empty one.
        let is_met = draft.plan.delete_default_rules == Some(true)
            && cloud.group(&prior.id)?.security_group_rules.iter().all(|rule| rule.description.is_some());
        if !is_met {
            draft.replace("delete_default_rules");
        }
        Ok(())
    }

    fn create(cloud: &Cloud, plan: &GroupPlan) -> Result<GroupKey> {
        let fields = json!({
            "name": plan.name, "description": plan.description, "project_id": plan.tenant_id, "stateful": plan.stateful,
        });
        let request = cloud.neutron.post("/security-groups").json(&wrapped("security_group", fields));
        let make = || Ok(member::<Identified>(request.ok()?, "security_group")?.id);
        let key = GroupKey { id: host::create_among(&plan.name, || cloud.groups_named(&plan.name), make)? };
        Self::checkpoint(&key);
        if plan.delete_default_rules == Some(true) {
            lock_rules(&key.id)?;
            cloud.group(&key.id)?.security_group_rules.iter().try_for_each(|rule| cloud.delete_rule(&rule.id))?;
        }
        if !plan.tags.is_empty() {
            set_tags(cloud, &key.id, plan.tags.iter().collect())?;
        }
        Ok(key)
    }

    fn read(cloud: &Cloud, prior: GroupPrior) -> Result<Option<Group>> {
        let live = cloud.group(&prior.id)?;
        let is_import = prior.name.is_none();
        Ok(Some(Group {
            id: live.id,
            region: cloud.region.clone(),
            name: live.name,
            description: live.description,
            tenant_id: live.project_id.or(live.tenant_id).unwrap_or_default(),
            delete_default_rules: None,
            stateful: live.stateful,
            tags: live.tags.iter().filter(|tag| is_import || prior.tags.contains(tag)).cloned().collect(),
            all_tags: live.tags,
        }))
    }

    fn delete(cloud: &Cloud, prior: GroupPrior) -> Result<()> {
        remove(cloud.neutron.delete(path!("/security-groups/{}", prior.id)))
    }
}

impl Update for Group {
    fn update(cloud: &Cloud, change @ Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        // Neutron refuses some fields even unchanged: the default group's name, or `stateful` while ports use it.
        let fields = change.patch().only(&["name", "description", "stateful"]).clearing_with_zeros();
        if !fields.is_empty() {
            let request = cloud.neutron.put(path!("/security-groups/{}", prior.id));
            request.json(&json!({ "security_group": fields })).ok()?;
        }
        if changed.tags {
            let live = cloud.group(&prior.id)?;
            let foreign = live.tags.iter().filter(|tag| !prior.tags.contains(tag));
            set_tags(cloud, &prior.id, foreign.chain(&plan.tags).collect())?;
        }
        Ok(())
    }
}
