//! Fly's token rules. A service says `auth = { api = "graphql" }` if it also takes user tokens beside macaroons.

use std::path::PathBuf;

use anyhow::{Context, Result};
use async_trait::async_trait;
use http::header::AUTHORIZATION;
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::{About, Scheme, Target, secret_header};
use crate::files;
use crate::net::Transport;
use crate::settings::Settings;

const SETTING: &str = "fly_api_token";

pub(super) const ABOUT: About = About {
    sources: "`fly_api_token` or its variables, then `access_token` in flyctl's config.yml",
    credential_settings: &[SETTING],
};

struct Fly {
    settings: Settings,
    /// The token as the user gave it, and where.
    token: OnceCell<(String, String)>,
}

pub fn open(settings: &Settings) -> Box<dyn Scheme> {
    Box::new(Fly { settings: settings.clone(), token: OnceCell::new() })
}

impl Fly {
    async fn find_token(&self) -> Result<(String, String)> {
        #[derive(Deserialize)]
        struct Flyctl {
            access_token: Option<String>,
        }

        if let Some(token) = self.settings.text(SETTING) {
            return Ok((token.into(), self.settings.origin(SETTING)));
        }
        let in_home = || PathBuf::from(self.settings.variable("HOME").unwrap_or_default()).join(".fly");
        let file = self.settings.variable("FLY_CONFIG_DIR").map_or_else(in_home, PathBuf::from).join("config.yml");
        let missing = format!("There is no Fly token. Set {}, or log in with flyctl", self.settings.places(SETTING));
        let text = files::read_text(&file).context(missing.clone())?;
        let flyctl: Flyctl =
            serde_norway::from_str(&text).with_context(|| format!("{} is malformed", file.display()))?;
        Ok((flyctl.access_token.filter(|token| !token.is_empty()).context(missing)?, file.display().to_string()))
    }
}

/// The comma-separated parts of a token, less the scheme names that users paste with it.
fn parts(pasted: &str) -> Vec<&str> {
    match pasted.trim().split_once(' ') {
        Some((scheme, rest)) if ["bearer", "flyv1"].contains(&scheme.to_ascii_lowercase().as_str()) => parts(rest),
        _ => pasted.split(',').map(str::trim).filter(|part| !part.is_empty()).collect(),
    }
}

fn authorization(parts: &[&str], is_graphql: bool) -> String {
    let is_macaroon = |part: &&str| ["fm1r_", "fm1a_", "fm2_"].iter().any(|prefix| part.starts_with(prefix));
    let (macaroons, user_tokens): (Vec<&str>, Vec<&str>) = parts.iter().copied().partition(is_macaroon);
    match (macaroons.is_empty(), is_graphql) {
        (true, _) => format!("Bearer {}", user_tokens.join(",")),
        (false, true) => format!("FlyV1 {}", [macaroons, user_tokens].concat().join(",")),
        (false, false) => format!("FlyV1 {}", macaroons.join(",")),
    }
}

#[async_trait]
impl Scheme for Fly {
    async fn sign(&self, transport: &Transport, target: Target<'_>, request: &mut reqwest::Request) -> Result<()> {
        let (token, origin) = self.token.get_or_try_init(|| self.find_token()).await?;
        let parts = parts(token);
        parts.iter().for_each(|part| transport.conceal(part));
        let is_graphql = target.service.auth.get("api").is_some_and(|api| api == "graphql");
        request.headers_mut().insert(AUTHORIZATION, secret_header(&authorization(&parts, is_graphql), origin)?);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_api_gets_the_tokens_that_it_takes() {
        let mixed = parts(" Bearer flyv1 fo1_user, fm2_root,fm2_discharge\n");
        assert_eq!(authorization(&mixed, false), "FlyV1 fm2_root,fm2_discharge");
        assert_eq!(authorization(&mixed, true), "FlyV1 fm2_root,fm2_discharge,fo1_user");
        assert_eq!(authorization(&parts("FlyV1 fo1_user"), false), "Bearer fo1_user");
    }
}
