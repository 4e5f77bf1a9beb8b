//! What reads back otherwise than it was sent, and the options that explain it.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};
use tfwasm_core::plan::compare::{lacking, satisfies};
use tfwasm_mapping::{Collection, Leaf, Member, pointer};
use tfwasm_model::Value;
use tfwasm_model::schema::{Attribute, Attributes, Equivalence, Nesting};
use tfwasm_openapi::is_secret;
use tfwasm_system::timing::pause;

use crate::Learner;
use crate::objects::Object;

/// A read may lag behind its write, which must not be taken for a dropped argument.
const WAITS: [u64; 2] = [150, 600];
const CORRECTIONS: usize = 20;

pub struct Difference {
    /// Dotted, with no indexes.
    pub path: String,
    pub sent: Value,
    pub found: Value,
    attribute: Attribute,
}

impl Difference {
    pub fn top(&self) -> &str {
        self.path.split('.').next().unwrap_or_default()
    }
}

impl std::fmt::Display for Difference {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.attribute.sensitive {
            true => write!(out, "`{}` does not read back as it was sent", self.path),
            false => write!(out, "`{}` was sent as {} and reads back as {}", self.path, self.sent, self.found),
        }
    }
}

/// What is left unset inside an object is the API's to choose.
fn stated(attribute: &Attribute, value: &Value) -> Value {
    let Some(nested) = &attribute.nested else { return value.clone() };
    tfwasm_core::nested::map_elements(nested, value, |_, element| {
        let member = |(name, inner): (&String, &Attribute)| {
            let is_open = !inner.is_returned() || element[name].is_null() && inner.is_computed();
            (name.clone(), if is_open { Value::Unknown } else { stated(inner, &element[name]) })
        };
        nested.attributes.iter().map(member).collect()
    })
}

fn collect(attributes: &Attributes, prefix: &str, config: &Value, state: &Value, found: &mut Vec<Difference>) {
    for (name, attribute) in
        attributes.iter().filter(|(name, attribute)| attribute.is_returned() && !config[*name].is_null())
    {
        let (path, sent, now) = (format!("{prefix}{name}"), stated(attribute, &config[name]), &state[name]);
        if satisfies(attribute, &sent, now) {
            continue;
        }
        let unordered = Attribute { equivalence: vec![Equivalence::Unordered], ..attribute.clone() };
        let before = found.len();
        match &attribute.nested {
            Some(nested) if nested.nesting == Nesting::Single && !now.is_null() => {
                collect(&nested.attributes, &format!("{path}."), &config[name], now, found);
            }
            Some(nested) if sent.children().count() == now.children().count() && !satisfies(&unordered, &sent, now) => {
                let pairs = config[name].children().zip(now.children());
                pairs.for_each(|(sent, now)| collect(&nested.attributes, &format!("{path}."), sent, now, found));
            }
            _ => {}
        }
        if found.len() == before {
            found.push(Difference { path, sent, found: now.clone(), attribute: attribute.clone() });
        }
    }
}

fn texts(value: &Value) -> Vec<&str> {
    value.as_str().into_iter().chain(value.children().flat_map(texts)).collect()
}

fn is_hidden(value: &Value) -> bool {
    value.is_empty()
        || value.as_str().is_some_and(|text| text.contains("***") || text.to_lowercase().contains("redacted"))
}

fn json_holds(sent: &Json, found: &Json) -> bool {
    match (sent, found) {
        (Json::Object(sent), Json::Object(found)) => {
            sent.iter().all(|(key, item)| found.get(key).is_some_and(|other| json_holds(item, other)))
        }
        (Json::Array(sent), Json::Array(found)) => {
            sent.len() == found.len() && sent.iter().zip(found).all(|(one, other)| json_holds(one, other))
        }
        _ => sent == found,
    }
}

/// The pointer at which a reply has this very text.
pub fn place_of(sought: &str, json: &Json, depth: usize) -> Option<String> {
    let members = json.as_object().into_iter().flatten();
    let own = members.clone().find(|(_, member)| member.as_str() == Some(sought)).map(|(name, _)| pointer::of(name));
    own.or_else(|| {
        members
            .into_iter()
            .find_map(|(name, member)| Some(pointer::of(name) + &place_of(sought, member, depth.checked_sub(1)?)?))
    })
}

