//! `aws_lb_listener_rule`.

mod condition;
pub mod priority;
mod transform;

use aws_core::Xml;
use aws_core::tags::{self, Tagged};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema::{self, Mode};

use self::condition::Condition;
use self::transform::Transform;
use crate::action::{self, Action};
use crate::api::{Elb, Kind, Live, merged, unless_empty};
use crate::{arn, listener};

pub const KIND: Kind = Kind {
    noun: "rule",
    stem: "Rule",
    create: "CreateRule",
    describe: "DescribeRules",
    delete: "DeleteRule",
    attributes: None,
    not_found: &["RuleNotFound", "ListenerNotFound"],
};

/// What a listener does with the requests that meet some conditions.
#[derive(Schema)]
#[tf(resource = "aws_lb_listener_rule", alias = "aws_alb_listener_rule", legacy)]
#[tf(import = "{arn}@{region}", import = "{arn}", identity = "arn", natural_key = "listener_arn, priority")]
pub struct Rule {
    /// The same as `arn`.
    #[tf(computed, key)]
    id: String,
    /// The rule's ARN.
    #[tf(computed, key, pattern = arn::pattern("listener-rule"))]
    arn: String,
    /// The region that it is in; the provider's by default.
    #[tf(computed, default_from = "region", replace)]
    region: String,
    /// The listener.
    #[tf(replace, format = "arn")]
    listener_arn: String,
    /// Rules are tried from the lowest. A new rule without one comes after all the others. The most is 50000;
    /// 99999 stands for a listener's default rule, which can only be imported.
    #[tf(optional, computed, min = 1, max = 99999)]
    priority: u32,
    /// All of these must hold.
    #[tf(block, set, required)]
    condition: Vec<Condition>,
    /// What happens to a request that matches.
    #[tf(block, required)]
    action: Vec<Action>,
    /// Changes to the request before it is forwarded.
    #[tf(block, set, max_items = 2)]
    transform: Vec<Transform>,
    #[tf(flatten)]
    tagged: Tagged,
}

impl Resource for Rule {
    type Api = Elb;

    fn create(elb: &Elb, plan: &RulePlan) -> Result<RuleKey> {
        let arn = match plan.priority {
            Some(priority) => priority::create_making_room(elb, plan, priority)?,
            None => priority::create_last(elb, plan)?,
        };
        Ok(RuleKey { id: arn.clone(), arn })
    }

    fn read(elb: &Elb, prior: RulePrior) -> Result<Option<Rule>> {
        Ok(Some(Rule::from_live(elb, elb.read(&KIND, &prior.arn)?, Some(&prior))))
    }

    fn delete(elb: &Elb, prior: RulePrior) -> Result<()> {
        if prior.priority == Some(priority::OF_DEFAULT_RULE) {
            host::warn("", "A default rule lasts as long as its listener, so it has only left the state.");
            host::leave_in_place();
            return Ok(());
        }
        elb.delete(&KIND, &prior.arn)
    }

    fn validate(config: &RulePlan, report: &Report) {
        action::validate(&config.action, "action", None, report);
        match config.priority {
            Some(priority::OF_DEFAULT_RULE) => validate_default_rule(config, report),
            Some(above) if above > priority::HIGHEST => report.error("priority", "A priority is at most 50000."),
            _ => condition::validate(&config.condition, report),
        }
        transform::validate(&config.transform, report);
    }

    fn plan(_: &Elb, draft: &mut Draft<Self>) -> Result<()> {
        tags::plan(draft);
        action::plan(draft, "action");
        priority::note_plan(draft);
        let is_default = |priority| priority == Some(priority::OF_DEFAULT_RULE);
        if let Some(prior) = &draft.prior {
            if !draft.unknown.priority && is_default(prior.priority) != is_default(draft.plan.priority) {
                let message = "AWS cannot turn a listener's default rule, at 99999, into another or the reverse.";
                return Err(Error::new(format!("{message} Write a second rule instead.")).at("priority"));
            }
            // The schema asks for a `condition` block, though the default rule has none.
            if is_default(prior.priority) {
                draft.keep("condition");
            }
        }
        Ok(())
    }

    fn import(_: &Elb, parsed: Value) -> Result<Value> {
        arn::import(parsed, "arn")
    }

