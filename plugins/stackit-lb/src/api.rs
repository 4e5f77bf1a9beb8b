//! The load balancer API of one project in one region.

use tfwasm_sdk::http::{Request, UrlPath};
use tfwasm_sdk::prelude::*;

const API: Service = Service::new("loadbalancer").error_message("/message");

pub struct Project {
    id: String,
    pub region: String,
}

impl Api for Project {
    fn connect(subject: &Value) -> Result<Project> {
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(String::from);
        // States from before v0.46 and two-part import ids have no region.
        let region = text(&subject["region"]).or_else(|| text(&host::settings()["default_region"]));
        Ok(Project { id: text(&subject["project_id"]).unwrap_or_default(), region: region.unwrap_or_default() })
    }
}

impl Project {
    /// Terraform's id for one of the project's objects.
    pub fn id_of(&self, name: &str) -> String {
        format!("{},{},{name}", self.id, self.region)
    }

    pub fn request(&self, method: &str, path: impl Into<UrlPath>) -> Request {
        API.request(method, path!("/v2/projects/{}/regions/{}", self.id, self.region).join(path))
    }

    /// Makes an object. Here a 429 means that the quota is used up.
    pub fn post(&self, collection: &'static str, body: &Json) -> Result<Json> {
        let mut made = self.request("POST", collection).header("x-request-id", host::uuid()).json(body).fetch::<Json>();
        if let Err(error) = &mut made
            && error.status == Some(429)
        {
            let kind = collection.trim_start_matches('/').replace('-', " ");
            error.message =
                format!("the project's quota of {kind} in {} is used up; delete one, or have it raised", self.region);
        }
        made
    }

    pub fn balancer(&self, name: &str) -> Result<Option<Json>> {
        match self.request("GET", path!("/load-balancers/{}", name)).find::<Json>()? {
            Some(live) if live["name"] != name => bail!("the API's reply is not the load balancer {name}"),
            found => Ok(found),
        }
    }
}

/// An old state gets its region from the first refresh. In a plan without one, the lack of it is no move.
pub fn keep_missing_region<R: Schema>(draft: &mut Draft<R>) {
    if draft.prior_value["region"].is_empty() {
        draft.keep("region");
    }
}
