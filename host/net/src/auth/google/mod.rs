//! Google's access tokens: which credentials apply, and the headers that a request carries. Google's own crate would
//! not use the provider's proxy and certificates, nor say which tokens to conceal.

mod credentials;
mod external;
mod impersonation;
mod search;

use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use http::HeaderValue;
use http::header::AUTHORIZATION;
use tfwasm_core::http::Response;
use tfwasm_manifest::settings::Settings;
use tokio::sync::OnceCell;

use super::token::{Issued, Renewing};
use super::{Scheme, Target, secret_header};
use crate::transport::Transport;
use credentials::Credentials;
use search::Found;

const CLOUD_PLATFORM: &str = "https://www.googleapis.com/auth/cloud-platform";
const DEFAULT_SCOPES: [&str; 2] = [CLOUD_PLATFORM, "https://www.googleapis.com/auth/userinfo.email"];

struct Google {
    settings: Settings,
    /// A failed search is kept too, since it may have waited for a metadata server that is not there.
    found: OnceCell<Result<Found, String>>,
    token: Renewing<String>,
}

/// What getting a token needs, besides the credentials.
#[derive(Clone, Copy)]
struct Login<'a> {
    transport: &'a Transport,
    /// Where the credentials came from, for an error.
    origin: &'a str,
}

pub fn open(settings: &mut Settings) -> Result<Box<dyn Scheme>> {
    let zone = settings.text("zone").and_then(|zone| zone.rsplit('/').next());
    if let Some(region) = zone.and_then(|zone| zone.rsplit_once('-')).map(|(region, _)| region.to_owned()) {
        settings.imply("region", region.into(), "the provider's zone");
    }
    Ok(Box::new(Google { settings: settings.clone(), found: OnceCell::new(), token: Renewing::default() }))
}

impl Google {
    fn listed(&self, setting: &str) -> Vec<&str> {
        self.settings.get(setting).items().iter().filter_map(|item| item.as_str()).collect()
    }

    async fn log_in(&self, transport: &Transport, found: &Found) -> Result<Issued<String>> {
        let login = Login { transport, origin: &found.origin };
        let scopes = Some(self.listed("scopes")).filter(|scopes| !scopes.is_empty());
        let scopes = scopes.as_deref().unwrap_or(&DEFAULT_SCOPES);
        let Some(account) = self.settings.text("impersonate_service_account") else {
            return found.credentials.token(login, scopes).await;
        };
        let own = found.credentials.token(login, &[CLOUD_PLATFORM]).await?;
        let (url, delegates) =
            (impersonation::url(&self.settings, account), self.listed("impersonate_service_account_delegates"));
        impersonation::token(login, &url, &own.value, scopes, &delegates).await
    }

    /// The project that pays for a request: `billing_project`, or else the one in its path. An image is often another's,
    /// such as `debian-cloud`, and that project would refuse to pay.
    fn billed_project(&self, url: &url::Url) -> Option<String> {
        let in_path = || url.path_segments()?.skip_while(|segment| *segment != "projects").nth(1);
        let project = self
            .settings
            .text("billing_project")
            .or_else(|| in_path().filter(|_| !url.path().contains("/global/images")));
        project.filter(|_| self.settings.flag("user_project_override")).map(String::from)
    }
}

#[async_trait]
impl Scheme for Google {
    async fn sign(&self, transport: &Transport, _: Target<'_>, request: &mut reqwest::Request) -> Result<()> {
        let search = async || search::find(&self.settings).await.map_err(|cause| format!("{cause:#}"));
        let found = self.found.get_or_init(search).await.as_ref().map_err(|cause| anyhow!("{cause}"))?;
        let token = self.token.get(self.log_in(transport, found)).await?;
        request.headers_mut().insert(AUTHORIZATION, secret_header(&format!("Bearer {token}"), &found.origin)?);
        for (header, setting, text) in [
            ("x-goog-user-project", "billing_project", self.billed_project(request.url()).as_deref()),
            ("x-goog-request-reason", "request_reason", self.settings.text("request_reason")),
        ] {
            let Some(text) = text else { continue };
            let unfit = || {
                format!("{} holds a line break or another control character. Remove it.", self.settings.origin(setting))
            };
            request.headers_mut().insert(header, HeaderValue::from_str(text).ok().with_context(unfit)?);
        }
        Ok(())
    }

    async fn renew_after(&self, refusal: &Response, signed: Instant) -> bool {
        let is_bare = matches!(self.found.get(), Some(Ok(Found { credentials: Credentials::AccessToken(_), .. })));
        let renews = refusal.status == 401 && (!is_bare || self.settings.text("impersonate_service_account").is_some());
        if renews {
            self.token.forget(signed).await;
        }
        renews
    }
}
