//! Refuses a manifest that asks for what cannot work, with the line.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use tfwasm_core::kind::TypeKind;
use toml::Spanned;

use super::{Manifest, is_plain_name};
use crate::auth::Auth;

/// Names the lines of a manifest's text in errors.
pub struct Lines<'a>(pub &'a str);

impl Lines<'_> {
    pub fn at<T>(&self, item: &Spanned<T>) -> String {
        self.up_to(item.span().start)
    }

    /// The first line that has this name.
    fn of(&self, name: &str) -> String {
        self.up_to(self.0.find(&format!("\"{name}\"")).or(self.0.find(name)).unwrap_or_default())
    }

    fn up_to(&self, offset: usize) -> String {
        format!("line {}", self.0[..offset].matches('\n').count() + 1)
    }
}

impl Manifest {
    /// A name that leads nowhere would be silently ignored.
    pub(super) fn check_names(&self, lines: &Lines) -> Result<()> {
        for name in &self.sensitive {
            ensure!(
                self.visible.iter().any(|visible| visible.get_ref() == name),
                "{}: `{name}` is not in `visible`",
                lines.of(name)
            );
        }
        let sources =
            self.services.values().flat_map(|service| &service.url_from).filter(|source| !source.starts_with('$'));
        for name in self.transport.names().chain(sources).chain(self.all_schemes().flat_map(Auth::named_settings)) {
            let setting = name.split('.').next().unwrap_or_default();
            let exists = self.provider.contains_key(setting) || self.environment.contains_key(setting);
            ensure!(exists, "{}: `{name}` is in neither [provider] nor [environment]", lines.of(name));
        }
        for (name, service) in &self.services {
            let granted = || self.plugins.values().filter_map(|plugin| plugin.allow.get(name)).flatten();
            let rules = service
                .retry
                .iter()
                .map(|rule| &rule.operations)
                .chain(service.rate.iter().map(|rate| &rate.operations))
                .chain(service.not_found.iter().flatten().map(|rule| &rule.operations));
            for listed in rules.flatten().chain(service.batch.iter().map(|rule| &rule.operation)) {
                let is_granted = granted().any(|grant| grant.get_ref().operation == *listed);
                ensure!(is_granted, "{}: no plugin is granted `{listed}` of the service {name}", lines.of(listed));
            }
        }
        for rule in self.services.values().flat_map(|service| service.not_found.iter().flatten()) {
            let Some(path) = &rule.confirm else { continue };
            for name in path.split('{').skip(1).filter_map(|rest| rest.split('}').next()) {
                let is_in_each = rule.operations.iter().all(|operation| operation.contains(&format!("{{{name}}}")));
                ensure!(
                    is_in_each,
                    "{}: `confirm` has {{{name}}}, which one of its `operations` lacks",
                    lines.of(path)
                );
            }
        }
        for address in self.replaces.iter().chain(&self.source) {
            crate::address::Address::parse(address).with_context(|| lines.of(address))?;
        }
        tfwasm_core::schema::check_references(&self.provider, &self.provider).context("in [provider]")
    }

    pub(super) fn check(&self, lines: &Lines) -> Result<()> {
        for name in self.plugins.keys().chain([&self.name]) {
            let rule = "lower-case letters, digits and hyphens, starting with a letter";
            ensure!(is_plain_name(name.get_ref()), "{}: the name {:?} must be {rule}", lines.at(name), name.get_ref());
        }
        semver::Version::parse(self.version.get_ref())
            .with_context(|| format!("{}: the version must look like 1.2.3", lines.at(&self.version)))?;
        tfwasm_core::schema::check_attributes(&self.provider, false).context("in [provider]")?;
        tfwasm_core::schema::check_attributes(&self.provider_meta, false).context("in [provider_meta]")?;
        for name in &self.visible {
            let exists = self.provider.contains_key(name.get_ref()) || self.environment.contains_key(name.get_ref());
            ensure!(exists, "{}: `{name}` is in neither [provider] nor [environment]", lines.at(name));
            let is_credential =
                self.all_schemes().any(|auth| auth.credential_settings().contains(&name.get_ref().as_str()));
            ensure!(!is_credential, "{}: `{name}` is a credential, which plugins may not see", lines.at(name));
        }
        let mut routed = BTreeSet::new();
        for plugin in self.plugins.values() {
            for kind in TypeKind::ALL {
                for name in plugin.types(kind) {
                    let is_new = routed.insert((kind, name.get_ref()));
                    ensure!(is_new, "{}: `{name}` is routed twice; keep one", lines.at(name));
                }
            }
            for (name, grant) in
                plugin.allow.iter().flat_map(|(name, grants)| grants.iter().map(move |grant| (name, grant)))
            {
                let at = lines.at(grant);
                let service =
                    self.services.get(name).with_context(|| format!("{at}: there is no [services.{name}]"))?;
                grant.get_ref().check_fits(service.style).with_context(|| at)?;
            }
        }
        for (name, service) in &self.services {
            let at = || format!("{}: in [services.{name}]", lines.of(&format!("services.{name}")));
            service.check().with_context(at)?;
            let has_url =
                service.url.is_some() || !service.url_from.is_empty() || self.auth.0.iter().any(Auth::is_of_a_vendor);
            ensure!(has_url, "{}: there is no address. Add `url`, or `url_from` for the user to give one", at());
        }
        Ok(())
    }

    pub(super) fn check_auth(&self, lines: &Lines) -> Result<()> {
        self.all_schemes().try_for_each(|auth| auth.check().with_context(|| lines.of("scheme")))?;
        let may_be_vendors = usize::from(self.auth.0.len() == 1);
        ensure!(
            !self.all_schemes().skip(may_be_vendors).any(Auth::is_of_a_vendor),
            "{}: a vendor's scheme finds its own credentials, so it can be neither one of a list nor a single service's. \
             Make it the one [auth]",
            lines.of("scheme")
        );
        for (name, service) in &self.services {
            let schemes = &self.schemes_of(service).0;
            ensure!(
                !schemes.iter().rev().skip(1).any(|auth| matches!(auth, Auth::None {})),
                "{}: no scheme after `none` could ever be chosen. Put it last",
                lines.of("none")
            );
            let grants = self.plugins.values().filter_map(|plugin| plugin.allow.get(name)).flatten();
            for auth in schemes {
                let (at, name) = match auth {
                    Auth::Query(key) => {
                        let listing = grants.clone().find(|grant| grant.get_ref().query.contains(&key.parameter));
                        (listing.map(|grant| lines.at(grant)), &key.parameter)
                    }
                    Auth::Header(key) => {
                        let listed = service.request_headers.iter().find(|name| name.eq_ignore_ascii_case(&key.header));
                        (listed.map(|_| lines.of("request_headers")), &key.header)
                    }
                    _ => continue,
                };
                if let Some(at) = at {
                    anyhow::bail!("{at}: `{name}` carries the credential, which the host adds. Leave it out here");
                }
            }
        }
        Ok(())
    }
}
