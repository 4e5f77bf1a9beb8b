use tfwasm_sdk::prelude::*;

use crate::api::{Fastly, entries_path, is_on, text};

/// The entries of an ACL. They change at once, with no new version.
#[derive(Schema)]
#[tf(resource = "fastly_service_acl_entries", legacy, natural_key = "service_id, acl_id")]
#[tf(import = "{service_id}/{acl_id}")]
#[tf(identity = "service_id, acl_id")]
pub struct AclEntries {
    /// The service's id.
    #[tf(replace)]
    service_id: String,
    /// The `acl_id` of one of its `acl` blocks.
    #[tf(replace)]
    acl_id: String,
    /// The addresses and ranges.
    #[tf(block, set, max_items = 10000)]
    entry: Vec<Entry>,
    /// Whether to keep the ACL equal to the `entry` blocks. Otherwise they are written once, and then left to others.
    #[tf(default = false)]
    manage_entries: bool,
    /// The two ids, joined by a slash.
    #[tf(computed)]
    id: String,
}

#[derive(Clone, Schema)]
struct Entry {
    /// An IPv4 or IPv6 address.
    #[tf(key, format = "ip", equivalence = "cidr")]
    ip: String,
    /// How many of its first bits must match. Unset, all must.
    #[tf(key, optional, pattern = "0|[1-9][0-9]*", max = 128)]
    subnet: String,
    /// Whether it is an exception to the other entries.
    #[tf(default = false)]
    negated: bool,
    /// A note for people.
    #[tf(optional)]
    comment: String,
    /// Fastly's identifier for the entry.
    #[tf(computed)]
    id: Option<String>,
}

/// By their range, in one spelling.
type Entries = BTreeMap<String, Entry>;

impl Entry {
    fn range(&self) -> String {
        let ip = self.ip.parse::<IpAddr>().map_or_else(|_| self.ip.clone(), |ip| ip.to_string());
        if self.subnet.is_empty() { ip } else { format!("{ip}/{}", self.subnet) }
    }

    fn says_the_same(&self, other: &Entry) -> bool {
        (self.negated, &self.comment) == (other.negated, &other.comment)
    }
}

fn by_range(entries: &[Entry]) -> Entries {
    entries.iter().map(|entry| (entry.range(), entry.clone())).collect()
}

fn held(fastly: &Fastly, service_id: &str, acl_id: &str) -> Result<Entries> {
    let entry = |listed: &Value| Entry {
        ip: text(&listed["ip"]).into(),
        subnet: listed["subnet"].as_text().unwrap_or_default().into(),
        negated: is_on(&listed["negated"]),
        comment: text(&listed["comment"]).into(),
        id: listed["id"].as_str().map(String::from),
    };
    let listed = fastly.pages(&entries_path(service_id, acl_id))?.unwrap_or_default();
    Ok(listed.iter().map(entry).map(|entry| (entry.range(), entry)).collect())
}

/// `old` are entries as Fastly holds them. Removals go first, since an ACL's size is limited.
fn write(fastly: &Fastly, service_id: &str, acl_id: &str, old: &Entries, new: &Entries) -> Result<()> {
    let removed = old.iter().filter(|(range, _)| !new.contains_key(*range));
    let mut operations: Vec<Json> = removed.map(|(_, entry)| json!({ "op": "delete", "id": entry.id })).collect();
    for (range, entry) in new {
        let mut operation = match old.get(range) {
            Some(held) if held.says_the_same(entry) => continue,
            Some(held) => json!({ "op": "update", "id": held.id }),
            None => match entry.subnet.parse::<u8>() {
                Ok(subnet) => json!({ "op": "create", "ip": entry.ip, "subnet": subnet }),
                Err(_) => json!({ "op": "create", "ip": entry.ip }),
            },
        };
        operation["negated"] = u8::from(entry.negated).to_string().into();
        operation["comment"] = entry.comment.as_str().into();
        operations.push(operation);
    }
    fastly.send_batches(&entries_path(service_id, acl_id), "entries", &operations)
}

impl Resource for AclEntries {
    type Api = Fastly;

