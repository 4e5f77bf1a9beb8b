//! Connections: proxies, certificates, reuse, and the limit on a response's size.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use reqwest::{Certificate, Client, ClientBuilder, Identity, NoProxy, Proxy, RequestBuilder};
use tfwasm_core::diagnostic::Failure;
use tfwasm_core::http::{Response, Unanswered};
use tfwasm_core::limits;
use tfwasm_manifest::Manifest;
use tfwasm_manifest::retry::Budget;
use tfwasm_manifest::settings::Settings;
use tfwasm_system::{files, timing};

use crate::credentials::Credentials;
use crate::retries::{self, Attempts, Sent};

/// A login has no deadline of its own, so a server cannot ask it to wait for longer.
const LONGEST_LOGIN_WAIT: Duration = Duration::from_secs(30);
const LOGIN_RETRIES: u32 = 3;

/// Sends requests as they are. Cheap to clone.
#[derive(Clone)]
pub struct Transport(Arc<Shared>);

struct Shared {
    /// None for a direct transport.
    provider: Option<Connections>,
    /// For `http` and for `https`. Loading the system's roots is slow, so it waits for the first need.
    clients: [OnceLock<Result<Client, String>>; 2],
    credentials: Credentials,
}

/// What a provider's settings say of connections.
struct Connections {
    manifest: Arc<Manifest>,
    settings: Settings,
}

/// The attempts at one of a scheme's own requests, which are safe to repeat.
struct Login<'a> {
    transport: &'a Transport,
    request: reqwest::Request,
    retries: u32,
    is_transient: fn(&Response) -> bool,
}

#[async_trait]
impl Attempts for Login<'_> {
    async fn send(&mut self) -> Result<Sent, Failure> {
        let copy = self.request.try_clone().context("the request cannot be repeated")?;
        Ok(self.transport.execute(copy).await)
    }

    fn budget(&self, sent: &Sent) -> Budget {
        let is_transient = match sent {
            Ok(reply) => reply.status == 429 || reply.status >= 500 || (self.is_transient)(reply),
            Err(none) => none.is_transient,
        };
        if is_transient { Budget::retries(self.retries) } else { Budget::FINAL }
    }

    async fn wait(&mut self, time: Duration, _: &Sent) -> Result<(), Failure> {
        timing::pause(time.min(LONGEST_LOGIN_WAIT)).await;
        Ok(())
    }
}

impl Transport {
    pub fn new(manifest: Arc<Manifest>, settings: Settings) -> Transport {
        Transport::with(Some(Connections { manifest, settings }))
    }

    /// For a machine's metadata endpoint. Through a proxy, that would give the proxy's own credentials.
    pub fn direct() -> Transport {
        Transport::with(None)
    }

    fn with(provider: Option<Connections>) -> Transport {
        Transport(Arc::new(Shared { provider, clients: Default::default(), credentials: Credentials::default() }))
    }

    pub(crate) fn credentials(&self) -> &Credentials {
        &self.0.credentials
    }

    /// Keeps a credential out of everything that plugins, logs and cassettes are given.
    pub fn conceal(&self, credential: &str) {
        self.0.credentials.add(credential);
    }

    pub fn request(&self, method: http::Method, url: &str) -> Result<RequestBuilder> {
        let url = url::Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("An endpoint is not a URL. Write it as https://host or http://host:port.")?;
        Ok(self.client(&url)?.request(method, url))
    }

    /// Sends a request once.
    pub async fn execute(&self, request: reqwest::Request) -> Result<Response, Unanswered> {
        let refused = |was_sent, cause: String| Unanswered { was_sent, is_transient: false, cause };
        let client = self.client(request.url()).map_err(|cause| refused(false, format!("{cause:#}")))?;
        let origin = request.url().origin().ascii_serialization();
        let unanswered = |error: reqwest::Error| Unanswered {
            was_sent: !error.is_connect(),
            is_transient: true,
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

    /// Sends a scheme's own request. `is_transient` knows the refusals that are, besides a 429 and a 5xx.
    pub(crate) async fn execute_with_retries(
        &self,
        request: reqwest::Request,
        retries: u32,
        is_transient: fn(&Response) -> bool,
    ) -> Result<Response> {
        let sent = retries::repeat(&mut Login { transport: self, request, retries, is_transient }).await;
        sent.map_err(|failure| anyhow!(failure.message))?.map_err(|none| anyhow!(none.cause))
    }

    /// The same for a login. Credentials are concealed in a refusal.
    pub async fn log_in(&self, request: RequestBuilder) -> Result<Response> {
        let sent = self.execute_with_retries(request.build()?, LOGIN_RETRIES, |_| false).await;
        let mut response = sent.map_err(|cause| {
            anyhow!("Cannot log in, because {cause}. Check the endpoint, the network and any proxy.")
        })?;
        if !response.is_success() {
            self.0.credentials.conceal_in_response(&mut response, &[]);
        }
        Ok(response)
    }

    fn client(&self, url: &url::Url) -> Result<&Client> {
        let is_tls = url.scheme() == "https";
        let cell = &self.0.clients[usize::from(is_tls)];
        let build = || cell.get_or_init(|| self.build(is_tls).map_err(|cause| format!("{cause:#}")));
        let built = if is_tls && cell.get().is_none() { timing::blocking(build) } else { build() };
        built.as_ref().map_err(|cause| anyhow!("{cause}"))
    }

    fn build(&self, is_tls: bool) -> Result<Client> {
        let builder = Client::builder().redirect(reqwest::redirect::Policy::none());
        let builder = match &self.0.provider {
            Some(provider) => provider.configure(builder.user_agent(self.user_agent(&[])), is_tls)?,
            None => builder.no_proxy().connect_timeout(Duration::from_secs(1)).timeout(Duration::from_secs(5)),
        };
        Ok(if is_tls { builder } else { builder.tls_certs_only([]) }.build()?)
    }

    /// `more` are the products that a module's `provider_meta` names.
    pub(crate) fn user_agent(&self, more: &[String]) -> String {
        let Some(Connections { manifest, settings }) = &self.0.provider else { return String::new() };
        let configured = manifest.transport.user_agent.iter().flat_map(|name| settings.get(name).items());
        let products = configured
            .filter_map(|product| product.as_str())
            .chain(more.iter().map(String::as_str))
            .chain(settings.variable("TF_APPEND_USER_AGENT"));
        let ours = format!("tfwasm/{} ({})", env!("CARGO_PKG_VERSION"), manifest.name());
        products.fold(ours, |agent, product| format!("{agent} {}", product.escape_default()))
    }
}

impl Connections {
    fn configure(&self, builder: ClientBuilder, is_tls: bool) -> Result<ClientBuilder> {
        let (names, settings) = (&self.manifest.transport, &self.settings);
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
        let timeout = text(&names.request_timeout).and_then(|(text, _)| tfwasm_core::text::parse_duration(text));
        let mut builder = builder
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
            return Ok(builder);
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
        Ok(builder.tls_danger_accept_invalid_certs(names.insecure.as_ref().is_some_and(|name| settings.flag(name))))
    }
}
