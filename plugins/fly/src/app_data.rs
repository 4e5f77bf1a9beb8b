use serde::Deserialize;
use tfwasm_sdk::prelude::*;

use crate::api::Fly;

const APP: &str = "query($app: String!) { app(name: $app) { \
    id name appUrl hostname status deployed currentRelease { id } sharedIpAddress } }";
const HEALTH_CHECKS: &str = "query($app: String!, $after: String) { app(name: $app) { healthChecks(after: $after) { \
    nodes { name status } pageInfo { hasNextPage endCursor } } } }";

/// An existing app.
#[derive(Schema)]
#[tf(data_source = "fly_app")]
pub struct AppData {
    /// The app's name.
    name: String,
    /// The app's name, as Fly identifies it.
    #[tf(computed)]
    id: String,
    /// The URL that Fly reports for the app, or `""`.
    #[tf(computed, may_be_empty)]
    appurl: String,
    /// Its name under `fly.dev`.
    #[tf(computed, may_be_empty)]
    hostname: String,
    /// Such as `pending`, `deployed` or `suspended`.
    #[tf(computed)]
    status: String,
    /// Whether it has been deployed.
    #[tf(computed)]
    deployed: bool,
    /// The id of its latest release, or `""`.
    #[tf(computed, may_be_empty)]
    currentrelease: String,
    /// Its shared IPv4 address, or `""`.
    #[tf(computed, may_be_empty)]
    sharedipaddress: String,
    /// Its dedicated addresses; null if there are none.
    #[tf(computed)]
    ipaddresses: Option<Vec<String>>,
    /// Each health check, as `name: status`; null if there are none.
    #[tf(computed)]
    healthchecks: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Live {
    id: String,
    name: String,
    app_url: Option<String>,
    hostname: Option<String>,
    status: String,
    deployed: bool,
    current_release: Option<Release>,
    shared_ip_address: Option<String>,
}

#[derive(Deserialize)]
struct Release {
    id: String,
}

#[derive(Deserialize)]
struct HealthCheck {
    name: String,
    status: String,
}

impl DataSource for AppData {
    type Api = Fly;

    fn read(fly: &Fly, query: AppDataPlan) -> Result<AppData> {
        let live: Live = fly.graphql(APP, json!({ "app": query.name }), "/app")?;
        let addresses = fly.addresses(&query.name)?;
        let checks: Vec<HealthCheck> = fly.every(HEALTH_CHECKS, json!({ "app": query.name }), "/app/healthChecks")?;
        let unless_empty = |items: Vec<String>| (!items.is_empty()).then_some(items);
        Ok(AppData {
            name: live.name,
            id: live.id,
            appurl: live.app_url.unwrap_or_default(),
            hostname: live.hostname.unwrap_or_default(),
            status: live.status,
            deployed: live.deployed,
            currentrelease: live.current_release.map(|release| release.id).unwrap_or_default(),
            sharedipaddress: live.shared_ip_address.unwrap_or_default(),
            ipaddresses: unless_empty(addresses.iter().map(|held| held.address.to_string()).collect()),
            healthchecks: unless_empty(checks.iter().map(|each| format!("{}: {}", each.name, each.status)).collect()),
        })
    }
}
