//! Where credentials come from, in the official provider's order. The SDK's ready-made chain has another order, and
//! cannot be told of `endpoints` or `sts_region`, so only its links are used.

use anyhow::{Context, Result, anyhow, bail, ensure};
use aws_config::credential_process::CredentialProcessProvider;
use aws_config::profile::Profile;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::sso::SsoCredentialsProvider;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_types::region::Region;
use tfwasm_manifest::Auth;
use tfwasm_manifest::settings::Settings;
use tfwasm_model::Value;
use tfwasm_system::files;

use super::connector::Connector;
use super::profiles::{self, Profiles};
use super::sts::{Role, Sts};
use super::{endpoints, metadata};
use crate::transport::Transport;

const BLOCK_KEYS: [&str; 3] = ["access_key", "secret_key", "token"];
const VARIABLE_KEYS: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
/// The second name of each, which AWS's SDKs also read.
const OLDER_VARIABLES: [(&str, &str); 2] = [(VARIABLE_KEYS[0], "AWS_ACCESS_KEY"), (VARIABLE_KEYS[1], "AWS_SECRET_KEY")];
const PROFILE_KEYS: [&str; 3] = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"];
const TOKEN_FILE: &str = "AWS_WEB_IDENTITY_TOKEN_FILE";
const WEB_IDENTITY: &str = "assume_role_with_web_identity";

pub struct Chain<'a> {
    pub settings: &'a Settings,
    pub profiles: &'a Profiles,
    pub transport: &'a Transport,
    pub sts: Sts<'a>,
}

/// Whether nothing that comes before instance metadata is set up.
pub fn ends_at_instance(settings: &Settings, profiles: &Profiles) -> bool {
    let in_profile =
        [PROFILE_KEYS[0], "source_profile", "web_identity_token_file", "sso_account_id", "credential_process"];
    [BLOCK_KEYS[0], WEB_IDENTITY].iter().all(|name| settings.get(name).is_empty())
        && [VARIABLE_KEYS[0], TOKEN_FILE].iter().all(|name| variable(settings, name).is_none())
        && in_profile.iter().all(|key| profiles.get(key).is_none())
        && !metadata::is_in_container(settings)
}

fn variable<'a>(settings: &'a Settings, name: &str) -> Option<&'a str> {
    let older = || settings.variable(OLDER_VARIABLES.iter().find(|(newer, _)| *newer == name)?.1);
    settings.variable(name).or_else(older)
}

fn keys<'a>(names: [&str; 3], place: &str, get: impl Fn(&str) -> Option<&'a str>) -> Result<Option<Credentials>> {
    match names.map(get) {
        [Some(id), Some(secret), token] => {
            Ok(Some(Credentials::new(id, secret, token.map(String::from), None, "keys")))
        }
        [None, None, _] => Ok(None),
        _ => bail!("Only one of {} and {} is set in {place}. Set both, or neither.", names[0], names[1]),
    }
}

fn key<'a>(profile: &'a Profile, name: &str) -> Option<&'a str> {
    profile.get(name).filter(|text| !text.is_empty())
}

fn role_of(profile: &Profile) -> Role {
    let mut role = Value::Null;
    role.set("role_arn", key(profile, "role_arn"));
    role.set("session_name", key(profile, "role_session_name"));
    role.set("external_id", key(profile, "external_id"));
    role.set("duration", key(profile, "duration_seconds").map(|seconds| format!("{seconds}s")));
    role.set("web_identity_token_file", key(profile, "web_identity_token_file"));
    Role(role)
}

