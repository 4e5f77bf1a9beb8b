//! The lists, for `terraform query`.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{List, Page};

use crate::api::{API, Fastly, is_on, text, version_path};
use crate::{domain, tls};

fn found<'a>(
    objects: impl IntoIterator<Item = &'a Value>,
    name: &str,
    key: &str,
    next: Option<String>,
) -> Result<Page> {
    Ok(Page::new(objects.into_iter().map(|object| (text(&object[name]), json!({ key: text(&object["id"]) }))), next))
}

/// The blocks of one kind in a service's active version, or else in its latest.
fn blocks(fastly: &Fastly, id: &str, kind: &'static str) -> Result<Vec<Value>> {
    let details = fastly.open(id)?;
    fastly.fetch(API.get(version_path(id, details.active().unwrap_or(details.version.number)).join(kind)))
}

/// The account's VCL services.
#[derive(Schema)]
#[tf(list = "fastly_service_vcl", alias = "fastly_service_v1")]
pub struct Services {}

impl List for Services {
    type Api = Fastly;

    fn page(&self, _: &Fastly, cursor: Option<&str>) -> Result<Page> {
        let (all, next) =
            API.get("/service").query("page", 1).query("per_page", 100).page::<Value>(Paging::link(), cursor)?;
        found(
            all.iter().filter(|service| text(&service["type"]) == "vcl" && service["deleted_at"].is_null()),
            "name",
            "id",
            next,
        )
    }
}

/// The account's domains.
#[derive(Schema)]
#[tf(list = "fastly_domain")]
pub struct Domains {}

impl List for Domains {
    type Api = Fastly;

    fn page(&self, _: &Fastly, cursor: Option<&str>) -> Result<Page> {
        let (all, next) = API.get(domain::DOMAINS).query("limit", 100).page(domain::PAGES, cursor)?;
        found(&all, "fqdn", "id", next)
    }
}

/// The account's TLS subscriptions.
#[derive(Schema)]
#[tf(list = "fastly_tls_subscription")]
pub struct Subscriptions {}

impl List for Subscriptions {
    type Api = Fastly;

    fn page(&self, _: &Fastly, cursor: Option<&str>) -> Result<Page> {
        let request = API.get("/tls/subscriptions").header("accept", tls::MEDIA_TYPE);
        let (all, next) = request.page(Paging::next_url("/links/next").items("/data"), cursor)?;
        found(&all, "id", "id", next)
    }
}

/// The dictionaries of a service whose items can be read.
#[derive(Schema)]
#[tf(list = "fastly_service_dictionary_items")]
pub struct Dictionaries {
    /// The service.
    #[tf(min_length = 1)]
    service_id: String,
}

impl List for Dictionaries {
    type Api = Fastly;

    fn page(&self, api: &Fastly, _: Option<&str>) -> Result<Page> {
        found(
            blocks(api, &self.service_id, "/dictionary")?.iter().filter(|each| !is_on(&each["write_only"])),
            "name",
            "dictionary_id",
            None,
        )
    }
}

/// The ACLs of a service.
#[derive(Schema)]
#[tf(list = "fastly_service_acl_entries")]
pub struct Acls {
    /// The service.
    #[tf(min_length = 1)]
    service_id: String,
}

impl List for Acls {
    type Api = Fastly;

    fn page(&self, api: &Fastly, _: Option<&str>) -> Result<Page> {
        found(&blocks(api, &self.service_id, "/acl")?, "name", "acl_id", None)
    }
}

/// The dynamic snippets of a service.
#[derive(Schema)]
#[tf(list = "fastly_service_dynamic_snippet_content")]
pub struct Snippets {
    /// The service.
    #[tf(min_length = 1)]
    service_id: String,
}

impl List for Snippets {
    type Api = Fastly;

    fn page(&self, api: &Fastly, _: Option<&str>) -> Result<Page> {
        found(
            blocks(api, &self.service_id, "/snippet")?.iter().filter(|each| is_on(&each["dynamic"])),
            "name",
            "snippet_id",
            None,
        )
    }
}
