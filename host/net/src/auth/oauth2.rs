//! The client credentials grant of OAuth 2 (RFC 6749, section 4.4).

use std::time::Instant;

use anyhow::{Context, Result};
use async_trait::async_trait;
use http::header::{ACCEPT, AUTHORIZATION};
use tfwasm_core::http::Response;
use tfwasm_manifest::ClientCredentials;
use tfwasm_manifest::settings::Settings;

use super::key::{basic_header, required};
use super::token::{self, Issued, Renewing};
use super::{Scheme, Target, secret_header};
use crate::transport::Transport;

struct Client {
    options: ClientCredentials,
    settings: Settings,
    token: Renewing<String>,
}

pub fn open(options: &ClientCredentials, settings: &Settings) -> Box<dyn Scheme> {
    Box::new(Client { options: options.clone(), settings: settings.clone(), token: Renewing::default() })
}

impl Client {
    async fn log_in(&self, transport: &Transport, api: &url::Url) -> Result<Issued<String>> {
        let Client { options, settings, .. } = self;
        let (id, secret) = (required(settings, &options.client_id)?, required(settings, &options.client_secret)?);
        transport.conceal(secret);
        let configured = options.token_url_from.iter().find_map(|source| settings.look_up(source));
        let address = configured.or(options.token_url.as_deref());
        let address = address
            .with_context(|| format!("There is no token URL. Set one of: {}.", options.token_url_from.join(", ")))?;
        let url = if address.starts_with('/') { api.origin().ascii_serialization() + address } else { address.into() };

        let mut grant = vec![("grant_type", "client_credentials")];
        grant.extend(options.parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        let mut request = transport.request(http::Method::POST, &url)?.header(ACCEPT, "application/json");
        if options.in_body {
            grant.extend([("client_id", id), ("client_secret", secret)]);
        } else {
            // Section 2.3.1 has each of them form-encoded first.
            let [id, secret] =
                [id, secret].map(|text| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>());
            request = request.header(AUTHORIZATION, basic_header(transport, &id, &secret)?);
        }
        token::issue(transport, request.form(&grant), &settings.origin(&options.client_secret)).await
    }
}

#[async_trait]
impl Scheme for Client {
    async fn sign(&self, transport: &Transport, _: Target<'_>, request: &mut reqwest::Request) -> Result<()> {
        let token = self.token.get(self.log_in(transport, request.url())).await?;
        request.headers_mut().insert(AUTHORIZATION, secret_header(&format!("Bearer {token}"), "the token endpoint")?);
        Ok(())
    }

    async fn renew_after(&self, refusal: &Response, signed: Instant) -> bool {
        if refusal.status == 401 {
            self.token.forget(signed).await;
        }
        refusal.status == 401
    }
}
