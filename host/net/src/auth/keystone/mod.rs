//! OpenStack's Keystone, which issues the token and lists every service's address.
//!
//! A service says `auth = { type = "network", version = "v2.0" }`: its type in the catalog, and any path segment
//! that the catalog's address lacks.

mod catalog;
mod clouds;
mod login;
mod yaml;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use http::HeaderValue;
use http::header::CACHE_CONTROL;
use tfwasm_core::http::Response;
use tfwasm_manifest::settings::Settings;

use super::token::Renewing;
use super::{Scheme, Target, secret_header};
use crate::transport::Transport;
use login::{Login, Session};

struct Keystone {
    settings: Settings,
    /// A fault is kept until the first request, since a plan may need none.
    login: Result<Login>,
    session: Renewing<Arc<Session>>,
}

pub fn open(settings: &mut Settings) -> Result<Box<dyn Scheme>> {
    let cloud = settings.text("cloud").map(|name| clouds::Entry::find(settings, name)).transpose();
    if let Ok(Some(entry)) = &cloud {
        entry.imply_connection(settings);
        entry.warn_of_unused(settings);
    }
    let login = cloud.and_then(|entry| Login::new(settings, entry.as_ref()));
    Ok(Box::new(Keystone { settings: settings.clone(), login, session: Renewing::default() }))
}

impl Keystone {
    async fn session(&self, transport: &Transport) -> Result<Arc<Session>> {
        let login = self.login.as_ref().map_err(|cause| anyhow!("{cause:#}"))?;
        self.session.get(login.send(transport)).await
    }
}

#[async_trait]
impl Scheme for Keystone {
    fn is_in_catalog(&self, value: &str) -> bool {
        !value.contains([':', '/', '.'])
    }

    async fn base_url(&self, transport: &Transport, target: Target<'_>) -> Result<Option<String>> {
        let other = target.service.url_from.iter().find_map(|source| self.settings.look_up(source));
        let kind = other
            .or(target.service.auth.get("type").map(String::as_str))
            .context("The manifest gives this service no `auth.type`")?;
        let region = target.region.or(self.settings.text("region"));
        let interface = self.settings.text("endpoint_type").unwrap_or("public");
        let session = self.session(transport).await?;
        let url = session.catalog.url(kind, interface, region)?.trim_end_matches('/');
        let version = target.service.auth.get("version").map(|version| format!("/{version}")).unwrap_or_default();
        Ok(Some(format!("{}{version}", url.strip_suffix(&version).unwrap_or(url))))
    }

    async fn sign(&self, transport: &Transport, _: Target<'_>, request: &mut reqwest::Request) -> Result<()> {
        let session = self.session(transport).await?;
        request.headers_mut().insert("x-auth-token", secret_header(&session.token, "Keystone")?);
        if !self.settings.flag("disable_no_cache_header") {
            request.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        }
        Ok(())
    }

    async fn renew_after(&self, refusal: &Response, signed: Instant) -> bool {
        let may_help = refusal.status == 401 && self.settings.flag("allow_reauth");
        if may_help {
            self.session.forget(signed).await;
        }
        may_help
    }
}
