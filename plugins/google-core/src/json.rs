//! Google's JSON, which leaves out what is empty and writes 64-bit numbers as strings.

use tfwasm_sdk::http::Request;
use tfwasm_sdk::prelude::*;

pub type Texts = BTreeMap<String, String>;

/// Reads the members of an object. One that is missing is empty.
pub trait Members {
    fn optional(&self, key: &str) -> Option<String>;
    fn number(&self, key: &str) -> Option<i64>;
    fn flag(&self, key: &str) -> bool;
    fn items(&self, key: &str) -> &[Json];
    fn map(&self, key: &str) -> BTreeMap<String, String>;
    fn texts(&self, key: &str) -> Vec<String>;

    fn text(&self, key: &str) -> String {
        self.optional(key).unwrap_or_default()
    }
}

impl Members for Json {
    fn optional(&self, key: &str) -> Option<String> {
        self[key].as_str().filter(|text| !text.is_empty()).map(String::from)
    }

    fn number(&self, key: &str) -> Option<i64> {
        self[key].as_i64().or_else(|| self[key].as_str()?.parse().ok())
    }

    fn flag(&self, key: &str) -> bool {
        self[key] == true
    }

    fn items(&self, key: &str) -> &[Json] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn map(&self, key: &str) -> BTreeMap<String, String> {
        let entries = self[key].as_object().into_iter().flatten();
        entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.into()))).collect()
    }

    fn texts(&self, key: &str) -> Vec<String> {
        self.items(key).iter().filter_map(Json::as_str).map(String::from).collect()
    }
}

/// The named object that a GET asks for, or None if it does not exist.
pub fn find(request: Request) -> Result<Option<Json>> {
    match request.find::<Json>()? {
        Some(object) if object.optional("name").is_none() => bail!("The API's reply names no object."),
        found => Ok(found),
    }
}

/// Without the members that are null, at any depth.
pub fn without_nulls(value: Json) -> Json {
    match value {
        Json::Object(members) => {
            let set = members.into_iter().filter(|(_, member)| !member.is_null());
            set.map(|(key, member)| (key, without_nulls(member))).collect()
        }
        Json::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}

/// A live object with some members replaced, so that a write of the whole keeps what no plugin knows of.
pub fn overlaid(live: &Json, changes: Json) -> Json {
    let members = live.as_object().into_iter().chain(changes.as_object()).flatten();
    without_nulls(members.map(|(key, member)| (key.clone(), member.clone())).collect())
}

/// The members that differ between two objects, with null for one that is removed. Only these are [`overlaid`] on a
/// live object, so that an update leaves alone what another tool has changed since the plan.
pub fn changes(old: &Json, new: &Json) -> Json {
    let keys = old.as_object().into_iter().chain(new.as_object()).flat_map(|members| members.keys());
    keys.filter(|key| old[key] != new[key]).map(|key| (key.clone(), new[key].clone())).collect()
}

/// The same for labels or metadata: `live` with the difference between `old` and `new`.
pub fn patched(mut live: Texts, old: &Texts, new: &Texts) -> Texts {
    live.retain(|key, _| new.contains_key(key) || !old.contains_key(key));
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        live.insert(key.clone(), value.clone());
    }
    live
}
