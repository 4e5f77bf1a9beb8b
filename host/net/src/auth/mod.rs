//! Authentication schemes: the only part of the host that knows a vendor.

pub mod aws;
pub(crate) mod choice;
pub mod fly;
mod google;
mod key;
mod keystone;
mod oauth2;
mod stackit;
pub mod token;

use std::time::Instant;

use anyhow::Result;
use async_trait::async_trait;
use http::HeaderValue;
use tfwasm_core::http::Response;
use tfwasm_manifest::settings::Settings;
use tfwasm_manifest::{Auth, Schemes, Service};

use crate::transport::Transport;

/// Where a request is going.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub service: &'a Service,
    /// A DNS label, unless the scheme has a catalog to check it against.
    pub region: Option<&'a str>,
}

/// Proves who is calling. Credentials are resolved on first need, and each one that a scheme reads or is
/// issued goes to `Transport::conceal`. An error names the cause and the remedy.
#[async_trait]
pub trait Scheme: Send + Sync {
    /// Whether this value of a `url_from` setting names an entry of the scheme's catalog, and is no URL.
    fn is_in_catalog(&self, _value: &str) -> bool {
        false
    }

    /// The service's base URL if the scheme knows it, as from a catalog. The manifest's `url_from` wins
    /// over this, and this wins over its `url`.
    async fn base_url(&self, _transport: &Transport, _target: Target<'_>) -> Result<Option<String>> {
        Ok(None)
    }

    /// Adds credentials to a finished request. Runs again for each retry.
    async fn sign(&self, transport: &Transport, target: Target<'_>, request: &mut reqwest::Request) -> Result<()>;

    /// Sees each refusal. If it says that the credentials have expired, and new ones can be had, forgets
    /// them and answers true: the request is then signed and sent once more. `signed` is when the refused one was.
    async fn renew_after(&self, _refusal: &Response, _signed: Instant) -> bool {
        false
    }

    /// Something that plugins may know, such as `account_id`. Never a credential.
    async fn fact(&self, _transport: &Transport, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

/// Runs when the provider is configured. It may imply settings, such as the region of a profile or of the instance, and
/// does not fail for want of credentials.
pub async fn open(schemes: &Schemes, settings: &mut Settings) -> Result<Option<Box<dyn Scheme>>> {
    if schemes.is_none() {
        return Ok(None);
    }
    let Some(auth) = choice::choose(schemes, settings) else {
        return Ok(Some(Box::new(choice::Unchosen::among(schemes, settings))));
    };
    Ok(Some(match auth {
        Auth::None {} => return Ok(None),
        Auth::Header(options) => Box::new(key::Key(options.clone(), settings.clone())),
        Auth::Query(options) => Box::new(key::Key(options.clone(), settings.clone())),
        Auth::Basic(options) => Box::new(key::Key(options.clone(), settings.clone())),
        Auth::Oauth2(options) => oauth2::open(options, settings),
        Auth::Aws {} => aws::open(settings).await?,
        Auth::Fly {} => fly::open(settings),
        Auth::Google {} => google::open(settings)?,
        Auth::Keystone {} => keystone::open(settings)?,
        Auth::Stackit {} => stackit::open(settings)?,
    }))
}

/// A header value that holds a credential. `origin` says where that came from.
fn secret_header(text: &str, origin: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text).map_err(|_| {
        anyhow::anyhow!("The credential from {origin} holds a line break or another character that a header cannot carry. Copy it again.")
    })?;
    value.set_sensitive(true);
    Ok(value)
}

/// Says only where, since the parser's own message may quote the file.
fn malformed_yaml(file: &std::path::Path, cause: &serde_norway::Error) -> anyhow::Error {
    let line = cause.location().map(|place| format!(" at line {}", place.line())).unwrap_or_default();
    anyhow::anyhow!("{} is malformed{line}. It must be YAML, with a space after each colon", file.display())
}