    /// A rule has defaults for the parts of a session that a listener leaves to AWS.
    fn amend(_: &str, schema: &mut schema::Schema) {
        let defaults: [(_, Value); 3] = [
            ("scope", "openid".into()),
            ("session_cookie_name", "AWSELBAuthSessionCookie".into()),
            ("session_timeout", 604800.into()),
        ];
        let actions = schema.attributes.get_mut("action").and_then(|action| action.nested.as_mut());
        let blocks = actions.into_iter().flat_map(|action| action.attributes.values_mut());
        for (name, part) in blocks.filter_map(|block| block.nested.as_mut()).flat_map(|block| &mut block.attributes) {
            if let Some((_, default)) = defaults.iter().find(|(known, _)| known == name) {
                (part.mode, part.default, part.may_be_empty) = (Mode::Optional, default.clone(), false);
            }
        }
    }
}

impl Update for Rule {
    fn update(elb: &Elb, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        if let Some(priority) = plan.priority.filter(|_| changed.priority) {
            priority::change(elb, &prior.arn, priority)?;
        }
        if prior.priority == Some(priority::OF_DEFAULT_RULE) {
            if changed.action {
                let parent = listener_of(&prior.arn);
                let actions = listener::default_actions(elb, &parent, &prior.action, &plan.action)?;
                elb.act(&listener::KIND, "ModifyListener", &parent, json!({ "DefaultActions": actions }))?;
            }
        } else if changed.condition || changed.action || changed.transform {
            let live = || Ok(elb.get(&KIND, &prior.arn)?.at("Actions").clone());
            let actions = changed.action.then(|| action::update_parameters(&prior.action, &plan.action, live));
            let mut all = plan.parameters();
            let sent = json!({
                "Conditions": changed.condition.then(|| all["Conditions"].take()),
                "Actions": actions.transpose()?,
                "Transforms": changed.transform.then(|| all["Transforms"].take()),
                "ResetTransforms": (changed.transform && plan.transform.is_empty()).then_some(true),
            });
            elb.act(&KIND, "ModifyRule", &prior.arn, sent)?;
        }
        elb.retag(&prior.arn, &prior.tagged, &plan.tagged)
    }
}

impl LookUp for Rule {
    fn look_up(elb: &Elb, plan: &RulePlan) -> Result<Option<RuleKey>> {
        let Some(priority) = plan.priority else { return Ok(None) };
        Ok(priority::lasting_holder(elb, &plan.listener_arn, priority)?.map(|arn| RuleKey { id: arn.clone(), arn }))
    }
}

impl RulePlan {
    fn parameters(&self) -> Json {
        json!({
            "Conditions": self.condition.iter().map(Condition::parameters).collect::<Json>(),
            "Actions": action::parameters(&self.action),
            "Transforms": unless_empty(self.transform.iter().map(Transform::parameters)),
        })
    }
}

impl Rule {
    /// A data source has no `prior`.
    pub fn from_live(elb: &Elb, Live { arn, object: rule, tags, .. }: Live, prior: Option<&RulePrior>) -> Rule {
        Rule {
            listener_arn: listener_of(&arn),
            id: arn.clone(),
            arn,
            region: elb.region.clone(),
            priority: priority::of(&rule),
            condition: rule.list("Conditions").iter().map(Condition::read).collect(),
            action: action::read(rule.list("Actions"), prior.map_or(&[], |prior| &prior.action)),
            transform: rule.list("Transforms").iter().map(Transform::read).collect(),
            tagged: Tagged::read(tags, prior.map_or(&Tagged::default(), |prior| &prior.tagged)),
        }
    }
}

fn listener_of(rule: &str) -> String {
    rule.rsplit_once('/').map_or("", |(parent, _)| parent).replacen(":listener-rule/", ":listener/", 1)
}

fn validate_default_rule(config: &RulePlan, report: &Report) {
    if config.condition.iter().any(|condition| !condition.parameters().is_null()) {
        report.error("condition", "A listener's default rule, at priority 99999, matches all. Write `condition {}`.");
    }
    if !config.transform.is_empty() {
        report.error("transform", "A listener's default rule, at priority 99999, takes no transforms.");
    }
}

pub fn of_listener(elb: &Elb, listener: &str) -> Result<Vec<Xml>> {
    elb.list(&KIND, json!({ "ListenerArn": listener }))
}

fn create_at(elb: &Elb, plan: &RulePlan, priority: u32) -> Result<String> {
    let place = json!({ "ListenerArn": plan.listener_arn, "Priority": priority });
    elb.create(&KIND, merged(plan.parameters(), place), &plan.tagged)
}
