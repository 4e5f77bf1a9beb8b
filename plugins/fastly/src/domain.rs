use tfwasm_sdk::http::UrlPath;
use tfwasm_sdk::prelude::*;

use crate::api::{API, Fastly, text};

pub const PAGES: Paging = Paging::cursor("cursor", "/meta/next_cursor").items("/data");
pub const DOMAINS: &str = "/domain-management/v1/domains";

/// A domain of the account. It moves between services with no new version of either.
#[derive(Schema)]
#[tf(resource = "fastly_domain", legacy, natural_key = "fqdn", import = "{id}")]
#[tf(identity = "id")]
pub struct Domain {
    /// The domain name, which may start with `*.`.
    #[tf(replace, equivalence = "case")]
    fqdn: String,
    /// The id of the service that answers for it.
    service_id: Option<String>,
    /// A note for people.
    description: Option<String>,
    /// The same as `id`.
    #[tf(computed)]
    domain_id: String,
    /// Fastly's identifier for the domain.
    #[tf(computed, key)]
    id: String,
}

fn domain_path(id: &str) -> UrlPath {
    UrlPath::from(DOMAINS).join(path!("/{}", id))
}

impl Resource for Domain {
    type Api = Fastly;

    fn create(_: &Fastly, plan: &DomainPlan) -> Result<DomainKey> {
        let body = json!({ "fqdn": plan.fqdn, "service_id": plan.service_id, "description": plan.description });
        DomainKey::from_value(&API.post(DOMAINS).json(&body).fetch()?)
    }

    fn read(fastly: &Fastly, prior: DomainPrior) -> Result<Option<Self>> {
        let Some(mut found) = fastly.find::<Value>(API.get(domain_path(&prior.id)))? else { return Ok(None) };
        found.set("domain_id", found["id"].clone());
        Self::from_value(&found).map(Some)
    }

    fn delete(_: &Fastly, prior: DomainPrior) -> Result<()> {
        API.delete(domain_path(&prior.id)).ok().map(drop)
    }

    fn validate(config: &DomainPlan, report: &Report) {
        if config.fqdn.is_empty() {
            report.error("fqdn", "It may not be empty.");
        }
    }
}

impl Update for Domain {
    fn update(_: &Fastly, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        // No source says whether a field that is left out stays, so one that does not change is sent as it is now.
        let held: Json = API.get(domain_path(&prior.id)).fetch()?;
        let mut body = json!({ "service_id": held["service_id"], "description": held["description"] });
        if changed.service_id {
            body["service_id"] = json!(plan.service_id);
        }
        if changed.description {
            body["description"] = json!(plan.description.as_deref().unwrap_or_default());
        }
        API.patch(domain_path(&prior.id)).json(&body).ok().map(drop)
    }
}

impl LookUp for Domain {
    fn look_up(_: &Fastly, plan: &DomainPlan) -> Result<Option<DomainKey>> {
        let fqdn = plan.fqdn.to_ascii_lowercase();
        // The filter matches any part of a name.
        let search = API.get(DOMAINS).query("fqdn", &fqdn).query("limit", 100);
        let found = search.first(PAGES, |each: &Value| text(&each["fqdn"]).eq_ignore_ascii_case(&fqdn))?;
        found.as_ref().map(DomainKey::from_value).transpose()
    }
}
