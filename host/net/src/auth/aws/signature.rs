//! Signature Version 4.

use std::time::SystemTime;

use anyhow::Result;
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;

use crate::auth::secret_header;

pub fn add(request: &mut reqwest::Request, credentials: Credentials, service: &str, region: &str) -> Result<()> {
    for earlier in ["authorization", "x-amz-date", "x-amz-security-token"] {
        request.headers_mut().remove(earlier);
    }
    let identity = credentials.into();
    let scope = SigningParams::builder().identity(&identity).region(region).name(service);
    let parameters = scope.time(SystemTime::now()).settings(SigningSettings::default()).build()?.into();
    let headers = request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    let body = SignableBody::Bytes(request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default());
    let signable = SignableRequest::new(request.method().as_str(), request.url().as_str(), headers, body)?;
    let (instructions, _) = sign(signable, &parameters)?.into_parts();
    for (name, value) in instructions.headers() {
        request.headers_mut().insert(http::HeaderName::try_from(name)?, secret_header(value, "AWS's chain")?);
    }
    Ok(())
}
