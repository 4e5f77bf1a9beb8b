use google_core::deletion::Deletion;
use google_core::json::{Members, overlaid};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::Zone;
use crate::{rrdata, unsupported};

/// About half a minute.
const VACANCY_LOOKS: u32 = 10;

/// All the records of one name and type in a managed zone.
#[derive(Schema)]
#[tf(resource = "google_dns_record_set", legacy, natural_key = "project, managed_zone, name, type")]
#[tf(import = "projects/{project}/managedZones/{managed_zone}/rrsets/{name}/{type}")]
#[tf(import = "{project}/{managed_zone}/{name}/{type}", import = "{managed_zone}/{name}/{type}")]
#[tf(identity = "managed_zone, name, type, project?", identity_version = 1)]
pub struct RecordSet {
    /// `projects/PROJECT/managedZones/ZONE/rrsets/NAME/TYPE`.
    #[tf(computed, key, changes_with = "type")]
    id: String,
    /// The project that owns the zone.
    #[tf(computed, keep_unset, replace, default_from = "project")]
    project: String,
    /// The name of the zone.
    #[tf(replace, equivalence = "reference")]
    managed_zone: String,
    /// The full domain name, ending in a dot.
    #[tf(replace, equivalence = "case", pattern = r".*\.")]
    name: String,
    /// The type of record, such as `A` or `TXT`. A change swaps the two sets in one step.
    #[tf(rename = "type")]
    kind: String,
    /// For how many seconds resolvers may keep an answer.
    #[tf(min = 0)]
    ttl: Option<i64>,
    /// The data of each record, in any order. Quote text that has spaces: `"\"v=spf1 -all\""`.
    #[tf(equivalence = "unordered", min_length = 1)]
    rrdatas: Vec<String>,
    #[tf(flatten)]
    deletion: Deletion,
}

fn key(zone: &Zone, name: &str, kind: &str) -> RecordSetKey {
    RecordSetKey { id: format!("{}/rrsets/{name}/{kind}", zone.id()) }
}

fn body(plan: &RecordSetPlan) -> Json {
    json!({ "name": plan.name, "type": plan.kind, "ttl": plan.ttl.unwrap_or_default(), "rrdatas": plan.rrdatas })
}

impl Resource for RecordSet {
    type Api = Zone;

    fn amend(_: &str, schema: &mut schema::Schema) {
        unsupported::of_record_set(schema);
    }

    fn validate(config: &RecordSetPlan, report: &Report) {
        if config.rrdatas.is_empty() {
            report.error("rrdatas", "`rrdatas` needs at least one record.");
        }
        for (index, datum) in config.rrdatas.iter().enumerate() {
            if rrdata::is_split_text(&config.kind, datum) && datum != Report::UNKNOWN {
                let message = "Cloud DNS splits this text at its spaces, and readers join the parts without them. \
                               To keep the spaces, put escaped quotes around the text.";
                report.warn(&format!("rrdatas.{index}"), message);
            }
        }
    }

    fn plan(_: &Zone, draft: &mut Draft<Self>) -> Result<()> {
        let is_respelled = |prior: &RecordSetPrior| rrdata::same(&prior.kind, &prior.rrdatas, &draft.plan.rrdatas);
        if draft.changed.rrdatas
            && !draft.changed.kind
            && !draft.unknown.rrdatas
            && draft.prior.as_ref().is_some_and(is_respelled)
        {
            draft.keep("rrdatas");
        }
        Ok(())
    }

    fn create(zone: &Zone, plan: &RecordSetPlan) -> Result<RecordSetKey> {
        let change = if zone.has_built_in(&plan.name, &plan.kind)? {
            zone.revise(&plan.name, &plan.kind, |_| Some(body(plan)))
        } else {
            zone.change(&[], &[body(plan)]).map(Some)
        };
        let Some(change) = http::unless_gone(change)?.flatten() else {
            return Err(Error::new(format!("The managed zone {} does not exist.", zone.id())).at("managed_zone"));
        };
        let key = key(zone, &plan.name, &plan.kind);
        Self::checkpoint(&key);
        zone.publish(&change)?;
        Ok(key)
    }

