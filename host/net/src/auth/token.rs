//! Short-lived tokens: keeping one fresh, and the parts of OAuth 2 that get one.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde::Deserialize;
use tokio::sync::Mutex;

use crate::transport::Transport;

/// Something that a login gave, and how long it is good for.
pub struct Issued<T> {
    pub value: T,
    pub lifetime: Option<Duration>,
}

/// Holds one login for all operations, and renews it shortly before it expires.
pub struct Renewing<T>(Mutex<Option<Held<T>>>);

struct Held<T> {
    value: T,
    since: Instant,
    until: Option<Instant>,
}

impl<T> Default for Renewing<T> {
    fn default() -> Self {
        Renewing(Mutex::new(None))
    }
}

impl<T: Clone> Renewing<T> {
    /// The current value. `log_in` is awaited only if there is none, and by one caller at a time.
    pub async fn get(&self, log_in: impl Future<Output = Result<Issued<T>>>) -> Result<T> {
        let mut held = self.0.lock().await;
        if let Some(held) = held.as_ref().filter(|held| held.until.is_none_or(|until| Instant::now() < until)) {
            return Ok(held.value.clone());
        }
        let Issued { value, lifetime } = log_in.await?;
        let since = Instant::now();
        let usable = lifetime.map(|lifetime| lifetime - (lifetime / 4).min(Duration::from_secs(60)));
        *held = Some(Held { value: value.clone(), since, until: usable.and_then(|usable| since.checked_add(usable)) });
        Ok(value)
    }

    /// Forgets the value that a request was signed with at that time, and not one that has been issued since.
    pub async fn forget(&self, signed: Instant) {
        self.0.lock().await.take_if(|held| held.since <= signed);
    }
}

/// Posts a grant to an OAuth 2 token endpoint. `origin` says where the credentials came from.
pub async fn exchange(
    transport: &Transport,
    url: &str,
    grant: &[(&str, &str)],
    origin: &str,
) -> Result<Issued<String>> {
    issue(transport, transport.request(http::Method::POST, url)?.form(grant), origin).await
}

/// Sends any request that is answered as OAuth 2 answers a grant.
pub async fn issue(transport: &Transport, request: reqwest::RequestBuilder, origin: &str) -> Result<Issued<String>> {
    #[derive(Deserialize)]
    struct Reply {
        access_token: String,
        /// Some servers send it as text.
        #[serde(default)]
        expires_in: serde_json::Value,
    }

    let built = request.try_clone().context("the request cannot be repeated")?.build()?;
    let url = format!("{}{}", built.url().origin().ascii_serialization(), built.url().path());
    let response = transport.log_in(request).await?;
    ensure!(
        response.is_success(),
        "{url} refused the credentials from {origin} with status {}: {}\nCheck that they have not expired or been revoked.",
        response.status,
        response.excerpt()
    );
    let reply: Reply =
        serde_json::from_slice(&response.body).ok().with_context(|| format!("{url} answered with no token"))?;
    transport.conceal(&reply.access_token);
    let seconds = reply.expires_in.as_f64().or_else(|| reply.expires_in.as_str()?.parse().ok());
    Ok(Issued { value: reply.access_token, lifetime: seconds.map(|seconds| Duration::from_secs(seconds as u64)) })
}

/// Signs a JWT that is good for an hour, adding `iat` and `exp`. The key is RSA in PKCS#1 or PKCS#8 PEM.
pub fn assertion(
    algorithm: Algorithm,
    key_id: Option<&str>,
    mut claims: serde_json::Value,
    key: &str,
) -> Result<String> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
    (claims["iat"], claims["exp"]) = (now.into(), (now + 3600).into());
    let header = Header { kid: key_id.map(String::from), ..Header::new(algorithm) };
    let key = EncodingKey::from_rsa_pem(key.as_bytes()).context("it is not an RSA private key in PEM form")?;
    Ok(jsonwebtoken::encode(&header, &claims, &key)?)
}
