//! The Cloud DNS API, version 1.

use google_core::json::{self, Members};
use google_core::links;
use serde::Deserialize;
use tfwasm_sdk::http::{Request, UrlPath};
use tfwasm_sdk::prelude::*;

pub const PAGES: Paging = Paging::cursor("pageToken", "/nextPageToken");
pub const DNS: Service = Service::new("dns").error_message("/error/message");
const RACES: u32 = 4;

/// The zone that a call is about: the resource itself, or the one that holds it.
pub struct Zone {
    project: String,
    name: String,
}

/// A change to record sets, or an operation on a zone.
#[derive(Deserialize)]
pub struct Progress {
    id: String,
    status: String,
}

impl Api for Zone {
    fn connect(subject: &Value) -> Result<Zone> {
        let name = subject["managed_zone"].as_str().or(subject["name"].as_str()).unwrap_or_default();
        Ok(Zone { project: subject["project"].as_str().unwrap_or_default().into(), name: links::name(name).into() })
    }
}

/// A zone is born with these two sets, and cannot be without them.
pub fn is_built_in(name: &str, kind: &str, zone: &Json) -> bool {
    matches!(kind, "NS" | "SOA") && name.eq_ignore_ascii_case(&zone.text("dnsName"))
}

impl Zone {
    pub fn id(&self) -> String {
        format!("projects/{}/managedZones/{}", self.project, self.name)
    }

    fn path(&self) -> UrlPath {
        path!("/projects/{}/managedZones/{}", self.project, self.name)
    }

    pub fn create(&self, zone: &Json) -> Result<()> {
        DNS.post(path!("/projects/{}/managedZones", self.project)).json(zone).ok().map(drop)
    }

    pub fn find(&self) -> Result<Option<Json>> {
        json::find(DNS.get(self.path()))
    }

    pub fn get(&self) -> Result<Json> {
        self.find()?.ok_or_else(|| Error::gone(format!("The managed zone {} does not exist.", self.id())))
    }

    pub fn replace(&self, zone: &Json) -> Result<()> {
        let operation: Progress = DNS.put(self.path()).json(zone).fetch()?;
        finish(&operation, DNS.get(self.path().join(path!("/operations/{}", operation.id))))
    }

    pub fn delete(&self) -> Result<()> {
        let response = DNS.delete(self.path()).send()?;
        if response.status == 400 && response.text().contains("containerNotEmpty") {
            let message = "The zone still has record sets. Delete them, or set `force_destroy = true` and apply first.";
            return Err(Error::new(message).at("force_destroy"));
        }
        response.ok().map(drop)
    }

    pub fn find_set(&self, name: &str, kind: &str) -> Result<Option<Json>> {
        json::find(DNS.get(self.path().join(path!("/rrsets/{}/{}", name, kind))))
    }

    pub fn has_built_in(&self, name: &str, kind: &str) -> Result<bool> {
        Ok(matches!(kind, "NS" | "SOA") && self.find()?.is_some_and(|zone| is_built_in(name, kind, &zone)))
    }

    pub fn sets(&self) -> Request {
        DNS.get(self.path().join("/rrsets"))
    }

    pub fn all_sets(&self) -> Result<Vec<Json>> {
        self.sets().all(PAGES.items("/rrsets"))
    }

    /// Makes an atomic change. A deletion must match the live set, and an addition must not exist.
    pub fn change(&self, deletions: &[Json], additions: &[Json]) -> Result<Progress> {
        DNS.post(self.path().join("/changes")).json(&json!({ "deletions": deletions, "additions": additions })).fetch()
    }

    /// Makes a change from a fresh read of one set, and again if another writer has changed the set meanwhile.
    /// None if there is neither a set to delete nor one to add.
    pub fn revise(&self, name: &str, kind: &str, new: impl Fn(&Json) -> Option<Json>) -> Result<Option<Progress>> {
        let mut attempt = 0;
        loop {
            let old = self.find_set(name, kind)?;
            let new = new(old.as_ref().unwrap_or(&Json::Null));
            if old.is_none() && new.is_none() {
                return Ok(None);
            }
            match self.change(old.as_slice(), new.as_slice()) {
                Err(error) if error.status == Some(412) && attempt < RACES => {
                    host::back_off(attempt, "other writers to finish")?;
                    attempt += 1;
                }
                outcome => return outcome.map(Some),
            }
        }
    }

    /// Waits until the name servers have a change.
    pub fn publish(&self, change: &Progress) -> Result<()> {
        finish(change, DNS.get(self.path().join(path!("/changes/{}", change.id))))
    }
}

fn finish(started: &Progress, ask: Request) -> Result<()> {
    if started.status == "done" {
        return Ok(());
    }
    poll("Cloud DNS to finish the change", || match ask.clone().find::<Progress>()? {
        Some(progress) => Ok((progress.status == "done").then_some(())),
        None => bail!("Cloud DNS no longer knows the change {}.", started.id),
    })
}
