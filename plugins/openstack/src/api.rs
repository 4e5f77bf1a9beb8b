//! Neutron and Nova in one region.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tfwasm_sdk::http::{Request, Response};
use tfwasm_sdk::prelude::*;

pub struct Cloud {
    pub neutron: Service,
    pub nova: Service,
    /// None leaves the choice to the catalog.
    pub region: Option<String>,
}

impl Api for Cloud {
    fn connect(subject: &Value) -> Result<Cloud> {
        let settings = host::settings();
        let region = [&subject["region"], &settings["region"]]
            .into_iter()
            .find_map(|it| it.as_str().filter(|it| !it.is_empty()));
        let service = |name| Service::new(name).in_region(region);
        Ok(Cloud { neutron: service("network"), nova: service("compute"), region: region.map(String::from) })
    }
}

#[derive(Deserialize)]
pub struct LiveGroup {
    pub id: String,
    pub name: String,
    pub description: Option<String>,
    pub tenant_id: Option<String>,
    pub project_id: Option<String>,
    pub stateful: Option<bool>,
    #[serde(default)]
    pub tags: Vec<String>,
    pub security_group_rules: Vec<LiveRule>,
}

#[derive(Deserialize)]
pub struct LiveRule {
    pub id: String,
    pub security_group_id: String,
    pub direction: String,
    pub ethertype: String,
    pub description: Option<String>,
    pub protocol: Option<String>,
    pub port_range_min: Option<u16>,
    pub port_range_max: Option<u16>,
    pub remote_ip_prefix: Option<String>,
    pub remote_group_id: Option<String>,
    pub remote_address_group_id: Option<String>,
    pub tenant_id: Option<String>,
    pub project_id: Option<String>,
}

#[derive(Deserialize)]
pub struct Identified {
    pub id: String,
}

impl Cloud {
    pub fn group(&self, id: &str) -> Result<LiveGroup> {
        member(self.neutron.get(path!("/security-groups/{}", id)).ok()?, "security_group")
    }

    pub fn groups_named(&self, name: &str) -> Result<Vec<String>> {
        let first = self.neutron.get("/security-groups").query("name", name).query("fields", "id");
        let groups = http::pages(|marker| page(first.clone(), "security_groups", marker))?;
        groups.iter().map(|group| Ok(Identified::deserialize(group)?.id)).collect()
    }

    pub fn delete_rule(&self, id: &str) -> Result<()> {
        remove(self.neutron.delete(path!("/security-group-rules/{}", id)))
    }
}

/// One page of a list of Neutron's, and the marker of the next.
pub fn page(first: Request, name: &str, marker: Option<&str>) -> Result<(Vec<Json>, Option<String>)> {
    let reply: Json = marker.into_iter().fold(first, |request, last| request.query("marker", last)).fetch()?;
    let objects = Vec::<Json>::deserialize(&reply[name])?;
    let has_more = reply[format!("{name}_links")].as_array().into_iter().flatten().any(|link| link["rel"] == "next");
    let next = objects.last().and_then(|last| last["id"].as_str()).filter(|_| has_more).map(String::from);
    Ok((objects, next))
}

/// Parallel writes to one group's rules can be refused with a 409.
pub fn lock_rules(group_id: &str) -> Result<()> {
    host::lock(&format!("rules of {group_id}"))
}

/// Sends a delete, for which an object that has gone already is a success.
pub fn remove(request: Request) -> Result<()> {
    http::unless_gone(request.ok()).map(drop)
}

/// What a reply wraps in `name`.
pub fn member<T: DeserializeOwned>(response: Response, name: &str) -> Result<T> {
    Ok(T::deserialize(&response.json::<Json>()?[name])?)
}

/// `{wrapper: fields}`, without the fields that are unset. Neutron takes a null for a value.
pub fn wrapped(wrapper: &str, mut fields: Json) -> Json {
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, field| !field.is_null());
    }
    json!({ wrapper: fields })
}
