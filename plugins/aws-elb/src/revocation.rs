//! `aws_lb_trust_store_revocation`.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use crate::api::Elb;
use crate::arn;

/// A certificate revocation list in a trust store.
#[derive(Schema)]
#[tf(resource = "aws_lb_trust_store_revocation", legacy, timeouts = "create 10m")]
#[tf(import = "{trust_store_arn},{revocation_id}@{region}", import = "{trust_store_arn},{revocation_id}")]
#[tf(identity = "trust_store_arn, revocation_id")]
pub struct Revocation {
    /// The store's ARN and the list's number, separated by a comma.
    #[tf(computed, key)]
    id: String,
    /// The list's number in the store.
    #[tf(computed, key)]
    revocation_id: i64,
    /// The region that it is in; the provider's by default.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The store.
    #[tf(replace, pattern = arn::pattern("truststore"))]
    trust_store_arn: String,
    /// The bucket that holds the list. AWS copies the file.
    #[tf(required, replace, unreturned, min_length = 1)]
    revocations_s3_bucket: Option<String>,
    /// That file's key.
    #[tf(required, replace, unreturned, min_length = 1)]
    revocations_s3_key: Option<String>,
    /// That file's version; the latest by default.
    #[tf(replace, unreturned)]
    revocations_s3_object_version: Option<String>,
}

impl Resource for Revocation {
    type Api = Elb;

    fn create(elb: &Elb, plan: &RevocationPlan) -> Result<RevocationKey> {
        let content = json!({
            "S3Bucket": plan.revocations_s3_bucket,
            "S3Key": plan.revocations_s3_key,
            "S3ObjectVersion": plan.revocations_s3_object_version,
        });
        let addition = json!({ "TrustStoreArn": plan.trust_store_arn, "RevocationContents": [content] });
        key(&plan.trust_store_arn, &elb.call("AddTrustStoreRevocations", addition).send()?)
    }

    fn read(elb: &Elb, prior: RevocationPrior) -> Result<Option<Revocation>> {
        let RevocationKey { id, revocation_id } =
            key(&prior.trust_store_arn, &send(elb, "DescribeTrustStoreRevocations", &prior)?)?;
        Ok(Some(Revocation {
            id,
            revocation_id,
            region: prior.region,
            trust_store_arn: prior.trust_store_arn,
            revocations_s3_bucket: None,
            revocations_s3_key: None,
            revocations_s3_object_version: None,
        }))
    }

    fn delete(elb: &Elb, prior: RevocationPrior) -> Result<()> {
        send(elb, "RemoveTrustStoreRevocations", &prior).map(drop)
    }

    fn import(_: &Elb, parsed: Value) -> Result<Value> {
        arn::import(parsed, "trust_store_arn")
    }
}

fn send(elb: &Elb, action: &'static str, prior: &RevocationPrior) -> Result<Xml> {
    let naming = json!({ "TrustStoreArn": prior.trust_store_arn, "RevocationIds": [prior.revocation_id] });
    elb.call(action, naming).gone_on(&["TrustStoreNotFound", "RevocationIdNotFound"]).send()
}

fn key(store: &str, reply: &Xml) -> Result<RevocationKey> {
    let Some(revocation_id) = reply.get("TrustStoreRevocations/member/RevocationId") else {
        bail!("AWS's reply lists no revocation");
    };
    Ok(RevocationKey { id: format!("{store},{revocation_id}"), revocation_id })
}
