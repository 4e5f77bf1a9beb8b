//! The lists, for `terraform query`.

use google_core::json::Members;
use google_core::links;
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{List, Page};

use crate::api::{COMPUTE, Place};

/// From Compute's list across all zones or regions, which has a member for each of those.
fn page_of(
    project: &str,
    collection: &str,
    scope: &str,
    wanted: &Option<String>,
    cursor: Option<&str>,
) -> Result<Page> {
    let first = COMPUTE.get(path!("/projects/{}/aggregated/{}", project, collection));
    let reply: Json = cursor.into_iter().fold(first, |request, cursor| request.query("pageToken", cursor)).fetch()?;
    let places = reply["items"].as_object().into_iter().flatten();
    let objects = places.flat_map(|(_, place)| place[collection].as_array().into_iter().flatten());
    let found = |object: &Json| {
        let place = links::name(object[scope].as_str()?);
        wanted
            .as_ref()
            .is_none_or(|wanted| wanted == place)
            .then(|| (object.text("name"), json!({ "name": object["name"], scope: place })))
    };
    Ok(Page::new(objects.filter_map(found), reply["nextPageToken"].as_str().map(String::from)))
}

/// The regional addresses of a project.
#[derive(Schema)]
#[tf(list = "google_compute_address")]
pub struct Addresses {
    /// The project, if that is not the provider's.
    #[tf(computed, default_from = "project")]
    project: String,
    /// Only those of this region.
    region: Option<String>,
}

impl List for Addresses {
    type Api = Place;

    fn page(&self, _: &Place, cursor: Option<&str>) -> Result<Page> {
        page_of(&self.project, "addresses", "region", &self.region, cursor)
    }
}

/// The zonal disks of a project.
#[derive(Schema)]
#[tf(list = "google_compute_disk")]
pub struct Disks {
    /// The project, if that is not the provider's.
    #[tf(computed, default_from = "project")]
    project: String,
    /// Only those of this zone.
    zone: Option<String>,
}

impl List for Disks {
    type Api = Place;

    fn page(&self, _: &Place, cursor: Option<&str>) -> Result<Page> {
        page_of(&self.project, "disks", "zone", &self.zone, cursor)
    }
}

/// The instances of a project.
#[derive(Schema)]
#[tf(list = "google_compute_instance")]
pub struct Instances {
    /// The project, if that is not the provider's.
    #[tf(computed, default_from = "project")]
    project: String,
    /// Only those of this zone.
    zone: Option<String>,
}

impl List for Instances {
    type Api = Place;

    fn page(&self, _: &Place, cursor: Option<&str>) -> Result<Page> {
        page_of(&self.project, "instances", "zone", &self.zone, cursor)
    }
}
