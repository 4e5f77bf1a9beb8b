//! Requests and responses, as plugins, cassettes and the network share them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::text;

/// A request as a plugin made it: no host and no credentials.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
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
        if self.query.is_empty() {
            return self.path.clone();
        }
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish();
        // Signing schemes and some servers do not read `+` as a space.
        format!("{}?{}", self.path, query.replace('+', "%20"))
    }

    /// About how much memory all but its body takes.
    pub fn head_bytes(&self) -> usize {
        let pairs = self.query.iter().map(|(name, value)| (name, value)).chain(&self.headers);
        let pairs: usize = pairs.map(|(name, value)| name.len() + value.len() + 2 * size_of::<String>()).sum();
        pairs
            + [&self.service, &self.method, &self.path].into_iter().chain(&self.region).map(String::len).sum::<usize>()
    }

    /// The same request, sent where a redirect within the service says. None if the response is not one to follow.
    pub fn redirected(&self, response: &Response, is_write: bool) -> Option<Request> {
        let target = response.header("location")?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let moved = Request { path: path.into(), query, ..self.clone() };
        match response.status {
            301 | 307 | 308 => Some(moved),
            // After a write, these two can mean "done; see there".
            302 if !is_write => Some(moved),
            303 if !is_write => Some(Request { method: "GET".into(), body: Vec::new(), ..moved }),
            _ => None,
        }
    }
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn is_redirect(&self) -> bool {
        (300..400).contains(&self.status) && self.status != 304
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
