//! `metadata` and `metadata_startup_script`, which share the API's one list of items.

use google_core::json::{Members, Texts, patched};
use tfwasm_sdk::prelude::*;

use super::{Instance, InstancePlan, InstancePrior};

const SCRIPT: &str = "startup-script";

fn non_blank(script: &Option<String>) -> Option<&String> {
    script.as_ref().filter(|script| !script.is_empty())
}

pub fn validate(config: &InstancePlan, report: &Report) {
    if non_blank(&config.metadata_startup_script).is_some() && config.metadata.contains_key(SCRIPT) {
        report.error("metadata_startup_script", "`metadata` has a `startup-script` too. Keep one of the two.");
    }
}

/// A new script replaces the instance, but the same one may move between the two attributes, as after an import.
pub fn plan(draft: &mut Draft<Instance>) {
    let Some(prior) = draft.prior.as_ref().filter(|_| draft.changed.metadata_startup_script) else { return };
    let old = non_blank(&prior.metadata_startup_script).or(prior.metadata.get(SCRIPT));
    let new = non_blank(&draft.plan.metadata_startup_script).or(draft.plan.metadata.get(SCRIPT));
    if old != new || draft.unknown.metadata_startup_script {
        draft.replace("metadata_startup_script");
    }
}

fn entries(metadata: &Texts, script: &Option<String>) -> Texts {
    // An edited script is in both, and `metadata` has the one that the instance has.
    let script = non_blank(script).map(|script| (SCRIPT.to_owned(), script.clone()));
    script.into_iter().chain(metadata.clone()).collect()
}

fn live_entries(instance: &Json) -> Texts {
    instance["metadata"].items("items").iter().map(|item| (item.text("key"), item.text("value"))).collect()
}

fn as_items(entries: &Texts) -> Vec<Json> {
    entries.iter().map(|(key, value)| json!({ "key": key, "value": value })).collect()
}

pub fn items(plan: &InstancePlan) -> Vec<Json> {
    as_items(&entries(&plan.metadata, &plan.metadata_startup_script))
}

/// The items after an update. Keys that it does not change stay as they are now, as gcloud's `ssh-keys` must.
pub fn updated_items(instance: &Json, prior: &InstancePrior, plan: &InstancePlan) -> Vec<Json> {
    let old = entries(&prior.metadata, &prior.metadata_startup_script);
    as_items(&patched(live_entries(instance), &old, &entries(&plan.metadata, &plan.metadata_startup_script)))
}

/// A script that was changed by other means shows in `metadata`, so that it is put back without a new instance.
pub fn read(live: &Json, prior: &InstancePrior) -> (Texts, Option<String>) {
    let mut metadata = live_entries(live);
    let script = non_blank(&prior.metadata_startup_script);
    if script.is_some_and(|script| metadata.entry(SCRIPT.into()).or_default() == script) {
        metadata.remove(SCRIPT);
    }
    (metadata, script.cloned())
}
