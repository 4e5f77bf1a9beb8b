//! The actions that decide who gets as far as the last one.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use crate::api::{given, merged, unless_empty};

#[derive(Schema)]
struct Session {
    /// Further query parameters for the request to the authorization endpoint.
    #[tf(max_items = 10)]
    authentication_request_extra_params: BTreeMap<String, String>,
    /// What happens to a user who is not signed in.
    #[tf(optional, computed, one_of = "authenticate, allow, deny", equivalence = "case", store = "lower")]
    on_unauthenticated_request: Option<String>,
    /// The claims to ask for, separated by spaces.
    #[tf(optional, computed)]
    scope: Option<String>,
    /// The name of the cookie that holds the session.
    #[tf(optional, computed)]
    session_cookie_name: Option<String>,
    /// The seconds for which a session lasts.
    #[tf(optional, computed)]
    session_timeout: Option<u32>,
}

impl Session {
    fn parameters(&self) -> Json {
        let extra = self.authentication_request_extra_params.iter().zip(1..);
        let entries =
            extra.map(|((key, value), place): (_, u32)| (place.to_string(), json!({ "key": key, "value": value })));
        json!({
            "AuthenticationRequestExtraParams": { "entry": entries.collect::<Json>() },
            "OnUnauthenticatedRequest": given(&self.on_unauthenticated_request),
            "Scope": given(&self.scope),
            "SessionCookieName": given(&self.session_cookie_name),
            "SessionTimeout": given(&self.session_timeout),
        })
    }

    fn read(config: &Xml) -> Session {
        Session {
            authentication_request_extra_params: config.pairs("AuthenticationRequestExtraParams"),
            on_unauthenticated_request: config.get("OnUnauthenticatedRequest"),
            scope: config.get("Scope"),
            session_cookie_name: config.get("SessionCookieName"),
            session_timeout: config.get("SessionTimeout"),
        }
    }
}

#[derive(Schema)]
pub struct Cognito {
    /// The user pool.
    #[tf(format = "arn")]
    user_pool_arn: String,
    /// The pool's client for this load balancer.
    user_pool_client_id: String,
    /// The pool's domain, or its prefix.
    user_pool_domain: String,
    #[tf(flatten)]
    session: Session,
}

impl Cognito {
    pub fn parameters(&self) -> Json {
        let pool = json!({
            "UserPoolArn": self.user_pool_arn,
            "UserPoolClientId": self.user_pool_client_id,
            "UserPoolDomain": self.user_pool_domain,
        });
        merged(pool, self.session.parameters())
    }

    pub fn read(config: &Xml) -> Cognito {
        Cognito {
            user_pool_arn: config.text("UserPoolArn"),
            user_pool_client_id: config.text("UserPoolClientId"),
            user_pool_domain: config.text("UserPoolDomain"),
            session: Session::read(config),
        }
    }
}

#[derive(Schema)]
pub struct Oidc {
    /// The URL that identifies the identity provider.
    issuer: String,
    /// The URL at which users sign in.
    authorization_endpoint: String,
    /// The URL that exchanges a code for tokens.
    token_endpoint: String,
    /// The URL that gives a user's claims.
    user_info_endpoint: String,
    /// The OAuth client of this load balancer.
    client_id: String,
    /// That client's secret. AWS never gives it back, so drift in it goes unseen.
    #[tf(sensitive, unreturned)]
    client_secret: String,
    #[tf(flatten)]
    session: Session,
}

impl Oidc {
    pub fn parameters(&self) -> Json {
        // An import has no secret, and `ignore_changes` can keep it so.
        let has_secret = !self.client_secret.is_empty();
        let provider = json!({
            "Issuer": self.issuer,
            "AuthorizationEndpoint": self.authorization_endpoint,
            "TokenEndpoint": self.token_endpoint,
            "UserInfoEndpoint": self.user_info_endpoint,
            "ClientId": self.client_id,
            "ClientSecret": has_secret.then_some(&self.client_secret),
            "UseExistingClientSecret": (!has_secret).then_some(true),
        });
        merged(provider, self.session.parameters())
    }

    pub fn read(config: &Xml) -> Oidc {
        Oidc {
            issuer: config.text("Issuer"),
            authorization_endpoint: config.text("AuthorizationEndpoint"),
            token_endpoint: config.text("TokenEndpoint"),
            user_info_endpoint: config.text("UserInfoEndpoint"),
            client_id: config.text("ClientId"),
            client_secret: String::new(),
            session: Session::read(config),
        }
    }
}

#[derive(Schema)]
pub struct Jwt {
    /// The issuer that a token must name.
    #[tf(max_length = 256)]
    issuer: String,
    /// The HTTPS URL of the keys that sign tokens.
    #[tf(pattern = "https://.+", max_length = 256)]
    jwks_endpoint: String,
    /// Further claims that a token must make.
    #[tf(block, set, max_items = 10)]
    additional_claim: Vec<Claim>,
}

#[derive(Schema)]
struct Claim {
    /// The claim.
    name: String,
    /// How the token writes its value.
    #[tf(one_of = "single-string, string-array, space-separated-values")]
    format: String,
    /// The values that it must have.
    #[tf(required, set, max_items = 10, min_length = 1, max_length = 256)]
    values: Vec<String>,
}

impl Jwt {
    pub fn parameters(&self) -> Json {
        let claim = |claim: &Claim| json!({ "Name": claim.name, "Format": claim.format, "Values": claim.values });
        let claims = unless_empty(self.additional_claim.iter().map(claim));
        json!({ "Issuer": self.issuer, "JwksEndpoint": self.jwks_endpoint, "AdditionalClaims": claims })
    }

    pub fn read(config: &Xml) -> Jwt {
        let claim = |claim: &Xml| Claim {
            name: claim.text("Name"),
            format: claim.text("Format"),
            values: claim.texts("Values"),
        };
        Jwt {
            issuer: config.text("Issuer"),
            jwks_endpoint: config.text("JwksEndpoint"),
            additional_claim: config.list("AdditionalClaims").iter().map(claim).collect(),
        }
    }
}
