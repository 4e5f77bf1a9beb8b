//! Which scheme proves who is calling, and which settings that makes credentials.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};

/// One scheme, or a list of them from which the user chooses by what they set.
#[derive(Debug, Default)]
pub struct Schemes(pub Vec<Auth>);

/// Only a variant with braces refuses an unknown key.
#[derive(Debug, Deserialize)]
#[serde(tag = "scheme", rename_all = "snake_case", deny_unknown_fields)]
pub enum Auth {
    None {},
    Header(HeaderAuth),
    Query(QueryAuth),
    Basic(BasicAuth),
    Oauth2(ClientCredentials),
    Aws {},
    Fly {},
    Google {},
    Keystone {},
    Stackit {},
}

/// A setting, sent as it is in one header.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeaderAuth {
    pub header: String,
    /// Such as `Bearer `.
    #[serde(default)]
    pub prefix: String,
    pub setting: String,
    /// A bool setting that turns authentication off.
    pub unless: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QueryAuth {
    pub parameter: String,
    pub setting: String,
}

/// The names of two settings. With no password, the user name is itself the secret.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BasicAuth {
    pub username: String,
    pub password: Option<String>,
}

/// The client credentials grant of OAuth 2.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClientCredentials {
    /// The names of two settings.
    pub client_id: String,
    pub client_secret: String,
    /// A URL, or a path on the service's own host.
    pub token_url: Option<String>,
    /// As a service's `url_from`.
    #[serde(default)]
    pub token_url_from: Vec<String>,
    /// More fields of the grant, such as `scope` and `audience`.
    #[serde(default)]
    pub parameters: BTreeMap<String, String>,
    /// The server takes the id and the secret as fields, and not in a Basic header.
    #[serde(default)]
    pub in_body: bool,
}

/// An untagged enum would lose each error's cause and line.
impl<'de> Deserialize<'de> for Schemes {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Schemes, D::Error> {
        input.deserialize_any(Schemes::default())
    }
}

impl<'de> Visitor<'de> for Schemes {
    type Value = Schemes;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a table with a `scheme`, or a list of them")
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Schemes, A::Error> {
        Ok(Schemes(vec![Auth::deserialize(MapAccessDeserializer::new(table))?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Schemes, A::Error> {
        Ok(Schemes(Vec::deserialize(SeqAccessDeserializer::new(list))?))
    }
}

impl Schemes {
    pub fn is_none(&self) -> bool {
        self.0.iter().all(|auth| matches!(auth, Auth::None {}))
    }

    pub fn has_catalog(&self) -> bool {
        matches!(self.0[..], [Auth::Keystone {}])
    }

    /// Where credentials come from, to follow "come from".
    pub fn sources(&self) -> String {
        match &self.0[..] {
            [] => Auth::None {}.sources(),
            all => all.iter().map(Auth::sources).collect::<Vec<_>>().join("; or else "),
        }
    }
}

/// A scheme's fixed facts.
struct About {
    /// Where credentials come from, in order, for `tfwasm inspect`.
    sources: &'static str,
    /// The settings that hold credentials, which no manifest may show to plugins.
    credential_settings: &'static [&'static str],
}

impl Auth {
    fn about(&self) -> About {
        match self {
            Auth::None {} | Auth::Header(_) | Auth::Query(_) | Auth::Basic(_) | Auth::Oauth2(_) => {
                About { sources: "nowhere: requests carry none", credential_settings: &[] }
            }
            Auth::Aws {} => About {
                sources: "the provider block's keys, web identity or `profile`, then the AWS_* variables, the shared files, \
              the container's endpoint and instance metadata; then each `assume_role` in turn",
                credential_settings: &[
                    "access_key",
                    "secret_key",
                    "token",
                    "assume_role",
                    "assume_role_with_web_identity",
                ],
            },
            Auth::Fly {} => About {
                sources: "`fly_api_token` or its variables, then `access_token` in flyctl's config.yml",
                credential_settings: &["fly_api_token"],
            },
            Auth::Google {} => About {
                sources: "`external_credentials`, `access_token` or `credentials`, then their variables, then the file in \
              GOOGLE_APPLICATION_CREDENTIALS, gcloud's application default credentials, and the metadata server",
                credential_settings: &["access_token", "credentials", "external_credentials"],
            },
            Auth::Keystone {} => About {
                sources: "a token, an application credential or a password, in that order: from the clouds.yaml entry that \
              `cloud` names, then the provider block, then OS_* variables",
                credential_settings: &["password", "token", "application_credential_secret", "key"],
            },
            Auth::Stackit {} => About {
                sources: "a workload identity, a service account key or a token, in that order: from the provider block, \
              then from STACKIT_* variables and the credentials file",
                credential_settings: &[
                    "service_account_key",
                    "private_key",
                    "service_account_token",
                    "service_account_federated_token",
                    "oidc_request_token",
                ],
            },
        }
    }

    /// Whether it finds its own credentials, and may imply settings.
    pub fn is_of_a_vendor(&self) -> bool {
        !self.about().credential_settings.is_empty()
    }

    /// The settings that it cannot work without. The last is the secret.
    pub fn needed_settings(&self) -> Vec<&String> {
        match self {
            Auth::Header(HeaderAuth { setting, .. }) | Auth::Query(QueryAuth { setting, .. }) => vec![setting],
            Auth::Basic(options) => [&options.username].into_iter().chain(&options.password).collect(),
            Auth::Oauth2(options) => vec![&options.client_id, &options.client_secret],
            _ => Vec::new(),
        }
    }

    /// Every setting that its table names.
    pub(crate) fn named_settings(&self) -> Vec<&String> {
        let mut names = self.needed_settings();
        match self {
            Auth::Header(options) => names.extend(&options.unless),
            Auth::Oauth2(options) => names.extend(options.token_url_from.iter().filter(|name| !name.starts_with('$'))),
            _ => {}
        }
        names
    }

    pub fn credential_settings(&self) -> Vec<&str> {
        self.needed_settings().last().map_or_else(|| self.about().credential_settings.to_vec(), |secret| vec![secret])
    }

    fn sources(&self) -> String {
        let settings = tfwasm_core::text::quoted(self.needed_settings(), " and ");
        match self {
            Auth::Header(options) => format!("the setting {settings}, sent in the header {}", options.header),
            Auth::Query(options) => {
                format!("the setting {settings}, sent as the query parameter {}", options.parameter)
            }
            Auth::Basic(_) => format!("{settings}, sent by Basic authentication"),
            Auth::Oauth2(options) => {
                let places: Vec<&str> =
                    options.token_url_from.iter().chain(&options.token_url).map(String::as_str).collect();
                format!("{settings}, exchanged for an OAuth 2 token at {}", places.join(" or "))
            }
            _ => self.about().sources.into(),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Auth::Header(HeaderAuth { header, prefix, .. }) => {
                let is_valid =
                    http::HeaderName::try_from(header).is_ok() && http::HeaderValue::from_str(prefix).is_ok();
                ensure!(is_valid, "{header:?} cannot name a header. Write only its name, such as \"Authorization\"");
            }
            Auth::Oauth2(ClientCredentials { token_url: Some(url), .. }) => {
                let is_valid = ["/", "https://", "http://"].iter().any(|start| url.starts_with(start));
                ensure!(is_valid, "`token_url` is {url:?}. Write a whole URL, or a path that starts with /");
            }
            Auth::Oauth2(options) => {
                ensure!(
                    !options.token_url_from.is_empty(),
                    "the scheme `oauth2` needs `token_url` or `token_url_from`"
                );
            }
            _ => {}
        }
        Ok(())
    }
}
