//! Authentication schemes: the only part of the host that knows a vendor.

mod aws;
mod fly;
mod google;
mod header;
mod keystone;
mod stackit;
mod token;

use anyhow::Result;
use async_trait::async_trait;
use http::HeaderValue;
use serde::Deserialize;

use super::{Response, Transport};
use crate::manifest::Service;
use crate::settings::Settings;

/// The manifest's `[auth]` table. Only a variant with braces refuses a stray key.
#[derive(Debug, Default, Deserialize)]
#[serde(tag = "scheme", rename_all = "snake_case", deny_unknown_fields)]
pub enum Auth {
    #[default]
    None,
    /// A setting, sent as it is in one header.
    Header(header::Options),
    Aws {},
    Fly {},
    Google {},
    Keystone {},
    Stackit {},
}

/// A scheme's fixed facts.
struct About {
    /// Where credentials come from, in order, for `tfwasm inspect`.
    sources: &'static str,
    /// The settings that hold credentials, which no manifest may show to plugins.
    credential_settings: &'static [&'static str],
}

/// Where a request is going.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub service: &'a Service,
    /// A DNS label, unless the scheme has a catalog to check it against.
    pub region: Option<&'a str>,
}

/// Proves who is calling. Credentials are resolved on first need, and each one that a scheme reads or is
/// issued goes to [`Transport::conceal`]. An error names the cause and the remedy.
#[async_trait]
pub trait Scheme: Send + Sync {
    /// The service's base URL if the scheme knows it, as from a catalog. The manifest's `url_from` wins
    /// over this, and this wins over its `url`.
    async fn base_url(&self, _transport: &Transport, _target: Target<'_>) -> Result<Option<String>> {
        Ok(None)
    }

    /// Adds credentials to a finished request. Runs again for each retry.
    async fn sign(&self, transport: &Transport, target: Target<'_>, request: &mut reqwest::Request) -> Result<()>;

    /// Sees each refusal. If it says that the credentials have expired, and new ones can be had, forgets
    /// them and answers true: the request is then signed and sent once more.
    async fn renew_after(&self, _refusal: &Response) -> bool {
        false
    }

    /// Something that plugins may know, such as `account_id`. Never a credential.
    async fn fact(&self, _transport: &Transport, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

impl Auth {
    /// Runs when the provider is configured. It may imply settings, such as the region of a profile or of
    /// the instance, and does not fail for want of credentials.
    pub async fn open(&self, settings: &mut Settings) -> Result<Option<Box<dyn Scheme>>> {
        Ok(Some(match self {
            Auth::None => return Ok(None),
            Auth::Header(options) => header::open(options, settings),
            Auth::Aws {} => aws::open(settings).await?,
            Auth::Fly {} => fly::open(settings),
            Auth::Google {} => google::open(settings)?,
            Auth::Keystone {} => keystone::open(settings)?,
            Auth::Stackit {} => stackit::open(settings)?,
        }))
    }

    fn about(&self) -> About {
        match self {
            Auth::None | Auth::Header(_) => About { sources: "nowhere: requests carry none", credential_settings: &[] },
            Auth::Aws {} => aws::ABOUT,
            Auth::Fly {} => fly::ABOUT,
            Auth::Google {} => google::ABOUT,
            Auth::Keystone {} => keystone::ABOUT,
            Auth::Stackit {} => stackit::ABOUT,
        }
    }

    pub fn has_catalog(&self) -> bool {
        matches!(self, Auth::Keystone {})
    }

    pub fn credential_settings(&self) -> Vec<&str> {
        match self {
            Auth::Header(options) => vec![&options.setting],
            _ => self.about().credential_settings.to_vec(),
        }
    }

    pub fn sources(&self) -> String {
        match self {
            Auth::Header(options) => {
                format!("the setting `{}`, sent in the header {}", options.setting, options.header)
            }
            _ => self.about().sources.into(),
        }
    }
}

/// A header value that holds a credential. `origin` says where that came from.
fn secret_header(text: &str, origin: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text).map_err(|_| {
        anyhow::anyhow!("The credential from {origin} holds a line break or another character that a header cannot carry. Copy it again.")
    })?;
    value.set_sensitive(true);
    Ok(value)
}
