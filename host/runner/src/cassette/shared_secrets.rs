//! One operation's secret may turn up in another's replies, as when a list shows every object. So a cassette is redacted
//! once more as a whole. A command's processes, of all providers, tell each other their secrets only as digests.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use base64::prelude::*;
use serde::Serialize;
use serde_json::Value;
use tfwasm_core::operation::Kind;
use tfwasm_core::secrets::{SHORT, Secrets};
use tfwasm_system::{digest, terraform};

use super::format::Record;

pub struct SharedSecrets {
    provider: String,
    known: BTreeSet<String>,
    /// A shorter one is likelier an ordinary word of another object than the same secret.
    shortest: usize,
}

fn digest_of(text: &str) -> String {
    digest::sha256(format!("{} {text}", terraform::command_id()).as_bytes())
}

/// Spares most places in a text the cost of a digest.
fn sum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum.wrapping_add(*byte))
}

/// The secret of a line, if any of the texts holds it.
fn occurrence<'a>(line: &'a str, texts: &'a BTreeSet<String>) -> Option<&'a str> {
    let [length, expected, digest] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
    let (length, expected): (usize, u8) = (length.parse().ok()?, expected.parse().ok()?);
    texts.iter().find_map(|text| {
        let (bytes, mut running) = (text.as_bytes(), sum(text.as_bytes().get(..length)?));
        (0..=bytes.len() - length).find_map(|start| {
            let is_likely = running == expected;
            running =
                running.wrapping_sub(bytes[start]).wrapping_add(bytes.get(start + length).copied().unwrap_or_default());
            text.get(start..start + length).filter(|part| is_likely && digest_of(part) == digest)
        })
    })
}

impl SharedSecrets {
    pub fn new(provider: &str, has_redacted_names: bool) -> SharedSecrets {
        let shortest = if has_redacted_names { SHORT / 2 } else { SHORT };
        SharedSecrets { provider: provider.into(), known: BTreeSet::new(), shortest }
    }

    /// Gives a line for each that is new.
    pub fn learn(&mut self, secrets: &Secrets) -> String {
        let long_enough = secrets.learnt().into_iter().filter(|secret| secret.len() >= self.shortest);
        long_enough
            .filter(|secret| self.known.insert(secret.clone()))
            .map(|secret| format!("{} {} {}\n", secret.len(), sum(secret.as_bytes()), digest_of(&secret)))
            .collect()
    }

    /// Hides the secrets of this process, and of those that wrote the lines. Gives further lines for later processes.
    pub fn redact(&self, records: Vec<Record>, lines: HashSet<&str>) -> Result<(Vec<Record>, String)> {
        let (mut texts, mut new_lines) = (BTreeSet::new(), String::new());
        if lines.is_empty() {
            return Ok((records, new_lines));
        }
        for record in &records {
            let record = serde_json::to_value(record)?;
            collect_texts(&record, &mut texts);
            collect_numbers(&record, &mut texts);
        }
        let of_others = lines.iter().filter_map(|line| occurrence(line, &texts)).map(String::from);
        let mut all: BTreeSet<String> = of_others.chain(self.known.iter().cloned()).collect();
        // A placeholder matches anything. An id needs a name that matches only itself, and is the same in every record.
        let mut names: HashMap<String, String> = lines
            .iter()
            .filter_map(|line| line.strip_prefix(&self.provider)?.strip_prefix(':')?.split_once('='))
            .map(|(digest, name)| (digest.into(), name.into()))
            .collect();
        for record in &records {
            for id in new_ids(record, &all)? {
                let name = format!("__hidden_id_{}__", names.len() + 1);
                if let Entry::Vacant(place) = names.entry(digest_of(&id)) {
                    new_lines += &format!("{}:{}={name}\n", self.provider, place.key());
                    place.insert(name);
                }
            }
        }
        let renamed: Vec<_> = all.iter().filter_map(|id| Some((id.clone(), names.remove(&digest_of(id))?))).collect();
        renamed.iter().for_each(|(id, _)| _ = all.remove(id));
        let secrets = Secrets::numbered_after(highest_placeholder(&serde_json::to_string(&records)?)).renaming(renamed);
        all.into_iter().for_each(|secret| secrets.learn(&secret.into()));
        Ok((records.into_iter().map(|record| record.redacted(&secrets)).collect(), new_lines))
    }
}

/// The secrets that hold an id which the API chose in this create. No configuration can have those but by reference.
fn new_ids(record: &Record, secrets: &BTreeSet<String>) -> Result<BTreeSet<String>> {
    let Some(id) = record.result.state["id"].as_str().filter(|_| record.kind == Kind::Create) else {
        return Ok(BTreeSet::new());
    };
    let has_id = |texts: &BTreeSet<String>| texts.iter().any(|text| text.contains(id));
    let (results, mut answered) = (texts_of(&record.result.state)?, BTreeSet::new());
    let mut was_given = has_id(&texts_of(&record.inputs)?);
    for exchange in &record.exchanges {
        was_given |= has_id(&texts_of(&exchange.request)?) && !has_id(&answered);
        answered.extend(texts_of(&exchange.response)?);
    }
    // A plugin makes the others again in a replay, also one that the API gave as a number.
    let is_new = |text: &String| !was_given && text.contains(id) && (record.native || answered.contains(text));
    Ok(results.into_iter().filter(|text| secrets.contains(text) && is_new(text)).collect())
}

fn texts_of(part: &impl Serialize) -> Result<BTreeSet<String>> {
    let mut texts = BTreeSet::new();
    collect_texts(&serde_json::to_value(part)?, &mut texts);
    Ok(texts)
}

fn highest_placeholder(text: &str) -> usize {
    let numbers = text.split("__secret_").skip(1).filter_map(|rest| rest.split('_').next()?.parse::<u16>().ok());
    numbers.max().unwrap_or_default().into()
}

/// Every string of a record, with those inside XML and binary bodies.
fn collect_texts(value: &Value, texts: &mut BTreeSet<String>) {
    match value {
        Value::String(text) => match roxmltree::Document::parse(text.trim_start()) {
            Ok(xml) => {
                for node in xml.descendants() {
                    texts.extend(
                        node.attributes().map(|attribute| attribute.value()).chain(node.text()).map(String::from),
                    );
                }
            }
            Err(_) => _ = texts.insert(text.clone()),
        },
        Value::Array(items) => items.iter().for_each(|item| collect_texts(item, texts)),
        Value::Object(members) => {
            let binary = value["base64"].as_str().and_then(|packed| BASE64_STANDARD.decode(packed).ok());
            texts.extend(binary.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()));
            members.values().for_each(|member| collect_texts(member, texts));
        }
        _ => {}
    }
}

fn collect_numbers(value: &Value, texts: &mut BTreeSet<String>) {
    match value {
        Value::Number(number) => _ = texts.insert(number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| collect_numbers(item, texts)),
        Value::Object(members) => members.values().for_each(|member| collect_numbers(member, texts)),
        _ => {}
    }
}
