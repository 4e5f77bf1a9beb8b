//! `aws_lb_listener`.

mod mutual;
mod port;
mod settings;

use aws_core::Xml;
use aws_core::tags::{self, Tagged};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use self::mutual::MutualAuthentication;
use self::settings::Settings;
use crate::action::{self, Action};
use crate::api::{Elb, Kind, Live, given};
use crate::arn;
use crate::attributes::Attributes;

pub const KIND: Kind = Kind {
    noun: "listener",
    stem: "Listener",
    create: "CreateListener",
    describe: "DescribeListeners",
    delete: "DeleteListener",
    attributes: Some(("DescribeListenerAttributes", "ModifyListenerAttributes")),
    not_found: &["ListenerNotFound", "LoadBalancerNotFound"],
};

/// A port on which a load balancer accepts connections, and what it does with them.
#[derive(Schema)]
#[tf(resource = "aws_lb_listener", alias = "aws_alb_listener", legacy, natural_key = "load_balancer_arn, port")]
#[tf(import = "{arn}@{region}", import = "{arn}", identity = "arn", timeouts = "create 15m, update 15m")]
pub struct Listener {
    /// The same as `arn`.
    #[tf(computed, key)]
    id: String,
    /// The listener's ARN.
    #[tf(computed, key, pattern = arn::pattern("listener"))]
    arn: String,
    /// The region that it is in; the provider's by default.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The load balancer.
    #[tf(replace, format = "arn")]
    load_balancer_arn: String,
    /// The port. A Gateway Load Balancer takes none.
    #[tf(min = 1)]
    port: Option<u16>,
    /// The protocol. For an Application Load Balancer the default is HTTPS with a certificate, and HTTP without.
    #[tf(optional, computed, equivalence = "case", store = "upper")]
    #[tf(one_of = "HTTP, HTTPS, TCP, TLS, UDP, TCP_UDP, QUIC, TCP_QUIC, GENEVE")]
    protocol: Option<String>,
    /// The default certificate, which HTTPS and TLS need.
    #[tf(format = "arn", required_when = "protocol == HTTPS|TLS")]
    certificate_arn: Option<String>,
    /// The named set of TLS versions and ciphers.
    #[tf(optional, computed, allowed_when = "certificate_arn")]
    ssl_policy: Option<String>,
    /// The versions of HTTP that a TLS listener offers.
    #[tf(allowed_when = "protocol == TLS", one_of = "HTTP1Only, HTTP2Only, HTTP2Optional, HTTP2Preferred, None")]
    alpn_policy: Option<String>,
    /// Whether an HTTPS listener asks clients for a certificate. Without the block, it keeps what AWS has.
    #[tf(block, optional, computed, applies_when = "certificate_arn && protocol != TLS")]
    mutual_authentication: Option<MutualAuthentication>,
    /// What happens to a request that no rule matches.
    #[tf(block, required)]
    default_action: Vec<Action>,
    #[tf(flatten)]
    settings: Settings,
    #[tf(flatten)]
    tagged: Tagged,
}

impl Resource for Listener {
    type Api = Elb;

    fn create(elb: &Elb, plan: &ListenerPlan) -> Result<ListenerKey> {
        let mut listener = plan.parameters();
        listener["LoadBalancerArn"] = plan.load_balancer_arn.as_str().into();
        let arn = elb.create(&KIND, listener, &plan.tagged)?;
        // The host could not tell that an inferred protocol has no TCP settings.
        let mut attributes = plan.settings.write();
        attributes.retain(|key, _| !(plan.protocol.is_none() && plan.port.is_some() && key.starts_with("tcp.")));
        elb.set_attributes(&KIND, &arn, &Attributes::new(), &attributes)?;
        Ok(ListenerKey { id: arn.clone(), arn })
    }

    fn read(elb: &Elb, prior: ListenerPrior) -> Result<Option<Listener>> {
        // AWS may refuse to describe the attributes of a TLS listener, which has none.
        let (arn, was_tls) = (&prior.arn, prior.protocol.as_deref() == Some("TLS"));
        let attributes = elb.attributes(&KIND, arn);
        let (now, later) = if was_tls { (None, attributes) } else { (attributes, None) };
        let [described, attributes, tags] =
            elb.client.send_all([Some(elb.describe(&KIND, arn)), now, Some(elb.tags(arn))])?;
        let described = described?;
        let listener = KIND.only(&described)?;
        let attributes = match later {
            _ if listener.text("Protocol") == "TLS" => Ok(Default::default()),
            Some(call) => call.send(),
            None => attributes,
        };
        Listener::from_live(elb, Live::new(&KIND, listener, attributes, tags)?, Some(&prior)).map(Some)
    }

    fn delete(elb: &Elb, prior: ListenerPrior) -> Result<()> {
        elb.delete(&KIND, &prior.arn)
    }

    fn validate(config: &ListenerPlan, report: &Report) {
        let protocol = config.protocol.as_ref().map(|protocol| protocol.to_uppercase());
        if config.certificate_arn.is_some() && protocol.as_deref().is_some_and(|protocol| !is_secure(protocol)) {
            report.error("certificate_arn", "Only HTTPS and TLS listeners take a certificate.");
        }
        if config.port.is_none() && protocol.as_ref().is_some_and(|protocol| protocol != "GENEVE") {
            report.error("port", "Only the listener of a Gateway Load Balancer can do without a port.");
        }
        action::validate(&config.default_action, "default_action", protocol.as_deref(), report);
    }

