//! The lists, for `terraform query`.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{List, Page};

use crate::policy::{Lambda, Policy};

/// The statements of a function's policy.
#[derive(Schema)]
#[tf(list = "aws_lambda_permission")]
pub struct Permissions {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// The function's name or ARN.
    function_name: String,
    /// A version or alias of it.
    qualifier: Option<String>,
}

impl List for Permissions {
    type Api = Lambda;

    fn page(&self, api: &Lambda, _: Option<&str>) -> Result<Page> {
        let statements =
            Policy { lambda: api, function: &self.function_name, qualifier: self.qualifier.as_deref() }.statements()?;
        let ids = statements.iter().filter_map(|statement| statement["Sid"].as_str());
        Ok(Page::new(ids.map(|id| (id, json!({ "statement_id": id }))), None))
    }
}
