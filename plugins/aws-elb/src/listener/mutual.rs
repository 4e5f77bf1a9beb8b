use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use crate::api::given;

#[derive(Schema, Default)]
pub struct MutualAuthentication {
    /// Whether a client's certificate is verified, passed on to the targets, or not asked for.
    #[tf(one_of = "off, passthrough, verify", equivalence = "case", store = "lower")]
    mode: String,
    /// The trust store to verify against.
    #[tf(format = "arn", allowed_when = "mode == verify", required_when = "mode == verify")]
    trust_store_arn: Option<String>,
    /// Whether an expired certificate passes.
    #[tf(applies_when = "mode == verify")]
    ignore_client_certificate_expiry: Option<bool>,
    /// Whether clients are told which authorities the store trusts.
    #[tf(optional, computed, one_of = "on, off", applies_when = "mode == verify")]
    advertise_trust_store_ca_names: Option<String>,
}

impl MutualAuthentication {
    pub fn parameters(&self) -> Json {
        let ignores_expiry = self.ignore_client_certificate_expiry.unwrap_or_default();
        json!({
            "Mode": self.mode,
            "TrustStoreArn": given(&self.trust_store_arn),
            "IgnoreClientCertificateExpiry": (self.mode == "verify").then_some(ignores_expiry),
            "AdvertiseTrustStoreCaNames": given(&self.advertise_trust_store_ca_names),
        })
    }
}

pub fn read(listener: &Xml, prior: Option<&MutualAuthentication>) -> Option<MutualAuthentication> {
    let Some(live) = listener.find("MutualAuthentication") else {
        // No settings mean that it is off.
        let off = prior.filter(|prior| prior.mode == "off");
        return off.map(|off| MutualAuthentication { mode: off.mode.clone(), ..Default::default() });
    };
    Some(MutualAuthentication {
        mode: live.text("Mode"),
        trust_store_arn: live.get("TrustStoreArn"),
        ignore_client_certificate_expiry: live.get("IgnoreClientCertificateExpiry"),
        advertise_trust_store_ca_names: live.get("AdvertiseTrustStoreCaNames"),
    })
}
