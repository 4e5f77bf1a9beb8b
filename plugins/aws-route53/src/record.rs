//! `aws_route53_record`.

use aws_core::Xml;
use tfwasm_sdk::ErrorKind;
use tfwasm_sdk::prelude::*;

use crate::api::{self, Route53, Zone};
use crate::names;
use crate::record_set::{self, Answer};

const TYPES: [&str; 17] = [
    "A", "AAAA", "CAA", "CNAME", "DS", "HTTPS", "MX", "NAPTR", "NS", "PTR", "SOA", "SPF", "SRV", "SSHFP", "SVCB",
    "TLSA", "TXT",
];

/// The DNS records of one name and type in a hosted zone.
#[derive(Schema)]
#[tf(resource = "aws_route53_record", legacy, version = 2, timeouts = "create 30m, update 30m, delete 30m")]
#[tf(import = "{zone_id}_{name}_{type}_{set_identifier}", import = "{zone_id}_{name}_{type}", import = "{id*}")]
#[tf(
    identity = "zone_id, name, type, set_identifier?, account_id?",
    natural_key = "zone_id, name, type, set_identifier"
)]
pub struct Record {
    /// The zone, name, type and any set identifier, joined by `_`.
    #[tf(computed, key, changes_with = "set_identifier")]
    id: String,
    /// The hosted zone.
    #[tf(replace, pattern = r"(/hostedzone/)?\w+")]
    zone_id: String,
    /// Its name: whole, relative to the zone, or empty for the zone's own. Case and a last dot do not matter.
    #[tf(replace)]
    name: String,
    /// Its type.
    #[tf(replace)]
    r#type: String,
    /// Its whole name, with no last dot.
    #[tf(computed)]
    fqdn: String,
    /// Whether a create may replace a record that exists.
    #[tf(optional, computed, local)]
    allow_overwrite: Option<bool>,
    #[tf(flatten)]
    answer: Answer,
}

/// A record as the arguments say it, with its whole name.
struct Located<'a> {
    arguments: &'a RecordPlan,
    zone: Zone<'a>,
    name: String,
}

