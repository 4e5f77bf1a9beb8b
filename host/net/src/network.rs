//! Turns a plugin's request into one that can be sent.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use tfwasm_core::http::Request;
use tfwasm_manifest::policy;
use tfwasm_manifest::settings::Settings;
use tfwasm_manifest::{Manifest, Service};

use crate::auth::{self, Scheme, Target};
use crate::pace::Paces;
use crate::rate::Rates;
use crate::sharing::Sharing;
use crate::transport::Transport;

/// One configured provider's way to its services.
pub struct Network {
    pub(crate) manifest: Arc<Manifest>,
    pub settings: Settings,
    scheme: Option<Box<dyn Scheme>>,
    /// Of the services that have their own.
    own_schemes: BTreeMap<String, Option<Box<dyn Scheme>>>,
    pub(crate) transport: Transport,
    pub(crate) rates: Rates,
    pub(crate) paces: Paces,
    pub(crate) sharing: Sharing,
}

impl Network {
    pub async fn open(manifest: Arc<Manifest>, mut settings: Settings) -> Result<Network> {
        let scheme = auth::open(&manifest.auth, &mut settings).await?;
        let mut own_schemes = BTreeMap::new();
        for (name, service) in &manifest.services {
            if let Some(schemes) = &service.authentication {
                own_schemes.insert(name.clone(), auth::open(schemes, &mut settings).await?);
            }
        }
        auth::choice::warn_of_unused(&manifest, &mut settings);
        let transport = Transport::new(manifest.clone(), settings.clone());
        Ok(Network {
            manifest,
            settings,
            scheme,
            own_schemes,
            transport,
            rates: Rates::default(),
            paces: Paces::default(),
            sharing: Sharing::default(),
        })
    }

    pub(crate) fn scheme_of(&self, service: &str) -> Option<&dyn Scheme> {
        self.own_schemes.get(service).unwrap_or(&self.scheme).as_deref()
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

    async fn address(&self, name: &str, target: Target<'_>) -> Result<String> {
        if let Some((source, url)) =
            target.service.url_from.iter().find_map(|source| Some((source, self.settings.look_up(source)?)))
            && !self.scheme.as_ref().is_some_and(|scheme| scheme.is_in_catalog(url))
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
            let place =
                |source: &String| source.strip_prefix('$').map_or_else(|| self.settings.places(source), String::from);
            let places = Vec::from_iter(target.service.url_from.iter().map(place));
            format!("The service `{name}` has no URL. Set {}.", places.join(", or "))
        })?;
        match target.region {
            _ if !url.contains("{region}") => Ok(url.clone()),
            Some(region) if policy::is_dns_label(region) => Ok(url.replace("{region}", region)),
            Some(region) => bail!("The region {region:?} cannot be part of a host name."),
            None => bail!("There is no region. Set {}.", self.settings.places("region")),
        }
    }

    /// What the request's path follows. A user's URL may have the base path already.
    pub(crate) async fn base_url(&self, service: &Service, request: &Request) -> Result<String> {
        let address = self.address(&request.service, self.target(service, request)).await?;
        let address = address.trim_end_matches('/');
        Ok(format!(
            "{}{}",
            address.strip_suffix(&service.base_path).filter(|rest| !rest.ends_with('/')).unwrap_or(address),
            service.base_path
        ))
    }

    fn target<'a>(&'a self, service: &'a Service, request: &'a Request) -> Target<'a> {
        Target { service, region: request.region.as_deref().or(self.settings.text("region")) }
    }

    /// The request as it goes on the wire, signed.
    pub(crate) async fn prepare(
        &self,
        service: &Service,
        request: &Request,
        products: &[String],
    ) -> Result<reqwest::Request> {
        self.check_known()?;
        let target = self.target(service, request);
        // Only a catalog can vouch for a region that is not a DNS label.
        if let Some(region) =
            target.region.filter(|region| !policy::is_dns_label(region) && !self.manifest.auth.has_catalog())
        {
            bail!("{region:?} is not the name of a region, which has only letters, digits and hyphens.");
        }
        let url = self.base_url(service, request).await? + &request.target();
        let mut builder = self.transport.request(request.method.parse()?, &url)?.body(request.body.clone());
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        if request.body.is_empty() && matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
            builder = builder.header(http::header::CONTENT_LENGTH, 0);
        }
        let mut prepared = builder.header(http::header::USER_AGENT, self.transport.user_agent(products)).build()?;
        if let Some(scheme) = self.scheme_of(&request.service) {
            scheme.sign(&self.transport, target, &mut prepared).await?;
        }
        Ok(prepared)
    }
}
