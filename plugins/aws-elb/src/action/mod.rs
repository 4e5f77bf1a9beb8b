//! The actions of a listener or a rule.

mod authenticate;
mod forward;
mod respond;

use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use self::authenticate::{Cognito, Jwt, Oidc};
use self::forward::Forward;
use self::respond::{FixedResponse, Redirect};
use crate::api::given;

#[derive(Schema)]
pub struct Action {
    /// What it does. Each type has the block of its name.
    #[tf(one_of = "forward, redirect, fixed-response, authenticate-cognito, authenticate-oidc, jwt-validation")]
    #[tf(equivalence = "case", store = "lower")]
    r#type: String,
    /// Its place among the actions; by default, that of its block.
    #[tf(optional, computed, min = 1, max = 50000)]
    order: Option<u32>,
    /// The one group to forward to.
    #[tf(applies_when = "type == forward", format = "arn")]
    target_group_arn: Option<String>,
    /// Shares the traffic among groups.
    #[tf(block, applies_when = "type == forward")]
    forward: Option<Forward>,
    /// Sends the client to another URL.
    #[tf(block, applies_when = "type == redirect", required_when = "type == redirect")]
    redirect: Option<Redirect>,
    /// Answers without asking a target.
    #[tf(block, applies_when = "type == fixed-response", required_when = "type == fixed-response")]
    fixed_response: Option<FixedResponse>,
    /// Signs the user in with Amazon Cognito.
    #[tf(block, applies_when = "type == authenticate-cognito", required_when = "type == authenticate-cognito")]
    authenticate_cognito: Option<Cognito>,
    /// Signs the user in with OpenID Connect.
    #[tf(block, applies_when = "type == authenticate-oidc", required_when = "type == authenticate-oidc")]
    authenticate_oidc: Option<Oidc>,
    /// Demands a valid JSON Web Token.
    #[tf(block, applies_when = "type == jwt-validation", required_when = "type == jwt-validation")]
    jwt_validation: Option<Jwt>,
}

/// Each action with the order that it has in the API.
fn ordered(actions: &[Action]) -> impl Iterator<Item = (u32, &Action)> {
    actions.iter().zip(1..).map(|(action, place)| (given(&action.order).copied().unwrap_or(place), action))
}

pub fn parameters(actions: &[Action]) -> Json {
    let parameters = |(order, action): (u32, &Action)| {
        json!({
            "Type": action.r#type,
            "Order": order,
            "TargetGroupArn": given(&action.target_group_arn),
            "ForwardConfig": action.forward.as_ref().map(Forward::parameters),
            "RedirectConfig": action.redirect.as_ref().map(Redirect::parameters),
            "FixedResponseConfig": action.fixed_response.as_ref().map(FixedResponse::parameters),
            "AuthenticateCognitoConfig": action.authenticate_cognito.as_ref().map(Cognito::parameters),
            "AuthenticateOidcConfig": action.authenticate_oidc.as_ref().map(Oidc::parameters),
            "JwtValidationConfig": action.jwt_validation.as_ref().map(Jwt::parameters),
        })
    };
    ordered(actions).map(parameters).collect()
}

/// The parameters of an update. AWS takes all actions or none, so where the plan keeps a forward's groups, they are
/// taken from `live`: a deployment tool may have moved the traffic since the plan.
pub fn update_parameters(prior: &[Action], planned: &[Action], live: impl FnOnce() -> Result<Xml>) -> Result<Json> {
    let mut sent = parameters(planned);
    let is_kept = |action: &Action| prior.iter().any(|old| forward::has_same_groups(old, action));
    if let Some(place) = planned.iter().position(is_kept)
        && let Some(current) = live()?.children.iter().find(|action| action.text("Type") == "forward")
    {
        forward::take_groups(&mut sent[place], current);
    }
    Ok(sent)
}

/// The API's actions, arranged and spelled as `prior` has them.
pub fn read(live: &[Xml], prior: &[Action]) -> Vec<Action> {
    let mut live: Vec<(u32, &Xml)> = live.iter().map(|action| (action.get("Order").unwrap_or(0), action)).collect();
    live.sort_by_key(|(order, _)| {
        (ordered(prior).position(|(known, _)| known == *order).unwrap_or(usize::MAX), *order)
    });
    let read = |(place, (order, action)): (usize, (u32, &Xml))| {
        let (target_group_arn, forward) = forward::read(action, prior.get(place));
        Action {
            r#type: action.text("Type"),
            order: Some(order),
            target_group_arn,
            forward,
            redirect: action.find("RedirectConfig").map(Redirect::read),
            fixed_response: action.find("FixedResponseConfig").map(FixedResponse::read),
            authenticate_cognito: action.find("AuthenticateCognitoConfig").map(Cognito::read),
            authenticate_oidc: action.find("AuthenticateOidcConfig").map(Oidc::read),
            jwt_validation: action.find("JwtValidationConfig").map(Jwt::read),
        }
    };
    live.into_iter().enumerate().map(read).collect()
}

/// Amends the plan of the actions at `name`.
pub fn plan<R: Schema>(draft: &mut Draft<R>, name: &str) {
    for place in 0..draft.plan_value[name].items().len() {
        forward::plan(draft, &format!("{name}.{place}"));
    }
}

/// `protocol` is the listener's, where that is known.
pub fn validate(actions: &[Action], name: &str, protocol: Option<&str>, report: &Report) {
    let last = ordered(actions).map(|(order, _)| order).max();
    for (place, (order, action)) in ordered(actions).enumerate() {
        let (path, kind) = (format!("{name}.{place}"), action.r#type.to_lowercase());
        let is_final = matches!(kind.as_str(), "forward" | "redirect" | "fixed-response");
        if ordered(actions).take(place).any(|(earlier, _)| earlier == order) {
            report.error(&format!("{path}.order"), format!("Two actions have the order {order}."));
        } else if is_final != (Some(order) == last) {
            let message = "The last action, and no other, must be a forward, a redirect or a fixed response.";
            report.error(&format!("{path}.type"), message);
        }
        let fits = |protocol: &str| kind == "forward" || protocol == "HTTPS" || protocol == "HTTP" && is_final;
        if let Some(protocol) = protocol.filter(|protocol| !fits(protocol)) {
            report.error(&format!("{path}.type"), format!("The action `{kind}` does not work with {protocol}."));
        }
        if kind == "forward" {
            forward::validate(action, &path, report);
        }
        action.redirect.iter().for_each(|redirect| redirect.validate(&path, protocol, report));
        action.fixed_response.iter().for_each(|response| response.validate(&path, report));
    }
}