impl Chain<'_> {
    pub async fn resolve(&self) -> Result<Credentials> {
        let names = Auth::Aws {}.credential_settings();
        if let Some(name) = names.into_iter().chain(["profile"]).find(|name| !self.settings.get(name).is_known()) {
            bail!("`{name}` in the provider block is not known yet. Apply what it depends on first, with -target.");
        }
        let mut credentials = self.accept(self.first().await?)?;
        let roles = self.settings.get("assume_role").items();
        for role in roles.iter().cloned().map(Role) {
            match role.text("role_arn") {
                Some(_) => credentials = self.accept(self.sts.assume(&role, credentials).await?)?,
                // An empty `role_arn` is how configurations turn a lone block off.
                None => {
                    ensure!(roles.len() == 1, "An `assume_role` block has no `role_arn`. Set it, or remove the block.")
                }
            }
        }
        Ok(credentials)
    }

    /// Signing puts the key id and the token in headers, and panics if they do not fit there.
    fn accept(&self, credentials: Credentials) -> Result<Credentials> {
        for part in [credentials.access_key_id(), credentials.secret_access_key()]
            .into_iter()
            .chain(credentials.session_token())
        {
            // A key's id is no secret, and AWS itself puts it in tags and policies.
            if part != credentials.access_key_id() {
                self.transport.conceal(part);
            }
            ensure!(
                part.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' '),
                "An AWS key or token holds a line break or another character that none has. Copy it again."
            );
        }
        Ok(credentials)
    }

    async fn first(&self) -> Result<Credentials> {
        let settings = self.settings;
        if let Some(block) = settings.get(WEB_IDENTITY).items().first() {
            return self.web_identity(Role(block.clone())).await;
        }
        if let Some(credentials) = keys(BLOCK_KEYS, "the provider block", |name| settings.text(name))? {
            return Ok(credentials);
        }
        if settings.block["profile"].is_empty() {
            if let Some(credentials) = self.variable_keys()? {
                return Ok(credentials);
            }
            if settings.variable(TOKEN_FILE).is_some() {
                return self.web_identity(Role(Value::Null)).await;
            }
        }
        if let Some(profile) = self.profiles.selected(settings)?
            && let Some(credentials) = self.follow(profile).await?
        {
            return Ok(credentials);
        }
        if metadata::is_in_container(settings) {
            return metadata::container_credentials().await;
        }
        metadata::instance_credentials(settings).await.map_err(|cause| {
            anyhow!(
                "There are no AWS credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or choose a profile with \
                 {}.\nThe profile {:?} in {} has none. Nor has instance metadata, because {cause:#}.",
                settings.places("profile"),
                self.profiles.all.selected_profile(),
                self.profiles.files,
            )
        })
    }

    fn variable_keys(&self) -> Result<Option<Credentials>> {
        keys(VARIABLE_KEYS, "the environment", |name| variable(self.settings, name))
    }

    /// Follows `source_profile` to a profile with credentials of its own, then assumes each role on the way back.
    async fn follow(&self, selected: &Profile) -> Result<Option<Credentials>> {
        let (mut profile, mut with_roles) = (selected, Vec::<&Profile>::new());
        while key(profile, "role_arn").is_some() && key(profile, "web_identity_token_file").is_none() {
            let name = profile.name();
            if !with_roles.is_empty() && key(profile, PROFILE_KEYS[0]).is_some() {
                break;
            }
            ensure!(
                with_roles.iter().all(|seen| seen.name() != name),
                "`source_profile` leads from the profile {name:?} back to it. Break the loop."
            );
            ensure!(
                key(profile, "mfa_serial").is_none(),
                "The profile {name:?} has `mfa_serial`, and a provider cannot ask for a code. Use `aws configure export-credentials`."
            );
            with_roles.push(profile);
            match key(profile, "source_profile").filter(|source| *source != name) {
                Some(source) => {
                    profile = self.profiles.named(source, &format!("`source_profile` in the profile {name:?}"))?
                }
                None => break,
            }
        }
        let Some(mut credentials) = self.own_credentials(profile).await? else {
            ensure!(
                with_roles.is_empty(),
                "The profile {:?} has no credentials to assume a role with. Give it keys, `source_profile` or `credential_source`.",
                profile.name()
            );
            return Ok(None);
        };
        for profile in with_roles.into_iter().rev() {
            credentials = self.sts.assume(&role_of(profile), self.accept(credentials)?).await?;
        }
        Ok(Some(credentials))
    }

    async fn own_credentials(&self, profile: &Profile) -> Result<Option<Credentials>> {
        let place = format!("the profile {:?}", profile.name());
        if let Some(credentials) = keys(PROFILE_KEYS, &place, |name| key(profile, name))? {
            return Ok(Some(credentials));
        }
        let found = if let Some(source) = key(profile, "credential_source") {
            self.named_source(source)
                .await
                .with_context(|| format!("`credential_source` in {place} gave no credentials"))
        } else if key(profile, "web_identity_token_file").is_some() {
            self.web_identity(role_of(profile)).await
        } else if ["sso_account_id", "sso_session", "sso_start_url"].iter().any(|name| key(profile, name).is_some()) {
            let remedy =
                || format!("Single sign-on failed for {place}. Run `aws sso login --profile {}`", profile.name());
            self.single_sign_on(profile).await.with_context(remedy)
        } else if let Some(command) = key(profile, "credential_process") {
            let printed = CredentialProcessProvider::new(command.into()).provide_credentials().await;
            printed.with_context(|| format!("`credential_process` in {place} gave no credentials. Try it in a shell"))
        } else if key(profile, "login_session").is_some() {
            Err(anyhow!("tfwasm cannot use `login_session` in {place}. Use `aws configure export-credentials`."))
        } else {
            return Ok(None);
        };
        found.map(Some)
    }

    async fn named_source(&self, source: &str) -> Result<Credentials> {
        match source {
            "Environment" => self.variable_keys()?.context("AWS_ACCESS_KEY_ID is not set"),
            "EcsContainer" => metadata::container_credentials().await,
            "Ec2InstanceMetadata" => metadata::instance_credentials(self.settings).await,
            _ => bail!("{source:?} is not Environment, EcsContainer or Ec2InstanceMetadata"),
        }
    }

    /// Reads the token's file at each login, since whoever issues the token replaces it.
    async fn web_identity(&self, mut role: Role) -> Result<Credentials> {
        let variables = [
            ("role_arn", "AWS_ROLE_ARN"),
            ("session_name", "AWS_ROLE_SESSION_NAME"),
            ("web_identity_token_file", TOKEN_FILE),
        ];
        for (name, variable) in variables {
            if role.text(name).is_none() {
                role.0.set(name, self.settings.variable(variable));
            }
        }
        ensure!(role.text("role_arn").is_some(), "A web identity has no role. Set `role_arn` or AWS_ROLE_ARN.");
        let token = match (role.text("web_identity_token"), role.text("web_identity_token_file")) {
            (Some(token), _) => token,
            (_, Some(file)) => {
                files::read_text(&profiles::expand(self.settings, &file)?).context("There is no web identity token")?
            }
            _ => bail!(
                "There is no web identity token. Set `web_identity_token`, `web_identity_token_file` or {TOKEN_FILE}."
            ),
        };
        self.sts.assume_with_token(&role, token.trim()).await
    }

    async fn single_sign_on(&self, profile: &Profile) -> Result<Credentials> {
        let session_name = key(profile, "sso_session");
        let session = session_name.and_then(|name| self.profiles.all.sso_session(name));
        let required = |name: &str| {
            let given = session.and_then(|session| session.get(name)).or(key(profile, name));
            given.map(String::from).with_context(|| format!("neither it nor its [sso-session] has `{name}`"))
        };
        // These two calls carry a token and no signature, so they can be sent elsewhere as they are.
        let rerouted = [("/federation/credentials", "sso"), ("/token", "sso_oidc")].into_iter();
        let rerouted = rerouted
            .filter_map(|(path, service)| Some((path, endpoints::configured(self.settings, self.profiles, service)?)));
        let config = ProviderConfig::without_region()
            .with_http_client(
                Connector { rerouted: rerouted.collect(), ..Connector::new(self.transport, self.settings) }
                    .into_client(),
            )
            .with_retry_config(RetryConfig::disabled());
        let mut builder = SsoCredentialsProvider::builder()
            .configure(&config)
            .account_id(required("sso_account_id")?)
            .role_name(required("sso_role_name")?)
            .start_url(required("sso_start_url")?)
            .region(Region::new(required("sso_region")?));
        builder.set_session_name(session_name.map(String::from));
        Ok(builder.build().provide_credentials().await?)
    }
}
