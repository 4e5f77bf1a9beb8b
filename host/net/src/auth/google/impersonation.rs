//! Trading one token for a service account's.

use anyhow::{Context, Result, ensure};
use http::Method;
use http::header::AUTHORIZATION;
use serde::Deserialize;
use serde_json::json;
use tfwasm_manifest::settings::Settings;

use super::Login;
use crate::auth::secret_header;
use crate::auth::token::Issued;

const ACCOUNTS: &str = "projects/-/serviceAccounts/";

pub fn url(settings: &Settings, account: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'@');
    let base = settings.text("iam_credentials_custom_endpoint").unwrap_or("https://iamcredentials.googleapis.com/v1/");
    let account = percent_encoding::utf8_percent_encode(account.trim_start_matches(ACCOUNTS), ESCAPED);
    format!("{}/{ACCOUNTS}{account}:generateAccessToken", base.trim_end_matches('/'))
}

pub async fn token(
    login: Login<'_>,
    url: &str,
    source: &str,
    scopes: &[&str],
    delegates: &[&str],
) -> Result<Issued<String>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Reply {
        access_token: String,
        expire_time: String,
    }

    let Login { transport, origin } = login;
    let delegates: Vec<_> =
        delegates.iter().map(|name| format!("{ACCOUNTS}{}", name.trim_start_matches(ACCOUNTS))).collect();
    let request = transport
        .request(Method::POST, url)?
        .header(AUTHORIZATION, secret_header(&format!("Bearer {source}"), origin)?);
    let response = transport.log_in(request.json(&json!({ "scope": scopes, "delegates": delegates }))).await?;
    ensure!(
        response.is_success(),
        "{url} refused to impersonate with status {}: {}\nThe credentials from {origin} need the role \
         roles/iam.serviceAccountTokenCreator on that account.",
        response.status,
        response.excerpt()
    );
    let reply: Reply =
        serde_json::from_slice(&response.body).ok().with_context(|| format!("{url} answered with no token"))?;
    transport.conceal(&reply.access_token);
    let left = reply.expire_time.parse::<jiff::Timestamp>().map(|expiry| expiry.duration_since(jiff::Timestamp::now()));
    Ok(Issued { value: reply.access_token, lifetime: left.ok().and_then(|left| left.try_into().ok()) })
}
