//! The lists, for `terraform query`.

use google_core::json::Members;
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{List, Page};

use crate::api::{DNS, PAGES, Zone};

/// The managed zones of a project.
#[derive(Schema)]
#[tf(list = "google_dns_managed_zone")]
pub struct Zones {
    /// The project, if that is not the provider's.
    #[tf(computed, default_from = "project")]
    project: String,
}

impl List for Zones {
    type Api = Zone;

    fn page(&self, _: &Zone, cursor: Option<&str>) -> Result<Page> {
        let (zones, next) = DNS
            .get(path!("/projects/{}/managedZones", self.project))
            .page::<Json>(PAGES.items("/managedZones"), cursor)?;
        Ok(Page::new(zones.iter().map(|zone| (zone.text("dnsName"), json!({ "name": zone["name"] }))), next))
    }
}

/// The record sets of a zone.
#[derive(Schema)]
#[tf(list = "google_dns_record_set")]
pub struct RecordSets {
    /// The project, if that is not the provider's.
    #[tf(computed, default_from = "project")]
    project: String,
    /// The name of the zone.
    managed_zone: String,
}

impl List for RecordSets {
    type Api = Zone;

    fn page(&self, api: &Zone, cursor: Option<&str>) -> Result<Page> {
        let (sets, next) = api.sets().page::<Json>(PAGES.items("/rrsets"), cursor)?;
        let found = |set: &Json| {
            (format!("{} {}", set.text("name"), set.text("type")), json!({ "name": set["name"], "type": set["type"] }))
        };
        Ok(Page::new(sets.iter().map(found), next))
    }
}
