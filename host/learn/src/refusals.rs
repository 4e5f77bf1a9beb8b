//! From the words of a refusal to the next samples worth trying.

use serde_json::Value as Json;
use tfwasm_mapping::{Collection, Leaf, Mapping, Member};
use tfwasm_model::schema::Attribute;
use tfwasm_openapi::samples::{self, Others};

use crate::Sample;

/// Of one argument.
const VALUES: usize = 6;

/// One argument with another value, or with none.
pub type Amendment = (String, Json);

fn plain(text: &str) -> String {
    text.to_lowercase().replace(|character: char| !character.is_ascii_alphanumeric(), "")
}

/// Without the names of a JSON body's usual members, which may also be those of arguments.
fn words(refusal: &str) -> Vec<String> {
    fn texts(json: &Json) -> String {
        match json {
            Json::Object(members) => {
                let is_frame = |name: &str| {
                    ["url", "documentation_url", "traceID", "request_id", "path", "timestamp", "input"].contains(&name)
                };
                let said = members.iter().filter(|(name, _)| !is_frame(name));
                said.map(|(name, member)| {
                    format!(
                        "{} {} ",
                        if ["type", "title", "status", "message", "code"].contains(&name.as_str()) { "" } else { name },
                        texts(member)
                    )
                })
                .collect()
            }
            Json::Array(items) => items.iter().map(|item| texts(item) + " ").collect(),
            Json::String(text) => text.clone(),
            _ => String::new(),
        }
    }
    let text = serde_json::from_str(refusal).map_or_else(|_| refusal.into(), |json| texts(&json));
    text.split(|character: char| !character.is_ascii_alphanumeric() && !"_-".contains(character))
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

fn is_named(member: Member, words: &[String]) -> bool {
    let names = [plain(member.name), plain(&member.sent_at())];
    (1..=3).flat_map(|length| words.windows(length)).any(|run| names.contains(&plain(&run.concat())))
}

/// The values that a refusal offers in quotes, or lists after "one of".
fn offered(refusal: &str) -> Vec<String> {
    let text = refusal.replace("\\\"", "'").replace('`', "'");
    let quoted = text.split('\'').skip(1).step_by(2).map(String::from);
    let listed = text
        .split_once("one of")
        .map(|(_, rest)| words(rest.split(['"', '.']).next().unwrap_or_default()))
        .unwrap_or_default();
    let is_word = |text: &String| {
        (1..40).contains(&text.len())
            && !text.contains([' ', '$', '"'])
            && !text.to_lowercase().contains("tfwasm")
            && text != "or"
    };
    listed.into_iter().chain(quoted).filter(is_word).collect()
}

/// A map that has, or varies, each key that the refusal may be about.
fn maps(current: &Json, words: &[String]) -> Vec<Json> {
    let mut own = current.as_object().cloned().unwrap_or_default();
    own.retain(|key, _| !key.starts_with("tfwasm"));
    let with = |key: &String| {
        let mut map = own.clone();
        map.entry(key).or_insert(samples::texts(key, &Attribute::default(), None).into_iter().next()?.into());
        Some(Json::Object(map))
    };
    words.iter().rev().take(2).filter(|key| !own.contains_key(*key)).filter_map(with).collect()
}

/// The likeliest first.
pub fn amendments(mapping: &Mapping, stem: &str, others: &Others, sample: &Sample, refusal: &str) -> Vec<Amendment> {
    let words = words(refusal);
    let is_free = |member: &Member| {
        member.field.options.is_argument()
            && sample.get(member.name).is_none_or(|value| samples::references(value).is_empty())
    };
    let (mut named, mut rest): (Vec<Member>, Vec<Member>) =
        mapping.members("").filter(is_free).partition(|member| is_named(*member, &words));
    named.sort_by_key(|member| sample.contains_key(member.name));
    let values = |member: Member| {
        let current = sample.get(member.name).unwrap_or(&Json::Null);
        let mut found = Vec::from_iter(samples::reference(mapping, member, stem, others));
        if member.field.shape.leaf == Leaf::String {
            let fits = |text: &String| {
                tfwasm_core::plan::check_text(&member.field.options, text).is_ok() && plain(text) != plain(member.name)
            };
            match member.field.shape.collection {
                Some(Collection::Map) => found.extend(maps(current, &words)),
                Some(_) => {
                    found.extend(offered(refusal).into_iter().filter(fits).take(2).map(|text| Json::from(vec![text])))
                }
                None => found.extend(offered(refusal).into_iter().filter(fits).take(2).map(Json::from)),
            }
        }
        found.extend(samples::candidates(mapping, member).into_iter().take(VALUES));
        found.retain(|value| value != current);
        found.into_iter().map(|value| (member.name.to_owned(), value)).collect::<Vec<_>>()
    };
    let mut all: Vec<Amendment> = named.iter().flat_map(|member| values(*member)).collect();
    let may_go = |member: &&Member| {
        sample.contains_key(member.name) && member.field.options.mode != tfwasm_model::schema::Mode::Required
    };
    all.extend(named.iter().filter(may_go).map(|member| (member.name.into(), Json::Null)));
    // The refusal may name nothing. Each argument that is set is varied first, and then each other is added.
    rest.sort_by_key(|member| !sample.contains_key(member.name));
    rest.retain(|member| !member.field.after_create && member.field.shape.leaf != Leaf::Bool);
    for member in rest {
        all.extend(values(member).into_iter().take(if sample.contains_key(member.name) { VALUES } else { 1 }));
    }
    all
}
