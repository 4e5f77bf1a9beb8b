//! Fly's token rules. A service says `auth = { api = "graphql" }` if it also takes user tokens beside macaroons.

use anyhow::{Context, Result};
use async_trait::async_trait;
use http::header::AUTHORIZATION;
use serde::Deserialize;
use tfwasm_manifest::settings::Settings;
use tfwasm_system::files;
use tokio::sync::OnceCell;

use super::malformed_yaml;
use super::{Scheme, Target, secret_header};
use crate::transport::Transport;

const SETTING: &str = "fly_api_token";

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
        let folder = files::expand_home(self.settings.variable("FLY_CONFIG_DIR").unwrap_or("~/.fly"));
        let file = folder.join("config.yml");
        let missing = format!("There is no Fly token. Set {}, or log in with flyctl", self.settings.places(SETTING));
        let text = files::read_text(&file).context(missing.clone())?;
        let flyctl: Flyctl = serde_norway::from_str(&text).map_err(|cause| malformed_yaml(&file, &cause))?;
        Ok((flyctl.access_token.filter(|token| !token.is_empty()).context(missing)?, file.display().to_string()))
    }
}

/// The comma-separated parts of a token, less the scheme names that users paste with it.
pub fn parts(pasted: &str) -> Vec<&str> {
    match pasted.trim().split_once(' ') {
        Some((scheme, rest)) if ["bearer", "flyv1"].contains(&scheme.to_ascii_lowercase().as_str()) => parts(rest),
        _ => pasted.split(',').map(str::trim).filter(|part| !part.is_empty()).collect(),
    }
}

pub fn authorization(parts: &[&str], is_graphql: bool) -> String {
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