    fn create(fastly: &Fastly, plan: &AclEntriesPlan) -> Result<()> {
        fastly.open_contents(&plan.service_id)?;
        Self::checkpoint(&());
        write(fastly, &plan.service_id, &plan.acl_id, &Entries::new(), &by_range(&plan.entry))
    }

    fn read(fastly: &Fastly, prior: AclEntriesPrior) -> Result<Option<Self>> {
        let AclEntriesPrior { service_id, acl_id, mut entry, .. } = prior;
        fastly.open_contents(&service_id)?;
        // An import has no such setting yet, and is for seeing the entries.
        let manage_entries = prior.manage_entries.unwrap_or(true);
        // Entries that are left to others are read only once, for their ids.
        if manage_entries || entry.iter().any(|entry| entry.id.is_none()) {
            let Some(mut held) = http::unless_gone(held(fastly, &service_id, &acl_id))? else { return Ok(None) };
            let own = by_range(&entry);
            held.retain(|range, _| manage_entries || own.contains_key(range));
            entry = held.into_values().collect();
        }
        let id = format!("{service_id}/{acl_id}");
        Ok(Some(AclEntries { service_id, acl_id, entry, manage_entries, id }))
    }

    fn delete(fastly: &Fastly, prior: AclEntriesPrior) -> Result<()> {
        // The ACL stays, with any entries of others.
        host::leave_in_place();
        fastly.open_contents(&prior.service_id)?;
        let (mut old, own) = (held(fastly, &prior.service_id, &prior.acl_id)?, by_range(&prior.entry));
        old.retain(|range, _| own.contains_key(range));
        write(fastly, &prior.service_id, &prior.acl_id, &old, &Entries::new())
    }

    fn validate(config: &AclEntriesPlan, report: &Report) {
        let mut seen = Entries::new();
        for entry in config.entry.iter().filter(|entry| entry.subnet != Report::UNKNOWN) {
            let is_too_long = !entry.ip.contains(':') && entry.subnet.parse::<u8>().is_ok_and(|bits| bits > 32);
            if entry.ip.is_empty() {
                report.error("entry", "An entry's `ip` may not be empty.");
            } else if is_too_long {
                report.error("entry", format!("In {}, `subnet` must be at most 32.", entry.range()));
            } else if seen.insert(entry.range(), entry.clone()).is_some() {
                report.error("entry", format!("Two entries are for {}. Remove one.", entry.range()));
            }
        }
    }

    fn plan(_: &Fastly, draft: &mut Draft<Self>) -> Result<()> {
        let is_in_place = draft.prior.is_some() && !draft.changed.service_id && !draft.changed.acl_id;
        if is_in_place && draft.plan_value["manage_entries"].is_zero() && draft.changed.entry {
            draft.keep("entry");
            host::warn("entry", "These differ from the state's, but are not written unless `manage_entries = true`.");
        }
        Ok(())
    }
}

impl Update for AclEntries {
    fn update(fastly: &Fastly, Change { prior, plan, .. }: &Change<Self>) -> Result<()> {
        if !plan.manage_entries {
            return Ok(());
        }
        fastly.open_contents(&plan.service_id)?;
        let (before, after) = (by_range(&prior.entry), by_range(&plan.entry));
        // Only what the plan changes is written. A state that did not manage its entries may be far behind.
        let is_touched = |range: &String| match (before.get(range), after.get(range)) {
            (Some(before), Some(after)) => !before.says_the_same(after) || prior.manage_entries != Some(true),
            (before, after) => before.or(after).is_some(),
        };
        let (mut old, mut new) = (held(fastly, &plan.service_id, &plan.acl_id)?, after.clone());
        old.retain(|range, _| is_touched(range));
        new.retain(|range, _| is_touched(range));
        write(fastly, &plan.service_id, &plan.acl_id, &old, &new)
    }
}

impl LookUp for AclEntries {
    /// Another's entries are no obstacle, unless one has a planned range.
    fn look_up(fastly: &Fastly, plan: &AclEntriesPlan) -> Result<Option<()>> {
        fastly.open_contents(&plan.service_id)?;
        let held = held(fastly, &plan.service_id, &plan.acl_id)?;
        Ok(plan.entry.iter().any(|entry| held.contains_key(&entry.range())).then_some(()))
    }
}
