//! `aws_caller_identity`.

use aws_core::{Client, Dialect};
use tfwasm_sdk::prelude::*;

use crate::Provider;

/// The identity whose credentials the provider uses.
#[derive(Schema)]
#[tf(data_source = "aws_caller_identity", legacy)]
pub struct Caller {
    /// The same as `account_id`.
    #[tf(computed)]
    id: String,
    /// Its account.
    #[tf(computed)]
    account_id: String,
    /// The ARN of the user, or of the role's session.
    #[tf(computed)]
    arn: String,
    /// Its unique id in IAM.
    #[tf(computed)]
    user_id: String,
}

impl DataSource for Caller {
    type Api = Provider;

    fn read(_: &Provider, _: CallerPlan) -> Result<Caller> {
        let service = Service::new("sts").in_region(host::settings()["sts_region"].as_str());
        let sts = Client { service, version: "2011-06-15", dialect: Dialect::Query };
        let caller = sts.call("GetCallerIdentity", json!({})).send()?;
        let account_id = caller.required("Account")?;
        Ok(Caller {
            id: account_id.clone(),
            account_id,
            arn: caller.required("Arn")?,
            user_id: caller.required("UserId")?,
        })
    }
}
