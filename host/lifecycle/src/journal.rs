//! A killed run stores nothing. So each create leaves a note, from its first write until a later command shows that
//! Terraform has stored the object. Terraform shuts a provider down before it stores the state, so nothing earlier does.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tfwasm_core::import_id;
use tfwasm_model::Value;
use tfwasm_model::schema::Attribute;
use tfwasm_package::Route;
use tfwasm_system::digest::sha256;
use tfwasm_system::timing::blocking;
use tfwasm_system::unix::Access;
use tfwasm_system::{files, terraform};

const FORMAT: u32 = 2;

#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    #[serde(skip)]
    pub path: PathBuf,
    format: u32,
    #[serde(rename = "type")]
    pub type_name: String,
    /// False until the API has answered.
    pub exists: bool,
    pub identity: Value,
    pub remedy: String,
    /// Without this, the object is known not to be in the state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub returned: Option<Returned>,
}

/// The object was handed to Terraform, which has probably stored it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Returned {
    pub command: String,
    pub backend: String,
    /// A digest of the provider block.
    pub provider: String,
    /// Terraform got as far as shutting the provider down.
    pub was_shut_down: bool,
    pub import_id: Option<String>,
    /// A digest of each argument, by which a plan to create the same again is known.
    arguments: BTreeMap<String, String>,
}

/// The note of a create in progress. Its file's lock tells other processes that the create is still running.
pub(crate) struct Entry {
    path: PathBuf,
    file: File,
}

/// The default one keeps nothing.
#[derive(Default)]
pub struct Journal {
    folder: Option<PathBuf>,
    provider: Mutex<String>,
    earlier: Mutex<Earlier>,
    /// Those that this process has returned.
    returned: Mutex<Vec<Note>>,
}

/// The notes that other processes left.
#[derive(Default)]
struct Earlier {
    notes: HashMap<(String, Value), Vec<Note>>,
    /// For each type, the sets of attributes that its notes go by.
    identifying: HashMap<String, BTreeSet<Vec<String>>>,
}

impl Note {
    /// `known` holds no secret.
    fn new(route: &Route, known: &Value, identity: Value, exists: bool) -> Note {
        let remedy = import_id::remedy(&route.name, &route.schema, known);
        let type_name = route.name.clone();
        Note { path: PathBuf::new(), format: FORMAT, type_name, exists, identity, remedy, returned: None }
    }

    pub fn describes(&self, state: &Value) -> bool {
        self.identity.entries().iter().all(|(name, value)| state[name] == *value)
    }

    pub fn save(&self) -> Result<()> {
        files::replace_with(Access::Owner, &self.path, &serde_json::to_vec_pretty(self)?)
    }

    pub fn remove(&self) {
        // Another process of the command may have done so.
        let _ = std::fs::remove_file(&self.path);
    }

    fn read(path: PathBuf) -> Option<Note> {
        File::open(&path).ok()?.try_lock_shared().ok()?;
        Some(Note { path: path.clone(), ..files::parse_json(&files::read_text(&path).ok()?, FORMAT).ok()? })
    }
}

fn members(route: &Route, known: &Value, is_chosen: impl Fn(&String, &Attribute) -> bool) -> Value {
    let chosen = route.schema.attributes.iter().filter(|(name, attribute)| is_chosen(name, attribute));
    chosen.filter(|(name, _)| !known[name].is_empty()).map(|(name, _)| (name.clone(), known[name].clone())).collect()
}

fn keys(route: &Route, known: &Value) -> Value {
    members(route, known, |name, attribute| attribute.key || route.schema.natural_key.contains(name))
}

fn digests(config: &Value) -> BTreeMap<String, String> {
    let known = config.entries().iter().filter(|(_, value)| value.is_known() && !value.is_empty());
    known.map(|(name, value)| (name.clone(), sha256(value.to_string().as_bytes())[..8].into())).collect()
}

impl Entry {
    fn open(folder: &Path) -> Result<Entry> {
        std::fs::create_dir_all(folder)?;
        let path = folder.join(format!("{}.json", uuid::Uuid::new_v4()));
        let file = Access::Owner.options().write(true).create_new(true).open(&path)?;
        file.lock()?;
        Ok(Entry { path, file })
    }

    /// In one write, which a kill cannot cut in two.
    fn write(&mut self, note: &Note) -> Result<()> {
        let mut bytes = serde_json::to_vec_pretty(note)?;
        bytes.resize(bytes.len().max(self.file.metadata()?.len() as usize), b' ');
        self.file.rewind()?;
        Ok(self.file.write_all(&bytes)?)
    }

