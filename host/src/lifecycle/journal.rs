//! A killed process returns nothing, so each create leaves a file until its result has been returned.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tfwasm_model::Value;

use super::import_id;
use crate::diagnostic::Diagnostic;
use crate::package::Route;
use crate::{files, log};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Note {
    format: u32,
    #[serde(rename = "type")]
    type_name: String,
    /// False until the API has answered.
    exists: bool,
    identity: Value,
    remedy: String,
}

/// An open file whose lock tells other processes that its create is still running.
pub struct Entry {
    path: PathBuf,
    file: File,
}

impl Entry {
    pub fn close(self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

pub struct Journal {
    folder: Option<PathBuf>,
    left_over: Mutex<Vec<(PathBuf, Note)>>,
}

impl Journal {
    pub fn new(folder: Option<PathBuf>) -> Journal {
        Journal { folder, left_over: Mutex::default() }
    }

    /// A folder that cannot be written is no reason to refuse the create.
    pub fn write(&self, entry: &mut Option<Entry>, route: &Route, known: &Value, exists: bool) {
        let Some(folder) = &self.folder else { return };
        let identifies = |name: &String| {
            route.schema.natural_key.contains(name)
                || route.schema.attributes.get(name).is_some_and(|attribute| attribute.key)
        };
        let identity = known
            .entries()
            .iter()
            .filter(|(name, value)| identifies(name) && !value.is_empty())
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        let note = Note {
            format: FORMAT,
            type_name: route.name.clone(),
            exists,
            identity,
            remedy: import_id::remedy(route, known),
        };
        let mut write = || -> anyhow::Result<()> {
            let Entry { file, .. } = match entry {
                Some(entry) => entry,
                None => {
                    std::fs::create_dir_all(folder)?;
                    let path = folder.join(format!("{}.json", uuid::Uuid::new_v4()));
                    let file = File::create_new(&path)?;
                    file.lock()?;
                    entry.insert(Entry { path, file })
                }
            };
            let bytes = serde_json::to_vec_pretty(&note)?;
            file.rewind()?;
            file.write_all(&bytes)?;
            Ok(file.set_len(bytes.len() as u64)?)
        };
        if let Err(cause) = write() {
            log::error(&format!("cannot write to the journal in {}: {cause:#}", folder.display()));
        }
    }

    /// One warning for each create that ended without a result.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let paths = self.folder.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let abandoned = paths.filter(|path| File::open(path).is_ok_and(|file| file.try_lock_shared().is_ok()));
        let notes: Vec<(PathBuf, Note)> = abandoned
            .filter_map(|path| Some((path.clone(), files::parse_json(&files::read_text(&path).ok()?, FORMAT).ok()?)))
            .collect();
        let warning = |((path, note), number): (&(PathBuf, Note), usize)| {
            let object =
                if note.identity.is_empty() { "an object".into() } else { format!("the object {}", note.identity) };
            let fate = if note.exists { "had created" } else { "may have created" };
            let detail = format!(
                "An earlier run {fate} {object} when it ended, and it is not in the state. Delete it, or {}\n\nThis warning ends when {}you remove {}.",
                note.remedy,
                if note.identity.is_empty() { "" } else { "it is imported, or when " },
                path.display()
            );
            // Terraform shows only one of the warnings that share a summary.
            let summary = format!("A {} was left behind ({number} of {})", note.type_name, notes.len());
            Diagnostic::warning(summary, crate::text::printable(&detail, 4000))
        };
        let warnings = notes.iter().zip(1..).map(warning).collect();
        *self.left_over.lock() = notes;
        warnings
    }

    /// Forgets a left-over object that has reached the state after all.
    pub fn found(&self, type_name: &str, state: &Value) {
        self.left_over.lock().retain(|(path, note)| {
            let is_it = note.type_name == type_name
                && !note.identity.is_empty()
                && note.identity.entries().iter().all(|(name, value)| state[name] == *value);
            !(is_it && std::fs::remove_file(path).is_ok())
        });
    }
}
