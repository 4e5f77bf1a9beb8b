//! A static token in one header.

use anyhow::{Context, Result};
use async_trait::async_trait;
use http::HeaderName;
use tfwasm_manifest::HeaderAuth;
use tfwasm_manifest::settings::Settings;

use super::{Scheme, Target, secret_header};
use crate::transport::Transport;

struct StaticHeader {
    options: HeaderAuth,
    settings: Settings,
}

pub fn open(options: &HeaderAuth, settings: &Settings) -> Box<dyn Scheme> {
    Box::new(StaticHeader { options: options.clone(), settings: settings.clone() })
}

#[async_trait]
impl Scheme for StaticHeader {
    async fn sign(&self, transport: &Transport, _: Target<'_>, request: &mut reqwest::Request) -> Result<()> {
        let HeaderAuth { header, prefix, setting, unless } = &self.options;
        if unless.as_ref().is_some_and(|switch| self.settings.flag(switch)) {
            return Ok(());
        }
        let token = self.settings.text(setting);
        let token = token.with_context(|| format!("There is no credential. Set {}.", self.settings.places(setting)))?;
        transport.conceal(token);
        let name = HeaderName::try_from(header).context("The manifest's [auth] names no valid header")?;
        request.headers_mut().insert(name, secret_header(&format!("{prefix}{token}"), &self.settings.origin(setting))?);
        Ok(())
    }
}
