use serde::Deserialize;
use tfwasm_sdk::prelude::*;

use crate::api::Fly;

const CERTIFICATE: &str = "query($app: String!, $hostname: String!) { app(name: $app) { \
    certificate(hostname: $hostname) { \
    id hostname check dnsValidationHostname dnsValidationTarget dnsValidationInstructions } } }";
const ADD: &str = "mutation($app: ID!, $hostname: String!) { \
    addCertificate(appId: $app, hostname: $hostname) { certificate { id } errors } }";
const DELETE: &str =
    "mutation($app: ID!, $hostname: String!) { deleteCertificate(appId: $app, hostname: $hostname) { errors } }";

/// A TLS certificate that Fly obtains for a hostname of an app.
#[derive(Schema, Deserialize)]
#[tf(resource = "fly_cert", import = "{app},{hostname}", natural_key = "app, hostname", mirror_by = "app, hostname")]
#[serde(rename_all = "camelCase")]
#[tf(identity = "app, hostname")]
pub struct Cert {
    /// The name of the app that serves the hostname.
    #[tf(replace, min_length = 1)]
    #[serde(skip)]
    app: String,
    /// The hostname, which may start with `*.`.
    #[tf(replace, equivalence = "case", min_length = 1)]
    hostname: String,
    /// Fly's identifier for the certificate.
    #[tf(computed, key)]
    id: String,
    /// The name of the CNAME record that proves control of the hostname.
    #[tf(computed, renamed_from = "dnsvalidationhostname")]
    dns_validation_hostname: String,
    /// The value of that record.
    #[tf(computed, renamed_from = "dnsvalidationtarget")]
    dns_validation_target: String,
    /// That record, described in words.
    #[tf(computed, renamed_from = "dnsvalidationinstructions")]
    dns_validation_instructions: String,
    /// Whether Fly finds the hostname's DNS in order.
    #[tf(computed)]
    check: bool,
}

/// These mutations have a list of errors of their own, beside GraphQL's.
#[derive(Deserialize)]
struct Payload {
    #[serde(default)]
    certificate: Json,
    errors: Option<Vec<String>>,
}

impl Payload {
    fn certificate(self) -> Result<Json> {
        match self.errors {
            Some(errors) if !errors.is_empty() => bail!("Fly refused: {}", errors.join("; ")),
            _ => Ok(self.certificate),
        }
    }
}

impl Resource for Cert {
    type Api = Fly;

    fn create(fly: &Fly, plan: &CertPlan) -> Result<CertKey> {
        lock(&plan.app, &plan.hostname)?;
        let added: Payload = fly.graphql(ADD, variables(&plan.app, &plan.hostname), "/addCertificate")?;
        Ok(CertKey { id: String::deserialize(&added.certificate()?["id"])? })
    }

    fn read(fly: &Fly, prior: CertPrior) -> Result<Option<Cert>> {
        Ok(find(fly, &prior.app, &prior.hostname)?.map(|live| Cert { app: prior.app, ..live }))
    }

    fn delete(fly: &Fly, prior: CertPrior) -> Result<()> {
        lock(&prior.app, &prior.hostname)?;
        // The mutation alone would say "not found" of an app that the token may not see.
        if find(fly, &prior.app, &prior.hostname)?.is_some() {
            let deleted: Payload = fly.graphql(DELETE, variables(&prior.app, &prior.hostname), "/deleteCertificate")?;
            deleted.certificate()?;
        }
        Ok(())
    }
}

impl LookUp for Cert {
    fn look_up(fly: &Fly, plan: &CertPlan) -> Result<Option<CertKey>> {
        Ok(find(fly, &plan.app, &plan.hostname)?.map(|live| CertKey { id: live.id }))
    }
}

/// When a hostname passes to another resource, the delete must see it gone before the create brings it back.
fn lock(app: &str, hostname: &str) -> Result<()> {
    host::lock(&format!("certificate {} of {app}", hostname.to_lowercase()))
}

fn variables(app: &str, hostname: &str) -> Json {
    json!({ "app": app, "hostname": hostname })
}

fn find(fly: &Fly, app: &str, hostname: &str) -> Result<Option<Cert>> {
    http::unless_gone(fly.graphql(CERTIFICATE, variables(app, hostname), "/app/certificate"))
}