/// The options under which the two mean the same. None of them would hide an argument that had no effect.
fn explanation(
    member: Member,
    Difference { sent, found, attribute, .. }: &Difference,
    object: &Object,
) -> Option<Vec<(&'static str, Json)>> {
    let (field, known) = (member.field, &member.field.options.equivalence);
    let with = |more: &[Equivalence]| {
        Vec::from_iter(known.iter().chain(more.iter().filter(|rule| !known.contains(rule))).copied())
    };
    let is_list = field.shape.collection == Some(Collection::List);
    let spellings =
        [Equivalence::Case, Equivalence::Trimmed, Equivalence::Cidr, Equivalence::Duration, Equivalence::Json];
    let alone = spellings.iter().map(|rule| vec![*rule]);
    let reordered =
        [vec![Equivalence::Unordered], vec![Equivalence::Case, Equivalence::Unordered]].into_iter().filter(|_| is_list);
    let holds =
        |more: &Vec<Equivalence>| satisfies(&Attribute { equivalence: with(more), ..attribute.clone() }, sent, found);
    if let Some(more) = alone.chain(reordered).find(holds) {
        return Some(vec![("equivalence", json!(with(&more)))]);
    }
    let pairs: Vec<(&str, &str)> = texts(sent).into_iter().zip(texts(found)).collect();
    if field.shape.leaf == Leaf::String && !pairs.is_empty() && texts(sent).len() == texts(found).len() {
        let is_edge = |character: char| "#./@".contains(character);
        let edges = |text: &str| text.replace(text.trim_matches(is_edge), "");
        if pairs.iter().all(|(one, other)| {
            !one.trim_matches(is_edge).is_empty()
                && one.trim_matches(is_edge).eq_ignore_ascii_case(other.trim_matches(is_edge))
        }) {
            let trimmed: std::collections::BTreeSet<char> = pairs
                .iter()
                .flat_map(|(one, other)| (edges(one) + &edges(other) + &field.trim).chars().collect::<Vec<_>>())
                .collect();
            let differs_in_case =
                pairs.iter().any(|(one, other)| one.trim_matches(is_edge) != other.trim_matches(is_edge));
            let rules =
                Some(with(if differs_in_case { &[Equivalence::Case] } else { &[] })).filter(|rules| !rules.is_empty());
            return Some(vec![("trim", json!(String::from_iter(trimmed))), ("equivalence", json!(rules))]);
        }
        let instant = |text: &str| text.parse::<jiff::Timestamp>().ok();
        if pairs.iter().all(|(one, other)| instant(one).is_some() && instant(one) == instant(other)) {
            return Some(vec![("time", json!(true))]);
        }
    }
    if field.shape.collection == Some(Collection::Map) {
        let missing: Vec<&String> = sent.entries().keys().filter(|key| sent[*key] != found[*key]).collect();
        if missing.is_empty() {
            return Some(vec![("adds", json!(true))]);
        }
        if missing.iter().all(|key| is_secret(key) && is_hidden(&found[*key])) {
            let keys = Vec::from_iter(field.unreturned_keys.iter().chain(missing));
            return Some(vec![("unreturned_keys", json!(keys)), ("sensitive", json!(true))]);
        }
    } else if field.shape.collection.is_some() && !sent.is_empty() && found.items().len() > sent.items().len() {
        let one = |item: &Value| Value::List(vec![item.clone()]);
        let has = |item: &Value| found.items().iter().any(|other| satisfies(attribute, &one(item), &one(other)));
        if if attribute.nested.is_some() {
            sent.items().iter().all(has)
        } else {
            lacking(attribute, sent.items(), found.items()).is_empty()
        } {
            return Some(vec![
                ("adds", json!(true)),
                ("equivalence", json!(is_list.then(|| with(&[Equivalence::Unordered])))),
            ]);
        }
    }
    let parsed = |value: &Value| serde_json::from_str::<Json>(value.as_str()?).ok().filter(|json| *json != json!({}));
    if field.shape.leaf == Leaf::Json
        && parsed(sent).zip(parsed(found)).is_some_and(|(sent, found)| json_holds(&sent, &found))
    {
        return Some(vec![("adds", json!(true))]);
    }
    let marked =
        sent.as_str().filter(|text| text.contains(&object.unique) && member.name == member.path && found.is_empty());
    let is_alone =
        |text: &&str| object.config.entries().values().filter(|value| value.as_str() == Some(text)).count() == 1;
    if let Some(place) = marked.filter(is_alone).and_then(|text| place_of(text, &object.raw, 2)) {
        return Some(vec![("read", json!(place))]);
    }
    let mode = if field.options.is_computed() { Json::Null } else { json!(field.options.mode) };
    ((is_secret(member.name) || field.options.sensitive) && is_hidden(found))
        .then(|| vec![("unreturned", json!(true)), ("sensitive", json!(true)), ("mode", mode)])
}

impl Learner {
    fn differences(&self, object: &Object) -> Vec<Difference> {
        let mut found = Vec::new();
        let (config, state) = (self.typed(&object.stem, &object.config), self.typed(&object.stem, &object.state));
        collect(&self.mapping().resource().attributes, "", &config, &state, &mut found);
        found
    }

    /// Reads as the host does after a write: with what was sent as what is expected.
    async fn read_back(&self, object: &mut Object) -> Result<()> {
        let keys = self.mapping().keys().join(" ");
        let sent = object
            .config
            .entries()
            .iter()
            .filter(|(name, value)| !value.is_null() && !keys.split(' ').any(|key| key == *name));
        let attributes = self.mapping().resource().attributes;
        for (name, value) in sent
            .filter(|(name, _)| attributes.contains_key(*name))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect::<Vec<_>>()
        {
            object.state.set(&name, value);
        }
        ensure!(self.read(object).await?, "it has gone");
        Ok(())
    }

    /// Corrects the mapping for each difference that has an explanation, and gives the others.
    pub(crate) async fn reconcile(&mut self, object: &mut Object) -> Result<Vec<Difference>> {
        let mut waits = WAITS.into_iter();
        for _ in 0..CORRECTIONS {
            let (mapping, before) = (self.mapping(), self.file()?.json()?);
            let differences = self.differences(object);
            let explained = differences.iter().find_map(|difference| {
                let options = explanation(mapping.member(&difference.path)?, difference, object)?;
                options
                    .iter()
                    .any(|(option, value)| before["attributes"][&difference.path][option] != *value)
                    .then_some((difference, options))
            });
            match (explained, differences.is_empty()) {
                (Some((difference, options)), _) => {
                    self.correct_attribute(&difference.path, &options, format!("{difference}.")).await?
                }
                (None, true) => return Ok(differences),
                (None, false) => match waits.next() {
                    Some(wait) => pause(Duration::from_millis(wait)).await,
                    None => return Ok(differences),
                },
            }
            self.read_back(object).await?;
        }
        Ok(self.differences(object))
    }
}
