//! The request that proves who is calling, and what Keystone answers.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tfwasm_manifest::settings::Settings;

use super::catalog::Catalog;
use super::clouds::Entry;
use crate::auth::secret_header;
use crate::auth::token::Issued;
use crate::transport::Transport;

const AUTH_TYPES: [&str; 5] = ["password", "v3password", "token", "v3token", "v3applicationcredential"];

pub struct Login {
    url: String,
    /// None for a token that is used as it is.
    body: Option<Json>,
    secret: String,
    /// Such as "the password from the variable OS_PASSWORD".
    proof: String,
}

pub struct Session {
    pub token: String,
    pub catalog: Catalog,
}

/// The cloud's entry, with the settings filling what it leaves out.
struct Given<'a> {
    settings: &'a Settings,
    cloud: Option<&'a Entry>,
}

impl Given<'_> {
    fn in_cloud(&self, setting: &str) -> Option<String> {
        self.cloud?.auth(setting)
    }

    fn get(&self, setting: &str) -> Option<String> {
        let given = if setting == "password" { self.settings.password(setting) } else { self.settings.text(setting) };
        self.in_cloud(setting).or_else(|| given.map(String::from))
    }

    fn need(&self, setting: &str, what: &str) -> Result<String> {
        self.get(setting).with_context(|| {
            let otherwise = match self.cloud {
                Some(cloud) => format!("add it to {}", cloud.origin),
                None => format!("name an entry of clouds.yaml with {}", self.settings.places("cloud")),
            };
            format!("There is no {what}. Set {}, or {otherwise}.", self.settings.places(setting))
        })
    }

    fn origin(&self, setting: &str) -> String {
        let cloud = self.cloud.filter(|_| self.in_cloud(setting).is_some());
        cloud.map_or_else(|| self.settings.origin(setting), |cloud| cloud.origin.clone())
    }

    /// `{"id": ...}` from the setting `<stem>_id`, or else `{"name": ...}` from `<stem>_name`.
    fn reference(&self, stem: &str) -> Option<Json> {
        ["id", "name"].iter().find_map(|by| Some(json!({ *by: self.get(&format!("{stem}_{by}"))? })))
    }

    /// A user or project. A name means something only within a domain.
    fn member(&self, stem: &str, domain_stem: &str) -> Option<Json> {
        let mut reference = self.reference(stem)?;
        if reference.get("name").is_some() {
            let domain = self.reference(domain_stem).or_else(|| self.reference("domain"));
            reference["domain"] = domain.unwrap_or_else(|| json!({ "id": self.get("default_domain") }));
        }
        Some(reference)
    }

    fn user(&self) -> Result<Json> {
        self.member("user", "user_domain").map_or_else(|| self.need("user_name", "user").map(Json::from), Ok)
    }

    /// A trust, a project, the system or a domain, in the order of the original provider's client.
    fn scope(&self) -> Option<Json> {
        if let Some(trust) = self.in_cloud("trust_id").or(self.settings.variable("OS_TRUST_ID").map(String::from)) {
            return Some(json!({ "OS-TRUST:trust": { "id": trust } }));
        }
        if let Some(project) = self.member("tenant", "project_domain") {
            return Some(json!({ "project": project }));
        }
        // OpenStack's own tools say `all` where the provider block says `true`.
        let elsewhere = self.in_cloud("system_scope").or(self.settings.variable("OS_SYSTEM_SCOPE").map(String::from));
        let elsewhere = elsewhere.map(|scope| scope.to_ascii_lowercase());
        if self.settings.flag("system_scope") || matches!(elsewhere.as_deref(), Some("all" | "true" | "1")) {
            return Some(json!({ "system": { "all": true } }));
        }
        Some(json!({ "domain": self.reference("domain")? }))
    }
}

impl Login {
    pub fn new(settings: &Settings, cloud: Option<&Entry>) -> Result<Login> {
        if let Some((cloud, kind)) = cloud.and_then(|cloud| Some((cloud, cloud.get("auth_type")?))) {
            let (origin, known) = (&cloud.origin, AUTH_TYPES.join(", "));
            ensure!(AUTH_TYPES.contains(&kind.as_str()), "The auth_type of {origin} is {kind:?}. Use one of {known}.");
        }
        let given = Given { settings, cloud };
        ensure!(
            settings.block["system_scope"] != true.into() || given.reference("tenant").is_none(),
            "`system_scope` would have no effect, since the login also names a project. Remove one of them."
        );
        let auth_url = given.need("auth_url", "address for Keystone")?;
        let root = auth_url.trim_end_matches('/').trim_end_matches("/v3");
        if root.ends_with("/v2.0") {
            bail!("The address from {} is that of Keystone's old v2 API. End it in /v3.", given.origin("auth_url"));
        }

        let (method, setting, secret, details, scope) = if let Some(token) = given.get("token") {
            ("token", "token", token.clone(), json!({ "id": token }), given.scope())
        } else if let Some(mut credential) = given.reference("application_credential") {
            let setting = "application_credential_secret";
            let secret = given.need(setting, "secret for the application credential")?;
            if credential.get("name").is_some() {
                credential["user"] = given.user()?;
            }
            credential["secret"] = secret.clone().into();
            // It carries its own project, and Keystone refuses any other scope.
            ("application_credential", setting, secret, credential, None)
        } else {
            let password = given.need("password", "password, token or application credential")?;
            let mut user = given.user()?;
            user["password"] = password.clone().into();
            ("password", "password", password, json!({ "user": user }), given.scope())
        };

        let is_exchanged = method != "token" || scope.is_some();
        let mut auth = json!({ "identity": { "methods": [method], method: details } });
        if let Some(scope) = scope {
            auth["scope"] = scope;
        }
        Ok(Login {
            url: format!("{root}/v3/auth/tokens"),
            body: is_exchanged.then(|| json!({ "auth": auth })),
            secret,
            proof: format!("the {} from {}", method.replace('_', " "), given.origin(setting)),
        })
    }

    pub async fn send(&self, transport: &Transport) -> Result<Issued<Arc<Session>>> {
        #[derive(Deserialize)]
        struct Reply {
            token: Token,
        }

        #[derive(Deserialize)]
        struct Token {
            expires_at: Option<String>,
            #[serde(default)]
            catalog: Catalog,
        }

        let Login { url, body, secret, proof } = self;
        transport.conceal(secret);
        let request = match body {
            Some(body) => transport.request(Method::POST, url)?.json(body),
            None => {
                let token = secret_header(secret, proof)?;
                transport
                    .request(Method::GET, url)?
                    .header("x-auth-token", token.clone())
                    .header("x-subject-token", token)
            }
        };
        let response = transport.log_in(request).await?;
        ensure!(
            response.is_success(),
            "{url} refused {proof} with status {}: {}\nCheck it, and the user, the project and their domains.",
            response.status,
            response.excerpt()
        );
        let token = if body.is_some() { response.header("x-subject-token") } else { Some(secret.as_str()) };
        let reply = serde_json::from_slice::<Reply>(&response.body).ok();
        let (token, Reply { token: Token { expires_at, catalog } }) = token
            .zip(reply)
            .with_context(|| format!("{url} answered with no token. Check that it is Keystone's address."))?;
        transport.conceal(token);
        // If our clock says that it has expired already, only a 401 ends it.
        let end = expires_at.and_then(|time| time.parse::<Timestamp>().ok());
        let lifetime = end.and_then(|end| end.duration_since(Timestamp::now()).try_into().ok());
        Ok(Issued { value: Arc::new(Session { token: token.into(), catalog }), lifetime })
    }
}
