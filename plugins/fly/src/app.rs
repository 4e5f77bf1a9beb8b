use serde::Deserialize;
use tfwasm_sdk::prelude::*;

use crate::api::{DEFAULT_NETWORK, Fly, MACHINES};

const APP: &str = "query($app: String!) { app(name: $app) { \
    id name network appUrl sharedIpAddress organization { id slug rawSlug name } } }";
const ORGANIZATION: &str = "query($slug: String!) { organization(slug: $slug) { id slug rawSlug name } }";
const ORGANIZATIONS: &str = "query($after: String) { organizations(after: $after) { \
    nodes { id slug rawSlug name } pageInfo { hasNextPage endCursor } } }";

/// An app, which holds machines, volumes, addresses, certificates and secrets. Deleting it deletes them all.
#[derive(Schema)]
#[tf(resource = "fly_app", import = "{name}", natural_key = "name")]
#[tf(identity = "name")]
pub struct App {
    /// A name that no other app on Fly has.
    #[tf(replace, pattern = "[a-z0-9-]+", max_length = 62)]
    name: String,
    /// The slug of the organization. It may be left out if the token sees only one. Another organization replaces the app.
    #[tf(optional, computed, min_length = 1)]
    org: String,
    /// A private network of the app's own, instead of the organization's, which is `default`.
    #[tf(replace, optional, computed)]
    network: Option<String>,
    /// Whether the app has a shared IPv4 address. A new app gets none; after that, unset leaves it as it is.
    #[tf(optional, computed, warn_when_removed = "The app keeps its shared address; set it to false to release that.")]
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

#[derive(Clone, Deserialize)]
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
        let organization = organization(fly, plan.org.as_deref())?;
        let mut body = json!({ "name": plan.name, "org_slug": plan.org.as_ref().unwrap_or(&organization.slug) });
        if let Some(network) = plan.network.as_deref().filter(|name| !is_default(name)) {
            body["network"] = json!(network);
        }
        lock(&plan.name)?;
        MACHINES.post("/v1/apps").query("wait", true).json(&body).ok()?;
        let key = AppKey { id: plan.name.clone() };
        Self::checkpoint(&key);
        if plan.assign_shared_ip_address == Some(true) {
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
            org: stored_org(prior.org, &organization, prior.org_id.is_some()),
            network: Some(stored_network(prior.network, network)),
            assign_shared_ip_address: !shared_ip_address.is_empty(),
            id,
            org_id: organization.id,
            app_url: app_url.unwrap_or_default(),
            shared_ip_address,
        }))
    }

    fn delete(fly: &Fly, prior: AppPrior) -> Result<()> {
        lock(&prior.name)?;
        MACHINES.delete(path!("/v1/apps/{}", prior.name)).query("force", true).ok()?;
        poll("the app to go", || Ok((!fly.has_app(&prior.name)?).then_some(())))
    }

    fn plan(fly: &Fly, draft: &mut Draft<App>) -> Result<()> {
        let Some(prior) = &draft.prior else { return Ok(()) };
        let networks = [prior.network.as_deref(), draft.plan.network.as_deref()];
        let stays_in_default_network = networks.iter().all(|name| name.is_some_and(is_default));
        if draft.changed.org && !is_same_organization(fly, draft.plan.org.as_deref(), prior.org_id.as_deref())? {
            draft.replace("org");
        }
        if stays_in_default_network {
            draft.keep("network");
        }
        Ok(())
    }
}

impl Update for App {
    fn update(fly: &Fly, change: &Change<App>) -> Result<()> {
        if !change.changed.assign_shared_ip_address {
            return Ok(());
        }
        let app = &change.plan.name;
        let held = live(fly, app)?.shared_ip_address.and_then(|address| address.parse().ok());
        match (held, change.plan.assign_shared_ip_address) {
            (None, Some(true)) => fly.allocate_shared_ip(app).map(drop),
            (Some(address), Some(false)) => http::unless_gone(fly.release_ip(app, address)).map(drop),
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

/// When a name passes to another resource, the delete must see it gone before the create brings it back.
fn lock(name: &str) -> Result<()> {
    host::lock(&format!("app {name}"))
}

fn is_default(network: &str) -> bool {
    network.is_empty() || network == DEFAULT_NETWORK
}

fn stored_network(prior: Option<String>, live: Option<String>) -> String {
    match live {
        Some(name) if !is_default(&name) => Some(name),
        Some(_) => prior.filter(|name| is_default(name)),
        None => prior,
    }
    .unwrap_or(DEFAULT_NETWORK.into())
}

/// A replacement deletes all that an app holds, so a renamed organization or `fly apps move` must not cause one.
fn stored_org(prior: Option<String>, live: &Organization, was_seen: bool) -> String {
    match prior {
        Some(slug) if slug == live.slug || slug == live.raw_slug => slug,
        Some(slug) if was_seen => {
            host::warn("org", &format!("The app is now in {:?}. Set org to that, which replaces nothing.", live.slug));
            slug
        }
        _ => live.slug.clone(),
    }
}

/// An organization can have two slugs. One that names none is an error, before a replacement deletes the app.
fn is_same_organization(fly: &Fly, slug: Option<&str>, id: Option<&str>) -> Result<bool> {
    match slug {
        Some(_) => Ok(Some(organization(fly, slug)?.id.as_str()) == id),
        None => Ok(false),
    }
}

fn organization(fly: &Fly, wanted: Option<&str>) -> Result<Organization> {
    if let Some(slug) = wanted
        && let Some(found) = http::unless_gone(fly.graphql(ORGANIZATION, json!({ "slug": slug }), "/organization"))?
    {
        return Ok(found);
    }
    let visible: Vec<Organization> = fly.every(ORGANIZATIONS, json!({}), "/organizations")?;
    let cause = match (wanted, &visible[..]) {
        (None, [only]) => return Ok(only.clone()),
        (None, _) => format!("the token sees {} organizations", visible.len()),
        (Some(slug), _) => format!("the token sees no organization with the slug {slug:?}"),
    };
    let choices: Vec<_> = visible.iter().map(|org| format!("{:?} ({})", org.slug, org.name)).collect();
    Err(Error::new(format!("{cause}; set org to one of [{}]", choices.join(", "))).at("org"))
}
