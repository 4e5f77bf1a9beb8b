//! Workload identity: an OIDC token from a cluster or a CI system is exchanged for one of STACKIT's.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use http::Method;
use serde_json::Value as Json;
use tfwasm_manifest::settings::Settings;

use super::sources::Found;
use crate::auth::token::{self, Issued};
use crate::transport::Transport;

const ENDPOINT: &str = "https://accounts.stackit.cloud/oauth/v2/token";
const MOUNTED_TOKEN: &str = "/var/run/secrets/stackit.cloud/serviceaccount/token";
const FILE_VARIABLE: &str = "STACKIT_FEDERATED_TOKEN_FILE";

pub struct Workload {
    email: String,
    identity: Identity,
}

/// Files and issuers are asked again at each login, because their tokens are short-lived.
enum Identity {
    Given(Found),
    File(Found),
    Issuer { kind: &'static IssuerKind, url: String, bearer: String },
}

struct IssuerKind {
    name: &'static str,
    method: Method,
    query: (&'static str, &'static str),
    token_member: &'static str,
}

static GITHUB: IssuerKind = IssuerKind {
    name: "GitHub Actions",
    method: Method::GET,
    query: ("audience", "sts.accounts.stackit.cloud"),
    token_member: "value",
};

static AZURE: IssuerKind =
    IssuerKind { name: "Azure DevOps", method: Method::POST, query: ("api-version", "7.1"), token_member: "oidcToken" };

impl Workload {
    /// Whether the environment has a token, though the provider block did not ask for one.
    pub fn is_offered(settings: &Settings) -> bool {
        settings.variable(FILE_VARIABLE).is_some() || Path::new(MOUNTED_TOKEN).exists()
    }

    pub fn new(settings: &Settings, email: Option<Found>) -> Result<Workload> {
        let email = email.context(
            "A workload identity needs its service account. Set `service_account_email` in the provider block, \
             or STACKIT_SERVICE_ACCOUNT_EMAIL.",
        )?;
        let issuer = |kind, url: Option<&str>, bearer: Option<&str>| {
            let (url, bearer) = url.zip(bearer).filter(|_| settings.flag("use_oidc"))?;
            Some(Identity::Issuer { kind, url: url.into(), bearer: bearer.into() })
        };
        let mounted = || Found { text: MOUNTED_TOKEN.into(), origin: "the default".into() };
        let identity = Found::in_block(settings, "service_account_federated_token")
            .map(Identity::Given)
            .or_else(|| Found::in_block(settings, "service_account_federated_token_path").map(Identity::File))
            .or_else(|| issuer(&GITHUB, settings.text("oidc_request_url"), settings.text("oidc_request_token")))
            .or_else(|| {
                issuer(&AZURE, settings.variable("SYSTEM_OIDCREQUESTURI"), settings.variable("SYSTEM_ACCESSTOKEN"))
            })
            .or_else(|| Found::in_variable(settings, FILE_VARIABLE).map(Identity::File))
            .or_else(|| Path::new(MOUNTED_TOKEN).exists().then(|| Identity::File(mounted())))
            .with_context(|| {
                format!(
                    "There is no OIDC token for the workload identity. Set `service_account_federated_token`, its \
                     `_path` or {FILE_VARIABLE}, mount one at {MOUNTED_TOKEN}, or let the CI job request one."
                )
            })?;
        Ok(Workload { email: email.text, identity })
    }

    pub async fn log_in(&self, transport: &Transport, settings: &Settings) -> Result<Issued<String>> {
        let Found { text, origin } = match &self.identity {
            Identity::Given(Found { text, origin }) => Found { text: text.clone(), origin: origin.clone() },
            Identity::File(path) => path.read()?,
            Identity::Issuer { kind, url, bearer } => kind.ask(transport, url, bearer).await?,
        };
        ensure!(!text.is_empty(), "The OIDC token from {origin} is empty.");
        transport.conceal(&text);
        let grant = [
            ("grant_type", "client_credentials"),
            ("client_id", &self.email),
            ("client_assertion_type", "urn:schwarz:params:oauth:client-assertion-type:workload-jwt"),
            ("client_assertion", &text),
        ];
        token::exchange(transport, settings.variable("STACKIT_IDP_TOKEN_ENDPOINT").unwrap_or(ENDPOINT), &grant, &origin)
            .await
    }
}

impl IssuerKind {
    async fn ask(&self, transport: &Transport, url: &str, bearer: &str) -> Result<Found> {
        transport.conceal(bearer);
        let mut url =
            url::Url::parse(url).with_context(|| format!("The OIDC request URL of {} is malformed", self.name))?;
        url.query_pairs_mut().append_pair(self.query.0, self.query.1);
        let request = transport.request(self.method.clone(), url.as_str())?.bearer_auth(bearer);
        let request = if self.method == Method::POST { request.json(&serde_json::json!({})) } else { request };
        let response = transport.log_in(request).await?;
        let (name, status) = (self.name, response.status);
        ensure!(
            response.is_success(),
            "{name} refused to issue an OIDC token, with status {status}: {}",
            response.excerpt()
        );
        let reply: Json = serde_json::from_slice(&response.body).unwrap_or_default();
        let text = reply[self.token_member].as_str().with_context(|| format!("{name} answered with no OIDC token"))?;
        Ok(Found { text: text.into(), origin: name.into() })
    }
}
