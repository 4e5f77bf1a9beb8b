//! The addresses that a login lists.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

#[derive(Default, Deserialize)]
pub struct Catalog(Vec<Service>);

#[derive(Deserialize)]
struct Service {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
struct Endpoint {
    interface: String,
    region: Option<String>,
    region_id: Option<String>,
    url: String,
}

impl Endpoint {
    fn regions(&self) -> impl Iterator<Item = &str> {
        self.region_id.iter().chain(&self.region).map(String::as_str)
    }
}

impl Catalog {
    /// The first address that fits. `interface` may end in `URL`, as in older files.
    pub fn url(&self, kind: &str, interface: &str, region: Option<&str>) -> Result<&str> {
        ensure!(
            !self.0.is_empty(),
            "The login has no project, so Keystone lists no services. Set `tenant_name` or `tenant_id` in the \
             provider block, OS_PROJECT_NAME or OS_PROJECT_ID, or `project_name` in clouds.yaml."
        );
        let interface = interface.trim_end_matches("URL");
        let offered = || self.0.iter().filter(|service| service.kind == kind).flat_map(|service| &service.endpoints);
        let in_region = |endpoint: &Endpoint| region.is_none_or(|region| endpoint.regions().any(|name| name == region));
        let found = offered().find(|endpoint| endpoint.interface == interface && in_region(endpoint));
        found.map(|endpoint| endpoint.url.as_str()).with_context(|| {
            let describe =
                |it: &Endpoint| format!("{} in {}", it.interface, it.regions().next().unwrap_or("no region"));
            format!(
                "Keystone lists no {interface} endpoint for `{kind}` in {}. It lists: [{}]. Change `region` or \
                 `endpoint_type`, or set `endpoint_overrides`.",
                region.unwrap_or("any region"),
                offered().map(describe).collect::<Vec<_>>().join(", ")
            )
        })
    }
}
