//! Requests to the services of the provider's manifest.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::imports::http as wit;
pub use crate::paging::{Paging, pages};
use crate::{Error, ErrorKind, Result};

thread_local! {
    /// Of this call into the plugin.
    pub(crate) static FIRST_STATUS: std::cell::Cell<Option<u16>> = const { std::cell::Cell::new(None) };
}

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

    /// This path followed by a slash and a text whose own slashes stay, such as a file's path. Its grant needs `{name*}`.
    pub fn join_segments(&self, text: &str) -> UrlPath {
        UrlPath(text.split('/').fold(self.0.clone(), |path, part| format!("{path}/{}", segment(&part))))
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
    error_message: Option<&'static str>,
}

impl Service {
    /// The one of this name under `[services]`.
    pub const fn new(name: &'static str) -> Service {
        Service { name, region: None, error_message: None }
    }

    /// Where a refusal has its message, as a JSON pointer such as `/error/message`. Errors then lead with it.
    pub const fn error_message(mut self, place: &'static str) -> Service {
        self.error_message = Some(place);
        self
    }

    /// None, or an empty name, leaves the provider's region.
    pub fn in_region(self, region: Option<&str>) -> Service {
        Service { region: region.filter(|region| !region.is_empty()).map(String::from), ..self }
    }

    /// A request with any method, in upper case.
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
        Request { built: Ok(request), error_message: self.error_message }
    }

    /// A GET request.
    pub fn get(&self, path: impl Into<UrlPath>) -> Request {
        self.request("GET", path)
    }

    /// A POST request.
    pub fn post(&self, path: impl Into<UrlPath>) -> Request {
        self.request("POST", path)
    }

    /// A PUT request.
    pub fn put(&self, path: impl Into<UrlPath>) -> Request {
        self.request("PUT", path)
    }

    /// A PATCH request.
    pub fn patch(&self, path: impl Into<UrlPath>) -> Request {
        self.request("PATCH", path)
    }

    /// A DELETE request.
    pub fn delete(&self, path: impl Into<UrlPath>) -> Request {
        self.request("DELETE", path)
    }

    /// A GraphQL request. The document is a literal, so users' text can travel only as variables.
    pub fn graphql(&self, path: &'static str, document: &'static str, variables: Json) -> Request {
        self.post(path).json(&json!({ "query": document, "variables": variables }))
    }
}

/// A request that is being put together.
#[must_use = "a request does nothing until it is sent"]
#[derive(Clone)]
pub struct Request {
    built: Result<wit::Request>,
    error_message: Option<&'static str>,
}

impl Request {
    fn with(mut self, change: impl FnOnce(&mut wit::Request)) -> Request {
        if let Ok(request) = &mut self.built {
            change(request);
        }
        self
    }

    /// Adds a query parameter, which the grant must list.
    pub fn query(self, name: &str, value: impl Display) -> Request {
        self.with(|request| request.query.push((name.into(), value.to_string())))
    }

    /// Adds a header, which the service must list in `request_headers`.
    pub fn header(self, name: &str, value: impl Display) -> Request {
        self.with(|request| request.headers.push((name.into(), value.to_string())))
    }

    /// Sets the body.
    pub fn body(self, content_type: &str, body: impl Into<Vec<u8>>) -> Request {
        self.header("content-type", content_type).with(|request| request.body = body.into())
    }

    /// Sets a JSON body.
    pub fn json(self, body: &impl Serialize) -> Request {
        match serde_json::to_vec(body) {
            Ok(bytes) => self.body("application/json", bytes),
            Err(cause) => {
                Request { built: Err(Error::new(format!("the request cannot be written as JSON: {cause}"))), ..self }
            }
        }
    }

    /// Sets a form as the body.
    pub fn form<K: AsRef<str>, V: AsRef<str>>(self, fields: impl IntoIterator<Item = (K, V)>) -> Request {
        let encoded = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.body("application/x-www-form-urlencoded", encoded)
    }

    /// The response, whatever its status.
    pub fn send(self) -> Result<Response> {
        Response::from_wit(wit::send(&self.built?), self.error_message)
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

    /// Every element of a list, from all of its pages.
    pub fn all<T: DeserializeOwned>(self, paging: Paging) -> Result<Vec<T>> {
        let mut all = Vec::new();
        paging.each(&self, |element| {
            all.push(element);
            false
        })?;
        Ok(all)
    }

    /// One page of a list, and the cursor of the next. For a [`List`](crate::List).
    pub fn page<T: DeserializeOwned>(self, paging: Paging, cursor: Option<&str>) -> Result<(Vec<T>, Option<String>)> {
        paging.one(&self, cursor)
    }

    /// The first element of a list that `is_wanted`. No later page is asked for.
    pub fn first<T: DeserializeOwned>(self, paging: Paging, is_wanted: impl Fn(&T) -> bool) -> Result<Option<T>> {
        let mut found = None;
        paging.each(&self, |element| {
            found = Some(element).filter(&is_wanted);
            found.is_some()
        })?;
        Ok(found)
    }

    /// The same request for the page at this URL. A plugin does not know its service's own URL, so the path changes only
    /// if it is one below the service, or goes on from the present one.
    pub(crate) fn toward(self, url: &str) -> Request {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        self.with(|request| {
            match address.rfind(&request.path) {
                Some(start) => request.path = address[start..].into(),
                None if address.starts_with('/') => request.path = address.into(),
                None => {}
            }
            // The host adds a key in the query again.
            let is_plain =
                |(name, value): &(String, String)| ![name, value].iter().any(|text| text.contains("__credential__"));
            request.query = form_urlencoded::parse(query.as_bytes()).into_owned().filter(is_plain).collect();
        })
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
    let (built, places): (Vec<_>, Vec<_>) = requests.into_iter().map(|each| (each.built, each.error_message)).unzip();
    let sent = wit::send_all(&built.into_iter().collect::<Result<Vec<_>>>()?);
    Ok(sent.into_iter().zip(places).map(|(sent, place)| Response::from_wit(sent, place)).collect())
}

/// What the API answered.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// Those that a plugin may read, with lower-case names.
    pub headers: Vec<(String, String)>,
    /// The body as it came.
    pub body: Vec<u8>,
    error_message: Option<&'static str>,
}

impl Response {
    fn from_wit(sent: Result<wit::Response, wit::Error>, error_message: Option<&'static str>) -> Result<Response> {
        let wit::Response { status, headers, body } = sent.map_err(Error::from_wit)?;
        FIRST_STATUS.set(FIRST_STATUS.get().or(Some(status)));
        Ok(Response { status, headers, body, error_message })
    }

    /// The API's own words, from where [`Service::error_message`] says that they are.
    pub fn error_message(&self) -> Option<String> {
        let place = self.error_message?;
        match self.json::<Json>().ok()?.pointer(place)? {
            Json::Null => None,
            Json::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
            other => Some(other.to_string()),
        }
    }

    /// Whether the status is a 2xx.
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
        let words = self.error_message().map(|words| format!(": {words}")).unwrap_or_default();
        Err(Error { kind, status: Some(self.status), ..Error::new(format!("the API answered {}{words}", self.status)) })
    }

    /// A header that the service lists in `response_headers`, the content type, or `link`.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The body as text.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// The body as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.body)?)
    }
}
