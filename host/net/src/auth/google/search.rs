//! Where credentials are looked for, in the order of Google's own tools.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use http::Method;
use tfwasm_manifest::settings::Settings;
use tfwasm_model::Value;
use tfwasm_system::files;

use super::credentials::Credentials;
use super::external::Account;
use crate::transport::Transport;

const DEFAULT_FILE_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const METADATA_HOST: &str = "169.254.169.254";
/// Away from Google Cloud nothing answers at that address, so the user waits this long for the error.
const METADATA_PATIENCE: Duration = Duration::from_secs(3);
/// A longer text is likelier a mangled key than a path, and must not be quoted.
const LONGEST_PATH: usize = 1024;

pub struct Found {
    pub credentials: Credentials,
    pub origin: String,
}

pub async fn find(settings: &Settings) -> Result<Found> {
    if let Some(block) = settings.get("external_credentials").items().first() {
        let credentials = Credentials::ExternalAccount(Account::of_block(block, settings).into());
        return Ok(Found { credentials, origin: settings.origin("external_credentials") });
    }
    // Either setting in the block beats both variables.
    let in_block = |name: &str| settings.block[name] != Value::Null && settings.block[name] == *settings.get(name);
    let token = settings.text("access_token").filter(|_| in_block("access_token") || !in_block("credentials"));
    if let Some(token) = token {
        return access_token(token, settings.origin("access_token"));
    }
    if let Some(given) = settings.text("credentials") {
        return content_or_file(given, settings.origin("credentials"));
    }
    if let Some(path) = settings.variable(DEFAULT_FILE_VARIABLE) {
        return content_or_file(path, format!("the variable {DEFAULT_FILE_VARIABLE}"));
    }
    let folder = files::expand_home(settings.variable("CLOUDSDK_CONFIG").unwrap_or("~/.config/gcloud"));
    let gcloud = folder.join("application_default_credentials.json");
    if gcloud.exists() {
        return file(&gcloud, "gcloud");
    }
    let host = settings.variable("GCE_METADATA_HOST").unwrap_or(METADATA_HOST);
    if is_metadata_server(host).await? {
        return Ok(Found {
            credentials: Credentials::Metadata(host.into()),
            origin: format!("the metadata server at {host}"),
        });
    }
    bail!(
        "There are no Google credentials. These places were searched: {}; {}; {DEFAULT_FILE_VARIABLE}; {}; and the \
         metadata server at {host}. Set one of them, or run `gcloud auth application-default login`.",
        settings.places("access_token"),
        settings.places("credentials"),
        files::shown(&gcloud)
    )
}

fn access_token(given: &str, origin: String) -> Result<Found> {
    let path = files::expand_home(given);
    let token = match path.is_file() || given.starts_with(['/', '~', '.']) {
        true => files::read_text(&path).with_context(|| format!("Cannot read the token file that {origin} names"))?,
        false => given.into(),
    };
    Ok(Found { credentials: Credentials::AccessToken(token.trim_start_matches('\u{feff}').trim().into()), origin })
}

fn content_or_file(given: &str, origin: String) -> Result<Found> {
    let given = given.trim_start_matches('\u{feff}').trim_start();
    if given.starts_with('{') {
        return parsed(given, origin);
    }
    let may_be_path = given.len() <= LONGEST_PATH && !given.contains(['\n', '"']);
    ensure!(
        may_be_path,
        "The value of {origin} is neither JSON nor a path. Give the key file as Google issued it, not encoded."
    );
    file(&files::expand_home(given), &origin)
}

fn file(path: &Path, named_by: &str) -> Result<Found> {
    let text = files::read_text(path).with_context(|| format!("Cannot read the key file that {named_by} names"))?;
    parsed(&text, format!("{} (named by {named_by})", path.display()))
}

/// The parser's own message is used only where it cannot quote the file.
fn parsed(json: &str, origin: String) -> Result<Found> {
    let unfit = format!("The JSON from {origin} is not a Google credentials file");
    let file: serde_json::Value = serde_json::from_str(json).context(unfit.clone())?;
    ensure!(
        file.is_object(),
        "{unfit}: it is not an object. Give the key file as Google issued it, not quoted or encoded."
    );
    match serde_json::from_value(file) {
        Ok(credentials) => Ok(Found { credentials, origin }),
        Err(cause) => match cause.to_string().strip_prefix("missing field") {
            Some(name) => bail!("{unfit}: missing field{name}"),
            None => bail!("{unfit}: its `type` is not one that tfwasm knows, or a member is of the wrong kind"),
        },
    }
}

async fn is_metadata_server(host: &str) -> Result<bool> {
    let transport = Transport::direct();
    let probe = transport
        .request(Method::GET, &format!("http://{host}/"))
        .context("GCE_METADATA_HOST is not a host and port")?;
    let answer = transport.execute(probe.header("metadata-flavor", "Google").timeout(METADATA_PATIENCE).build()?).await;
    Ok(answer.is_ok_and(|answer| answer.header("metadata-flavor") == Some("Google")))
}
