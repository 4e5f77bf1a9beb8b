//! hashicorp/terraform#20486: a normalised value inside a set brings a blank element with it.
//!
//! Declaring the normal form is harmless, since the host only compares with it. So this plugin adds the element itself.

use tfwasm_sdk::prelude::*;

use super::api::Client;
use crate::FAULTY;

#[derive(Schema)]
#[tf(resource = "probe_secgroup", import = "{id}")]
pub struct Secgroup {
    #[tf(computed, key)]
    id: String,
    #[tf(replace, block, set)]
    rule: Vec<Rule>,
}

#[derive(Schema, Clone, Default)]
pub struct Rule {
    from_port: i64,
    to_port: i64,
    ip_protocol: String,
    #[tf(equivalence = "cidr")]
    cidr: String,
}

impl Resource for Secgroup {
    type Api = Client;

    fn create(api: &Client, plan: &SecgroupPlan) -> Result<SecgroupKey> {
        let mut rule = plan.rule.clone();
        if FAULTY {
            rule.push(Rule { cidr: "0.0.0.0/0".into(), ..Rule::default() });
        }
        api.create("secgroup", &SecgroupPlan { rule })
    }

    fn read(api: &Client, prior: SecgroupPrior) -> Result<Option<Secgroup>> {
        api.read("secgroup", &prior.id)
    }

    fn delete(api: &Client, prior: SecgroupPrior) -> Result<()> {
        api.delete("secgroup", &prior.id)
    }
}
