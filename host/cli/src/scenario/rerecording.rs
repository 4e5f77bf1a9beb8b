//! An API makes up ids, times and ports anew for each recording. Where only those differ, the old ones are put back, so
//! that a cassette's diff shows what matters.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex_lite::Regex;
use serde_json::Value as Json;
use tfwasm_runner::cassette::Cassette;

/// A time, a UUID, a host's port, or a word.
static TOKEN: LazyLock<Result<Regex, regex_lite::Error>> = LazyLock::new(|| {
    let times = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?|\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d";
    Regex::new(&format!(r"{times}|[0-9a-f]{{8}}(-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}|:\d{{4,5}}\b|[A-Za-z0-9]+"))
});
/// A shorter word with a digit may be a size or a version.
const MADE_UP_LENGTH: usize = 8;

/// Those of one scenario, in the order of its steps.
pub struct Merger {
    /// What the author wrote is never the API's invention.
    written: HashSet<String>,
    /// For each new token, the first old one that stood in its place.
    replaced: HashMap<String, String>,
    /// Each new numeric id with its old one. They are short, so they are replaced only where both stand.
    ids: HashSet<(String, String)>,
}

fn tokens(text: &str) -> impl Iterator<Item = regex_lite::Match<'_>> {
    TOKEN.iter().flat_map(move |pattern| pattern.find_iter(text))
}

fn with_tokens(text: &str, change: impl Fn(&str) -> String) -> String {
    TOKEN.as_ref().map_or_else(
        |_| text.into(),
        |pattern| pattern.replace_all(text, |found: &regex_lite::Captures| change(&found[0])).into(),
    )
}

fn is_made_up(token: &str) -> bool {
    token.starts_with(':')
        || token.len() >= MADE_UP_LENGTH && token.contains(|character: char| character.is_ascii_digit())
}

fn leaves(place: &str, value: &Json, found: &mut BTreeSet<String>) {
    match value {
        Json::Object(members) => {
            members.iter().for_each(|(name, member)| leaves(&format!("{place}.{name}"), member, found))
        }
        Json::Array(items) => items.iter().for_each(|item| leaves(place, item, found)),
        leaf => drop(found.insert(format!("{place}={leaf}"))),
    }
}

impl Merger {
    pub fn new(sources: &str) -> Merger {
        let written = tokens(sources).map(|token| token.as_str().into()).collect();
        Merger { written, replaced: HashMap::new(), ids: HashSet::new() }
    }

    pub fn merge(&mut self, old: Option<Cassette>, new: Cassette) -> Result<Cassette> {
        let records =
            |cassette: &Cassette| cassette.operations.iter().map(serde_json::to_value).collect::<Result<Vec<_>, _>>();
        let olds = old.as_ref().map(records).transpose()?.unwrap_or_default();
        let mut pairs = self.pair(&olds, records(&new)?);
        let old_of = |position: &Option<usize>| position.map_or(&Json::Null, |position| &olds[position]);
        // One operation may show what an id was, and an earlier one only mention it.
        pairs.iter().for_each(|(position, record)| self.learn("", old_of(position), record));
        pairs.sort_by_key(|(position, _)| position.unwrap_or(usize::MAX));
        let merged =
            pairs.iter().map(|(position, record)| serde_json::from_value(self.merged(old_of(position), record)));
        Ok(Cassette { operations: merged.collect::<Result<_, _>>().context("a merged operation is malformed")?, ..new })
    }

    /// Each new operation, with the position of the old one of its kind and type that is most like it.
    fn pair(&self, olds: &[Json], news: Vec<Json>) -> Vec<(Option<usize>, Json)> {
        let described = |record: &Json| {
            let mut found = BTreeSet::new();
            ["inputs", "result"].iter().for_each(|part| leaves(part, &record[part], &mut found));
            found
        };
        let (old_leaves, mut likenesses) = (Vec::from_iter(olds.iter().map(described)), Vec::new());
        for (position, new) in news.iter().enumerate() {
            let new_leaves = described(&self.merged(&Json::Null, new));
            let alike =
                olds.iter().enumerate().filter(|(_, old)| old["kind"] == new["kind"] && old["type"] == new["type"]);
            likenesses.extend(
                alike.map(|(old, _)| (old_leaves[old].symmetric_difference(&new_leaves).count(), position, old)),
            );
        }
        likenesses.sort();
        let (mut partners, mut taken) = (vec![None; news.len()], HashSet::new());
        for (_, position, old) in likenesses {
            if partners[position].is_none() && taken.insert(old) {
                partners[position] = Some(old);
            }
        }
        partners.into_iter().zip(news).collect()
    }

    fn learn(&mut self, name: &str, old: &Json, new: &Json) {
        let is_id = name == "id" || ["_id", "Id", "ID"].iter().any(|ending| name.ends_with(ending));
        match (old, new) {
            (Json::Object(old), Json::Object(new)) => {
                new.iter().for_each(|(name, member)| self.learn(name, old.get(name).unwrap_or(&Json::Null), member));
            }
            (Json::Array(old), Json::Array(new)) => {
                old.iter().zip(new).for_each(|(old, new)| self.learn(name, old, new))
            }
            (Json::Number(old), Json::Number(new)) => {
                // Seconds or milliseconds since 1970.
                let is_time =
                    [old, new].iter().all(|number| number.as_u64().is_some_and(|number| number > 1_500_000_000));
                if is_id || is_time && !self.written.contains(&new.to_string()) {
                    self.ids.insert((new.to_string(), old.to_string()));
                }
            }
            (Json::String(old), Json::String(new)) if tokens(old).count() == tokens(new).count() => {
                for (old, new) in tokens(old).zip(tokens(new)).map(|(old, new)| (old.as_str(), new.as_str())) {
                    if is_id
                        && [old, new].iter().all(|token| token.parse::<u64>().is_ok())
                        && !self.written.contains(new)
                    {
                        self.ids.insert((new.into(), old.into()));
                    }
                    if self.is_invented(old, new) {
                        self.replaced.entry(new.into()).or_insert(old.into());
                    }
                }
            }
            _ => {}
        }
    }

    fn is_invented(&self, old: &str, new: &str) -> bool {
        is_made_up(old) && is_made_up(new) && !self.written.contains(new)
            || self.ids.contains(&(new.into(), old.into()))
    }

    fn merged(&self, old: &Json, new: &Json) -> Json {
        match (old, new) {
            (_, Json::Object(members)) => {
                members.iter().map(|(name, member)| (name.clone(), self.merged(&old[name], member))).collect()
            }
            (_, Json::Array(items)) => {
                items.iter().enumerate().map(|(index, item)| self.merged(&old[index], item)).collect()
            }
            (Json::Number(one), Json::Number(other)) if self.ids.contains(&(other.to_string(), one.to_string())) => {
                old.clone()
            }
            (Json::String(one), Json::String(other)) if self.differ_by_invention(one, other) => old.clone(),
            (_, Json::String(text)) => {
                let replaced = |token: &str| {
                    self.replaced.get(token).filter(|_| is_made_up(token)).map_or(token, String::as_str).into()
                };
                with_tokens(text, replaced).into()
            }
            _ => new.clone(),
        }
    }

    fn differ_by_invention(&self, old: &str, new: &str) -> bool {
        let frame = |text| with_tokens(text, |_| "0".into());
        let mut pairs = tokens(old).zip(tokens(new)).map(|(old, new)| (old.as_str(), new.as_str()));
        frame(old) == frame(new) && pairs.all(|(old, new)| old == new || self.is_invented(old, new))
    }
}
