//! Which of several schemes the user has chosen.

use anyhow::{Result, bail};
use async_trait::async_trait;
use tfwasm_manifest::settings::Settings;
use tfwasm_manifest::{Auth, Manifest, Schemes};

use super::{Scheme, Target};
use crate::transport::Transport;

/// What the provider block sets wins over variables, and a whole credential over a part of one.
pub fn choose<'a>(schemes: &'a Schemes, settings: &Settings) -> Option<&'a Auth> {
    let rank = |auth: &Auth| {
        let needed = auth.needed_settings();
        let is_set = |name: &&String| settings.text(name).is_some();
        let is_in_block = needed.last().is_some_and(|secret| is_set(secret) && !settings.block[secret].is_empty());
        let is_started = needed.last().is_some_and(is_set);
        let may_do = is_started || needed.is_empty() || schemes.0.len() == 1;
        may_do.then(|| (!is_in_block, !is_started, !needed.iter().all(is_set)))
    };
    schemes.0.iter().filter_map(|auth| Some((rank(auth)?, auth))).min_by_key(|(rank, _)| *rank).map(|(_, auth)| auth)
}

/// For each credential of the provider block that lost to another.
pub fn warn_of_unused(manifest: &Manifest, settings: &mut Settings) {
    let chosen = manifest.services.values().filter_map(|service| choose(manifest.schemes_of(service), settings));
    let used: Vec<&String> = chosen.flat_map(Auth::needed_settings).collect();
    let mut unused: Vec<&String> = manifest.all_schemes().filter_map(|auth| auth.needed_settings().pop()).collect();
    unused.retain(|name| !used.is_empty() && !used.contains(name) && !settings.block[name].is_empty());
    for name in unused {
        settings.warn(name, format!("`{name}` is not used, because another credential is set. Remove one of them."));
    }
}

/// Takes the place of a scheme where the user has set up none of them.
pub struct Unchosen(String);

impl Unchosen {
    pub fn among(schemes: &Schemes, settings: &Settings) -> Unchosen {
        let places = |auth: &Auth| {
            Vec::from_iter(auth.needed_settings().iter().map(|name| settings.places(name))).join(", and ")
        };
        Unchosen(Vec::from_iter(schemes.0.iter().map(places)).join("; or else "))
    }
}

#[async_trait]
impl Scheme for Unchosen {
    async fn sign(&self, _: &Transport, _: Target<'_>, _: &mut reqwest::Request) -> Result<()> {
        bail!("There is no credential. Set {}.", self.0)
    }
}
