//! The HTTP clients that AWS's SDK is given, since none of its own is compiled in.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, anyhow};
use aws_config::retry::RetryConfig;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;

use crate::net::Transport;
use crate::settings::Settings;

#[derive(Clone)]
pub enum Connector {
    /// With the provider's proxy and certificates. Each path that is listed goes to the base URL beside it.
    Provider { transport: Transport, rerouted: Vec<(&'static str, String)> },
    /// For metadata endpoints: through a proxy, they would give the proxy's own credentials.
    Direct,
}

impl fmt::Debug for Connector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Connector")
    }
}

pub fn retries(settings: &Settings) -> RetryConfig {
    let allowed = settings.get("max_retries").as_text().and_then(|count| count.parse().ok()).unwrap_or(u32::MAX);
    RetryConfig::standard().with_max_attempts(allowed.min(4) + 1).with_initial_backoff(Duration::from_millis(200))
}

impl Connector {
    pub fn into_client(self) -> SharedHttpClient {
        http_client_fn(move |_, _| SharedHttpConnector::new(self.clone()))
    }

    async fn send(self, request: HttpRequest) -> Result<HttpResponse> {
        let request = request.try_into_http1x()?.map(|body| body.bytes().unwrap_or_default().to_vec());
        let mut request = reqwest::Request::try_from(request)?;
        let (status, headers, body) = match self {
            Connector::Provider { transport, rerouted } => {
                if let Some((path, base)) = rerouted.iter().find(|(path, _)| request.url().path().ends_with(path)) {
                    let query = request.url().query().map(|query| format!("?{query}")).unwrap_or_default();
                    *request.url_mut() = format!("{}{path}{query}", base.trim_end_matches('/')).parse()?;
                }
                let response = transport.execute(request).await.map_err(|none| anyhow!(none.cause))?;
                (response.status, response.headers, response.body)
            }
            Connector::Direct => {
                let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
                let client = if request.url().scheme() == "https" { client } else { client.tls_certs_only([]) };
                let client = client.connect_timeout(Duration::from_secs(1)).timeout(Duration::from_secs(5)).build()?;
                let response = client.execute(request).await?;
                let headers = response.headers().iter();
                let headers = headers.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
                (response.status().as_u16(), headers.collect(), response.bytes().await?.to_vec())
            }
        };
        let mut response = HttpResponse::new(status.try_into()?, SdkBody::from(body));
        for (name, value) in headers {
            response.headers_mut().try_insert(name, value)?;
        }
        Ok(response)
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let sent = self.clone().send(request);
        HttpConnectorFuture::new(async { sent.await.map_err(|cause| ConnectorError::io(cause.into())) })
    }
}
