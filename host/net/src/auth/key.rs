//! A credential that is sent as the user gave it: in a header, in the query, or by Basic authentication.

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use base64::prelude::*;
use http::header::AUTHORIZATION;
use http::{HeaderName, HeaderValue};
use tfwasm_manifest::settings::Settings;
use tfwasm_manifest::{BasicAuth, HeaderAuth, QueryAuth};

use super::{Scheme, Target, secret_header};
use crate::transport::Transport;

pub struct Key<Options>(pub Options, pub Settings);

pub fn required<'a>(settings: &'a Settings, name: &str) -> Result<&'a str> {
    settings.text(name).with_context(|| format!("There is no credential. Set {}.", settings.places(name)))
}

pub fn basic_header(transport: &Transport, user: &str, password: &str) -> Result<HeaderValue> {
    let packed = BASE64_STANDARD.encode(format!("{user}:{password}"));
    transport.conceal(&packed);
    secret_header(&format!("Basic {packed}"), "Basic authentication")
}

#[async_trait]
impl Scheme for Key<HeaderAuth> {
    async fn sign(&self, transport: &Transport, _: Target<'_>, request: &mut reqwest::Request) -> Result<()> {
        let Key(HeaderAuth { header, prefix, setting, unless }, settings) = self;
        if unless.as_ref().is_some_and(|switch| settings.flag(switch)) {
            return Ok(());
        }
        let token = required(settings, setting)?;
        transport.conceal(token);
        let value = secret_header(&format!("{prefix}{token}"), &settings.origin(setting))?;
        request.headers_mut().insert(HeaderName::try_from(header)?, value);
        Ok(())
    }
}

#[async_trait]
impl Scheme for Key<QueryAuth> {
    async fn sign(&self, transport: &Transport, _: Target<'_>, request: &mut reqwest::Request) -> Result<()> {
        let Key(QueryAuth { parameter, setting }, settings) = self;
        let key = required(settings, setting)?;
        transport.conceal(key);
        // A reply may quote the URL, and a short key alone could be an ordinary word.
        transport.conceal(&format!("{parameter}={key}"));
        request.url_mut().query_pairs_mut().append_pair(parameter, key);
        Ok(())
    }
}

#[async_trait]
impl Scheme for Key<BasicAuth> {
    async fn sign(&self, transport: &Transport, _: Target<'_>, request: &mut reqwest::Request) -> Result<()> {
        let Key(BasicAuth { username, password }, settings) = self;
        let user = required(settings, username)?;
        ensure!(
            !user.contains(':'),
            "The user name from {} holds a colon, which Basic authentication cannot carry.",
            settings.origin(username)
        );
        let password = match password {
            Some(name) => settings.password(name).map_or_else(|| required(settings, name), Ok)?,
            None => "",
        };
        transport.conceal(if password.is_empty() { user } else { password });
        request.headers_mut().insert(AUTHORIZATION, basic_header(transport, user, password)?);
        Ok(())
    }
}
