//! The key flow: a JWT, signed with a service account's key, is exchanged for a token.

use anyhow::{Context, Result};
use jiff::Timestamp;
use jsonwebtoken::Algorithm;
use serde_json::{Value as Json, json};
use tfwasm_manifest::settings::Settings;

use super::sources::Found;
use crate::auth::token::{self, Issued};
use crate::transport::Transport;

const ENDPOINT: &str = "https://service-account.api.stackit.cloud/token";

pub struct Key {
    origin: String,
    id: String,
    claims: Json,
    private: Found,
    endpoint: Option<String>,
    valid_until: Option<Timestamp>,
}

impl Key {
    /// A private key that is given separately wins over the one inside.
    pub fn parse(Found { text, origin }: Found, private: Option<Found>) -> Result<Key> {
        let malformed = format!("The service account key from {origin} is malformed. Use the JSON that STACKIT gave");
        let file: Json = serde_json::from_str(&text).context(malformed.clone())?;
        let member = |name: &str| file["credentials"][name].as_str().filter(|text| !text.is_empty()).map(String::from);
        let needed =
            |name| member(name).with_context(|| format!("it has no credentials.{name}")).context(malformed.clone());
        let (id, claims) =
            (needed("kid")?, json!({ "iss": needed("iss")?, "sub": needed("sub")?, "aud": needed("aud")? }));
        let private = private.or_else(|| Some(Found { text: member("privateKey")?, origin: origin.clone() }));
        let private = private.with_context(|| {
            format!(
                "The service account key from {origin} holds no private key. Set `private_key_path` or `private_key` \
                 in the provider block, or STACKIT_PRIVATE_KEY_PATH or STACKIT_PRIVATE_KEY."
            )
        })?;
        let valid_until = file["validUntil"].as_str().and_then(|time| time.parse().ok());
        Ok(Key { id, claims, private, endpoint: member("tokenEndpoint"), valid_until, origin })
    }

    pub async fn log_in(&self, transport: &Transport, settings: &Settings) -> Result<Issued<String>> {
        transport.conceal(&self.private.text);
        let mut claims = self.claims.clone();
        claims["jti"] = uuid::Uuid::new_v4().to_string().into();
        let assertion = token::assertion(Algorithm::RS512, Some(&self.id), claims, &self.private.text)
            .with_context(|| format!("The private key from {} cannot be used", self.private.origin))?;
        transport.conceal(&assertion);

        let url = settings.text("token_custom_endpoint").or(self.endpoint.as_deref()).unwrap_or(ENDPOINT);
        let grant = [("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", &assertion)];
        let issued = token::exchange(transport, url, &grant, &self.origin).await;
        // A key's life can be extended after its file was saved, so the date only explains a refusal.
        match self.valid_until.filter(|end| *end < Timestamp::now()) {
            Some(end) => {
                issued.with_context(|| format!("The service account key from {} expired at {end}", self.origin))
            }
            None => issued,
        }
    }
}
