//! STACKIT: a bearer token, which is given as it is, or issued for a service account key or a workload's identity.

mod key;
mod sources;
mod workload;

use std::time::Instant;

use anyhow::{Result, bail};
use async_trait::async_trait;
use http::header::AUTHORIZATION;
use jiff::Timestamp;
use tfwasm_core::http::Response;
use tfwasm_manifest::settings::Settings;
use tokio::sync::OnceCell;

use super::token::{Issued, Renewing};
use super::{Scheme, Target, secret_header};
use crate::transport::Transport;
use sources::{Flow, Found};

struct Stackit {
    settings: Settings,
    flow: OnceCell<Flow>,
    token: Renewing<String>,
}

pub fn open(settings: &mut Settings) -> Result<Box<dyn Scheme>> {
    // Older configurations say `region`, which must win over the default.
    settings.imply("default_region", settings.get("region").clone(), "`region` in the provider block");
    settings.imply("default_region", "eu01".into(), "the provider's default");
    Ok(Box::new(Stackit { settings: settings.clone(), flow: OnceCell::new(), token: Renewing::default() }))
}

impl Stackit {
    async fn log_in(&self, transport: &Transport, flow: &Flow) -> Result<Issued<String>> {
        match flow {
            Flow::Workload(workload) => workload.log_in(transport, &self.settings).await,
            Flow::Key(key) => key.log_in(transport, &self.settings).await,
            Flow::Token(token) => {
                transport.conceal(&token.text);
                refuse_expired(token)?;
                Ok(Issued { value: token.text.clone(), lifetime: None })
            }
        }
    }
}

/// The API's own refusal could not say where the token came from.
fn refuse_expired(token: &Found) -> Result<()> {
    let claims = jsonwebtoken::dangerous::insecure_decode::<serde_json::Value>(&token.text).ok().map(|jwt| jwt.claims);
    match claims.and_then(|claims| Timestamp::from_second(claims["exp"].as_i64()?).ok()) {
        Some(end) if end < Timestamp::now() => {
            bail!("The token from {} expired at {end}. Use a service account key, or a new token.", token.origin)
        }
        _ => Ok(()),
    }
}

#[async_trait]
impl Scheme for Stackit {
    async fn sign(&self, transport: &Transport, _: Target<'_>, request: &mut reqwest::Request) -> Result<()> {
        let flow = self.flow.get_or_try_init(|| async { sources::choose(&self.settings) }).await?;
        let token = self.token.get(self.log_in(transport, flow)).await?;
        let origin = if let Flow::Token(given) = flow { &given.origin } else { "STACKIT's token endpoint" };
        request.headers_mut().insert(AUTHORIZATION, secret_header(&format!("Bearer {token}"), origin)?);
        Ok(())
    }

    async fn renew_after(&self, refusal: &Response, signed: Instant) -> bool {
        let may_help = refusal.status == 401 && !matches!(self.flow.get(), Some(Flow::Token(_)));
        if may_help {
            self.token.forget(signed).await;
        }
        may_help
    }
}
