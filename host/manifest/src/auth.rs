//! Which scheme proves who is calling, and which settings that makes credentials.

use serde::Deserialize;

/// The manifest's `[auth]` table. Only a variant with braces refuses a extra key.
#[derive(Debug, Default, Deserialize)]
#[serde(tag = "scheme", rename_all = "snake_case", deny_unknown_fields)]
pub enum Auth {
    #[default]
    None,
    /// A setting, sent as it is in one header.
    Header(HeaderAuth),
    Aws {},
    Fly {},
    Google {},
    Keystone {},
    Stackit {},
}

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
            Auth::None | Auth::Header(_) => About { sources: "nowhere: requests carry none", credential_settings: &[] },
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

    /// The settings that the `[auth]` table names.
    pub(crate) fn named_settings(&self) -> Vec<&String> {
        match self {
            Auth::Header(options) => [&options.setting].into_iter().chain(&options.unless).collect(),
            _ => Vec::new(),
        }
    }

    pub fn has_catalog(&self) -> bool {
        matches!(self, Auth::Keystone {})
    }

    pub fn credential_settings(&self) -> Vec<&str> {
        match self {
            Auth::Header(options) => vec![&options.setting],
            _ => self.about().credential_settings.to_vec(),
        }
    }

    pub fn sources(&self) -> String {
        match self {
            Auth::Header(options) => {
                format!("the setting `{}`, sent in the header {}", options.setting, options.header)
            }
            _ => self.about().sources.into(),
        }
    }
}
