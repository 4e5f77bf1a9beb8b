//! `tags`, `tags_all`, and the provider's `default_tags` and `ignore_tags`.

use tfwasm_sdk::prelude::*;

pub type Tags = BTreeMap<String, String>;

/// The two attributes of a taggable resource, to be flattened into it.
#[derive(Schema, Clone, Default)]
pub struct Tagged {
    /// The resource's own tags.
    #[tf(optional)]
    pub tags: Tags,
    /// The provider's default tags overlaid with the resource's own, less those that it ignores.
    #[tf(optional, computed, no_effect = "it is worked out from `tags` and the provider's `default_tags`")]
    pub tags_all: Tags,
}

/// What an update has to send.
pub struct Difference {
    pub set: Tags,
    pub removed: Vec<String>,
}

struct Policy {
    defaults: Value,
    ignored_keys: Vec<String>,
    ignored_prefixes: Vec<String>,
    /// False while `ignore_tags` waits for another resource.
    knows_ignored: bool,
}

impl Policy {
    fn of_provider() -> Policy {
        let settings = host::settings();
        let listed = |name: &str, variable: &str| {
            let configured = settings["ignore_tags"].items().iter().flat_map(|block| block[name].items());
            let from_environment = settings[variable].as_str().unwrap_or_default().split(',').map(str::trim);
            configured
                .filter_map(Value::as_str)
                .chain(from_environment)
                .filter(|key| !key.is_empty())
                .map(String::from)
                .collect()
        };
        Policy {
            defaults: overlay(&settings["default_tags_from_environment"], &settings["default_tags"]["0"]["tags"]),
            ignored_keys: listed("keys", "ignored_tag_keys"),
            ignored_prefixes: listed("key_prefixes", "ignored_tag_key_prefixes"),
            knows_ignored: settings["ignore_tags"].is_known(),
        }
    }

    fn ignores(&self, key: &str) -> bool {
        key.starts_with("aws:")
            || self.ignored_keys.iter().any(|ignored| ignored == key)
            || self.ignored_prefixes.iter().any(|prefix| key.starts_with(prefix))
    }
}

fn overlay(below: &Value, above: &Value) -> Value {
    match below.is_known() && above.is_known() {
        true => below
            .entries()
            .clone()
            .into_iter()
            .chain(above.entries().clone())
            .filter(|(_, tag)| !tag.is_null())
            .collect(),
        false => Value::Unknown,
    }
}

/// Plans `tags` and `tags_all`. Every taggable legacy resource calls this from its `plan`.
pub fn plan<R: Schema>(draft: &mut Draft<R>) {
    plan_all(draft);
    // Losing the last tag leaves an empty map, as in hashicorp/aws, so that expressions over it still work.
    if draft.plan_value["tags"].is_null() && !draft.prior_value["tags"].is_empty() {
        draft.set("tags", Value::Map(BTreeMap::new()));
    }
}

/// Plans `tags_all` alone, since a strict type must plan `tags` as it is configured.
pub fn plan_all<R: Schema>(draft: &mut Draft<R>) {
    let policy = Policy::of_provider();
    let all = match overlay(&policy.defaults, &draft.plan_value["tags"]) {
        Value::Map(all) if !all.is_empty() && !policy.knows_ignored => Value::Unknown,
        Value::Map(all) => all.into_iter().filter(|(key, _)| !policy.ignores(key)).collect(),
        unknown => unknown,
    };
    for key in draft.plan_value["tags"].entries().keys().filter(|key| policy.ignores(key)) {
        host::warn("tags", &format!("The tag {key:?} has no effect, because the provider ignores that key."));
    }
    if all.is_empty() && draft.prior.is_some() && draft.prior_value["tags_all"].is_empty() {
        draft.keep("tags_all");
    } else {
        draft.set("tags_all", all);
    }
}

/// An object's tags as a data source shows them.
pub fn not_ignored(mut live: Tags) -> Tags {
    let policy = Policy::of_provider();
    live.retain(|key, _| !policy.ignores(key));
    live
}

impl Tagged {
    /// Sorts an object's tags into the two attributes. One that repeats a default stays in `tags` if it was there.
    pub fn read(mut live: Tags, prior: &Tagged) -> Tagged {
        let policy = Policy::of_provider();
        live.retain(|key, _| !policy.ignores(key));
        let is_own = |(key, tag): &(String, String)| {
            let is_no_default = policy.defaults.is_known() && policy.defaults[key.as_str()].as_str() != Some(tag);
            prior.tags.contains_key(key) || is_no_default && policy.knows_ignored
        };
        let ignored = prior.tags.clone().into_iter().filter(|(key, _)| policy.ignores(key));
        Tagged { tags: live.clone().into_iter().filter(is_own).chain(ignored).collect(), tags_all: live }
    }

    /// From these tags to the planned ones.
    pub fn difference(&self, planned: &Tagged) -> Difference {
        let (old, new) = (&self.tags_all, &planned.tags_all);
        let policy = Policy::of_provider();
        Difference {
            set: new.clone().into_iter().filter(|(key, tag)| old.get(key) != Some(tag)).collect(),
            removed: old.keys().filter(|key| !new.contains_key(*key) && !policy.ignores(key)).cloned().collect(),
        }
    }
}

/// Tags as a request parameter: a list of `Key` and `Value`, or null for none.
pub fn parameter(tags: &Tags) -> Json {
    match tags.is_empty() {
        true => Json::Null,
        false => tags.iter().map(|(key, tag)| json!({ "Key": key, "Value": tag })).collect(),
    }
}
