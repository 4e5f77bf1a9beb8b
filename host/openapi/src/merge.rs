//! Brings what a newer document changes into a file, and keeps what people and `learn` have changed there.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value as Json;

use crate::document::entries;
use crate::edit::MappingFile;

/// A line's own table is as deep as it goes.
const DEPTH: usize = 3;

/// `base` is what the earlier document gave. Gives a line for each change.
pub fn merge(file: &mut MappingFile, base: &MappingFile, new: &MappingFile) -> Result<Vec<String>> {
    let (own, mut changes) = (file.json()?, Vec::new());
    merge_at(file, &[], [&base.json()?, &own, &new.json()?], &mut changes);
    Ok(changes)
}

fn merge_at(file: &mut MappingFile, path: &[&str], [base, own, new]: [&Json; 3], changes: &mut Vec<String>) {
    let shown = path.join(".");
    if base == new || own == new {
        return;
    }
    let is_table = |json: &Json| json.is_object() || json.is_null() && matches!(path, ["sample" | "sample_update"]);
    if [base, own, new].into_iter().all(is_table) && path.len() < DEPTH {
        for key in BTreeSet::from_iter(entries(base).chain(entries(new)).map(|(key, _)| key.as_str())) {
            merge_at(file, &[path, &[key]].concat(), [&base[key], &own[key], &new[key]], changes);
        }
    } else if own == base {
        file.set(path, new);
        let verb = if base.is_null() {
            "added"
        } else if new.is_null() {
            "removed"
        } else {
            "changed"
        };
        changes.push(format!("{verb} {shown}"));
    } else {
        let theirs = if new.is_null() { "no longer has it".into() } else { format!("now gives {new}") };
        changes.push(format!("kept your {shown}, though the document {theirs}"));
    }
}
