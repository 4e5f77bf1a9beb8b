//! `aws_lambda_permission`, as hashicorp/aws has it.

mod lists;
mod policy;

use tfwasm_sdk::prelude::*;

use crate::policy::{Lambda, Policy, function_and_qualifier};

/// One statement of a function's policy, which lets a service or an account call the function.
#[derive(Schema)]
#[tf(resource = "aws_lambda_permission", legacy, natural_key = "function_name, qualifier, statement_id")]
#[tf(
    import = "{function_name}:{qualifier}/{statement_id}@{region}",
    import = "{function_name}:{qualifier}/{statement_id}"
)]
#[tf(import = "{function_name}/{statement_id}@{region}", import = "{function_name}/{statement_id}")]
#[tf(identity = "function_name, statement_id, qualifier?, account_id?, region?")]
pub struct Permission {
    /// The same as `statement_id`.
    #[tf(computed, key)]
    id: String,
    /// Its region, if that is not the provider's.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The function's name or ARN.
    #[tf(replace, pattern = r"[\w.:$-]+")]
    function_name: String,
    /// The version or alias that may be called.
    #[tf(replace, pattern = r"[\w$.-]{1,128}")]
    qualifier: Option<String>,
    /// The statement's name, which is unique in the policy. One is made up if it is not set.
    #[tf(generate = "terraform-", prefix_from = "statement_id_prefix", replace, pattern = r"[\w.-]{1,100}")]
    statement_id: String,
    /// The start of a made-up name.
    #[tf(optional, computed, replace, conflicts_with = "statement_id", pattern = r"[\w.-]{1,74}")]
    statement_id_prefix: Option<String>,
    /// What is allowed, such as `lambda:InvokeFunction`.
    #[tf(replace, pattern = r"lambda:[*]|lambda:[a-zA-Z]+|[*]")]
    action: String,
    /// Who is allowed: a service such as `sns.amazonaws.com`, an account's id, an ARN in IAM, or `*`.
    #[tf(replace)]
    #[tf(equivalent = is_same_principal)]
    principal: String,
    /// The organisation that the caller must belong to.
    #[tf(replace)]
    principal_org_id: Option<String>,
    /// The resource on whose behalf the service must call.
    #[tf(replace, format = "arn")]
    source_arn: Option<String>,
    /// The account that must own that resource.
    #[tf(replace, pattern = r"\d{12}")]
    source_account: Option<String>,
    /// The token that an Alexa skill must supply.
    #[tf(replace, pattern = r"[\w.-]{1,256}")]
    event_source_token: Option<String>,
    /// The kind of function URL through which the call must come.
    #[tf(replace, one_of = "AWS_IAM, NONE")]
    function_url_auth_type: Option<String>,
    /// Whether the call must come through a function URL.
    #[tf(replace)]
    invoked_via_function_url: Option<bool>,
}

impl PermissionPlan {
    fn policy<'a>(&'a self, lambda: &'a Lambda) -> Policy<'a> {
        Policy { lambda, function: &self.function_name, qualifier: self.qualifier.as_deref() }
    }

    fn key(&self) -> PermissionKey {
        PermissionKey { id: self.statement_id.clone() }
    }
}

/// Lambda spells an account's id as the ARN of its root.
fn is_same_principal(one: &str, other: &str) -> bool {
    let is_root_of = |arn: &str, account: &str| arn.ends_with(&format!(":iam::{account}:root"));
    one == other || is_root_of(one, other) || is_root_of(other, one)
}

impl Resource for Permission {
    type Api = Lambda;

    /// An import may spell the function otherwise, and a replacement would interrupt the callers.
    fn plan(_: &Lambda, draft: &mut Draft<Self>) -> Result<()> {
        let Some(prior) = &draft.prior else { return Ok(()) };
        let (old, new) = (&prior.function_name, &draft.plan.function_name);
        let is_same_function = old.starts_with("arn:") != new.starts_with("arn:")
            && function_and_qualifier(old) == function_and_qualifier(new);

        if is_same_function {
            draft.keep("function_name");
        }
        Ok(())
    }

    fn create(lambda: &Lambda, plan: &PermissionPlan) -> Result<PermissionKey> {
        plan.policy(lambda).add(json!({
            "StatementId": plan.statement_id,
            "Action": plan.action,
            "Principal": plan.principal,
            "PrincipalOrgID": plan.principal_org_id,
            "SourceArn": plan.source_arn,
            "SourceAccount": plan.source_account,
            "EventSourceToken": plan.event_source_token,
            "FunctionUrlAuthType": plan.function_url_auth_type,
            "InvokedViaFunctionUrl": plan.invoked_via_function_url.filter(|is_required| *is_required),
        }))?;
        Ok(plan.key())
    }

    fn read(lambda: &Lambda, prior: PermissionPrior) -> Result<Option<Permission>> {
        let known = PermissionPlan::from_value(&prior.to_value())?;
        let Some(statement) = known.policy(lambda).statement(&known.statement_id)? else { return Ok(None) };
        let text = |value: &Json| value.as_str().map(String::from);
        let equal = |key: &str| text(&statement["Condition"]["StringEquals"][key]);
        let who = &statement["Principal"];
        let principal = text(&who["AWS"]).or(text(&who["Service"])).or(text(who)).unwrap_or_default();
        Ok(Some(Permission {
            id: known.statement_id.clone(),
            region: known.region,
            function_name: known.function_name,
            qualifier: Some(known.qualifier.unwrap_or_default()),
            statement_id_prefix: Some(aws_core::name_prefix(&known.statement_id)),
            statement_id: known.statement_id,
            action: text(&statement["Action"]).unwrap_or_default(),
            principal,
            principal_org_id: equal("aws:PrincipalOrgID"),
            source_arn: text(&statement["Condition"]["ArnLike"]["AWS:SourceArn"]),
            source_account: equal("AWS:SourceAccount"),
            event_source_token: equal("lambda:EventSourceToken"),
            function_url_auth_type: equal("lambda:FunctionUrlAuthType"),
            invoked_via_function_url: text(&statement["Condition"]["Bool"]["lambda:InvokedViaFunctionUrl"])
                .map(|flag| flag.eq_ignore_ascii_case("true")),
        }))
    }

    fn delete(lambda: &Lambda, prior: PermissionPrior) -> Result<()> {
        let known = PermissionPlan::from_value(&prior.to_value())?;
        known.policy(lambda).remove(&known.statement_id)
    }
}

impl LookUp for Permission {
    fn look_up(lambda: &Lambda, plan: &PermissionPlan) -> Result<Option<PermissionKey>> {
        Ok(plan.policy(lambda).statement(&plan.statement_id)?.map(|_| plan.key()))
    }
}

tfwasm_sdk::export! {
    resources: [Permission],
    lists: [lists::Permissions],
}
