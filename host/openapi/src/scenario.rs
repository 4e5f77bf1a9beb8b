//! A type's scenario, from its mapping's samples and those of its parents.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;
use tfwasm_mapping::Mapping;
use tfwasm_system::digest::sha256;

use crate::samples::{UNIQUE, references};

const HEADER: &str = "# Written from the samples of the mappings. Once you edit it, it is left alone. ";

pub type Mappings = BTreeMap<String, Mapping>;

/// The types that a sample needs, each after those that it needs in turn. The last is its own.
pub fn needed<'a>(mappings: &'a Mappings, stem: &str) -> Result<Vec<&'a String>> {
    fn add<'a>(mappings: &'a Mappings, stem: &str, open: &[&str], found: &mut Vec<&'a String>) -> Result<()> {
        let (stem, mapping) =
            mappings.get_key_value(stem).with_context(|| format!("a sample refers to {stem}, which has no mapping"))?;
        ensure!(!open.contains(&stem.as_str()), "the samples of {} refer to each other", open.join(" and "));
        if !found.contains(&stem) {
            let changed = mapping.sample_update.values().filter(|_| open.is_empty());
            for (parent, _) in mapping.sample.values().chain(changed).flat_map(references) {
                add(mappings, parent, &[open, &[stem]].concat(), found)?;
            }
            found.push(stem);
        }
        Ok(())
    }
    let mut found = Vec::new();
    add(mappings, stem, &[], &mut found).map(|()| found)
}

struct Writer<'a> {
    provider: &'a str,
    unique: String,
}

impl Writer<'_> {
    fn text(&self, text: &str) -> String {
        let quoted = |text: &str| Json::from(text).to_string().replace("${", "$${").replace("%{", "%%{");
        let mut written = quoted(&text.replace(UNIQUE, &self.unique));
        for (stem, name) in references(&text.into()) {
            let (reference, expression) =
                (format!("${{{stem}.{name}}}"), format!("{}_{stem}.this.{name}", self.provider));
            if text == reference {
                return expression;
            }
            written = written.replace(&format!("${reference}"), &format!("${{{expression}}}"));
        }
        written
    }

    fn value(&self, value: &Json) -> String {
        match value {
            Json::String(text) => self.text(text),
            Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(|item| self.value(item))).join(", ")),
            Json::Object(members) => {
                let pairs = members.iter().map(|(key, member)| format!("{} = {}", self.text(key), self.value(member)));
                format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
            }
            other => other.to_string(),
        }
    }

    fn block(&self, mode: &str, stem: &str, arguments: BTreeMap<&str, String>) -> String {
        let width = arguments.keys().map(|name| name.len()).max().unwrap_or_default();
        let lines: String = arguments.iter().map(|(name, value)| format!("  {name:width$} = {value}\n")).collect();
        format!("\n{mode} \"{}_{stem}\" \"this\" {{\n{lines}}}\n", self.provider)
    }
}

/// `main.tf` and `scenario.toml`, by name.
pub fn files(provider: &str, mappings: &Mappings, stem: &str) -> Result<[(&'static str, String); 2]> {
    let mapping = mappings.get(stem).context("there is no such mapping")?;
    let mut config = format!(
        "terraform {{\n  required_providers {{\n    {provider} = {{ source = \"tfwasm.local/tfwasm/{provider}\" }}\n  }}\n}}\n"
    );
    let address = format!("{provider}_{stem}.this");
    let mut steps = String::from("format = 1\nprovider = \"../../tfwasm.toml\"\n\n[[step]]\nname = \"create\"\n");
    if !mapping.sample_update.is_empty() {
        config += "\nvariable \"updated\" { default = false }\n";
        steps += &format!(
            "\n[[step]]\nname = \"update\"\nvars = {{ updated = true }}\nchanges = {{ \"{address}\" = \"update\" }}\n"
        );
    }
    for other in needed(mappings, stem)? {
        // Letters alone, which nearly every rule for a name allows.
        let digest = sha256(format!("{stem} {other}").as_bytes());
        let writer = Writer {
            provider,
            unique: digest.chars().take(6).filter_map(|digit| char::from_digit(digit.to_digit(16)? + 10, 36)).collect(),
        };
        let sample = &mappings[other].sample;
        let mut arguments: BTreeMap<&str, String> =
            sample.iter().map(|(name, value)| (name.as_str(), writer.value(value))).collect();
        for (name, new) in mapping.sample_update.iter().filter(|_| other == stem) {
            let (old, is_collection, new) = (
                arguments.remove(name.as_str()).unwrap_or("null".into()),
                new.is_array() || new.is_object(),
                writer.value(new),
            );
            // The two sides of a condition must have one type.
            arguments.insert(
                name,
                if is_collection {
                    format!("[{old}, {new}][var.updated ? 1 : 0]")
                } else {
                    format!("var.updated ? {new} : {old}")
                },
            );
        }
        config += &writer.block("resource", other, arguments);
        if other == stem {
            let source = mapping.data_source();
            let keys = source.attributes.iter().filter(|(_, attribute)| attribute.is_argument());
            config += &writer.block(
                "data",
                stem,
                keys.map(|(name, _)| (name.as_str(), format!("{address}.{name}"))).collect(),
            );
        }
    }
    for form in mapping.resource().import {
        steps +=
            &format!("\n[[step]]\nname = \"import\"\nimport = {{ \"{address}\" = \"{}\" }}\n", form.replace("*}", "}"));
    }
    steps += "\n[[step]]\nname = \"destroy\"\ndestroy = true\n";
    Ok([("main.tf", config), ("scenario.toml", steps)]
        .map(|(name, text)| (name, format!("{HEADER}{:.8}\n{text}", sha256(text.as_bytes())))))
}

/// Whether a file is still as it was written.
pub fn is_untouched(text: &str) -> bool {
    let text = text.replace("\r\n", "\n");
    let parts = text.strip_prefix(HEADER).and_then(|rest| rest.split_once('\n'));
    parts.is_some_and(|(digest, rest)| !digest.is_empty() && sha256(rest.as_bytes()).starts_with(digest))
}
