//! One operation's secret may turn up in another's replies, as when a list shows every object. So a cassette is redacted
//! once more as a whole. A command's processes tell each other their secrets only as digests.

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

impl SharedSecrets {
    pub fn new(has_redacted_names: bool) -> SharedSecrets {
        SharedSecrets { known: BTreeSet::new(), shortest: if has_redacted_names { SHORT / 2 } else { SHORT } }
    }

    /// Gives a line for each that is new.
    pub fn learn(&mut self, secrets: &Secrets) -> String {
        let long_enough = secrets.learnt().into_iter().filter(|secret| secret.len() >= self.shortest);
        long_enough.filter(|secret| self.known.insert(secret.clone())).map(|secret| digest_of(&secret) + "\n").collect()
    }

    /// Hides this process's secrets wherever they are, and the others' where they are a whole value.
    pub fn redact(&self, records: Vec<Record>, digests: HashSet<&str>) -> Result<Vec<Record>> {
        if digests.is_empty() {
            return Ok(records);
        }
        let mut texts = BTreeSet::new();
        records.iter().for_each(|record| collect_texts(record, &mut texts));
        let of_others =
            texts.into_iter().filter(|text| text.len() >= self.shortest && digests.contains(&*digest_of(text)));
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
