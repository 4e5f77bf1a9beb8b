//! The three label attributes, and the provider's `default_labels`.

use tfwasm_sdk::prelude::*;

use crate::json::{Members, patched};

pub type Labels = BTreeMap<String, String>;

const ATTRIBUTION: &str = "goog-terraform-provisioned";

/// To be flattened into a resource.
#[derive(Schema, Clone, Default)]
pub struct Labelled {
    /// The labels that this configuration sets. Labels from elsewhere are left alone.
    #[tf(optional)]
    pub labels: Labels,
    /// `labels`, with the provider's default labels and its attribution label.
    #[tf(computed, may_be_empty)]
    pub terraform_labels: Labels,
    /// Every label that the object has.
    #[tf(computed, may_be_empty)]
    pub effective_labels: Labels,
}

/// Plans the computed labels. Every labelled resource calls this from its `plan`.
pub fn plan<R: Schema>(draft: &mut Draft<R>) {
    let (settings, prior) = (host::settings(), &draft.prior_value);
    let (defaults, own) = (&settings["default_labels"], &draft.plan_value["labels"]);
    let is_attributed = settings["add_terraform_attribution_label"] == true.into()
        && (prior.is_null()
            || !prior["effective_labels"][ATTRIBUTION].is_null()
            || settings["terraform_attribution_label_addition_strategy"] == "PROACTIVE".into());
    let attribution = is_attributed.then(|| (ATTRIBUTION.to_owned(), "true".into()));
    let all = defaults.entries().clone().into_iter().chain(attribution).chain(own.entries().clone());
    let managed: Value = match defaults.is_known() && own.is_known() {
        true => all.filter(|(_, label)| !label.is_null()).collect(),
        false => Value::Unknown,
    };
    let is_in_effect = managed.is_known()
        && managed.entries().iter().all(|(key, label)| prior["effective_labels"][key] == *label)
        && prior["terraform_labels"].entries().keys().all(|key| !managed[key].is_null());
    draft.set("terraform_labels", managed);
    // Others may label the object before the plan is applied.
    if !is_in_effect {
        draft.set("effective_labels", Value::Unknown);
    }
}

impl Labelled {
    /// Sorts a live object's labels by which keys were managed before, or come from the provider.
    pub fn read(live: &Json, prior: &Labelled) -> Labelled {
        let (settings, all) = (host::settings(), live.map("labels"));
        let is_from_provider = |key: &str, label: &str| match key {
            ATTRIBUTION => settings["add_terraform_attribution_label"] == true.into(),
            _ => settings["default_labels"][key].as_str() == Some(label),
        };
        let (mut labels, mut terraform_labels) = (all.clone(), all.clone());
        labels.retain(|key, _| prior.labels.contains_key(key));
        terraform_labels.retain(|key, label| prior.terraform_labels.contains_key(key) || is_from_provider(key, label));
        Labelled { labels, terraform_labels, effective_labels: all }
    }

    /// All that a live object should have after an update from `prior`, with its labels from elsewhere.
    pub fn onto(&self, live: &Json, prior: &Labelled) -> Labels {
        let mut managed = prior.effective_labels.clone();
        managed.retain(|key, _| prior.terraform_labels.contains_key(key));
        patched(live.map("labels"), &managed, &self.terraform_labels)
    }
}
