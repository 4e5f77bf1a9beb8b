//! Turns a plugin's request into one that can be sent.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use tfwasm_core::http::Request;
use tfwasm_manifest::policy;
use tfwasm_manifest::settings::Settings;
use tfwasm_manifest::{Manifest, Service};

use crate::auth::{self, Scheme, Target};
use crate::rate::Rates;
use crate::transport::Transport;

/// One configured provider's way to its services.
pub struct Network {
    pub(crate) manifest: Arc<Manifest>,
    pub settings: Settings,
    pub(crate) scheme: Option<Box<dyn Scheme>>,
    pub(crate) transport: Transport,
    pub(crate) rates: Rates,
}

impl Network {
    pub async fn open(manifest: Arc<Manifest>, mut settings: Settings) -> Result<Network> {
        let scheme = auth::open(&manifest.auth, &mut settings).await?;
        let transport = Transport::new(manifest.clone(), settings.clone());
        Ok(Network { manifest, settings, scheme, transport, rates: Rates::default() })
    }

    /// A setting that is not known yet could name another account, so nothing is sent without it.
    fn check_known(&self) -> Result<()> {
        let is_for_plugins =
            |name: &str| name != "region" && self.manifest.visible.iter().any(|visible| visible.get_ref() == name);
        match self.settings.block.entries().iter().find(|(name, value)| !value.is_known() && !is_for_plugins(name)) {
            Some((name, _)) => bail!(
                "The provider's `{name}` is not known until apply, and this needs the API now. Apply what it depends on first, with -target."
            ),
            None => Ok(()),
        }
    }

    pub(crate) async fn fact(&self, name: &str) -> Result<Option<String>> {
        self.check_known()?;
        match &self.scheme {
            Some(scheme) => scheme.fact(&self.transport, name).await,
            None => Ok(None),
        }
    }

    async fn base_url(&self, name: &str, target: Target<'_>) -> Result<String> {
        if let Some((source, url)) =
            target.service.url_from.iter().find_map(|source| Some((source, self.settings.look_up(source)?)))
        {
            let is_url =
                url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none());
            ensure!(is_url, "`{source}` is not a URL. Write it as https://host or http://host:port.");
            return Ok(url.into());
        }
        if let Some(scheme) = &self.scheme
            && let Some(url) = scheme.base_url(&self.transport, target).await?
        {
            return Ok(url);
        }
        let url = target.service.url.as_ref();
        let url = url.with_context(|| {
            format!("The service `{name}` has no URL. Set one of: {}.", target.service.url_from.join(", "))
        })?;
        match target.region {
            _ if !url.contains("{region}") => Ok(url.clone()),
            Some(region) if policy::is_dns_label(region) => Ok(url.replace("{region}", region)),
            Some(region) => bail!("The region {region:?} cannot be part of a host name."),
            None => bail!("There is no region. Set {}.", self.settings.places("region")),
        }
    }

    /// The request as it goes on the wire, signed.
    pub(crate) async fn prepare(
        &self,
        service: &Service,
        request: &Request,
        products: &[String],
    ) -> Result<reqwest::Request> {
        self.check_known()?;
        let region = request.region.as_deref().or(self.settings.text("region"));
        // Only a catalog can vouch for a region that is not a DNS label.
        if let Some(region) = region.filter(|region| !policy::is_dns_label(region) && !self.manifest.auth.has_catalog())
        {
            bail!("{region:?} is not the name of a region, which has only letters, digits and hyphens.");
        }
        let target = Target { service, region };
        let url =
            format!("{}{}", self.base_url(&request.service, target).await?.trim_end_matches('/'), request.target());
        let mut builder = self.transport.request(request.method.parse()?, &url)?.body(request.body.clone());
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        if request.body.is_empty() && matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
            builder = builder.header(http::header::CONTENT_LENGTH, 0);
        }
        let mut prepared = builder.header(http::header::USER_AGENT, self.transport.user_agent(products)).build()?;
        if let Some(scheme) = &self.scheme {
            scheme.sign(&self.transport, target, &mut prepared).await?;
        }
        Ok(prepared)
    }
}
