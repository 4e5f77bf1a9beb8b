//! Identity federation: another issuer's token, exchanged for Google's.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use http::Method;
use serde::Deserialize;
use serde_json::json;
use tfwasm_manifest::settings::Settings;
use tfwasm_model::Value;
use tfwasm_system::files;

use super::{CLOUD_PLATFORM, Login, impersonation};
use crate::auth::token::{self, Issued};

const TOKEN_URL: &str = "https://sts.googleapis.com/v1/token";

#[derive(Deserialize)]
pub struct Account {
    audience: String,
    subject_token_type: String,
    credential_source: Source,
    token_url: Option<String>,
    service_account_impersonation_url: Option<String>,
    workforce_pool_user_project: Option<String>,
    client_id: Option<String>,
    client_secret: Option<String>,
}

/// Where the other issuer's token is. It is fetched anew for each login, since issuers rotate it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Source {
    #[serde(skip)]
    given: Option<String>,
    file: Option<String>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
    format: Format,
    /// Marks the AWS kind, whose `url` is not a token's.
    environment_id: Option<String>,
}

#[derive(Default, Deserialize)]
struct Format {
    /// Set when the token is one member of a JSON object.
    subject_token_field_name: Option<String>,
}

impl Account {
    /// From the provider's `external_credentials` block.
    pub fn of_block(block: &Value, settings: &Settings) -> Account {
        let text = |name: &str| block[name].as_str().unwrap_or_default().trim().to_owned();
        Account {
            audience: text("audience"),
            subject_token_type: "urn:ietf:params:oauth:token-type:jwt".into(),
            credential_source: Source { given: Some(text("identity_token")), ..Source::default() },
            token_url: settings.text("sts_token_url").map(String::from),
            service_account_impersonation_url: Some(impersonation::url(settings, &text("service_account_email"))),
            workforce_pool_user_project: None,
            client_id: None,
            client_secret: None,
        }
    }

    pub async fn token(&self, login: Login<'_>, scopes: &[&str]) -> Result<Issued<String>> {
        let subject = self.credential_source.subject(login).await;
        let subject = subject
            .with_context(|| format!("Cannot get the subject token of the credentials from {}", login.origin))?;
        login.transport.conceal(&subject);
        let scope =
            if self.service_account_impersonation_url.is_some() { CLOUD_PLATFORM.into() } else { scopes.join(" ") };
        let mut grant = vec![
            ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
            ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
            ("audience", &self.audience),
            ("scope", &scope),
            ("subject_token_type", &self.subject_token_type),
            ("subject_token", &subject),
        ];
        let billed = self.workforce_pool_user_project.as_ref().filter(|_| self.client_id.is_none());
        let options = billed.map(|project| json!({ "userProject": project }).to_string());
        grant.extend(options.as_deref().map(|options| ("options", options)));
        let mut request =
            login.transport.request(Method::POST, self.token_url.as_deref().unwrap_or(TOKEN_URL))?.form(&grant);
        if let (Some(id), Some(secret)) = (&self.client_id, &self.client_secret) {
            login.transport.conceal(secret);
            request = request.basic_auth(id, Some(secret));
        }
        let federated = token::issue(login.transport, request, login.origin).await?;
        match &self.service_account_impersonation_url {
            Some(url) => impersonation::token(login, url, &federated.value, scopes, &[]).await,
            None => Ok(federated),
        }
    }
}

impl Source {
    async fn subject(&self, login: Login<'_>) -> Result<String> {
        let text = match self {
            Source { given: Some(token), .. } => token.clone(),
            Source { file: Some(path), .. } => files::read_text(Path::new(path))?,
            Source { url: Some(url), environment_id: None, .. } => {
                let mut request = login.transport.request(Method::GET, url)?;
                for (name, value) in &self.headers {
                    request = request.header(name, value);
                }
                let response = login.transport.log_in(request).await?;
                ensure!(
                    response.is_success(),
                    "its `url` answered with status {}: {}",
                    response.status,
                    response.excerpt()
                );
                response.text().into()
            }
            _ => bail!(
                "tfwasm reads a `credential_source` that is a `file` or a `url`, and not AWS, an executable or a certificate"
            ),
        };
        let Some(field) = &self.format.subject_token_field_name else { return Ok(text.trim().into()) };
        let document: serde_json::Value = serde_json::from_str(&text).context("its source is not JSON")?;
        document[field].as_str().map(String::from).with_context(|| format!("its source has no text in `{field}`"))
    }
}
