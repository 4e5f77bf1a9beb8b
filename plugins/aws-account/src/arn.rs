//! The functions `arn_parse` and `arn_build`.

use tfwasm_sdk::Function;
use tfwasm_sdk::prelude::*;

/// Splits an ARN into `partition`, `service`, `region`, `account_id` and `resource`.
#[derive(Schema)]
#[tf(function = "arn_parse")]
pub struct Parse {
    /// An Amazon Resource Name.
    arn: String,
}

#[derive(Schema)]
pub struct Parts {
    partition: String,
    service: String,
    region: String,
    account_id: String,
    resource: String,
}

/// Joins the parts of an ARN.
#[derive(Schema)]
#[tf(function = "arn_build")]
pub struct Build {
    /// Such as `aws`.
    partition: String,
    /// Such as `iam`.
    service: String,
    /// Empty for a global service.
    region: String,
    /// Empty where names are global.
    account_id: String,
    /// Such as `role/example`.
    resource: String,
}

impl Function for Parse {
    type Output = Parts;

    fn call(self) -> Result<Parts> {
        let parts = self.arn.strip_prefix("arn:").map(|rest| rest.splitn(5, ':').map(String::from).collect::<Vec<_>>());
        let Some(Ok([partition, service, region, account_id, resource])) = parts.map(<[String; 5]>::try_from) else {
            return Err(Error::new("it must be arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE").at("arn"));
        };
        Ok(Parts { partition, service, region, account_id, resource })
    }
}

impl Function for Build {
    type Output = String;

    fn call(self) -> Result<String> {
        let Build { partition, service, region, account_id, resource } = self;
        Ok(format!("arn:{partition}:{service}:{region}:{account_id}:{resource}"))
    }
}
