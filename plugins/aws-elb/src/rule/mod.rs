//! `aws_lb_listener_rule`.

mod condition;
mod transform;

use aws_core::Xml;
use aws_core::tags::{self, Tagged};
use tfwasm_sdk::ErrorKind;
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema::{self, Mode};

use self::condition::Condition;
use self::transform::Transform;
use crate::action::{self, Action};
use crate::api::{Elb, Kind, Live, merged, unless_empty};
use crate::arn;

pub const KIND: Kind = Kind {
    noun: "rule",
    stem: "Rule",
    create: "CreateRule",
    describe: "DescribeRules",
    delete: "DeleteRule",
    attributes: None,
    not_found: &["RuleNotFound", "ListenerNotFound"],
};
/// How hashicorp/aws writes the priority of a listener's default rule.
const DEFAULT_PRIORITY: u32 = 99999;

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
    /// Rules are tried from the lowest. A new rule without one comes after all the others.
    #[tf(optional, computed, min = 1, max = 50000)]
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
            Some(priority) => create_at(elb, plan, priority)?,
            None => create_last(elb, plan)?,
        };
        Ok(RuleKey { id: arn.clone(), arn })
    }

    fn read(elb: &Elb, prior: RulePrior) -> Result<Option<Rule>> {
        Ok(Some(Rule::from_live(elb, elb.read(&KIND, &prior.arn)?, Some(&prior))))
    }

    fn delete(elb: &Elb, prior: RulePrior) -> Result<()> {
        elb.delete(&KIND, &prior.arn)
    }

    fn validate(config: &RulePlan, report: &Report) {
        action::validate(&config.action, "action", None, report);
        condition::validate(&config.condition, report);
        transform::validate(&config.transform, report);
    }

    fn plan(_: &Elb, draft: &mut Draft<Self>) -> Result<()> {
        tags::plan(draft);
        action::plan(draft, "action");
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
        if changed.priority {
            let priorities = [json!({ "RuleArn": prior.arn, "Priority": plan.priority })];
            elb.call("SetRulePriorities", json!({ "RulePriorities": priorities })).send()?;
        }
        if changed.condition || changed.action || changed.transform {
            let reset = (changed.transform && plan.transform.is_empty()).then_some(true);
            elb.act(&KIND, "ModifyRule", &prior.arn, merged(plan.parameters(), json!({ "ResetTransforms": reset })))?;
        }
        elb.retag(&prior.arn, &prior.tagged, &plan.tagged)
    }
}

impl LookUp for Rule {
    fn look_up(elb: &Elb, plan: &RulePlan) -> Result<Option<RuleKey>> {
        let Some(priority) = plan.priority else { return Ok(None) };
        Ok(arn_at(elb, &plan.listener_arn, priority)?.map(|arn| RuleKey { id: arn.clone(), arn }))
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
        let parent = arn.rsplit_once('/').map_or("", |(parent, _)| parent);
        Rule {
            listener_arn: parent.replacen(":listener-rule/", ":listener/", 1),
            id: arn.clone(),
            arn,
            region: elb.region.clone(),
            priority: priority(&rule),
            condition: rule.list("Conditions").iter().map(Condition::read).collect(),
            action: action::read(rule.list("Actions"), prior.map_or(&[], |prior| &prior.action)),
            transform: rule.list("Transforms").iter().map(Transform::read).collect(),
            tagged: Tagged::read(tags, prior.map_or(&Tagged::default(), |prior| &prior.tagged)),
        }
    }
}

pub fn priority(rule: &Xml) -> u32 {
    rule.get("Priority").unwrap_or(DEFAULT_PRIORITY)
}

pub fn of_listener(elb: &Elb, listener: &str) -> Result<Vec<Xml>> {
    elb.list(&KIND, json!({ "ListenerArn": listener }))
}

fn arn_at(elb: &Elb, listener: &str, wanted: u32) -> Result<Option<String>> {
    of_listener(elb, listener)?.iter().find(|rule| priority(rule) == wanted).map(|rule| KIND.arn_of(rule)).transpose()
}

fn create_at(elb: &Elb, plan: &RulePlan, priority: u32) -> Result<String> {
    let place = json!({ "ListenerArn": plan.listener_arn, "Priority": priority });
    elb.create(&KIND, merged(plan.parameters(), place), &plan.tagged)
}

fn create_last(elb: &Elb, plan: &RulePlan) -> Result<String> {
    host::lock(&format!("next priority of {}", plan.listener_arn))?;
    poll("a free priority", || {
        let rules = of_listener(elb, &plan.listener_arn)?;
        let next = rules.iter().map(priority).filter(|taken| *taken != DEFAULT_PRIORITY).max().unwrap_or(0) + 1;
        match create_at(elb, plan, next) {
            // Taken by a rule that was not yet listed.
            Err(error) if error.has_code("PriorityInUse") => Ok(None),
            // The outcome is unknown, and the host cannot look up a priority that only this call knows.
            Err(error) if error.code.is_none() && error.kind != ErrorKind::Stopped => {
                arn_at(elb, &plan.listener_arn, next)?.map(Some).ok_or(error)
            }
            created => created.map(Some),
        }
    })
}
