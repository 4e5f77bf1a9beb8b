//! Certificates that Fastly orders and renews. This part of the API speaks JSON:API.

use tfwasm_sdk::http::{Request, UrlPath};
use tfwasm_sdk::prelude::*;

use crate::api::{API, Fastly, text};

pub const MEDIA_TYPE: &str = "application/vnd.api+json";

/// A certificate that Fastly gets and renews for some domains, once their DNS records prove that they are yours.
#[derive(Schema)]
#[tf(resource = "fastly_tls_subscription", legacy, import = "{id}")]
#[tf(identity = "id")]
pub struct Subscription {
    /// The domains, in lower case. Each must belong to a service.
    #[tf(required, set, min_items = 1, pattern = r"[^A-Z\s]+")]
    domains: Vec<String>,
    /// Who issues the certificate.
    #[tf(replace, one_of = "lets-encrypt, globalsign, certainly")]
    certificate_authority: String,
    /// The one of `domains` that is the certificate's subject. Unset, Fastly chooses.
    #[tf(optional, computed)]
    common_name: String,
    /// The TLS configuration that serves the domains. Unset is the account's default.
    #[tf(optional, computed)]
    configuration_id: Option<String>,
    /// Lets an update go ahead while the certificate serves traffic.
    #[tf(default = false, local)]
    force_update: bool,
    /// Lets a destroy go ahead while the certificate serves traffic.
    #[tf(default = false, local)]
    force_destroy: bool,
    /// For each domain, the DNS record that proves it without moving its traffic.
    #[tf(computed, set, objects, changes_with = "domains")]
    managed_dns_challenges: Vec<DnsChallenge>,
    /// For each domain, the DNS records that prove it by sending its traffic to Fastly.
    #[tf(computed, set, objects, changes_with = "domains")]
    managed_http_challenges: Vec<HttpChallenge>,
    /// The first of `managed_dns_challenges`.
    #[tf(computed, changes_with = "domains", deprecated = "Use managed_dns_challenges.")]
    managed_dns_challenge: BTreeMap<String, String>,
    /// The certificate's id, once it is issued.
    #[tf(computed, volatile)]
    certificate_id: Option<String>,
    /// One of `pending`, `processing`, `issued`, `renewing` and `failed`.
    #[tf(computed, volatile)]
    state: String,
    /// When it was made.
    #[tf(computed)]
    created_at: String,
    /// When it last changed.
    #[tf(computed, volatile)]
    updated_at: String,
    /// Fastly's identifier for the subscription.
    #[tf(computed, key)]
    id: String,
}

#[derive(Schema)]
struct DnsChallenge {
    /// The record's name.
    record_name: String,
    /// Its type.
    record_type: String,
    /// Its value.
    record_value: String,
}

#[derive(Schema)]
struct HttpChallenge {
    /// The record's name.
    record_name: String,
    /// Its type.
    record_type: String,
    /// Its values.
    #[tf(set)]
    record_values: Vec<String>,
}

/// Waits until a subscription's certificate is issued. It makes nothing at Fastly.
#[derive(Schema)]
#[tf(resource = "fastly_tls_subscription_validation", legacy, timeouts = "create 45m", import = "{subscription_id}")]
#[tf(identity = "subscription_id")]
pub struct Validation {
    /// The subscription's id.
    #[tf(replace)]
    subscription_id: String,
    /// The certificate's id.
    #[tf(computed)]
    certificate_id: String,
    /// The same as `subscription_id`.
    #[tf(computed)]
    id: String,
}

fn subscription_path(id: &str) -> UrlPath {
    path!("/tls/subscriptions/{}", id)
}

/// A filter works only with this header.
fn get(path: impl Into<UrlPath>) -> Request {
    API.get(path).header("accept", MEDIA_TYPE)
}

fn fetch(id: &str) -> Result<Value> {
    Ok(get(subscription_path(id)).fetch::<Value>()?.take("data"))
}

/// The ids of what an object is related to in one way.
fn related(object: &Value, relation: &str) -> Vec<String> {
    let data = &object["relationships"][relation]["data"];
    data.items().iter().chain([data]).filter_map(|each| each["id"].as_str()).map(String::from).collect()
}

fn first_related(object: &Value, relation: &str) -> Option<String> {
    related(object, relation).into_iter().next()
}