    /// Nothing came of the create.
    pub(crate) fn discard(self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

impl Journal {
    /// That of one provider in the current folder and workspace.
    pub fn of(provider: &str) -> Journal {
        let mut folder = files::data_folder().join("journal").join(provider);
        let workspace = terraform::workspace();
        if workspace != "default" {
            folder.push(format!(
                "workspace-{}",
                form_urlencoded::byte_serialize(workspace.as_bytes()).collect::<String>()
            ));
        }
        Journal { folder: Some(folder), ..Journal::default() }
    }

    fn save(&self, entry: &mut Option<Entry>, note: &Note) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let save = || match entry {
            Some(entry) => entry.write(note),
            None => entry.insert(Entry::open(folder)?).write(note),
        };
        blocking(save).with_context(|| format!("the journal in {} cannot be written", folder.display()))
    }

    /// Notes a create in progress. `known` holds no secret.
    pub(crate) fn write(&self, entry: &mut Option<Entry>, route: &Route, known: &Value, exists: bool) -> Result<()> {
        self.save(entry, &Note::new(route, known, keys(route, known), exists))
    }

    /// Notes that the object is on its way to Terraform. Neither value holds a secret.
    pub(crate) fn hand_over(&self, entry: Entry, route: &Route, state: &Value, config: &Value) -> Result<()> {
        // A name may be changed from elsewhere before the next command here.
        let lasting =
            members(route, state, |name, attribute| attribute.is_computed() && (attribute.key || name == "id"));
        let identity = if lasting.is_empty() { keys(route, state) } else { lasting };
        let returned = Returned {
            command: terraform::command_id().into(),
            backend: terraform::backend_id(),
            provider: self.provider.lock().clone(),
            was_shut_down: false,
            import_id: import_id::of(&route.schema, state),
            arguments: digests(config),
        };
        let note =
            Note { path: entry.path.clone(), returned: Some(returned), ..Note::new(route, state, identity, true) };
        self.save(&mut Some(entry), &note)?;
        self.returned.lock().push(note);
        Ok(())
    }

    /// Terraform is shutting the provider down, and so is likely to end well.
    pub fn shut_down(&self) -> Result<()> {
        for mut note in std::mem::take(&mut *self.returned.lock()) {
            note.returned.iter_mut().for_each(|returned| returned.was_shut_down = true);
            note.save()?;
        }
        Ok(())
    }

    /// Reads the notes that other processes left, once the provider block is known.
    pub fn open(&self, block: &Value) -> Vec<Note> {
        *self.provider.lock() = sha256(block.to_string().as_bytes());
        let paths = self.folder.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let mut notes: Vec<Note> = paths.filter_map(Note::read).collect();
        notes.sort_by(|one, other| (&one.type_name, &one.identity).cmp(&(&other.type_name, &other.identity)));
        let mut earlier = Earlier::default();
        // With nothing to go by, a note that is not certain ends with any object of its type.
        for note in notes.iter().filter(|note| note.returned.is_some() || !note.identity.is_empty()) {
            let names = note.identity.entries().keys().cloned().collect();
            earlier.identifying.entry(note.type_name.clone()).or_default().insert(names);
            earlier.notes.entry((note.type_name.clone(), note.identity.clone())).or_default().push(note.clone());
        }
        *self.earlier.lock() = earlier;
        notes
    }

    /// Whether the object was made through a provider block like this process's.
    pub fn is_same_provider(&self, returned: &Returned) -> bool {
        *self.provider.lock() == returned.provider
    }

    /// Ends the notes of an object that Terraform has.
    pub fn stored(&self, type_name: &str, state: &Value) {
        let Earlier { notes, identifying } = &mut *self.earlier.lock();
        for names in identifying.get(type_name).into_iter().flatten() {
            let identity = names.iter().map(|name| (name.clone(), state[name].clone())).collect();
            notes.remove(&(type_name.into(), identity)).iter().flatten().for_each(Note::remove);
        }
    }

    /// The returned objects that this configuration would make again. Each is given once.
    pub fn made_from(&self, type_name: &str, config: &Value) -> Vec<Note> {
        let mut earlier = self.earlier.lock();
        if !earlier.identifying.contains_key(type_name) {
            return Vec::new();
        }
        let wanted = digests(config);
        let mut found = Vec::new();
        for note in earlier.notes.values_mut().flatten().filter(|note| note.type_name == type_name) {
            let is_same = |returned: &mut Returned| {
                returned.was_shut_down
                    && wanted.iter().all(|(name, digest)| returned.arguments.get(name) == Some(digest))
            };
            if let Some(returned) = note.returned.take_if(is_same) {
                found.push(Note { returned: Some(returned), ..note.clone() });
            }
        }
        found
    }
}
