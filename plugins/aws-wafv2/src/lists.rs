//! The lists, for `terraform query`.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{List, Page};

use crate::Waf;

/// The resources of one kind that a web ACL protects.
#[derive(Schema)]
#[tf(list = "aws_wafv2_web_acl_association")]
pub struct Associations {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// The web ACL.
    #[tf(format = "arn")]
    web_acl_arn: String,
    /// WAF's name for the kind, such as `API_GATEWAY`.
    #[tf(default = "APPLICATION_LOAD_BALANCER")]
    resource_type: String,
}

impl List for Associations {
    type Api = Waf;

    fn page(&self, api: &Waf, _: Option<&str>) -> Result<Page> {
        let parameters = json!({ "WebACLArn": self.web_acl_arn, "ResourceType": self.resource_type });
        let reply = api.call("ListResourcesForWebACL", parameters, &[])?;
        let arns = reply["ResourceArns"].as_array().into_iter().flatten().filter_map(Json::as_str);
        Ok(Page::new(arns.map(|arn| (arn, json!({ "resource_arn": arn }))), None))
    }
}