fn with_body(
    request: Request,
    mut data: Json,
    domains: &[String],
    common_name: Option<&String>,
    configuration: Option<&String>,
) -> Request {
    let link = |kind: &str, id: &String| json!({ "type": kind, "id": id });
    let domains: Vec<Json> = domains.iter().map(|domain| link("tls_domain", domain)).collect();
    data["type"] = "tls_subscription".into();
    data["relationships"] = json!({ "tls_domain": { "data": domains } });
    for (relation, kind, id) in
        [("common_name", "tls_domain", common_name), ("tls_configuration", "tls_configuration", configuration)]
    {
        if let Some(id) = id {
            data["relationships"][relation] = json!({ "data": link(kind, id) });
        }
    }
    request.header("accept", MEDIA_TYPE).body(MEDIA_TYPE, json!({ "data": data }).to_string())
}

fn forced(request: Request, force: bool) -> Request {
    if force { request.query("force", true) } else { request }
}

/// Fastly refuses to touch a certificate that serves traffic, unless it is forced.
fn with_remedy(error: Error, force: bool, argument: &str) -> Error {
    match error.status {
        Some(400 | 409) if !force => {
            Error::new(format!("{error}. If the certificate is in use, this needs `{argument} = true`")).at(argument)
        }
        _ => error,
    }
}

/// The state's configuration stands while the certificate is served with it, whatever the subscription was ordered with.
fn configuration(fastly: &Fastly, subscription: &Value, prior: Option<String>) -> Result<Option<String>> {
    let ordered = first_related(subscription, "tls_configuration");
    let certificate = first_related(subscription, "tls_certificates");
    let Some(certificate) = certificate.filter(|_| prior.is_some() && prior != ordered) else { return Ok(ordered) };
    let activations: Value = fastly.fetch(get("/tls/activations").query("filter[tls_certificate.id]", certificate))?;
    let is_served = activations["data"].items().iter().any(|each| first_related(each, "tls_configuration") == prior);
    Ok(if is_served { prior } else { ordered })
}

impl Resource for Subscription {
    type Api = Fastly;

    fn create(fastly: &Fastly, plan: &SubscriptionPlan) -> Result<SubscriptionKey> {
        // A domain may be in several subscriptions, as while one replaces another.
        let domain = plan.domains.first().map_or("", String::as_str);
        let namesakes = || {
            let listed: Value = fastly.fetch(get("/tls/subscriptions").query("filter[tls_domains.id]", domain))?;
            Ok(listed["data"].items().iter().map(|each| text(&each["id"]).into()).collect())
        };
        let data = json!({ "attributes": { "certificate_authority": plan.certificate_authority } });
        let (common_name, configuration) = (plan.common_name.as_ref(), plan.configuration_id.as_ref());
        let request = with_body(API.post("/tls/subscriptions"), data, &plan.domains, common_name, configuration);
        let create = || match fastly.fetch::<Value>(request)?["data"]["id"].as_str() {
            Some(id) => Ok(id.into()),
            None => bail!("Fastly's reply has no id"),
        };
        Ok(SubscriptionKey { id: host::create_among(domain, namesakes, create)? })
    }

    fn read(fastly: &Fastly, prior: SubscriptionPrior) -> Result<Option<Self>> {
        let reply: Value = get(subscription_path(&prior.id)).query("include", "tls_authorizations").fetch()?;
        let (mut dns, mut http) = (Vec::new(), Vec::new());
        for challenge in reply["included"].items().iter().flat_map(|each| each["attributes"]["challenges"].items()) {
            let (record_name, record_type) =
                (text(&challenge["record_name"]).into(), text(&challenge["record_type"]).into());
            let values = &challenge["values"];
            match text(&challenge["type"]) {
                "managed-dns" => {
                    dns.push(DnsChallenge { record_name, record_type, record_value: text(&values["0"]).into() })
                }
                _ => http.push(HttpChallenge { record_name, record_type, record_values: Vec::from_value(values)? }),
            }
        }
        let first = dns.first().map(Convert::to_value).unwrap_or_default();
        // A wildcard and its apex share one record.
        let mut seen = std::collections::BTreeSet::new();
        dns.retain(|challenge| seen.insert(challenge.to_value()));
        let (found, attributes) = (&reply["data"], &reply["data"]["attributes"]);
        // The original stores times without their milliseconds.
        let time = |name: &str| text(&attributes[name]).replace(".000Z", "Z");
        Ok(Some(Subscription {
            domains: related(found, "tls_domains"),
            certificate_authority: text(&attributes["certificate_authority"]).into(),
            common_name: first_related(found, "common_name").unwrap_or_default(),
            configuration_id: configuration(fastly, found, prior.configuration_id)?,
            force_update: false,
            force_destroy: false,
            managed_dns_challenge: BTreeMap::from_value(&first)?,
            managed_dns_challenges: dns,
            managed_http_challenges: http,
            certificate_id: Some(first_related(found, "tls_certificates").unwrap_or_default()),
            state: text(&attributes["state"]).into(),
            created_at: time("created_at"),
            updated_at: time("updated_at"),
            id: text(&found["id"]).into(),
        }))
    }

