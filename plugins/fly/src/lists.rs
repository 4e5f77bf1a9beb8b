//! The lists, for `terraform query`.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{List, Page};

use crate::api::{Fly, MACHINES};
use crate::volume;

const ORGANIZATIONS: &str = "query($after: String) { organizations(after: $after) { \
    nodes { slug } pageInfo { hasNextPage endCursor } } }";
const CERTIFICATES: &str = "query($app: String!, $after: String) { app(name: $app) { certificates(after: $after) { \
    nodes { hostname } pageInfo { hasNextPage endCursor } } } }";

/// Fly gives each of these lists whole.
fn whole<'a>(objects: impl IntoIterator<Item = &'a Json>, name: &str, key: &str) -> Result<Page> {
    Ok(Page::new(
        objects.into_iter().map(|object| (object[name].as_str().unwrap_or_default(), json!({ key: object[key] }))),
        None,
    ))
}

/// The apps that the token sees.
#[derive(Schema)]
#[tf(list = "fly_app")]
pub struct Apps {
    /// Only those of the organization with this slug.
    org: Option<String>,
}

impl List for Apps {
    type Api = Fly;

    fn page(&self, api: &Fly, _: Option<&str>) -> Result<Page> {
        let organizations: Vec<Json> = match &self.org {
            Some(slug) => vec![json!({ "slug": slug })],
            None => api.every(ORGANIZATIONS, json!({}), "/organizations")?,
        };
        let mut apps: Vec<Json> = Vec::new();
        for slug in organizations.iter().filter_map(|organization| organization["slug"].as_str()) {
            apps.extend(MACHINES.get("/v1/apps").query("org_slug", slug).all(Paging::link().items("/apps"))?);
        }
        whole(&apps, "name", "name")
    }
}

/// The certificates of an app.
#[derive(Schema)]
#[tf(list = "fly_cert")]
pub struct Certs {
    /// The name of the app.
    #[tf(min_length = 1)]
    app: String,
}

impl List for Certs {
    type Api = Fly;

    fn page(&self, api: &Fly, _: Option<&str>) -> Result<Page> {
        whole(&api.every(CERTIFICATES, json!({ "app": self.app }), "/app/certificates")?, "hostname", "hostname")
    }
}

/// The dedicated addresses of an app.
#[derive(Schema)]
#[tf(list = "fly_ip")]
pub struct Ips {
    /// The name of the app.
    #[tf(min_length = 1)]
    app: String,
}

impl List for Ips {
    type Api = Fly;

    fn page(&self, api: &Fly, _: Option<&str>) -> Result<Page> {
        let dedicated = api.addresses(&self.app)?.into_iter().filter(|held| held.kind != "shared_v4");
        Ok(Page::new(dedicated.map(|held| (held.address.to_string(), json!({ "id": held.id }))), None))
    }
}

/// The machines of an app.
#[derive(Schema)]
#[tf(list = "fly_machine")]
pub struct Machines {
    /// The name of the app.
    #[tf(min_length = 1)]
    app: String,
}

impl List for Machines {
    type Api = Fly;

    fn page(&self, _: &Fly, _: Option<&str>) -> Result<Page> {
        let all: Vec<Json> = MACHINES.get(path!("/v1/apps/{}/machines", self.app)).fetch()?;
        whole(all.iter().filter(|machine| machine["state"] != "destroyed"), "name", "id")
    }
}

/// The secrets of an app.
#[derive(Schema)]
#[tf(list = "fly_secret")]
pub struct Secrets {
    /// The name of the app.
    #[tf(min_length = 1)]
    app: String,
}

impl List for Secrets {
    type Api = Fly;

    fn page(&self, _: &Fly, _: Option<&str>) -> Result<Page> {
        whole(
            &MACHINES.get(path!("/v1/apps/{}/secrets", self.app)).all(Paging::link().items("/secrets"))?,
            "name",
            "name",
        )
    }
}

/// The volumes of an app.
#[derive(Schema)]
#[tf(list = "fly_volume")]
pub struct Volumes {
    /// The name of the app.
    #[tf(min_length = 1)]
    app: String,
}

impl List for Volumes {
    type Api = Fly;

    fn page(&self, _: &Fly, _: Option<&str>) -> Result<Page> {
        let all: Vec<Json> = MACHINES.get(path!("/v1/apps/{}/volumes", self.app)).fetch()?;
        whole(all.iter().filter(|each| !volume::GONE.iter().any(|state| each["state"] == *state)), "name", "id")
    }
}
