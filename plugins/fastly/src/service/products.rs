//! The products that are enabled on a service. They belong to no version.

use tfwasm_sdk::http::{Request, UrlPath};
use tfwasm_sdk::prelude::*;

use crate::api::{API, Fastly, text};

/// Each product, whose member has the API's name for it, and the members of its own block if it has one.
const PRODUCTS: [(&str, &[&str]); 10] = [
    ("api_discovery", &[]),
    ("brotli_compression", &[]),
    ("domain_inspector", &[]),
    ("image_optimizer", &[]),
    ("log_explorer_insights", &[]),
    ("origin_inspector", &[]),
    ("websockets", &[]),
    ("bot_management", &["contentguard"]),
    ("ddos_protection", &["mode"]),
    ("ngwaf", &["workspace_id", "traffic_ramp"]),
];

/// The settings that the request to enable a product takes. The others need a request of their own.
const WHEN_ENABLING: [&str; 2] = ["mode", "workspace_id"];

#[derive(Schema)]
pub struct Products {
    /// A label, which Fastly does not see.
    #[tf(default = "products", local)]
    name: String,
    /// Whether to find the APIs that the service fronts.
    api_discovery: Option<bool>,
    /// Whether to compress with Brotli too.
    brotli_compression: Option<bool>,
    /// Whether to keep metrics for each domain.
    domain_inspector: Option<bool>,
    /// Whether to transform images.
    image_optimizer: Option<bool>,
    /// Whether to keep logs for Fastly's Log Explorer.
    log_explorer_insights: Option<bool>,
    /// Whether to keep metrics for each origin.
    origin_inspector: Option<bool>,
    /// Whether to pass WebSockets through.
    websockets: Option<bool>,
    /// Bot Management.
    #[tf(block)]
    bot_management: Option<BotManagement>,
    /// DDoS Protection.
    #[tf(block)]
    ddos_protection: Option<DdosProtection>,
    /// The Next-Gen WAF.
    #[tf(block)]
    ngwaf: Option<Waf>,
}

#[derive(Schema)]
struct BotManagement {
    /// Whether it is on.
    enabled: bool,
    /// Whether ContentGuard is on too.
    #[tf(one_of = "off, on")]
    contentguard: String,
}

#[derive(Schema)]
struct DdosProtection {
    /// Whether it is on.
    enabled: bool,
    /// What it does about an attack.
    #[tf(one_of = "off, log, block")]
    mode: String,
}

#[derive(Schema)]
struct Waf {
    /// Whether it is on.
    enabled: bool,
    /// The id of the workspace that has its rules.
    workspace_id: String,
    /// The percentage of the traffic to inspect.
    #[tf(default = 100, max = 100)]
    traffic_ramp: u32,
}

fn product_path(product: &str, id: &str) -> UrlPath {
    path!("/enabled-products/v1/{}/services/{}", product, id)
}

/// The bool that says whether a product is on, in either form of its member.
fn switch(member: &Value) -> &Value {
    if let Value::List(_) = member { &member["0"]["enabled"] } else { member }
}

/// The `product_enablement` blocks. `prior` is the state's one, or null in an import.
pub fn read(fastly: &Fastly, id: &str, prior: &Value) -> Result<Value> {
    let (mut block, mut is_any_on) = (Value::Null, false);
    for (product, settings) in PRODUCTS {
        let response = API.get(product_path(product, id)).send()?;
        // Fastly answers 400 for a product that is off. An account may not be allowed to ask about one that it lacks.
        let is_off = response.status == 400 || response.status == 403 && switch(&prior[product]).is_zero();
        let is_on = !is_off && fastly.accepted(response).map(|_| true)?;
        is_any_on |= is_on;
        if settings.is_empty() {
            block.set(product, is_on);
            continue;
        }
        let mut own = match is_on {
            true => {
                fastly.fetch::<Value>(API.get(product_path(product, id).join("/configuration")))?.take("configuration")
            }
            // A product that is off has no settings, so those of the state stand.
            false if !prior[product].is_empty() => prior[product]["0"].clone(),
            false => continue,
        };
        own.set("enabled", is_on);
        block.set(product, Value::List(vec![own]));
    }
    Ok(Value::List(if is_any_on || !prior.is_null() { vec![block] } else { Vec::new() }))
}

pub enum Step {
    Send(Request),
    Disable(&'static str, Request),
}

pub fn steps(id: &str, prior: &Value, plan: &Value) -> Vec<Step> {
    let mut steps = Vec::new();
    let is_first_block = !prior.is_null() && prior["product_enablement"].is_empty();
    for (product, settings) in PRODUCTS {
        let (old, new) = (&prior["product_enablement"]["0"][product], &plan["product_enablement"]["0"][product]);
        let (was_on, path) = (!switch(old).is_zero(), product_path(product, id));
        if switch(new).is_zero() {
            // Until it has a block, the state does not say what is on.
            let is_to_disable = was_on || is_first_block && !switch(new).is_null();
            steps.extend(is_to_disable.then(|| Step::Disable(product, API.delete(path))));
            continue;
        }
        let body = |is_sent: &dyn Fn(&str) -> bool| -> Value {
            let field = |name: &&str| (name.to_string(), new["0"][name].as_text().unwrap_or_default().as_ref().into());
            settings.iter().filter(|name| is_sent(name)).map(field).collect()
        };
        if !was_on {
            steps.push(Step::Send(API.put(&path).json(&body(&|name| WHEN_ENABLING.contains(&name)))));
        }
        let changes =
            body(&|name| if was_on { old["0"][name] != new["0"][name] } else { !WHEN_ENABLING.contains(&name) });
        if !changes.is_empty() {
            steps.push(Step::Send(API.patch(path.join("/configuration")).json(&changes)));
        }
    }
    steps
}

impl Step {
    pub fn take(self, fastly: &Fastly) -> Result<()> {
        let (product, response) = match self {
            Step::Send(request) => return fastly.send(request),
            Step::Disable(product, request) => (product, request.send()?),
        };
        let title = response.json::<Value>().unwrap_or_default().take("title");
        // Only Fastly can turn some products off, which must not keep the block from being removed.
        if response.status == 400 && text(&title).contains("disable") {
            host::warn("product_enablement", &format!("Ask Fastly to turn {product} off. It says: {}", text(&title)));
            return Ok(());
        }
        fastly.accepted(response).map(drop)
    }
}

/// Before 9.0.0, the original stored `bot_management` as a bool.
pub fn upgrade(stored: &mut Value) {
    if !matches!(stored["product_enablement"]["0"]["bot_management"], Value::Bool(_)) {
        return;
    }
    if let Some(member) = stored.at_mut(&"product_enablement.0.bot_management".into()) {
        let block = BotManagement { enabled: true, contentguard: "off".into() };
        *member = Vec::from_iter((!member.is_zero()).then_some(block)).to_value();
    }
}
