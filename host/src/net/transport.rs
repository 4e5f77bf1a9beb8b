//! Connections: proxies, certificates, reuse, and the limit on a response's size.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use reqwest::{Certificate, Client, Identity, NoProxy, Proxy, RequestBuilder};

use super::Response;
use crate::manifest::Manifest;
use crate::secrets::{Table, spellings};
use crate::settings::Settings;
use crate::{files, limits, timing};

/// Sends requests as they are. Cheap to clone.
#[derive(Clone)]
pub struct Transport(Arc<Shared>);

struct Shared {
    manifest: Arc<Manifest>,
    settings: Settings,
    /// For `http` and for `https`. Loading the system's roots is slow, so it waits for the first need.
    clients: [OnceLock<Result<Client, String>>; 2],
    credentials: Mutex<Credentials>,
}

#[derive(Default)]
struct Credentials {
    known: Vec<String>,
    /// By the length of the shortest one that they hold.
    tables: HashMap<usize, Table>,
}

/// Why there is no response.
#[derive(Debug)]
pub struct Unanswered {
    /// Whether the server may have received the request.
    pub was_sent: bool,
    /// Whether trying again could help.
    pub may_pass: bool,
    pub cause: String,
}

impl Transport {
    pub fn new(manifest: Arc<Manifest>, settings: Settings) -> Transport {
        Transport(Arc::new(Shared { manifest, settings, clients: Default::default(), credentials: Mutex::default() }))
    }

    /// Keeps a credential out of everything that plugins, logs and cassettes are given.
    pub fn conceal(&self, credential: &str) {
        let mut credentials = self.0.credentials.lock();
        if !credentials.known.iter().any(|known| known == credential) {
            credentials.known.push(credential.into());
            credentials.tables.clear();
        }
    }

    /// The text without any credential of at least `shortest` bytes, or None if it holds none.
    pub fn scrub(&self, text: &str, shortest: usize) -> Option<String> {
        let Credentials { known, tables } = &mut *self.0.credentials.lock();
        let long_enough = known.iter().filter(|credential| credential.len() >= shortest);
        let build = || Table::new(long_enough.flat_map(|credential| spellings(credential, "__credential__")).collect());
        tables.entry(shortest).or_insert_with(build).replace_escaped(text)
    }

    pub fn request(&self, method: http::Method, url: &str) -> Result<RequestBuilder> {
        let url = url::Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("An endpoint is not a URL. Write it as https://host or http://host:port.")?;
        Ok(self.client(&url)?.request(method, url))
    }

