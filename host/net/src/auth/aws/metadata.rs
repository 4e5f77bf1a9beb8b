//! What the container or the EC2 instance that Terraform runs on can tell.

use anyhow::{Context, Result, anyhow, ensure};
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds;
use aws_config::provider_config::ProviderConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_smithy_types::date_time::{DateTime, Format};
use serde::Deserialize;
use tfwasm_manifest::settings::Settings;

use super::connector::Connector;

fn direct() -> ProviderConfig {
    ProviderConfig::without_region().with_http_client(Connector::direct().into_client())
}

pub fn is_in_container(settings: &Settings) -> bool {
    ["RELATIVE", "FULL"]
        .iter()
        .any(|form| settings.variable(&format!("AWS_CONTAINER_CREDENTIALS_{form}_URI")).is_some())
}

pub async fn container_credentials() -> Result<Credentials> {
    let found = EcsCredentialsProvider::builder().configure(&direct()).build().provide_credentials().await;
    found.context("The container's endpoint gave no credentials. Check the variables AWS_CONTAINER_*")
}

/// The setting, when it is given, wins over the variable.
fn is_instance_off(settings: &Settings) -> bool {
    let switch = settings.text("skip_metadata_api_check").or(settings.variable("AWS_EC2_METADATA_DISABLED"));
    switch.is_some_and(|switch| switch.trim().eq_ignore_ascii_case("true") || switch == "1")
}

fn instance(settings: &Settings) -> Result<imds::Client> {
    ensure!(!is_instance_off(settings), "it is turned off");
    let is_ipv6 =
        settings.text("ec2_metadata_service_endpoint_mode").is_some_and(|mode| mode.eq_ignore_ascii_case("ipv6"));
    let usual = if is_ipv6 { "http://[fd00:ec2::254]" } else { "http://169.254.169.254" };
    let builder = imds::Client::builder().configure(&direct()).max_attempts(1);
    let builder = builder.endpoint(settings.text("ec2_metadata_service_endpoint").unwrap_or(usual));
    Ok(builder.map_err(|_| anyhow!("{} is not a URL", settings.origin("ec2_metadata_service_endpoint")))?.build())
}

pub async fn instance_region(settings: &Settings) -> Option<String> {
    Some(instance(settings).ok()?.get("/latest/meta-data/placement/region").await.ok()?.into())
}

/// The SDK's own provider would let AWS_EC2_METADATA_DISABLED win over the provider block.
pub async fn instance_credentials(settings: &Settings) -> Result<Credentials> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Reply {
        access_key_id: String,
        secret_access_key: String,
        token: String,
        expiration: String,
    }

    const ROLES: &str = "/latest/meta-data/iam/security-credentials/";
    let client = instance(settings)?;
    let role: String = client.get(ROLES).await.ok().context("it did not answer with a role")?.into();
    let reply: String = client.get(format!("{ROLES}{}", role.trim())).await?.into();
    let reply: Reply =
        serde_json::from_str(&reply).ok().with_context(|| format!("it has no keys for the role {role:?}"))?;
    let expiry = DateTime::from_str(&reply.expiration, Format::DateTime)?.try_into()?;
    Ok(Credentials::new(
        reply.access_key_id,
        reply.secret_access_key,
        Some(reply.token),
        Some(expiry),
        "instance metadata",
    ))
}