    fn read(zone: &Zone, prior: RecordSetPrior) -> Result<Option<Self>> {
        let Some(live) = zone.find_set(&prior.name, &prior.kind)? else { return Ok(None) };
        let (name, kind, data) = (live.text("name"), live.text("type"), live.texts("rrdatas"));
        Ok(Some(RecordSet {
            id: key(zone, &name, &kind).id,
            project: prior.project,
            managed_zone: prior.managed_zone,
            ttl: live.number("ttl"),
            rrdatas: if rrdata::same(&kind, &prior.rrdatas, &data) { prior.rrdatas } else { data },
            name,
            kind,
            deletion: prior.deletion,
        }))
    }

    fn delete(zone: &Zone, prior: RecordSetPrior) -> Result<()> {
        prior.deletion.permit(|| {
            if zone.has_built_in(&prior.name, &prior.kind)? {
                host::warn("", "A zone cannot be without this record set, so it is forgotten but not deleted.");
                host::leave_in_place();
                return Ok(());
            }
            zone.revise(&prior.name, &prior.kind, |_| None)?.map_or(Ok(()), |change| zone.publish(&change))
        })
    }
}

/// The live set with what has changed, so that data or a TTL that another tool keeps is not put back.
fn updated(live: &Json, Change { plan, changed, .. }: &Change<RecordSet>) -> Json {
    if live.is_null() || changed.kind {
        return body(plan);
    }
    let mut changes = json!({});
    if changed.ttl {
        changes["ttl"] = json!(plan.ttl.unwrap_or_default());
    }
    if changed.rrdatas {
        changes["rrdatas"] = json!(plan.rrdatas);
        changes["routingPolicy"] = Json::Null;
    }
    changes["signatureRrdatas"] = Json::Null;
    overlaid(live, changes)
}

/// Another resource may be giving up the planned name and type in the same apply.
fn await_vacancy(zone: &Zone, plan: &RecordSetPlan) -> Result<()> {
    for attempt in 0..VACANCY_LOOKS {
        if zone.find_set(&plan.name, &plan.kind)?.is_none() {
            return Ok(());
        }
        host::back_off(attempt, "another record set of that name and type to go")?;
    }
    let id = key(zone, &plan.name, &plan.kind).id;
    Err(Error::new(format!("The record set {id} exists already. Import it, or delete it first.")).at("type"))
}

impl Update for RecordSet {
    fn update(zone: &Zone, update: &Change<Self>) -> Result<()> {
        let Change { prior, plan, changed, .. } = update;
        if changed.kind {
            await_vacancy(zone, plan)?;
        }
        let change = zone.revise(&prior.name, &prior.kind, |live| Some(updated(live, update)));
        // The type is part of the identity, so the state must follow a swap even if its answer was lost.
        if changed.kind && (change.is_ok() || matches!(zone.find_set(&plan.name, &plan.kind), Ok(Some(_)))) {
            let mut identity = key(zone, &plan.name, &plan.kind).to_value();
            identity.set("type", plan.kind.as_str());
            host::checkpoint(&identity);
        }
        change?.map_or(Ok(()), |change| zone.publish(&change))
    }
}

impl LookUp for RecordSet {
    fn look_up(zone: &Zone, plan: &RecordSetPlan) -> Result<Option<RecordSetKey>> {
        // These belong to nobody else, and cannot be imported before their zone exists.
        if zone.has_built_in(&plan.name, &plan.kind)? {
            return Ok(None);
        }
        Ok(zone.find_set(&plan.name, &plan.kind)?.map(|_| key(zone, &plan.name, &plan.kind)))
    }
}
