//! Which credential to use, in the order that STACKIT's own tools follow.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use tfwasm_manifest::settings::Settings;
use tfwasm_system::files;

use super::key::Key;
use super::workload::Workload;

const KEY: &str = "service_account_key";
const PRIVATE_KEY: &str = "private_key";
const TOKEN: &str = "service_account_token";

pub enum Flow {
    Workload(Workload),
    Key(Key),
    Token(Found),
}

/// A credential, and where it came from.
pub struct Found {
    pub text: String,
    pub origin: String,
}

impl Found {
    fn new(text: &str, origin: String) -> Found {
        Found { text: text.trim_start_matches('\u{feff}').trim().into(), origin }
    }

    pub fn in_block(settings: &Settings, name: &str) -> Option<Found> {
        Some(Found::new(settings.text(name)?, settings.origin(name)))
    }

    pub fn in_variable(settings: &Settings, name: &str) -> Option<Found> {
        Some(Found::new(settings.variable(name)?, format!("the variable {name}")))
    }

    /// The contents of the file whose path this is.
    pub fn read(&self) -> Result<Found> {
        let Found { text: path, origin } = self;
        // The error for a missing file would show the key.
        if path.starts_with('{') || path.starts_with("-----BEGIN") {
            bail!("A path is expected in {origin}, but it holds a key. Use the name without `_path`.");
        }
        let text =
            files::read_text(&files::expand_home(path)).with_context(|| format!("Check the path in {origin}"))?;
        Ok(Found::new(&text, format!("{path} (named by {origin})")))
    }
}

pub fn choose(settings: &Settings) -> Result<Flow> {
    let names = |name: &str| settings.text(name).or(settings.text(&format!("{name}_path"))).is_some();
    let sources = Sources { settings };
    if settings.flag("use_oidc") || names("service_account_federated_token") {
        return Workload::new(settings, sources.email()?).map(Flow::Workload);
    }
    let names_key = names(KEY) || names(PRIVATE_KEY);
    if !names_key {
        if let Some(token) = Found::in_block(settings, TOKEN) {
            return Ok(Flow::Token(token));
        }
        if Workload::is_offered(settings)
            && let Some(email) = sources.email()?
        {
            return Workload::new(settings, Some(email)).map(Flow::Workload);
        }
    }
    if let Some(key) = sources.key(KEY)? {
        return Key::parse(key, sources.key(PRIVATE_KEY)?).map(Flow::Key);
    }
    match sources.text(TOKEN)?.filter(|_| !names_key) {
        Some(token) => Ok(Flow::Token(token)),
        None => bail!(
            "There is no STACKIT service account key. Set `service_account_key_path` or `service_account_key` in \
             the provider block, or STACKIT_SERVICE_ACCOUNT_KEY_PATH or STACKIT_SERVICE_ACCOUNT_KEY in the \
             environment or in {}.",
            files::shown(&sources.file_path())
        ),
    }
}

struct Sources<'a> {
    settings: &'a Settings,
}

/// A setting's name as a variable, and in the credentials file.
fn variable(setting: &str) -> String {
    format!("STACKIT_{}", setting.to_ascii_uppercase())
}

impl Sources<'_> {
    fn email(&self) -> Result<Option<Found>> {
        self.text("service_account_email")
    }

    fn text(&self, name: &str) -> Result<Option<Found>> {
        let given = Found::in_block(self.settings, name).or_else(|| Found::in_variable(self.settings, &variable(name)));
        if given.is_some() { Ok(given) } else { self.in_file(name) }
    }

    /// The block prefers the key itself to its path, and the other places prefer the path.
    fn key(&self, name: &str) -> Result<Option<Found>> {
        let path_name = format!("{name}_path");
        let in_variable = |name: &str| Found::in_variable(self.settings, &variable(name));
        if let Some(key) = Found::in_block(self.settings, name) {
            Ok(Some(key))
        } else if let Some(path) = Found::in_block(self.settings, &path_name).or_else(|| in_variable(&path_name)) {
            path.read().map(Some)
        } else if let Some(key) = in_variable(name) {
            Ok(Some(key))
        } else if let Some(path) = self.in_file(&path_name)? {
            path.read().map(Some)
        } else {
            self.in_file(name)
        }
    }

    fn file_path(&self) -> PathBuf {
        files::expand_home(self.settings.text("credentials_path").unwrap_or("~/.stackit/credentials.json"))
    }

    fn in_file(&self, name: &str) -> Result<Option<Found>> {
        let (path, name) = (self.file_path(), variable(name));
        let text = match Found::in_block(self.settings, "credentials_path") {
            Some(named) => named.read()?.text,
            None if path.exists() => files::read_text(&path)?,
            None => return Ok(None),
        };
        let entries: BTreeMap<String, serde_json::Value> = serde_json::from_str(&text).ok().with_context(|| {
            format!("The credentials file {} is not a JSON object. Correct or remove it.", path.display())
        })?;
        let entry = entries.get(&name).and_then(|entry| entry.as_str()).filter(|text| !text.trim().is_empty());
        Ok(entry.map(|text| Found::new(text, format!("{name} in {}", path.display()))))
    }
}
