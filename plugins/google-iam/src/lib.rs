//! The ephemeral resource `google_service_account_access_token`, as hashicorp/google has it.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{Ephemeral, Opened};

const CREDENTIALS: Service = Service::new("iamcredentials").error_message("/error/message");

pub struct Iam;

impl Api for Iam {
    fn connect(_: &Value) -> Result<Iam> {
        Ok(Iam)
    }
}

/// A short-lived access token of a service account that the provider may act as.
#[derive(Schema)]
#[tf(ephemeral = "google_service_account_access_token")]
pub struct AccessToken {
    /// The account's email address.
    #[tf(pattern = r"[\w.+-]+@[\w.-]+\.gserviceaccount\.com")]
    target_service_account: String,
    /// What the token may be used for: URLs, or `cloud-platform` or `userinfo-email`.
    #[tf(set, min_items = 1, pattern = "https://.+|openid|cloud-platform|userinfo-email")]
    scopes: Vec<String>,
    /// Accounts that lie between the provider's and the target, as `projects/-/serviceAccounts/EMAIL`.
    #[tf(set, optional, pattern = "projects/-/serviceAccounts/.+")]
    delegates: Vec<String>,
    /// How long the token lasts, in seconds.
    #[tf(default = "3600s", pattern = "[0-9]+s")]
    lifetime: String,
    /// The token.
    #[tf(computed, sensitive)]
    access_token: String,
}

fn scope_url(scope: &str) -> String {
    match scope {
        "cloud-platform" => "https://www.googleapis.com/auth/cloud-platform",
        "userinfo-email" => "https://www.googleapis.com/auth/userinfo.email",
        url => url,
    }
    .into()
}

impl Ephemeral for AccessToken {
    type Api = Iam;

    fn open(_: &Iam, config: AccessTokenPlan) -> Result<Opened<AccessToken>> {
        let AccessTokenPlan { target_service_account, scopes, delegates, lifetime } = config;
        let scope: Json = scopes.iter().map(|scope| scope_url(scope)).collect();
        let request =
            CREDENTIALS.post(path!("/projects/-/serviceAccounts/{}:generateAccessToken", target_service_account));
        let reply: Json =
            request.json(&json!({ "scope": scope, "delegates": delegates, "lifetime": lifetime })).fetch()?;
        let Some(access_token) = reply["accessToken"].as_str().map(String::from) else {
            bail!("Google's reply has no token")
        };
        Ok(Opened::new(AccessToken { target_service_account, scopes, delegates, lifetime, access_token }))
    }
}

tfwasm_sdk::export! { resources: [], ephemeral_resources: [AccessToken] }
