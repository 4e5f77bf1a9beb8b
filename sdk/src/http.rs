//! Requests to the services of the provider's manifest.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::internal::bindings::tfwasm::plugin::http as wit;
use crate::{Error, ErrorKind, Result};

/// Of this call into the plugin, since each has a fresh instance.
pub(crate) static FIRST_STATUS: std::sync::OnceLock<u16> = std::sync::OnceLock::new();

/// A URL path in which users' text cannot act as syntax: a literal, or what [`path!`](crate::path) makes.
#[derive(Clone, Debug)]
pub struct UrlPath(String);

impl UrlPath {
    #[doc(hidden)]
    pub fn already_encoded(path: String) -> UrlPath {
        UrlPath(path)
    }

    /// This path followed by another.
    pub fn join(&self, rest: impl Into<UrlPath>) -> UrlPath {
        UrlPath(format!("{}{}", self.0, rest.into().0))
    }
}

impl From<&'static str> for UrlPath {
    fn from(literal: &'static str) -> UrlPath {
        UrlPath(literal.into())
    }
}

impl From<&UrlPath> for UrlPath {
    fn from(path: &UrlPath) -> UrlPath {
        path.clone()
    }
}

#[doc(hidden)]
pub fn segment(text: &dyn Display) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    percent_encoding::utf8_percent_encode(&text.to_string(), RESERVED).to_string()
}

/// Formats a [`UrlPath`], percent-encoding each argument: `path!("/apps/{}/volumes", app)`.
#[macro_export]
macro_rules! path {
    // `concat!` stops `{name}` from capturing a variable, which would skip the encoding.
    ($format:literal $(, $argument:expr)* $(,)?) => {
        $crate::http::UrlPath::already_encoded(format!(concat!($format) $(, $crate::http::segment(&$argument))*))
    };
}

/// A service of the manifest.
#[derive(Clone, Debug)]
pub struct Service {
    name: &'static str,
    region: Option<String>,
}

impl Service {
    pub const fn new(name: &'static str) -> Service {
        Service { name, region: None }
    }

    /// None, or an empty name, leaves the provider's region.
    pub fn in_region(self, region: Option<&str>) -> Service {
        Service { region: region.filter(|region| !region.is_empty()).map(String::from), ..self }
    }

    pub fn request(&self, method: &str, path: impl Into<UrlPath>) -> Request {
        let request = wit::Request {
            service: self.name.into(),
            region: self.region.clone(),
            method: method.into(),
            path: path.into().0,
            query: Vec::new(),
            headers: Vec::new(),
            body: Vec::new(),
        };
        Request(Ok(request))
    }

    pub fn get(&self, path: impl Into<UrlPath>) -> Request {
        self.request("GET", path)
    }

    pub fn post(&self, path: impl Into<UrlPath>) -> Request {
        self.request("POST", path)
    }

    pub fn put(&self, path: impl Into<UrlPath>) -> Request {
        self.request("PUT", path)
    }

    pub fn patch(&self, path: impl Into<UrlPath>) -> Request {
        self.request("PATCH", path)
    }

    pub fn delete(&self, path: impl Into<UrlPath>) -> Request {
        self.request("DELETE", path)
    }

    /// A GraphQL request. The document is a literal, so users' text can travel only as variables.
    pub fn graphql(&self, path: &'static str, document: &'static str, variables: Json) -> Request {
        self.post(path).json(&json!({ "query": document, "variables": variables }))
    }
}

#[must_use = "a request does nothing until it is sent"]
#[derive(Clone)]
pub struct Request(Result<wit::Request>);

impl Request {
    fn with(mut self, change: impl FnOnce(&mut wit::Request)) -> Request {
        if let Ok(request) = &mut self.0 {
            change(request);
        }
        self
    }

    pub fn query(self, name: &str, value: impl Display) -> Request {
        self.with(|request| request.query.push((name.into(), value.to_string())))
    }

    pub fn header(self, name: &str, value: impl Display) -> Request {
        self.with(|request| request.headers.push((name.into(), value.to_string())))
    }

    pub fn body(self, content_type: &str, body: impl Into<Vec<u8>>) -> Request {
        self.header("content-type", content_type).with(|request| request.body = body.into())
    }

    pub fn json(self, body: &impl Serialize) -> Request {
        match serde_json::to_vec(body) {
            Ok(bytes) => self.body("application/json", bytes),
            Err(cause) => Request(Err(Error::new(format!("the request cannot be written as JSON: {cause}")))),
        }
    }

    pub fn form<K: AsRef<str>, V: AsRef<str>>(self, fields: impl IntoIterator<Item = (K, V)>) -> Request {
        let encoded = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.body("application/x-www-form-urlencoded", encoded)
    }

    /// The response, whatever its status.
    pub fn send(self) -> Result<Response> {
        wit::send(&self.0?).map(Response::from_wit).map_err(Error::from_wit)
    }

    /// The response, if it is a success; see [`Response::ok`].
    pub fn ok(self) -> Result<Response> {
        self.send()?.ok()
    }

    /// The JSON of a success.
    pub fn fetch<T: DeserializeOwned>(self) -> Result<T> {
        self.ok()?.json()
    }

    /// The JSON of a success, or None for a 404.
    pub fn find<T: DeserializeOwned>(self) -> Result<Option<T>> {
        unless_gone(self.fetch())
    }
}

/// Turns "gone" into None.
pub fn unless_gone<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_gone() => Ok(None),
        other => other.map(Some),
    }
}

/// Sends independent requests at the same time. The responses come in the requests' order.
pub fn send_all(requests: impl IntoIterator<Item = Request>) -> Result<Vec<Response>> {
    send_each(requests)?.into_iter().collect()
}

/// As [`send_all`], but a request that gets no response fails only itself.
pub fn send_each(requests: impl IntoIterator<Item = Request>) -> Result<Vec<Result<Response>>> {
    let requests: Vec<_> = requests.into_iter().map(|request| request.0).collect::<Result<_>>()?;
    Ok(wit::send_all(&requests).into_iter().map(|sent| sent.map(Response::from_wit).map_err(Error::from_wit)).collect())
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    fn from_wit(response: wit::Response) -> Response {
        FIRST_STATUS.get_or_init(|| response.status);
        Response { status: response.status, headers: response.headers, body: response.body }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Makes any status but a success an error: a 404 is "gone", and a 401 or 403 is "denied".
    pub fn ok(self) -> Result<Response> {
        let kind = match self.status {
            200..300 => return Ok(self),
            404 => ErrorKind::Gone,
            401 | 403 => ErrorKind::Denied,
            _ => ErrorKind::Failed,
        };
        Err(Error { kind, status: Some(self.status), ..Error::new(format!("the API answered {}", self.status)) })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.body)?)
    }
}