    fn plan(_: &Elb, draft: &mut Draft<Self>) -> Result<()> {
        tags::plan(draft);
        action::plan(draft, "default_action");
        port::note_plan(draft);
        // The host warns of this itself once the protocol is known.
        if draft.unknown.protocol && draft.plan.is_web() && draft.plan.settings.tcp_idle_timeout_seconds.is_some() {
            host::warn("tcp_idle_timeout_seconds", "It has no effect, because the protocol will be HTTP or HTTPS.");
        }
        // Only a protocol that was inferred can disagree with the certificate, and then it follows.
        if !draft.unknown.certificate_arn && matches!(draft.plan.protocol.as_deref(), Some("HTTP" | "HTTPS")) {
            draft.set("protocol", draft.plan.web_protocol());
        }
        Ok(())
    }

    fn import(_: &Elb, parsed: Value) -> Result<Value> {
        arn::import(parsed, "arn")
    }

    fn amend(_: &str, schema: &mut schema::Schema) {
        settings::amend(schema);
    }
}

impl Update for Listener {
    fn update(elb: &Elb, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        if let Some(wanted) = plan.port.filter(|_| changed.port) {
            port::break_cycle(elb, &plan.load_balancer_arn, &prior.arn, wanted)?;
        }
        let mut listener = plan.parameters();
        if plan.alpn_policy.is_none() && prior.alpn_policy.is_some() && plan.protocol.as_deref() == Some("TLS") {
            listener["AlpnPolicy"] = json!(["None"]);
        }
        if changed.default_action {
            listener["DefaultActions"] = default_actions(elb, &prior.arn, &prior.default_action, &plan.default_action)?;
        }
        let switches = plan.protocol != prior.protocol;
        let parts = [
            ("Port", changed.port),
            ("Protocol", switches),
            ("Certificates", switches || changed.certificate_arn),
            ("SslPolicy", switches || changed.ssl_policy),
            ("AlpnPolicy", switches || changed.alpn_policy),
            ("MutualAuthentication", switches || changed.mutual_authentication),
            ("DefaultActions", changed.default_action),
        ];
        if parts.iter().any(|(_, differs)| *differs) {
            let sent = parts.iter().filter(|(_, differs)| *differs).map(|(part, _)| (*part, listener[part].take()));
            elb.act(&KIND, "ModifyListener", &prior.arn, sent.collect())?;
        }
        elb.set_attributes(&KIND, &prior.arn, &prior.settings.write(), &plan.settings.write())?;
        elb.retag(&prior.arn, &prior.tagged, &plan.tagged)
    }
}

impl LookUp for Listener {
    fn look_up(elb: &Elb, plan: &ListenerPlan) -> Result<Option<ListenerKey>> {
        let is_on_port = |listener: &Xml| listener.get::<u16>("Port").as_ref() == given(&plan.port);
        let found = elb.arn_where(&KIND, json!({ "LoadBalancerArn": plan.load_balancer_arn }), is_on_port)?;
        Ok(found.map(|arn| ListenerKey { id: arn.clone(), arn }))
    }
}

impl ListenerPlan {
    fn web_protocol(&self) -> &'static str {
        if self.certificate_arn.is_some() { "HTTPS" } else { "HTTP" }
    }

    fn is_web(&self) -> bool {
        given(&self.port).is_some() && arn::resource(&self.load_balancer_arn).starts_with("loadbalancer/app/")
    }

    fn parameters(&self) -> Json {
        json!({
            "Port": given(&self.port),
            "Protocol": self.protocol.as_deref().or(self.is_web().then(|| self.web_protocol())),
            "Certificates": self.certificate_arn.as_ref().map(|arn| [json!({ "CertificateArn": arn })]),
            "SslPolicy": self.ssl_policy,
            "AlpnPolicy": self.alpn_policy.as_ref().map(|policy| [policy]),
            "MutualAuthentication": self.mutual_authentication.as_ref().map(MutualAuthentication::parameters),
            "DefaultActions": action::parameters(&self.default_action),
        })
    }
}

impl Listener {
    /// A data source has no `prior`.
    pub fn from_live(elb: &Elb, live: Live, prior: Option<&ListenerPrior>) -> Result<Listener> {
        let Live { arn, object: listener, attributes, tags } = live;
        let protocol = listener.text("Protocol");
        // The policy `None` is also how a policy is removed.
        let says_none = prior.is_none_or(|prior| prior.protocol.is_none() || given(&prior.alpn_policy).is_some());
        Ok(Listener {
            id: arn.clone(),
            arn,
            region: elb.region.clone(),
            load_balancer_arn: listener.required("LoadBalancerArn")?,
            port: Some(listener.get("Port").unwrap_or_default()),
            certificate_arn: listener.get("Certificates/member/CertificateArn").filter(|_| is_secure(&protocol)),
            protocol: Some(protocol),
            ssl_policy: Some(listener.text("SslPolicy")),
            alpn_policy: listener.get("AlpnPolicy/member").filter(|policy| says_none || policy != "None"),
            mutual_authentication: mutual::read(
                &listener,
                prior.and_then(|prior| prior.mutual_authentication.as_ref()),
            ),
            default_action: action::read(
                listener.list("DefaultActions"),
                prior.map_or(&[], |prior| &prior.default_action),
            ),
            settings: Settings::read(&attributes)?,
            tagged: Tagged::read(tags, prior.map_or(&Tagged::default(), |prior| &prior.tagged)),
        })
    }
}

/// The parameter that changes a listener's default actions.
pub fn default_actions(elb: &Elb, arn: &str, prior: &[Action], planned: &[Action]) -> Result<Json> {
    action::update_parameters(prior, planned, || Ok(elb.get(&KIND, arn)?.at("DefaultActions").clone()))
}

fn is_secure(protocol: &str) -> bool {
    matches!(protocol, "HTTPS" | "TLS")
}
