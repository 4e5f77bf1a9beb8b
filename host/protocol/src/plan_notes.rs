//! What an apply knows of its plan. Terraform keeps a plan's private bytes in the plan file, but hands them to an apply
//! only for some deletes. So they are read from that file, or within one command, from a file in the data folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use parking_lot::Mutex;
use tfwasm_system::timing::blocking;
use tfwasm_system::unix::Access;
use tfwasm_system::{files, log, terraform};

use crate::private::{self, Marks};

pub struct PlanNotes {
    provider: String,
    /// Its first line names the last command that planned here, and each other is the marks of one resource.
    file: PathBuf,
    earlier: OnceLock<Earlier>,
    written: Mutex<Written>,
}

/// What had been planned before this process began.
#[derive(Default)]
pub struct Earlier {
    /// The command is `apply FILE`.
    pub is_saved_plan: bool,
    /// The digests of the overrides that were in force. Empty if there were none.
    pub overrides: BTreeSet<String>,
    pub notes: Arc<BTreeMap<String, String>>,
}

#[derive(Default)]
struct Written {
    has_planned: bool,
    keys: BTreeSet<String>,
}

fn read_saved(plan: &Path) -> Result<Vec<Marks>> {
    let mut bytes = Vec::new();
    zip::ZipArchive::new(File::open(plan)?)?.by_name("tfplan")?.read_to_end(&mut bytes)?;
    Ok(private::marks_in(&bytes))
}

impl PlanNotes {
    pub fn new(provider: &str) -> PlanNotes {
        let file = files::data_folder().join("plans").join(provider);
        PlanNotes { provider: provider.into(), file, earlier: OnceLock::new(), written: Mutex::default() }
    }

    pub fn earlier(&self) -> &Earlier {
        self.earlier.get_or_init(|| self.load())
    }

    fn load(&self) -> Earlier {
        let saved = terraform::saved_plan();
        let text = files::read_text(&self.file).unwrap_or_default();
        let last = || text.lines().skip(1).filter_map(|line| serde_json::from_str(line).ok());
        let all: Vec<Marks> = match saved.as_deref().map(read_saved) {
            Some(Ok(marks)) => marks,
            // It is encrypted, say. The last plan here may be another, so it vouches for nothing but the overrides.
            Some(Err(_)) => last().map(|marks| Marks { notes: BTreeMap::new(), ..marks }).collect(),
            None if text.lines().next() == Some(terraform::command_id()) => last().collect(),
            None => Vec::new(),
        };
        let (mut overrides, mut notes) = (BTreeSet::new(), BTreeMap::new());
        for marks in all.into_iter().filter(|marks| marks.provider == self.provider) {
            overrides.extend(Some(marks.overrides).filter(|digest| !digest.is_empty()));
            for (key, note) in marks.notes {
                match note {
                    Some(note) => notes.insert(key, note),
                    None => notes.remove(&key),
                };
            }
        }
        Earlier { is_saved_plan: saved.is_some(), overrides, notes: Arc::new(notes) }
    }

    /// Keeps one resource's marks for this command's apply, less the removal of notes that nobody has set.
    pub fn add(&self, marks: &mut Marks) {
        let (earlier, mut written) = (self.earlier(), self.written.lock());
        marks.notes.retain(|key, note| note.is_some() || written.keys.contains(key) || earlier.notes.contains_key(key));
        written.keys.extend(marks.notes.keys().cloned());
        let is_first = !std::mem::replace(&mut written.has_planned, true);
        let is_news = !marks.notes.is_empty() || is_first && (!marks.overrides.is_empty() || self.file.exists());
        drop(written);
        if is_news && !earlier.is_saved_plan {
            let appended = blocking(|| self.append(marks));
            appended.unwrap_or_else(|cause| log::error(&format!("cannot write {}: {cause:#}", self.file.display())));
        }
    }

    fn append(&self, marks: &Marks) -> Result<()> {
        std::fs::create_dir_all(self.file.parent().unwrap_or(&self.file))?;
        let mut file = Access::Owner.options().read(true).append(true).create(true).open(&self.file)?;
        file.lock()?;
        let (header, mut found) = (format!("{}\n", terraform::command_id()), String::new());
        (&file).take(header.len() as u64).read_to_string(&mut found)?;
        if found != header {
            file.set_len(0)?;
            file.write_all(header.as_bytes())?;
        }
        Ok(file.write_all(&[serde_json::to_vec(marks)?, vec![b'\n']].concat())?)
    }
}
