use google_core::deletion::Deletion;
use google_core::json::{Members, overlaid, without_nulls};
use google_core::labels::{self, Labelled};
use google_core::{NAME, links};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::{Zone, is_built_in};
use crate::unsupported;

/// The default quota of deletions in one change is 1,000, and older projects have 100.
const DELETIONS_PER_CHANGE: usize = 100;

/// A Cloud DNS zone: the records of one domain.
#[derive(Schema)]
#[tf(resource = "google_dns_managed_zone", legacy, natural_key = "project, name")]
#[tf(import = "projects/{project}/managedZones/{name}", import = "{project}/{name}", import = "{name}")]
#[tf(identity = "name, project?", identity_version = 1, timeouts = "create 20m, update 20m, delete 20m")]
pub struct ManagedZone {
    /// `projects/PROJECT/managedZones/NAME`.
    #[tf(computed, key)]
    id: String,
    /// The project that owns the zone.
    #[tf(computed, keep_unset, replace, default_from = "project")]
    project: String,
    /// The zone's name within the project.
    #[tf(replace, pattern = NAME)]
    name: String,
    /// The domain, ending in a dot.
    #[tf(replace, equivalence = "case", pattern = r".*\.")]
    dns_name: String,
    /// A note for people, which may not be empty.
    #[tf(default = "Managed by Terraform")]
    description: String,
    /// Whether the internet sees the zone, or only chosen networks.
    #[tf(replace, default = "public", one_of = "public, private", equivalence = "case")]
    visibility: String,
    /// Who sees a private zone.
    #[tf(block)]
    private_visibility_config: Option<Audience>,
    /// Whether a destroy first deletes the record sets that the zone still has.
    #[tf(default = false, local)]
    force_destroy: bool,
    #[tf(flatten)]
    labels: Labelled,
    #[tf(flatten)]
    deletion: Deletion,
    /// Google's number for the zone.
    #[tf(computed)]
    managed_zone_id: Option<i64>,
    /// The servers to delegate the domain to.
    #[tf(computed)]
    name_servers: Vec<String>,
    /// When the zone was made, in RFC 3339 form.
    #[tf(computed)]
    creation_time: String,
}

#[derive(Schema)]
struct Audience {
    /// The networks that resolve the zone's names.
    #[tf(block, set)]
    networks: Vec<Network>,
}

#[derive(Schema)]
struct Network {
    /// The network's `id` or link.
    #[tf(equivalence = "reference")]
    network_url: String,
}

fn networks(plan: &ManagedZonePlan) -> Vec<Json> {
    let link = |network: &Network| links::path(&network.network_url, &plan.project, "global/networks");
    let networks = plan.private_visibility_config.iter().flat_map(|audience| &audience.networks);
    networks.map(|network| json!({ "networkUrl": format!("{}{}", links::COMPUTE, link(network)) })).collect()
}

impl Resource for ManagedZone {
    type Api = Zone;

    fn amend(_: &str, schema: &mut schema::Schema) {
        unsupported::of_managed_zone(schema);
    }

    fn validate(config: &ManagedZonePlan, report: &Report) {
        if config.description.is_empty() {
            report.error("description", "`description` may not be empty. Leave it out to get the default.");
        }
        let mut networks = config.private_visibility_config.iter().flat_map(|audience| &audience.networks);
        if networks.any(|network| network.network_url.is_empty()) {
            report.error(
                "private_visibility_config",
                "A `network_url` is blank. Name a network, or leave its block out.",
            );
        }
    }

    fn plan(_: &Zone, draft: &mut Draft<Self>) -> Result<()> {
        labels::plan(draft);
        Ok(())
    }

    fn create(zone: &Zone, plan: &ManagedZonePlan) -> Result<ManagedZoneKey> {
        zone.create(&without_nulls(json!({
            "name": plan.name,
            "dnsName": plan.dns_name,
            "description": plan.description,
            "visibility": plan.visibility.to_lowercase(),
            "labels": plan.labels.terraform_labels,
            "privateVisibilityConfig": plan.private_visibility_config.as_ref().map(|_| json!({ "networks": networks(plan) })),
        })))?;
        Ok(ManagedZoneKey { id: zone.id() })
    }

    fn read(zone: &Zone, prior: ManagedZonePrior) -> Result<Option<Self>> {
        let Some(live) = zone.find()? else { return Ok(None) };
        let networks = live["privateVisibilityConfig"].items("networks").iter();
        let networks: Vec<_> = networks.map(|network| Network { network_url: network.text("networkUrl") }).collect();
        let has_audience = !networks.is_empty() || prior.private_visibility_config.is_some();
        Ok(Some(ManagedZone {
            id: zone.id(),
            project: prior.project,
            name: live.text("name"),
            dns_name: live.text("dnsName"),
            description: live.text("description"),
            visibility: live.optional("visibility").unwrap_or_else(|| "public".into()),
            private_visibility_config: has_audience.then_some(Audience { networks }),
            force_destroy: prior.force_destroy.unwrap_or_default(),
            labels: Labelled::read(&live, &prior.labels),
            deletion: prior.deletion,
            managed_zone_id: live.number("id"),
            name_servers: live.texts("nameServers"),
            creation_time: live.text("creationTime"),
        }))
    }

    fn delete(zone: &Zone, prior: ManagedZonePrior) -> Result<()> {
        prior.deletion.permit(|| {
            if prior.force_destroy == Some(true) {
                let (live, mut sets) = (zone.get()?, zone.all_sets()?);
                sets.retain(|set| !is_built_in(&set.text("name"), &set.text("type"), &live));
                for batch in sets.chunks(DELETIONS_PER_CHANGE) {
                    // A set that another has just deleted fails its batch, and says nothing of the zone.
                    let change = http::unless_gone(zone.change(batch, &[]))?;
                    change.map_or(Ok(()), |change| zone.publish(&change))?;
                }
            }
            zone.delete()
        })
    }
}

impl Update for ManagedZone {
    fn update(zone: &Zone, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        let live = zone.get()?;
        let mut changes = json!({ "labels": plan.labels.onto(&live, &prior.labels) });
        if changed.description {
            changes["description"] = json!(plan.description);
        }
        if changed.private_visibility_config {
            let audience = overlaid(&live["privateVisibilityConfig"], json!({ "networks": networks(plan) }));
            changes["privateVisibilityConfig"] = audience;
        }
        zone.replace(&overlaid(&live, changes))
    }
}

impl LookUp for ManagedZone {
    fn look_up(zone: &Zone, _: &ManagedZonePlan) -> Result<Option<ManagedZoneKey>> {
        Ok(zone.find()?.map(|_| ManagedZoneKey { id: zone.id() }))
    }
}
