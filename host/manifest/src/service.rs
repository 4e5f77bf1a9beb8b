//! The `[services]` of a manifest.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tfwasm_core::operation::Phase;

use crate::auth::Schemes;
use crate::batch::Batch;
use crate::style::Style;

/// A duration written as `90s` or `5m`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Span(pub Duration);

impl TryFrom<String> for Span {
    type Error = humantime::DurationError;

    fn try_from(text: String) -> Result<Span, Self::Error> {
        humantime::parse_duration(&text).map(Span)
    }
}

/// One API that plugins may name.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Service {
    /// The base URL, in which `{region}` may stand. Left out when the authentication scheme knows it.
    pub url: Option<String>,
    /// Settings (`endpoints.ec2`) and variables (`$AWS_ENDPOINT_URL`) that replace it; the first set wins.
    pub url_from: Vec<String>,
    /// A path below the URL, such as `/api/v1`, that grants and requests leave out.
    pub base_path: String,
    pub style: Style,
    /// For the `target` style: what comes before the operation's name.
    pub target_prefix: Option<String>,
    /// Takes the place of the provider's `[auth]`.
    pub authentication: Option<Schemes>,
    /// What the authentication scheme needs to know about this service.
    pub auth: BTreeMap<String, String>,
    /// Headers that a plugin may set, besides `content-type` and `accept`.
    pub request_headers: Vec<String>,
    /// Headers that a plugin may read, besides `content-type`.
    pub response_headers: Vec<String>,
    /// The response header that identifies a call to the API's support.
    pub request_id: Option<String>,
    /// Names of JSON members, form fields, XML elements and headers whose values are secret.
    pub secret_fields: Vec<String>,
    pub retry: Vec<Retry>,
    pub rate: Vec<Rate>,
    pub batch: Vec<Batch>,
    /// The 404s that are about an object. Without it, every 404 is taken to be.
    pub not_found: Option<Vec<NotFound>>,
}

/// A transient refusal. It promises that the request had no effect, so even a write is sent again.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retry {
    /// Each list matches when it is empty or any member does.
    pub status: Vec<u16>,
    /// Text that the body contains.
    pub body: Vec<String>,
    pub operations: Vec<String>,
    pub during: Vec<Phase>,
    /// How long to go on. Otherwise the provider's number of retries applies.
    pub within: Option<Span>,
    /// The opposite: this refusal is final, though its status is usually retried.
    pub never: bool,
}

/// A 404 by which the API says that an object does not exist.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NotFound {
    /// Text that the body contains. Each list matches when it is empty or any member does.
    pub body: Vec<String>,
    pub operations: Vec<String>,
    /// For a reply that a gateway could have given too: a path whose GET shows that the API is there.
    pub confirm: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    #[serde(default)]
    pub operations: Vec<String>,
    pub per_second: f64,
    pub burst: u32,
    /// Each method and path has an allowance of its own.
    #[serde(default)]
    pub per_path: bool,
}

impl Service {
    pub(super) fn check(&self) -> Result<()> {
        if let Some(url) = &self.url {
            let parsed =
                url::Url::parse(&url.replace("{region}", "region")).with_context(|| format!("`url` is {url:?}"))?;
            ensure!(
                matches!(parsed.scheme(), "http" | "https"),
                "`url` is {url:?}, and must start with https:// or http://"
            );
        }
        let is_path = self.base_path.starts_with('/')
            && !self.base_path.ends_with('/')
            && !self.base_path.contains(['?', '#', '{']);
        ensure!(self.base_path.is_empty() || is_path, "`base_path` is {:?}. Write it as /api/v1", self.base_path);
        self.batch.iter().try_for_each(|rule| rule.check(self.style))?;
        for rate in &self.rate {
            ensure!(rate.per_second >= 0.001 && rate.burst > 0, "`per_second` and `burst` must be above zero");
        }
        for rule in &self.retry {
            ensure!(!rule.status.is_empty() || !rule.body.is_empty(), "a retry rule needs `status` or `body`");
        }
        for rule in self.not_found.iter().flatten() {
            ensure!(!rule.body.is_empty() || rule.confirm.is_some(), "a `not_found` rule needs `body` or `confirm`");
            ensure!(rule.confirm.iter().all(|path| path.starts_with('/')), "`confirm` is a path, which starts with /");
        }
        ensure!(
            self.target_prefix.is_some() == (self.style == Style::Target),
            "`target_prefix` and the style `target` go together"
        );
        Ok(())
    }
}
