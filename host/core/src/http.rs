//! Requests and responses, as plugins, cassettes and the network share them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::text;

/// A request as a plugin made it: no host and no credentials.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub service: String,
    pub region: Option<String>,
    pub method: String,
    pub path: String,
    pub query: Vec<(String, String)>,
    /// With lower-case names.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    pub status: u16,
    /// With lower-case names.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

/// Why there is no response.
#[derive(Debug)]
pub struct Unanswered {
    /// Whether the server may have received the request.
    pub was_sent: bool,
    /// Whether trying again could help.
    pub is_transient: bool,
    pub cause: String,
}

impl Request {
    /// The path and the encoded query.
    pub fn target(&self) -> String {
        match self.query.is_empty() {
            true => self.path.clone(),
            false => {
                let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish();
                // Signing schemes and some servers do not read `+` as a space.
                format!("{}?{}", self.path, query.replace('+', "%20"))
            }
        }
    }
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(&name.to_ascii_lowercase()).map(String::as_str)
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// The start of the body, on one line, for an error.
    pub fn excerpt(&self) -> String {
        text::excerpt(&self.text(), 1000)
    }

    /// Whether it is a page for people, as proxies and gateways send.
    pub fn is_web_page(&self) -> bool {
        let start = self.body.trim_ascii_start();
        [&b"<!doctype html"[..], b"<html"]
            .iter()
            .any(|tag| start.get(..tag.len()).is_some_and(|found| found.eq_ignore_ascii_case(tag)))
    }
}
