use serde::Deserialize;
use tfwasm_sdk::prelude::*;

use crate::api::{Fly, MACHINES};

const APP: &str = "query($app: String!) { app(name: $app) { \
    id name network appUrl sharedIpAddress organization { id slug rawSlug name } } }";
const ORGANIZATION: &str = "query($slug: String!) { organization(slug: $slug) { id slug rawSlug name } }";
const ORGANIZATIONS: &str = "query($after: String) { organizations(after: $after) { \
    nodes { id slug rawSlug name } pageInfo { hasNextPage endCursor } } }";

/// An app, which holds machines, volumes, addresses, certificates and secrets. Deleting it deletes them all.
#[derive(Schema)]
#[tf(resource = "fly_app", import = "{name}", natural_key = "name")]
pub struct App {
    /// A name that no other app on Fly has.
    #[tf(replace, pattern = "[a-z0-9-]+", max_length = 62)]
    name: String,
    /// The slug of the organization. It may be left out if the token sees only one.
    #[tf(replace, optional, computed)]
    org: String,
    /// A private network of the app's own, instead of the organization's.
    #[tf(replace, optional, computed)]
    network: Option<String>,
    /// Whether the app has a shared IPv4 address.
    #[tf(optional, computed, default = false)]
    assign_shared_ip_address: bool,
    /// The app's name.
    #[tf(computed, key)]
    id: String,
    /// Fly's identifier for the organization.
    #[tf(computed, renamed_from = "orgid")]
    org_id: String,
    /// The URL that Fly reports for the app, or `""`.
    #[tf(computed, may_be_empty, changes_with = "assign_shared_ip_address", renamed_from = "appurl")]
    app_url: String,
    /// The shared IPv4 address, or `""`.
    #[tf(computed, filled_when = "assign_shared_ip_address", changes_with = "assign_shared_ip_address")]
    shared_ip_address: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Live {
    id: String,
    name: String,
    network: Option<String>,
    app_url: Option<String>,
    shared_ip_address: Option<String>,
    organization: Organization,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Organization {
    id: String,
    /// `personal` for a user's own organization, which also answers to `raw_slug`.
    slug: String,
    raw_slug: String,
    name: String,
}

impl Resource for App {
    type Api = Fly;

    fn create(fly: &Fly, plan: &AppPlan) -> Result<AppKey> {
        let mut body = json!({ "name": plan.name, "org_slug": organization_slug(fly, plan.org.as_deref())? });
        if let Some(network) = &plan.network {
            body["network"] = json!(network);
        }
        fly.send(MACHINES.post("/v1/apps").query("wait", true).json(&body))?;
        let key = AppKey { id: plan.name.clone() };
        Self::checkpoint(&key);
        if plan.assign_shared_ip_address {
            poll("the new app to show", || http::unless_gone(live(fly, &plan.name)))?;
            fly.allocate_shared_ip(&plan.name)?;
        }
        Ok(key)
    }

    fn read(fly: &Fly, prior: AppPrior) -> Result<Option<App>> {
        let Live { id, name, network, app_url, shared_ip_address, organization } = live(fly, &prior.name)?;
        let shared_ip_address = shared_ip_address.unwrap_or_default();
        Ok(Some(App {
            name,
            org: prior.org.filter(|org| *org == organization.raw_slug).unwrap_or(organization.slug),
            network,
            assign_shared_ip_address: !shared_ip_address.is_empty(),
            id,
            org_id: organization.id,
            app_url: app_url.unwrap_or_default(),
            shared_ip_address,
        }))
    }

    fn delete(fly: &Fly, prior: AppPrior) -> Result<()> {
        fly.send(MACHINES.delete(path!("/v1/apps/{}", prior.name)).query("force", true))?;
        poll("the app to go", || Ok((!fly.has_app(&prior.name)?).then_some(())))
    }
}

impl Update for App {
    fn update(fly: &Fly, change: &Change<App>) -> Result<()> {
        let app = &change.plan.name;
        let held = live(fly, app)?.shared_ip_address.and_then(|address| address.parse().ok());
        match (held, change.plan.assign_shared_ip_address) {
            (None, true) => fly.allocate_shared_ip(app).map(drop),
            (Some(address), false) => http::unless_gone(fly.release_ip(app, address)).map(drop),
            _ => Ok(()),
        }
    }
}

impl LookUp for App {
    fn look_up(fly: &Fly, plan: &AppPlan) -> Result<Option<AppKey>> {
        match fly.has_app(&plan.name) {
            Err(error) if error.status == Some(403) => {
                let cause = "an app of this name belongs to an organization that the token may not see";
                Err(Error::new(format!("{cause}; names are unique across Fly, so choose another")).at("name"))
            }
            exists => Ok(exists?.then(|| AppKey { id: plan.name.clone() })),
        }
    }
}

fn live(fly: &Fly, name: &str) -> Result<Live> {
    fly.graphql(APP, json!({ "app": name }), "/app")
}

fn organization_slug(fly: &Fly, wanted: Option<&str>) -> Result<String> {
    if let Some(slug) = wanted {
        let found = fly.graphql::<Organization>(ORGANIZATION, json!({ "slug": slug }), "/organization");
        if http::unless_gone(found)?.is_some() {
            return Ok(slug.into());
        }
    }
    let visible: Vec<Organization> = fly.every(ORGANIZATIONS, json!({}), "/organizations")?;
    let cause = match (wanted, &visible[..]) {
        (None, [only]) => return Ok(only.slug.clone()),
        (None, _) => format!("the token sees {} organizations", visible.len()),
        (Some(slug), _) => format!("the token sees no organization with the slug {slug:?}"),
    };
    let choices: Vec<_> = visible.iter().map(|org| format!("{:?} ({})", org.slug, org.name)).collect();
    Err(Error::new(format!("{cause}; set org to one of [{}]", choices.join(", "))).at("org"))
}
