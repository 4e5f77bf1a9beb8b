//! The kinds of credentials, and how each gets an access token.

use anyhow::{Context, Result, ensure};
use http::Method;
use jsonwebtoken::Algorithm;
use serde::Deserialize;
use serde_json::json;

use super::external::Account;
use super::{CLOUD_PLATFORM, Login, impersonation};
use crate::auth::token::{self, Issued};
use crate::transport::Transport;

const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const WORKFORCE_TOKEN_URL: &str = "https://sts.googleapis.com/v1/oauthtoken";

/// A credentials file, by its `type`, or one of the two sources that are not files.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Credentials {
    ServiceAccount {
        client_email: String,
        private_key: String,
        private_key_id: Option<String>,
        token_uri: Option<String>,
    },
    AuthorizedUser(User),
    ExternalAccountAuthorizedUser(User),
    ExternalAccount(Box<Account>),
    ImpersonatedServiceAccount {
        service_account_impersonation_url: String,
        source_credentials: Box<Credentials>,
        delegates: Option<Vec<String>>,
    },
    #[serde(skip)]
    AccessToken(String),
    /// The host of a virtual machine's metadata server.
    #[serde(skip)]
    Metadata(String),
}

#[derive(Deserialize)]
pub struct User {
    client_id: String,
    client_secret: String,
    refresh_token: String,
    #[serde(alias = "token_url")]
    token_uri: Option<String>,
}

impl Credentials {
    /// A user's token and a bare one have the scopes that they were first given, whatever `scopes` says.
    pub async fn token(&self, login: Login<'_>, scopes: &[&str]) -> Result<Issued<String>> {
        let Login { transport, origin } = login;
        match self {
            Credentials::AccessToken(token) => {
                ensure!(!token.is_empty(), "The token file that {origin} names is empty.");
                transport.conceal(token);
                Ok(Issued { value: token.clone(), lifetime: None })
            }
            Credentials::ServiceAccount { client_email, private_key, private_key_id, token_uri } => {
                transport.conceal(private_key);
                let claims = json!({ "iss": client_email, "scope": scopes.join(" "), "aud": TOKEN_URL });
                let assertion = token::assertion(Algorithm::RS256, private_key_id.as_deref(), claims, private_key)
                    .with_context(|| format!("Cannot sign with the `private_key` from {origin}"))?;
                transport.conceal(&assertion);
                let grant = [("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", &assertion)];
                token::exchange(transport, token_uri.as_deref().unwrap_or(TOKEN_URL), &grant, origin).await
            }
            Credentials::AuthorizedUser(user) => {
                let client = [("client_id", user.client_id.as_str()), ("client_secret", &user.client_secret)];
                let grant = [user.grant(login), client].concat();
                token::exchange(transport, user.token_uri.as_deref().unwrap_or(TOKEN_URL), &grant, origin).await
            }
            Credentials::ExternalAccountAuthorizedUser(user) => {
                let request =
                    transport.request(Method::POST, user.token_uri.as_deref().unwrap_or(WORKFORCE_TOKEN_URL))?;
                let request = request.basic_auth(&user.client_id, Some(&user.client_secret));
                token::issue(transport, request.form(&user.grant(login)), origin).await
            }
            Credentials::ExternalAccount(account) => account.token(login, scopes).await,
            Credentials::ImpersonatedServiceAccount {
                service_account_impersonation_url: url,
                source_credentials,
                delegates,
            } => {
                let source = Box::pin(source_credentials.token(login, &[CLOUD_PLATFORM])).await?;
                let delegates: Vec<&str> = delegates.iter().flatten().map(String::as_str).collect();
                impersonation::token(login, url, &source.value, scopes, &delegates).await
            }
            Credentials::Metadata(host) => {
                let query =
                    form_urlencoded::Serializer::new(String::new()).append_pair("scopes", &scopes.join(",")).finish();
                let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token?{query}");
                let direct = Transport::direct();
                let request = direct.request(Method::GET, &url)?.header("metadata-flavor", "Google");
                let issued = token::issue(&direct, request, origin).await?;
                transport.conceal(&issued.value);
                Ok(issued)
            }
        }
    }
}

impl User {
    fn grant(&self, login: Login<'_>) -> [(&str, &str); 2] {
        login.transport.conceal(&self.client_secret);
        login.transport.conceal(&self.refresh_token);
        [("grant_type", "refresh_token"), ("refresh_token", &self.refresh_token)]
    }
}