    fn delete(_: &Fastly, prior: SubscriptionPrior) -> Result<()> {
        let force = prior.force_destroy == Some(true);
        let deleted = forced(API.delete(subscription_path(&prior.id)), force).ok();
        deleted.map(drop).map_err(|error| with_remedy(error, force, "force_destroy"))
    }

    fn validate(config: &SubscriptionPlan, report: &Report) {
        let may_be_listed =
            |name: &String| config.domains.iter().any(|domain| domain == name || domain == Report::UNKNOWN);
        if config.domains.is_empty() {
            report.error("domains", "It needs at least one domain.");
        } else if let Some(name) = config.common_name.as_ref().filter(|name| !may_be_listed(name)) {
            report.error("common_name", format!("{name:?} must be one of `domains`."));
        }
    }

    fn plan(_: &Fastly, draft: &mut Draft<Self>) -> Result<()> {
        let (domains, common_name) = (&draft.plan_value["domains"], &draft.plan_value["common_name"]);
        // `validate` has refused one that is configured, so this is Fastly's choice of a domain that goes.
        if domains.is_known() && !domains.items().contains(common_name) && !draft.changed.common_name {
            draft.set("common_name", Value::Unknown);
        }
        // A failed subscription cannot be changed, and serves nothing new.
        if draft.prior_value["state"] == "failed".into() {
            ["domains", "common_name", "configuration_id"].into_iter().for_each(|name| draft.replace(name));
        }
        Ok(())
    }
}

impl Update for Subscription {
    fn update(fastly: &Fastly, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        let is_ready = |held: &Value| text(&held["attributes"]["state"]) != "processing";
        let held = poll("the certificate's order to be processed", || Ok(Some(fetch(&prior.id)?).filter(is_ready)))?;
        // Fastly wants all three each time, so what does not change is sent as it is now.
        let domains = if changed.domains { plan.domains.clone() } else { related(&held, "tls_domains") };
        let common_name =
            if changed.common_name { plan.common_name.clone() } else { first_related(&held, "common_name") };
        let common_name = common_name.as_ref().filter(|name| domains.contains(name)).or(domains.first());
        let configuration = match changed.configuration_id {
            true => plan.configuration_id.clone(),
            false => configuration(fastly, &held, prior.configuration_id.clone())?,
        };
        let request = forced(API.patch(subscription_path(&prior.id)), plan.force_update);
        let sent = with_body(request, json!({ "id": prior.id }), &domains, common_name, configuration.as_ref()).ok();
        sent.map(drop).map_err(|error| with_remedy(error, plan.force_update, "force_update"))
    }
}

impl Resource for Validation {
    type Api = Fastly;

    fn create(_: &Fastly, plan: &ValidationPlan) -> Result<()> {
        poll("the certificate, which needs the subscription's DNS records", || {
            match text(&fetch(&plan.subscription_id)?["attributes"]["state"]) {
                "issued" | "renewing" => Ok(Some(())),
                "failed" => {
                    bail!("Fastly could not get the certificate. Check the subscription's DNS records, and replace it")
                }
                _ => Ok(None),
            }
        })
    }

    /// It stands for as long as there is a certificate, so also during a renewal.
    fn read(_: &Fastly, ValidationPrior { subscription_id, .. }: ValidationPrior) -> Result<Option<Self>> {
        let certificate = first_related(&fetch(&subscription_id)?, "tls_certificates");
        Ok(certificate.map(|certificate_id| Validation {
            id: subscription_id.clone(),
            subscription_id,
            certificate_id,
        }))
    }

    fn delete(_: &Fastly, _: ValidationPrior) -> Result<()> {
        host::leave_in_place();
        Ok(())
    }
}
