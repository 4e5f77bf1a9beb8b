//! AWS. A service says `auth = { signing_name = "elasticloadbalancing", config_name = "elastic_load_balancing_v2" }`:
//! its name in host names and signatures, and its name in variables and profiles. One that has a single endpoint in
//! each partition adds `global = "true"`.

mod chain;
mod connector;
mod endpoints;
mod metadata;
pub mod partitions;
mod profiles;
mod regions;
mod signature;
mod sts;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow, bail, ensure};
use async_trait::async_trait;
use aws_credential_types::Credentials;
use parking_lot::Mutex;
use tfwasm_core::http::Response;
use tfwasm_manifest::settings::Settings;
use tfwasm_model::Value;
use tokio::sync::OnceCell;

use self::chain::Chain;
use self::profiles::Profiles;
use self::sts::Sts;
use super::token::{Issued, Renewing};
use super::{Scheme, Target};
use crate::transport::Transport;

/// How long a failed login answers for the operations queued behind it, which would only wait for the same.
const FAILURE_STANDS: Duration = Duration::from_secs(10);

struct Aws {
    settings: Settings,
    profiles: Profiles,
    credentials: Renewing<Credentials>,
    is_renewable: AtomicBool,
    failure: Mutex<Option<(Instant, String)>>,
    account: OnceCell<String>,
}

pub async fn open(settings: &mut Settings) -> Result<Box<dyn Scheme>> {
    let profiles = Profiles::load(settings).await?;
    profiles.imply(settings);
    if settings.get("region").is_empty() {
        // A misspelt profile is the likely cause, and more use to hear of than its effect.
        profiles.selected(settings)?;
        if chain::ends_at_instance(settings, &profiles) {
            let region = metadata::instance_region(settings).await;
            settings.imply("region", region.into(), "the instance's metadata");
        }
    }
    for name in ["region", "sts_region"] {
        if let Some(region) = settings.text(name) {
            regions::check(settings, region).with_context(|| format!("{} is wrong", settings.origin(name)))?;
        }
    }
    let tags = settings.variables_after("TF_AWS_DEFAULT_TAGS_").map(|(key, tag)| (key.to_owned(), Value::from(tag)));
    let tags = Some(tags.collect::<Value>()).filter(|tags| !tags.is_empty());
    settings.imply("default_tags_from_environment", tags.into(), "the variables TF_AWS_DEFAULT_TAGS_*");
    Ok(Box::new(Aws {
        settings: settings.clone(),
        profiles,
        credentials: Renewing::default(),
        is_renewable: AtomicBool::new(false),
        failure: Mutex::default(),
        account: OnceCell::new(),
    }))
}

impl Aws {
    fn sts<'a>(&'a self, transport: &'a Transport) -> Sts<'a> {
        Sts { settings: &self.settings, profiles: &self.profiles, transport }
    }

    async fn log_in(&self, transport: &Transport) -> Result<Issued<Credentials>> {
        if let Some((_, cause)) = self.failure.lock().as_ref().filter(|(when, _)| when.elapsed() < FAILURE_STANDS) {
            bail!("{cause}");
        }
        let chain = Chain { settings: &self.settings, profiles: &self.profiles, transport, sts: self.sts(transport) };
        let credentials = Box::pin(chain.resolve()).await.map_err(|cause| {
            let cause = transport.credentials().conceal_in_message(format!("{cause:#}"));
            *self.failure.lock() = Some((Instant::now(), cause.clone()));
            anyhow!(cause)
        })?;
        let lifetime = credentials.expiry().map(|expiry| expiry.duration_since(SystemTime::now()).unwrap_or_default());
        self.is_renewable.store(lifetime.is_some(), Ordering::Relaxed);
        Ok(Issued { value: credentials, lifetime })
    }

    async fn account(&self, transport: &Transport) -> Result<&String> {
        let ask = || async {
            let credentials = self.credentials.get(self.log_in(transport)).await?;
            Box::pin(self.sts(transport).account(credentials)).await
        };
        self.account.get_or_try_init(ask).await
    }

    async fn check_account(&self, transport: &Transport) -> Result<()> {
        for (setting, must_be_listed) in [("allowed_account_ids", true), ("forbidden_account_ids", false)] {
            let listed = self.settings.get(setting);
            if listed.is_empty() {
                continue;
            }
            ensure!(listed.is_known(), "`{setting}` is not known yet. Apply what it depends on first, with -target.");
            let account = self.account(transport).await?;
            ensure!(
                listed.items().iter().any(|id| id.as_str() == Some(account)) == must_be_listed,
                "The credentials belong to the AWS account {account}, which `{setting}` rules out. \
                 Use another account's credentials, or change that setting."
            );
        }
        Ok(())
    }
}

fn service_name<'a>(target: Target<'a>, key: &str) -> Result<&'a str> {
    let name = target.service.auth.get(key).map(String::as_str);
    name.with_context(|| format!("A service in the manifest has no `auth.{key}`, which the aws scheme needs."))
}

fn is_global(target: Target<'_>) -> bool {
    target.service.auth.get("global").is_some_and(|flag| flag == "true")
}

#[async_trait]
impl Scheme for Aws {
    async fn base_url(&self, _: &Transport, target: Target<'_>) -> Result<Option<String>> {
        let region = regions::choose(&self.settings, target.region)?;
        let name = service_name(target, "signing_name")?;
        let standard = if is_global(target) {
            endpoints::global(&self.settings, name, region)
        } else {
            endpoints::standard(&self.settings, name, region)
        };
        let configured = endpoints::configured(&self.settings, &self.profiles, service_name(target, "config_name")?);
        Ok(Some(configured.unwrap_or(standard)))
    }

    async fn sign(&self, transport: &Transport, target: Target<'_>, request: &mut reqwest::Request) -> Result<()> {
        let region = regions::choose(&self.settings, target.region)?;
        let region = if is_global(target) { partitions::partition(region).global_region } else { region };
        self.check_account(transport).await?;
        let credentials = self.credentials.get(self.log_in(transport)).await?;
        signature::add(request, credentials, service_name(target, "signing_name")?, region)
    }

    async fn renew_after(&self, refusal: &Response, signed: Instant) -> bool {
        let says_expired =
            ["<Code>ExpiredToken", "<Code>RequestExpired<", "ExpiredTokenException"].iter().any(|code| {
                refusal.text().contains(code)
                    || refusal.header("x-amzn-errortype").is_some_and(|kind| kind.contains(code))
            });
        let renews = says_expired && self.is_renewable.load(Ordering::Relaxed);
        if renews {
            self.credentials.forget(signed).await;
        }
        renews
    }

    async fn fact(&self, transport: &Transport, name: &str) -> Result<Option<String>> {
        // The official provider learns the account by validating credentials too, so only both settings withhold it.
        let is_skipped =
            ["skip_requesting_account_id", "skip_credentials_validation"].map(|name| self.settings.flag(name));
        Ok(match name {
            "account_id" if is_skipped != [true, true] => Some(self.account(transport).await?.clone()),
            "partition" => Some(partitions::partition(self.settings.text("region").unwrap_or_default()).name.into()),
            _ => None,
        })
    }
}
