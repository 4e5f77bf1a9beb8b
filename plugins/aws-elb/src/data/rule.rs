//! `aws_lb_listener_rule`. The original is built on the plugin framework, so its outputs are blocks.

use aws_core::tags::{self, Tags};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema::{self, Mode, Nested, Nesting, Syntax};

use super::{Outputs, Search, Shown};
use crate::api::Elb;
use crate::rule::{self, KIND, Rule};

/// The members of the resource's blocks that this lacks.
const HIDDEN: [&str; 2] = ["target_group_arn", "client_secret"];

/// Finds one rule of a listener.
#[derive(Schema)]
#[tf(data_source = "aws_lb_listener_rule")]
pub struct FoundRule {
    #[tf(flatten)]
    outputs: Outputs<Rule>,
    /// The region to look in; the provider's by default.
    #[tf(computed, default_from = "region")]
    region: String,
    /// Its ARN.
    #[tf(optional, computed, format = "arn", exactly_one_of = "listener_arn")]
    arn: String,
    /// Its listener.
    #[tf(optional, computed, format = "arn", requires = "priority")]
    listener_arn: String,
    /// Its priority in that listener.
    #[tf(optional, computed, requires = "listener_arn")]
    priority: u32,
    /// Its tags, less those that the provider ignores.
    #[tf(computed)]
    tags: Tags,
}

impl Shown for Rule {
    fn hides(name: &str) -> bool {
        name == "id"
    }
}

impl DataSource for FoundRule {
    type Api = Elb;

    fn read(elb: &Elb, query: FoundRulePlan) -> Result<FoundRule> {
        let search = Search::new(elb, &KIND, &query);
        let mut found = match &query.listener_arn {
            Some(listener) => rule::of_listener(elb, listener)?,
            None => search.named(&query.arn, &None)?,
        };
        found.retain(|found| query.priority.is_none_or(|priority| priority == rule::priority::of(found)));
        let live = search.complete(&found, false)?;
        let (arn, priority) = (live.arn.clone(), rule::priority::of(&live.object));
        let tags = tags::not_ignored(live.tags.clone());
        let mut outputs = Outputs::from(Rule::from_live(elb, live, None));
        reshape(&mut outputs.0);
        let listener_arn = String::from_value(&outputs.0["listener_arn"])?;
        Ok(FoundRule { outputs, region: query.region, arn, listener_arn, priority, tags })
    }

    fn amend(_: &str, schema: &mut schema::Schema) {
        redeclare(&mut schema.attributes);
    }
}

fn redeclare(attributes: &mut schema::Attributes) {
    attributes.retain(|name, _| !HIDDEN.contains(&name.as_str()));
    for (name, attribute) in attributes {
        if name == "query_string" {
            let values = [("values".into(), attribute.clone())].into();
            attribute.nested = Some(Nested { nesting: Nesting::List, syntax: Syntax::Block, attributes: values });
        }
        if let Some(nested) = &mut attribute.nested {
            (attribute.mode, nested.syntax) = (Mode::Optional, Syntax::Block);
            redeclare(&mut nested.attributes);
        }
    }
}

/// Does to a value what `redeclare` does to its schema. The framework also has null for what AWS leaves out.
fn reshape(value: &mut Value) {
    match value {
        Value::List(items) => items.iter_mut().for_each(reshape),
        Value::Map(members) => {
            members.retain(|name, _| !HIDDEN.contains(&name.as_str()));
            for (name, member) in members {
                match name.as_str() {
                    "query_string" if !member.is_empty() => {
                        *member = Value::List(vec![Value::from_iter([("values".into(), member.clone())])]);
                    }
                    "values" | "regex_values" | "authentication_request_extra_params" | "duration"
                        if member.is_zero() =>
                    {
                        *member = Value::Null;
                    }
                    "authentication_request_extra_params" | "tags" => {}
                    _ => reshape(member),
                }
            }
        }
        _ => {}
    }
}
