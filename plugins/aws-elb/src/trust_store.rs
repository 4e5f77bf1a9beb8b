//! `aws_lb_trust_store`.

use aws_core::tags::{self, Tagged};
use tfwasm_sdk::prelude::*;

use crate::api::{Elb, Kind, Live, merged};
use crate::arn;
use crate::naming::Naming;

pub const KIND: Kind = Kind {
    noun: "trust store",
    stem: "TrustStore",
    create: "CreateTrustStore",
    describe: "DescribeTrustStores",
    delete: "DeleteTrustStore",
    attributes: None,
    not_found: &["TrustStoreNotFound"],
};

/// The authorities against which listeners verify the certificates of clients.
#[derive(Schema)]
#[tf(resource = "aws_lb_trust_store", legacy, natural_key = "name")]
#[tf(import = "{arn}@{region}", import = "{arn}", identity = "arn", timeouts = "create 10m, delete 10m")]
pub struct TrustStore {
    /// The same as `arn`.
    #[tf(computed, key)]
    id: String,
    /// The store's ARN.
    #[tf(computed, key, pattern = arn::pattern("truststore"))]
    arn: String,
    #[tf(flatten)]
    naming: Naming,
    /// The bucket that holds the authorities' certificates as one PEM file. AWS copies the file.
    #[tf(required, unreturned, min_length = 1)]
    ca_certificates_bundle_s3_bucket: Option<String>,
    /// That file's key.
    #[tf(required, unreturned, min_length = 1)]
    ca_certificates_bundle_s3_key: Option<String>,
    /// That file's version; the latest by default.
    #[tf(unreturned)]
    ca_certificates_bundle_s3_object_version: Option<String>,
    #[tf(flatten)]
    tagged: Tagged,
}

impl Resource for TrustStore {
    type Api = Elb;

    fn create(elb: &Elb, plan: &TrustStorePlan) -> Result<TrustStoreKey> {
        let arn = elb.create(&KIND, merged(bundle(plan), json!({ "Name": plan.naming.name })), &plan.tagged)?;
        elb.await_ready(&KIND, &arn, |store| Ok(store.text("Status") != "CREATING"))?;
        Ok(TrustStoreKey { id: arn.clone(), arn })
    }

    fn read(elb: &Elb, prior: TrustStorePrior) -> Result<Option<TrustStore>> {
        let Live { arn, object: store, tags, .. } = elb.read(&KIND, &prior.arn)?;
        let name = store.required("Name")?;
        Ok(Some(TrustStore {
            id: arn.clone(),
            naming: Naming::read(elb, name, &arn),
            arn,
            ca_certificates_bundle_s3_bucket: None,
            ca_certificates_bundle_s3_key: None,
            ca_certificates_bundle_s3_object_version: None,
            tagged: Tagged::read(tags, &prior.tagged),
        }))
    }

    fn delete(elb: &Elb, prior: TrustStorePrior) -> Result<()> {
        elb.delete(&KIND, &prior.arn)
    }

    fn plan(_: &Elb, draft: &mut Draft<Self>) -> Result<()> {
        tags::plan(draft);
        Ok(())
    }

    fn import(_: &Elb, parsed: Value) -> Result<Value> {
        arn::import(parsed, "arn")
    }
}

impl Update for TrustStore {
    fn update(elb: &Elb, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        if changed.ca_certificates_bundle_s3_bucket
            || changed.ca_certificates_bundle_s3_key
            || changed.ca_certificates_bundle_s3_object_version
        {
            elb.act(&KIND, "ModifyTrustStore", &prior.arn, bundle(plan))?;
        }
        elb.retag(&prior.arn, &prior.tagged, &plan.tagged)
    }
}

impl LookUp for TrustStore {
    fn look_up(elb: &Elb, plan: &TrustStorePlan) -> Result<Option<TrustStoreKey>> {
        Ok(elb.arn_by_name(&KIND, &plan.naming.name)?.map(|arn| TrustStoreKey { id: arn.clone(), arn }))
    }
}

fn bundle(plan: &TrustStorePlan) -> Json {
    json!({
        "CaCertificatesBundleS3Bucket": plan.ca_certificates_bundle_s3_bucket,
        "CaCertificatesBundleS3Key": plan.ca_certificates_bundle_s3_key,
        "CaCertificatesBundleS3ObjectVersion": plan.ca_certificates_bundle_s3_object_version,
    })
}
