//! The HTTP client that AWS's SDK is given, since none of its own is compiled in.

use std::fmt;

use anyhow::Result;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use tfwasm_core::http::Response;
use tfwasm_manifest::settings::Settings;

use crate::transport::Transport;

#[derive(Clone)]
pub struct Connector {
    pub transport: Transport,
    /// Each of these paths goes to the base URL beside it.
    pub rerouted: Vec<(&'static str, String)>,
    pub retries: u32,
}

impl fmt::Debug for Connector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Connector")
    }
}

/// STS gives these with a 400.
fn is_transient(refusal: &Response) -> bool {
    let codes = ["<Code>Throttling", "<Code>IDPCommunicationError<", "<Code>InvalidIdentityToken<"];
    !refusal.is_success() && codes.iter().any(|code| refusal.text().contains(code))
}

impl Connector {
    /// With the provider's proxy and certificates.
    pub fn new(transport: &Transport, settings: &Settings) -> Connector {
        let allowed = settings.get("max_retries").as_text().and_then(|count| count.parse().ok()).unwrap_or(u32::MAX);
        Connector { transport: transport.clone(), rerouted: Vec::new(), retries: allowed.min(4) }
    }

    /// For metadata endpoints.
    pub fn direct() -> Connector {
        Connector { transport: Transport::direct(), rerouted: Vec::new(), retries: 1 }
    }

    pub fn into_client(self) -> SharedHttpClient {
        http_client_fn(move |_, _| SharedHttpConnector::new(self.clone()))
    }

    async fn send(self, request: HttpRequest) -> Result<HttpResponse> {
        let request = request.try_into_http1x()?.map(|body| body.bytes().unwrap_or_default().to_vec());
        let mut request = reqwest::Request::try_from(request)?;
        if let Some((path, base)) = self.rerouted.iter().find(|(path, _)| request.url().path().ends_with(path)) {
            let query = request.url().query().map(|query| format!("?{query}")).unwrap_or_default();
            *request.url_mut() = format!("{}{path}{query}", base.trim_end_matches('/')).parse()?;
        }
        let Response { status, headers, body } =
            self.transport.execute_with_retries(request, self.retries, is_transient).await?;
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
