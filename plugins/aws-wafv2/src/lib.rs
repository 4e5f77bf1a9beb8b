//! `aws_wafv2_web_acl_association`, as hashicorp/aws has it.

mod lists;

use aws_core::reply;
use tfwasm_sdk::prelude::*;

pub struct Waf(Service);

impl Api for Waf {
    fn connect(subject: &Value) -> Result<Waf> {
        Ok(Waf(Service::new("wafv2").in_region(Some(&aws_core::region(subject)))))
    }
}

impl Waf {
    fn call(&self, action: &str, parameters: Json, gone_codes: &[&str]) -> Result<Json> {
        let request = self.0.post("/").header("x-amz-target", format!("AWSWAF_20190729.{action}"));
        reply::json(action, &request.body("application/x-amz-json-1.1", parameters.to_string()).send()?, gone_codes)
    }

    fn call_on(&self, action: &str, resource: &str) -> Result<Json> {
        self.call(action, json!({ "ResourceArn": resource }), &["WAFNonexistentItemException"])
    }

    /// The ARN of the web ACL that protects a resource.
    fn web_acl_of(&self, resource: &str) -> Result<Option<String>> {
        match http::unless_gone(self.call_on("GetWebACLForResource", resource))? {
            Some(reply) if !reply.is_object() => bail!("the reply to GetWebACLForResource is not WAF's answer"),
            reply => Ok(reply.and_then(|reply| reply["WebACL"]["ARN"].as_str().map(String::from))),
        }
    }
}

/// Puts a regional resource, such as an Application Load Balancer, behind a web ACL.
#[derive(Schema)]
#[tf(resource = "aws_wafv2_web_acl_association", legacy, natural_key = "resource_arn", timeouts = "create 15m")]
#[tf(import = "{web_acl_arn},{resource_arn}@{region}", import = "{web_acl_arn},{resource_arn}")]
#[tf(identity = "web_acl_arn, resource_arn, account_id?, region?")]
pub struct Association {
    /// The two ARNs, joined by a comma.
    #[tf(computed, key)]
    id: String,
    /// Its region, if that is not the provider's.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The resource, which can have one web ACL.
    #[tf(replace, format = "arn")]
    resource_arn: String,
    /// The web ACL.
    #[tf(replace, format = "arn")]
    web_acl_arn: String,
}

fn key(web_acl: &str, resource: &str) -> AssociationKey {
    AssociationKey { id: format!("{web_acl},{resource}") }
}

impl Resource for Association {
    type Api = Waf;

    fn create(waf: &Waf, plan: &AssociationPlan) -> Result<AssociationKey> {
        host::lock(&format!("web ACL of {}", plan.resource_arn))?;
        waf.call("AssociateWebACL", json!({ "WebACLArn": plan.web_acl_arn, "ResourceArn": plan.resource_arn }), &[])?;
        Ok(key(&plan.web_acl_arn, &plan.resource_arn))
    }

    fn read(waf: &Waf, prior: AssociationPrior) -> Result<Option<Association>> {
        Ok(waf.web_acl_of(&prior.resource_arn)?.map(|web_acl_arn| Association {
            id: key(&web_acl_arn, &prior.resource_arn).id,
            region: prior.region,
            resource_arn: prior.resource_arn,
            web_acl_arn,
        }))
    }

    fn delete(waf: &Waf, prior: AssociationPrior) -> Result<()> {
        // A successor must not associate its web ACL before this delete has been read back.
        host::lock(&format!("web ACL of {}", prior.resource_arn))?;
        // WAF would remove whichever web ACL the resource has by now.
        if waf.web_acl_of(&prior.resource_arn)?.is_some_and(|current| current != prior.web_acl_arn) {
            host::leave_in_place();
            return Ok(());
        }
        waf.call_on("DisassociateWebACL", &prior.resource_arn).map(drop)
    }
}

impl LookUp for Association {
    fn look_up(waf: &Waf, plan: &AssociationPlan) -> Result<Option<AssociationKey>> {
        Ok(waf.web_acl_of(&plan.resource_arn)?.map(|web_acl| key(&web_acl, &plan.resource_arn)))
    }
}

tfwasm_sdk::export! {
    resources: [Association],
    lists: [lists::Associations],
}