impl RecordPlan {
    /// A known `fqdn` saves asking for the zone's name. Route 53 takes only five requests a second.
    fn locate(&self, fqdn: Option<&String>) -> Result<Located<'_>> {
        let zone = Zone::new(&self.zone_id);
        let name = fqdn.map_or_else(|| zone.qualify(&self.name), |known| Ok(known.clone()))?;
        Ok(Located { arguments: self, zone, name })
    }

    fn key(&self) -> RecordKey {
        let identifier = self.answer.set_identifier.as_ref().map(|identifier| format!("_{identifier}"));
        RecordKey { id: format!("{}_{}_{}{}", self.zone_id, self.name, self.r#type, identifier.unwrap_or_default()) }
    }
}

impl Located<'_> {
    fn find(&self) -> Result<Option<Xml>> {
        self.zone.find(&self.name, &self.arguments.r#type, self.arguments.answer.set_identifier.as_deref())
    }

    fn write(&self, answer: &Answer) -> Xml {
        answer.write(&self.name, &self.arguments.r#type)
    }

    /// Sends changes that end with this record as `wanted`. An error does not count if the record is so anyway: the
    /// host repeats the request, and Route 53 refuses to make or delete a record twice.
    fn change(&self, changes: &[(&str, &Xml)], wanted: Option<&Xml>) -> Result<Option<String>> {
        let spelled = |set: &Xml| self.write(&Answer::read(set, &self.arguments.answer));
        match self.zone.change(changes) {
            Ok(id) => Ok(Some(id)),
            Err(error) if error.kind == ErrorKind::Stopped || matches!(error.status, Some(401..500)) => Err(error),
            Err(error) => match self.find() {
                Ok(found) if found.as_ref().map(spelled) == wanted.map(spelled) => Ok(None),
                _ => Err(error),
            },
        }
    }
}

impl Resource for Record {
    type Api = Route53;

    fn validate(config: &RecordPlan, report: &Report) {
        config.answer.validate(&config.r#type, report);
    }

    /// Plans names as they are stored, so that respelling one is no change.
    fn plan(_: &Route53, draft: &mut Draft<Self>) -> Result<()> {
        if let Some(alias) = draft.plan_value["alias"]["0"]["name"].as_str().map(names::canonical) {
            draft.set("alias.0.name", alias);
        }
        if draft.unknown.name {
            return Ok(());
        }
        let name = names::stored(&draft.plan.name);
        let in_same_zone = draft.prior.as_ref().filter(|_| !draft.changed.zone_id);
        // An import has the whole name, where the configuration may have the short one.
        let is_respelled = match in_same_zone.map(|prior| (prior.name.as_deref().unwrap_or_default(), &prior.fqdn)) {
            Some((old, Some(fqdn))) if old != name => {
                Zone::new(&draft.plan.zone_id).qualify(&name)? == names::canonical(fqdn)
            }
            _ => false,
        };
        if is_respelled {
            draft.keep("name")
        } else {
            draft.set("name", name)
        }
        Ok(())
    }

    fn create(_: &Route53, plan: &RecordPlan) -> Result<RecordKey> {
        let record = plan.locate(None)?;
        let set = record.write(&plan.answer);
        let action = if plan.allow_overwrite == Some(true) { "UPSERT" } else { "CREATE" };
        let change = record.change(&[(action, &set)], Some(&set))?;
        let mut known = plan.key().to_value();
        known.set("fqdn", names::fqdn(&record.name));
        host::checkpoint(&known);
        change.as_deref().map_or(Ok(()), api::await_sync)?;
        Ok(plan.key())
    }

    fn read(_: &Route53, prior: RecordPrior) -> Result<Option<Record>> {
        let known = RecordPlan::from_value(&prior.to_value())?;
        let Some(set) = known.locate(prior.fqdn.as_ref())?.find()? else { return Ok(None) };
        Ok(Some(Record {
            id: prior.id.unwrap_or_else(|| known.key().id),
            fqdn: names::fqdn(&set.required("Name")?),
            answer: Answer::read(&set, &known.answer),
            zone_id: known.zone_id,
            name: known.name,
            r#type: set.required("Type")?,
            allow_overwrite: None,
        }))
    }

    fn delete(_: &Route53, prior: RecordPrior) -> Result<()> {
        let known = RecordPlan::from_value(&prior.to_value())?;
        let record = known.locate(prior.fqdn.as_ref())?;
        if ["NS", "SOA"].contains(&known.r#type.as_str()) && record.zone.qualify("")? == record.name {
            host::warn(
                "",
                "A zone's own NS and SOA records last as long as the zone, so this has only left the state.",
            );
            host::leave_in_place();
            return Ok(());
        }
        // Route 53 deletes a record only when it is given exactly as it is.
        let Some(set) = record.find()? else { return Ok(()) };
        let change = record.change(&[("DELETE", &set)], None)?;
        if record.find()?.is_none() {
            // Another resource may make the same record during the wait, which the host would take for this one.
            host::leave_in_place();
        }
        // Terraform makes a successor only after this, so waiting would leave the name without an answer.
        change.filter(|_| !host::is_replacement()).as_deref().map_or(Ok(()), api::await_sync)
    }

    /// The host cannot split an id whose name is empty or holds a `_`, as `_dmarc` does.
    fn import(_: &Route53, mut parsed: Value) -> Result<Value> {
        if let Some(id) = parsed.take("id").as_str() {
            let parts: Vec<&str> = id.split('_').collect();
            let Some(place) = (2..parts.len()).find(|place| TYPES.contains(&parts[*place])) else {
                bail!(
                    "The import id {id:?} is malformed. The expected form is ZONE_NAME_TYPE or ZONE_NAME_TYPE_IDENTIFIER."
                );
            };
            parsed.set("zone_id", parts[0]);
            parsed.set("name", parts[1..place].join("_"));
            parsed.set("type", parts[place]);
            parsed.set("set_identifier", parts[place + 1..].join("_"));
        }
        parsed.set("name", names::stored(parsed["name"].as_str().unwrap_or_default()));
        Ok(parsed)
    }

    fn amend(_: &str, schema: &mut tfwasm_sdk::schema::Schema) {
        if let Some(kind) = schema.attributes.get_mut("type") {
            kind.one_of = TYPES.map(String::from).to_vec();
        }
    }
}

impl Update for Record {
    fn update(_: &Route53, Change { prior, plan, .. }: &Change<Self>) -> Result<()> {
        let known = RecordPlan::from_value(&prior.to_value())?;
        let (old, new) = (known.locate(prior.fqdn.as_ref())?, plan.locate(prior.fqdn.as_ref())?);
        let live = old.find()?.ok_or_else(|| Error::gone("the record no longer exists"))?;
        let set = record_set::merged(&live, &old.write(&known.answer), &new.write(&plan.answer));
        let change = match record_set::is_same_kind(&live, &set) {
            true => new.change(&[("UPSERT", &set)], Some(&set))?,
            false => new.change(&[("DELETE", &live), ("CREATE", &set)], Some(&set))?,
        };
        if known.answer.set_identifier != plan.answer.set_identifier {
            let mut renamed = plan.key().to_value();
            renamed.set("set_identifier", plan.answer.set_identifier.clone().unwrap_or_default());
            host::checkpoint(&renamed);
        }
        change.as_deref().map_or(Ok(()), api::await_sync)
    }
}

impl LookUp for Record {
    fn look_up(_: &Route53, plan: &RecordPlan) -> Result<Option<RecordKey>> {
        if plan.allow_overwrite == Some(true) {
            return Ok(None);
        }
        Ok(plan.locate(None)?.find()?.map(|_| plan.key()))
    }
}
