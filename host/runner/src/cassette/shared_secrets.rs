//! One operation's secret may turn up in another's replies, as when a list shows every object. So a cassette is redacted
//! once more as a whole. A command's processes, of all providers, tell each other their secrets only as digests.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use tfwasm_core::secrets::{SHORT, Secrets};
use tfwasm_model::Value;
use tfwasm_system::{digest, terraform};

use super::format::Record;

pub struct SharedSecrets {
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
    pub fn new(has_redacted_names: bool) -> SharedSecrets {
        SharedSecrets { known: BTreeSet::new(), shortest: if has_redacted_names { SHORT / 2 } else { SHORT } }
    }

    /// Gives a line for each that is new.
    pub fn learn(&mut self, secrets: &Secrets) -> String {
        let long_enough = secrets.learnt().into_iter().filter(|secret| secret.len() >= self.shortest);
        long_enough
            .filter(|secret| self.known.insert(secret.clone()))
            .map(|secret| format!("{} {} {}\n", secret.len(), sum(secret.as_bytes()), digest_of(&secret)))
            .collect()
    }

    /// Hides the secrets of this process, and of those that wrote the lines.
    pub fn redact(&self, records: Vec<Record>, digests: HashSet<&str>) -> Result<Vec<Record>> {
        if digests.is_empty() {
            return Ok(records);
        }
        let mut texts = BTreeSet::new();
        records.iter().for_each(|record| collect_texts(record, &mut texts));
        let of_others = digests.iter().filter_map(|line| occurrence(line, &texts)).map(String::from);
        let all: BTreeSet<String> = of_others.chain(self.known.iter().cloned()).collect();
        let secrets = Secrets::numbered_after(highest_placeholder(&serde_json::to_string(&records)?));
        all.into_iter().for_each(|secret| secrets.learn(&secret.into()));
        Ok(records.into_iter().map(|record| record.redacted(&secrets)).collect())
    }
}

fn highest_placeholder(text: &str) -> usize {
    let numbers = text.split("__secret_").skip(1).filter_map(|rest| rest.split('_').next()?.parse::<u16>().ok());
    numbers.max().unwrap_or_default().into()
}

fn collect_texts(record: &Record, texts: &mut BTreeSet<String>) {
    fn collect(value: &Value, texts: &mut BTreeSet<String>) {
        texts.extend(value.as_str().map(String::from));
        value.children().for_each(|child| collect(child, texts));
    }
    record.inputs.objects().into_iter().chain([&record.result.state]).for_each(|object| collect(object, texts));
    texts.extend(record.result.diagnostics.iter().map(|found| found.detail.clone()));
    for exchange in &record.exchanges {
        collect(&exchange.request, texts);
        let Some(answer) = &exchange.response else { continue };
        collect(&answer.json, texts);
        if let Ok(xml) = roxmltree::Document::parse(answer.text.trim_start()) {
            texts.extend(
                xml.descendants().filter(roxmltree::Node::is_text).filter_map(|node| Some(node.text()?.to_owned())),
            );
        }
    }
}
