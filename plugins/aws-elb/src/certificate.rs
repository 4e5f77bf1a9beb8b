//! `aws_lb_listener_certificate`.

use aws_core::Call;
use tfwasm_sdk::prelude::*;

use crate::api::Elb;
use crate::{arn, listener};

/// A further certificate of an HTTPS or TLS listener, for the clients that ask for its names.
#[derive(Schema)]
#[tf(resource = "aws_lb_listener_certificate", alias = "aws_alb_listener_certificate", legacy)]
#[tf(import = "{listener_arn}_{certificate_arn}@{region}", import = "{listener_arn}_{certificate_arn*}")]
#[tf(natural_key = "listener_arn, certificate_arn")]
#[tf(identity = "listener_arn, certificate_arn")]
pub struct Certificate {
    /// The two ARNs, joined by `_`.
    #[tf(computed, key)]
    id: String,
    /// The region that it is in; the provider's by default.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The listener.
    #[tf(replace, pattern = arn::pattern("listener"))]
    listener_arn: String,
    /// A certificate in ACM or IAM.
    #[tf(replace, format = "arn")]
    certificate_arn: String,
}

impl Resource for Certificate {
    type Api = Elb;

    fn create(elb: &Elb, plan: &CertificatePlan) -> Result<CertificateKey> {
        let id = id(&plan.listener_arn, &plan.certificate_arn);
        host::lock(&id)?;
        call(elb, "AddListenerCertificates", &plan.listener_arn, &plan.certificate_arn).send()?;
        Ok(CertificateKey { id })
    }

    fn read(elb: &Elb, prior: CertificatePrior) -> Result<Option<Certificate>> {
        let CertificatePrior { region, listener_arn, certificate_arn, .. } = prior;
        Ok(find(elb, &listener_arn, &certificate_arn)?.map(|id| Certificate {
            id,
            region,
            listener_arn,
            certificate_arn,
        }))
    }

    fn delete(elb: &Elb, prior: CertificatePrior) -> Result<()> {
        // A resource that takes the certificate over must not add it before this removal has been read back.
        host::lock(&id(&prior.listener_arn, &prior.certificate_arn))?;
        let removal = call(elb, "RemoveListenerCertificates", &prior.listener_arn, &prior.certificate_arn);
        match removal.gone_on(&["ListenerNotFound", "CertificateNotFound"]).send() {
            // It has left the list, and is now only the listener's default.
            Err(error) if error.has_code("OperationNotPermitted") && Self::read(elb, prior)?.is_none() => Ok(()),
            removed => removed.map(drop),
        }
    }

    fn import(_: &Elb, parsed: Value) -> Result<Value> {
        arn::import(parsed, "listener_arn")
    }
}

impl LookUp for Certificate {
    fn look_up(elb: &Elb, plan: &CertificatePlan) -> Result<Option<CertificateKey>> {
        let found = http::unless_gone(find(elb, &plan.listener_arn, &plan.certificate_arn))?;
        Ok(found.flatten().map(|id| CertificateKey { id }))
    }
}

fn id(listener: &str, certificate: &str) -> String {
    format!("{listener}_{certificate}")
}

fn call<'a>(elb: &'a Elb, action: &'static str, listener: &str, certificate: &str) -> Call<'a> {
    elb.call(action, json!({ "ListenerArn": listener, "Certificates": [{ "CertificateArn": certificate }] }))
}

/// The id, if the listener has the certificate other than as its default.
fn find(elb: &Elb, listener: &str, certificate: &str) -> Result<Option<String>> {
    let listing = elb.call("DescribeListenerCertificates", listener::KIND.naming(listener));
    let listed = listing.gone_on(listener::KIND.not_found).pages("Certificates")?;
    let is_listed = listed.iter().any(|each| each.text("CertificateArn") == certificate && !each.flag("IsDefault"));
    Ok(is_listed.then(|| id(listener, certificate)))
}