    /// Sends a request once.
    pub async fn execute(&self, request: reqwest::Request) -> Result<Response, Unanswered> {
        let refused = |was_sent, cause: String| Unanswered { was_sent, may_pass: false, cause };
        let client = self.client(request.url()).map_err(|cause| refused(false, format!("{cause:#}")))?;
        let origin = request.url().origin().ascii_serialization();
        let unanswered = |error: reqwest::Error| Unanswered {
            was_sent: !error.is_connect(),
            may_pass: true,
            cause: format!("{origin} did not answer: {}", anyhow::Error::new(error.without_url()).root_cause()),
        };
        let mut reply = client.execute(request).await.map_err(unanswered)?;
        let mut body = Vec::new();
        while let Some(chunk) = reply.chunk().await.map_err(unanswered)? {
            body.extend_from_slice(&chunk);
            if body.len() > limits::BODY_BYTES {
                return Err(refused(
                    true,
                    format!("the response is larger than the limit of {} MiB", limits::BODY_BYTES >> 20),
                ));
            }
        }
        let joined = |name| {
            Vec::from_iter(reply.headers().get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())))
                .join(", ")
        };
        let headers = reply.headers().keys().map(|name| (name.to_string(), joined(name)));
        Ok(Response { status: reply.status().as_u16(), headers: headers.collect(), body })
    }

    /// Sends a scheme's own request, which is safe to repeat, up to four times. A refusal is scrubbed.
    pub async fn log_in(&self, request: RequestBuilder) -> Result<Response> {
        let request = request.build()?;
        let mut attempt = 0;
        loop {
            let sent = self.execute(request.try_clone().context("the request cannot be repeated")?).await;
            let may_pass =
                sent.as_ref().map_or_else(|none| none.may_pass, |reply| reply.status == 429 || reply.status >= 500);
            if may_pass && attempt < 3 {
                timing::pause(timing::jittered(timing::back_off(attempt))).await;
                attempt += 1;
                continue;
            }
            let mut response = sent.map_err(|none| {
                anyhow!("Cannot log in, because {}. Check the endpoint, the network and any proxy.", none.cause)
            })?;
            if !response.is_success() {
                self.scrub_response(&mut response);
            }
            return Ok(response);
        }
    }

    /// Removes credentials that the API echoed. A short one may be an ordinary word in ordinary data.
    pub(super) fn scrub_response(&self, response: &mut Response) {
        let shortest = if response.is_success() { 12 } else { 6 };
        if let Some(scrubbed) = self.scrub(&response.text(), shortest) {
            response.body = scrubbed.into_bytes();
        }
        for value in response.headers.values_mut() {
            *value = self.scrub(value, shortest).unwrap_or_else(|| std::mem::take(value));
        }
    }

    fn client(&self, url: &url::Url) -> Result<&Client> {
        let is_tls = url.scheme() == "https";
        let built = self.0.clients[usize::from(is_tls)]
            .get_or_init(|| self.build(is_tls).map_err(|cause| format!("{cause:#}")));
        built.as_ref().map_err(|cause| anyhow!("{cause}"))
    }

    fn build(&self, is_tls: bool) -> Result<Client> {
        let (names, settings) = (&self.0.manifest.transport, &self.0.settings);
        let text =
            |name: &Option<String>| name.as_ref().and_then(|name| Some((settings.text(name)?, settings.origin(name))));
        let pem = |name: &Option<String>| {
            let read = |(given, origin): (&str, String)| match given.starts_with("-----BEGIN") {
                true => Ok((given.to_owned(), origin)),
                false => {
                    files::read_text(&files::expand_home(given)).context(origin.clone()).map(|text| (text, origin))
                }
            };
            text(name).map(read).transpose()
        };
        let timeout = text(&names.request_timeout).and_then(|(text, _)| crate::timing::parse_duration(text));
        let mut builder = Client::builder()
            .user_agent(self.user_agent(&[]))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(15))
            .timeout(timeout.filter(|timeout| !timeout.is_zero()).unwrap_or(limits::REQUEST_TIME))
            // A write on a connection that the server has just closed has an unknown outcome.
            .pool_idle_timeout(Duration::from_secs(4));
        let proxy_setting =
            if is_tls { text(&names.https_proxy).or(text(&names.http_proxy)) } else { text(&names.http_proxy) };
        // A `no_proxy` setting also applies to a proxy from the environment.
        let variables = if is_tls { ["HTTPS_PROXY", "https_proxy"] } else { ["HTTP_PROXY", "http_proxy"] };
        let inherited =
            variables.iter().find_map(|name| Some((settings.variable(name)?, format!("the variable {name}"))));
        if let Some((address, origin)) = proxy_setting.or(text(&names.no_proxy).and(inherited)) {
            let exceptions =
                text(&names.no_proxy).map_or_else(NoProxy::from_env, |(hosts, _)| NoProxy::from_string(hosts));
            builder = builder.proxy(
                Proxy::all(address).with_context(|| format!("{origin} is not a proxy's URL"))?.no_proxy(exceptions),
            );
        }
        if !is_tls {
            return Ok(builder.tls_certs_only([]).build()?);
        }
        if let Some((bundle, origin)) = pem(&names.ca_bundle)? {
            let roots = Certificate::from_pem_bundle(bundle.as_bytes()).ok().filter(|roots| !roots.is_empty());
            builder = builder.tls_certs_only(roots.with_context(|| format!("{origin} holds no PEM certificate"))?);
        }
        if let Some((certificate, origin)) = pem(&names.client_certificate)? {
            let key = pem(&names.client_key)?.map(|(key, _)| key).unwrap_or_default();
            let identity = Identity::from_pem(format!("{certificate}\n{key}").as_bytes());
            builder = builder
                .identity(identity.with_context(|| format!("{origin} and its key are not a PEM certificate and key"))?);
        }
        Ok(builder
            .tls_danger_accept_invalid_certs(names.insecure.as_ref().is_some_and(|name| settings.flag(name)))
            .build()?)
    }

    /// `more` are the products that a module's `provider_meta` names.
    pub(super) fn user_agent(&self, more: &[String]) -> String {
        let Shared { manifest, settings, .. } = &*self.0;
        let configured = manifest.transport.user_agent.iter().flat_map(|name| settings.get(name).items());
        let products = configured
            .filter_map(|product| product.as_str())
            .chain(more.iter().map(String::as_str))
            .chain(settings.variable("TF_APPEND_USER_AGENT"));
        let ours = format!("tfwasm/{} ({})", env!("CARGO_PKG_VERSION"), manifest.name());
        products.fold(ours, |agent, product| format!("{agent} {}", product.escape_default()))
    }
}
