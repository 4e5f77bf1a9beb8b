//! The Security Token Service: assuming roles, and asking who is calling.

use anyhow::{Context, Error, Result, anyhow, ensure};
use aws_config::retry::RetryConfig;
use aws_credential_types::Credentials;
use aws_sdk_sts::config::{BehaviorVersion, IdentityCache, Region, StalledStreamProtectionConfig};
use aws_sdk_sts::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_sts::types::{self, PolicyDescriptorType, Tag};
use tfwasm_manifest::settings::Settings;
use tfwasm_model::Value;

use super::connector::Connector;
use super::profiles::Profiles;
use super::{endpoints, regions};
use crate::transport::Transport;

pub struct Sts<'a> {
    pub settings: &'a Settings,
    pub profiles: &'a Profiles,
    pub transport: &'a Transport,
}

/// A role to assume, with the members of an `assume_role` block.
pub struct Role(pub Value);

impl Role {
    pub fn text(&self, name: &str) -> Option<String> {
        self.0[name].as_str().map(str::trim).filter(|text| !text.is_empty()).map(String::from)
    }

    fn list<T>(&self, name: &str, make: impl Fn(&str) -> T) -> Option<Vec<T>> {
        Some(self.0[name].items().iter().filter_map(Value::as_str).map(make).collect::<Vec<_>>())
            .filter(|list| !list.is_empty())
    }

    fn policy_arns(&self) -> Option<Vec<PolicyDescriptorType>> {
        self.list("policy_arns", |arn| PolicyDescriptorType::builder().arn(arn).build())
    }

    fn session_name(&self) -> String {
        self.text("session_name").unwrap_or_else(|| format!("tfwasm-{}", fastrand::u32(..)))
    }

    fn seconds(&self) -> Result<Option<i32>> {
        let Some(text) = self.text("duration") else { return Ok(None) };
        let seconds = tfwasm_core::text::parse_duration(&text).map_or(0, |duration| duration.as_secs());
        ensure!((900..=43200).contains(&seconds), "A role's duration is {text:?}. Set it to between 15m and 12h.");
        Ok(Some(seconds.try_into()?))
    }

    fn failure(&self, remedy: &str, cause: Error) -> Error {
        anyhow!("Cannot assume the role {}: {cause:#}\n{remedy}", self.text("role_arn").unwrap_or_default())
    }
}

impl Sts<'_> {
    fn client(&self, caller: Option<Credentials>) -> Result<aws_sdk_sts::Client> {
        let region = regions::choose(self.settings, self.settings.text("sts_region"))?;
        let url = endpoints::configured(self.settings, self.profiles, "sts");
        let mut config = aws_sdk_sts::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new(region.to_owned()))
            .endpoint_url(url.unwrap_or_else(|| endpoints::standard(self.settings, "sts", region)))
            .http_client(Connector::new(self.transport, self.settings).into_client())
            .retry_config(RetryConfig::disabled())
            .identity_cache(IdentityCache::no_cache())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        if let Some(caller) = caller {
            config = config.credentials_provider(caller);
        }
        Ok(aws_sdk_sts::Client::from_conf(config.build()))
    }

    pub async fn account(&self, caller: Credentials) -> Result<String> {
        let identity = self.client(Some(caller))?.get_caller_identity().send().await.map_err(explain);
        identity.and_then(|identity| identity.account.context("STS named none")).map_err(|cause| {
            let cause = format!("Cannot learn the AWS account from GetCallerIdentity: {cause:#}\nCheck the credentials and STS's endpoint.");
            anyhow!(self.transport.credentials().conceal_in_message(cause))
        })
    }

    pub async fn assume(&self, role: &Role, caller: Credentials) -> Result<Credentials> {
        let tags = role.0["tags"]
            .entries()
            .iter()
            .map(|(key, tag)| Tag::builder().key(key).value(tag.as_str().unwrap_or_default()).build());
        let request = (self.client(Some(caller))?.assume_role())
            .set_role_arn(role.text("role_arn"))
            .role_session_name(role.session_name())
            .set_duration_seconds(role.seconds()?)
            .set_policy(role.text("policy"))
            .set_policy_arns(role.policy_arns())
            .set_external_id(role.text("external_id"))
            .set_source_identity(role.text("source_identity"))
            .set_tags(Some(tags.collect::<Result<Vec<_>, _>>()?).filter(|tags| !tags.is_empty()))
            .set_transitive_tag_keys(role.list("transitive_tag_keys", str::to_owned));
        let session = request.send().await.map_err(explain).and_then(|reply| issued(reply.credentials));
        session.map_err(|cause| {
            role.failure("Check the ARN, the external id, and that the role trusts the caller.", cause)
        })
    }

    pub async fn assume_with_token(&self, role: &Role, token: &str) -> Result<Credentials> {
        self.transport.conceal(token);
        let request = (self.client(None)?.assume_role_with_web_identity())
            .set_role_arn(role.text("role_arn"))
            .role_session_name(role.session_name())
            .set_duration_seconds(role.seconds()?)
            .set_policy(role.text("policy"))
            .set_policy_arns(role.policy_arns())
            .web_identity_token(token);
        let session = request.send().await.map_err(explain).and_then(|reply| issued(reply.credentials));
        session.map_err(|cause| {
            role.failure("Check that the web identity token is fresh and that the role trusts its issuer.", cause)
        })
    }
}

fn issued(session: Option<types::Credentials>) -> Result<Credentials> {
    let session = session.context("STS answered with no credentials")?;
    let expiry = session.expiration.try_into().ok();
    Ok(Credentials::new(session.access_key_id, session.secret_access_key, Some(session.session_token), expiry, "STS"))
}

fn explain<E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static>(error: SdkError<E>) -> Error {
    let request_id = error.meta().extra("aws_request_id").map(|id| format!(" (request id {id})")).unwrap_or_default();
    match (error.code(), error.raw_response()) {
        (Some(code), _) => anyhow!("{code}: {}{request_id}", error.message().unwrap_or_default()),
        (_, Some(response)) => anyhow!("the answer, with status {}, is not STS's", response.status()),
        _ => anyhow!("{}", Error::new(error).root_cause()),
    }
}
