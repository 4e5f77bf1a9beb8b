//! A resource's private bytes. Those of a state stay as another provider may have written them, a JSON object. Those of
//! a plan are wrapped in marks, which never reach the state.

use std::collections::BTreeMap;

use base64::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

const MARKED: &[u8] = br#"{"tfwasm_plan":"#;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    pub provider: String,
    /// The plan is for a new object. A delete that is given it is the first half of a replacement.
    pub is_create: bool,
    /// A digest of the overrides in force, if there are any.
    pub overrides: String,
    pub notes: BTreeMap<String, Option<String>>,
}

#[derive(Serialize, Deserialize)]
struct Wrapped {
    tfwasm_plan: Marks,
    /// In base64.
    stored: String,
}

pub fn wrap(marks: Marks, stored: Vec<u8>) -> Vec<u8> {
    if !marks.is_create && marks.overrides.is_empty() && marks.notes.is_empty() {
        return stored;
    }
    serde_json::to_vec(&Wrapped { tfwasm_plan: marks, stored: BASE64_STANDARD.encode(&stored) }).unwrap_or(stored)
}

/// The marks, and the bytes that belong in the state.
pub fn unwrap(private: Vec<u8>) -> (Marks, Vec<u8>) {
    let wrapped = private.starts_with(MARKED).then(|| serde_json::from_slice::<Wrapped>(&private).ok()).flatten();
    match wrapped {
        Some(wrapped) => (wrapped.tfwasm_plan, BASE64_STANDARD.decode(wrapped.stored).unwrap_or_default()),
        None => (Marks::default(), private),
    }
}

/// All the marks in a saved plan, whose own format may change but holds private bytes as they are.
pub fn marks_in(plan: &[u8]) -> Vec<Marks> {
    let at = |start: usize| serde_json::Deserializer::from_slice(&plan[start..]).into_iter::<Wrapped>().next()?.ok();
    memchr::memmem::find_iter(plan, MARKED).filter_map(at).map(|wrapped| wrapped.tfwasm_plan).collect()
}

fn members(stored: &[u8]) -> Option<Map<String, Json>> {
    if stored.is_empty() {
        Some(Map::new())
    } else {
        serde_json::from_slice::<Option<_>>(stored).ok().map(Option::unwrap_or_default)
    }
}

/// What is noted of an object from one command to the next.
#[derive(Clone, Copy)]
pub enum Noted {
    /// The arguments with `warn_when_removed` that the last apply had.
    Configured,
    /// Any word, from its import until its first update.
    Imported,
}

impl Noted {
    fn key(self) -> &'static str {
        match self {
            Noted::Configured => "tfwasm_configured",
            Noted::Imported => "tfwasm_imported",
        }
    }

    pub fn words(self, stored: &[u8]) -> Vec<String> {
        let packed =
            members(stored).and_then(|members| BASE64_STANDARD.decode(members.get(self.key())?.as_str()?).ok());
        String::from_utf8_lossy(&packed.unwrap_or_default()).split_whitespace().map(String::from).collect()
    }

    /// In base64, which the plugin framework requires of every member.
    pub fn set(self, stored: Vec<u8>, words: &[&str]) -> Vec<u8> {
        let Some(mut members) = members(&stored).filter(|_| self.words(&stored) != words) else { return stored };
        members.remove(self.key());
        if !words.is_empty() {
            members.insert(self.key().into(), BASE64_STANDARD.encode(words.join(" ")).into());
        }
        serde_json::to_vec(&members).unwrap_or(stored)
    }
}
