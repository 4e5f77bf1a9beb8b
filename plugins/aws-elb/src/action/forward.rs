//! Forwarding has two spellings, `target_group_arn` and `forward`. AWS answers either with both.

use std::collections::BTreeSet;

use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use super::Action;
use crate::api::given;

#[derive(Schema)]
pub struct Forward {
    /// The groups.
    #[tf(block, set, required, max_items = 5)]
    target_group: Vec<Share>,
    /// Keeps each client with one group.
    #[tf(block)]
    stickiness: Option<Stickiness>,
}

#[derive(Schema, PartialEq, Eq, PartialOrd, Ord)]
struct Share {
    /// The group.
    #[tf(key, format = "arn")]
    arn: String,
    /// Its share of the traffic, against the other weights.
    #[tf(default = 1, max = 999)]
    weight: u32,
}

#[derive(Schema)]
struct Stickiness {
    /// Whether it is on.
    #[tf(default = false)]
    enabled: bool,
    /// The seconds for which a client stays.
    #[tf(min = 1, max = 604800)]
    duration: u32,
}

impl Forward {
    pub fn parameters(&self) -> Json {
        let share = |share: &Share| json!({ "TargetGroupArn": share.arn, "Weight": share.weight });
        let stickiness = self.stickiness.as_ref().filter(|stickiness| stickiness.enabled || stickiness.duration > 0);
        json!({
            "TargetGroups": self.target_group.iter().map(share).collect::<Json>(),
            "TargetGroupStickinessConfig": stickiness.map(|Stickiness { enabled, duration }| {
                json!({ "Enabled": enabled, "DurationSeconds": (*duration > 0).then_some(duration) })
            }),
        })
    }

    fn read(config: &Xml, prior: Option<&Forward>) -> Forward {
        let share = |share: &Xml| Share { arn: share.text("TargetGroupArn"), weight: share.get("Weight").unwrap_or(1) };
        let stickiness = |config: &Xml| {
            // AWS may drop a duration that nothing uses.
            let unused = prior.and_then(|prior| prior.stickiness.as_ref()).map_or(0, |prior| prior.duration);
            Stickiness { enabled: config.flag("Enabled"), duration: config.get("DurationSeconds").unwrap_or(unused) }
        };
        Forward {
            target_group: config.list("TargetGroups").iter().map(share).collect(),
            stickiness: config.find("TargetGroupStickinessConfig").map(stickiness),
        }
    }
}

/// `target_group_arn` and `forward`: those that `prior` has, or else both.
pub fn read(action: &Xml, prior: Option<&Action>) -> (Option<String>, Option<Forward>) {
    let prior_block = prior.and_then(|prior| prior.forward.as_ref());
    let (had_arn, had_block) =
        (prior.is_some_and(|prior| given(&prior.target_group_arn).is_some()), prior_block.is_some());
    let block = action.find("ForwardConfig").map(|config| Forward::read(config, prior_block));
    let arn: Option<String> = action.get("TargetGroupArn");
    // A blue/green deployment leaves two groups, which only the block can say.
    let block = block.filter(|_| had_block || !had_arn || arn.is_none());
    (arn.filter(|_| had_arn || !had_block), block)
}

/// Whether both forward to the same groups, with the same weights.
pub fn has_same_groups(one: &Action, other: &Action) -> bool {
    fn groups(action: &Action) -> (Option<&String>, BTreeSet<&Share>) {
        (given(&action.target_group_arn), action.forward.iter().flat_map(|block| &block.target_group).collect())
    }
    one.r#type == "forward" && other.r#type == "forward" && groups(one) == groups(other)
}

/// Gives the parameters of a forward the groups that a live one has.
pub fn take_groups(parameters: &mut Json, live: &Xml) {
    let live_groups = live.find("ForwardConfig").map(|config| Forward::read(config, None).parameters());
    parameters["TargetGroupArn"] = live.get::<String>("TargetGroupArn").into();
    if let Some(mut config) = live_groups {
        match &mut parameters["ForwardConfig"] {
            Json::Null => parameters["ForwardConfig"] = config,
            planned => planned["TargetGroups"] = config["TargetGroups"].take(),
        }
    }
}

/// An imported action has both spellings. Plans no change for the one that the configuration lacks.
pub fn plan<R: Schema>(draft: &mut Draft<R>, path: &str) {
    let (prior, planned) = (draft.prior_value.at(&path.into()).clone(), draft.plan_value.at(&path.into()).clone());
    let only_group = |action: &Value| match action["forward"]["0"]["target_group"].items() {
        [only] => Some(only["arn"].clone()),
        _ => None,
    };
    let has_both = only_group(&prior).as_ref() == Some(&prior["target_group_arn"]);
    if planned["forward"].is_empty() {
        // Validation asks for one spelling, so a forward has neither only where `ignore_changes` kept an empty ARN.
        let is_left_to_another_tool = planned["type"] == prior["type"] && planned["target_group_arn"].is_empty();
        if is_left_to_another_tool || has_both && prior["target_group_arn"] == planned["target_group_arn"] {
            draft.keep(&format!("{path}.forward"));
        }
        return;
    }
    if has_both && planned["target_group_arn"].is_empty() && only_group(&planned) == only_group(&prior) {
        draft.keep(&format!("{path}.target_group_arn"));
    }
    // No block means that stickiness is off, and AWS answers with a block that says so.
    if planned["forward"]["0"]["stickiness"].is_empty() {
        let (path, mut block) =
            (format!("{path}.forward.0.stickiness"), prior["forward"]["0"]["stickiness"]["0"].clone());
        if !block.is_null() {
            block.set("enabled", false);
            draft.set(&path, Value::List(vec![block]));
        } else if prior["forward"].is_empty() {
            draft.set(&path, Value::Unknown);
        }
    }
}

pub fn validate(action: &Action, path: &str, report: &Report) {
    let is_another = |share: &Share, arn: &String| share.arn != *arn && share.arn != Report::UNKNOWN;
    match (given(&action.target_group_arn), &action.forward) {
        (None, None) => {
            report.error(&format!("{path}.type"), "A forward needs `target_group_arn` or a `forward` block.")
        }
        (Some(arn), Some(forward)) if forward.target_group.iter().any(|share| is_another(share, arn)) => {
            let message = "Beside `target_group_arn`, `forward` can name only that same group. Remove one of them.";
            report.error(&format!("{path}.target_group_arn"), message);
        }
        _ => {}
    }
}
