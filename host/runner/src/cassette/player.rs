//! Hands out a cassette's operations, each once across all of a command's processes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::operation::{Kind, Operation, Outcome};
use tfwasm_core::text;
use tfwasm_model::Value;
use tfwasm_model::schema::Attributes;
use tfwasm_system::{files, terraform};

use super::format::{Cassette, Record, without_nulls};
use super::index::Index;
use super::matching::{Bindings, interchangeable_values, with_prior_placeholders};
use super::replay::{Replay, indented};

pub struct Player {
    folder: PathBuf,
    provider: String,
    loaded: OnceLock<Result<Loaded, String>>,
}

struct Loaded {
    records: Vec<Record>,
    indexes: Mutex<BTreeMap<(Kind, String), Index>>,
    interchangeable: BTreeSet<String>,
    /// Holds a file for each operation that has been used.
    claims: PathBuf,
}

fn claims_folder(data: &Path, provider: &str) -> PathBuf {
    data.join("replay").join(provider)
}

/// The operations that the last replayed command did not ask for.
pub fn unclaimed<'a>(data: &Path, provider: &str, cassette: &'a Cassette) -> Vec<&'a Record> {
    let commands: Vec<_> = std::fs::read_dir(claims_folder(data, provider)).into_iter().flatten().flatten().collect();
    let is_claimed = |index: usize| commands.iter().any(|command| command.path().join(index.to_string()).exists());
    cassette
        .operations
        .iter()
        .enumerate()
        .filter(|(index, record)| !record.kind.is_repeated() && !is_claimed(*index))
        .map(|(_, record)| record)
        .collect()
}

impl Player {
    pub fn new(folder: &Path, provider: &str) -> Player {
        Player { folder: folder.into(), provider: provider.into(), loaded: OnceLock::new() }
    }

    pub fn warning(&self) -> Diagnostic {
        let detail = format!(
            "TFWASM_REPLAY is set, so every answer comes from {}, and no API is called. Nothing is really created, changed or \
             destroyed, and the state that this run writes does not say what exists. Unset it to act for real.",
            self.folder.display()
        );
        Diagnostic::warning("This run is a replay", detail)
    }

    fn load(&self) -> Result<Loaded> {
        let cassette = Cassette::load(&self.folder, &self.provider)?;
        let all_claims = claims_folder(&files::data_folder(), &self.provider);
        let claims = all_claims.join(terraform::command_id());
        std::fs::create_dir_all(&claims)?;
        for earlier in std::fs::read_dir(&all_claims)?.flatten().filter(|entry| entry.path() != claims) {
            // Another process of this command may be removing it too.
            let _ = std::fs::remove_dir_all(earlier.path());
        }
        // The state keeps the instances swapped, so later commands must still know which values are interchangeable.
        let remembered = all_claims.with_extension("twins");
        let mut interchangeable = interchangeable_values(&cassette.operations);
        interchangeable.extend(
            std::fs::read(&remembered)
                .ok()
                .and_then(|bytes| serde_json::from_slice::<Vec<String>>(&bytes).ok())
                .unwrap_or_default(),
        );
        if !interchangeable.is_empty() {
            files::replace(&remembered, &serde_json::to_vec(&interchangeable)?)?;
        }
        let mut grouped: BTreeMap<_, BTreeMap<Value, VecDeque<usize>>> = BTreeMap::new();
        for (position, record) in cassette.operations.iter().enumerate() {
            let alike = grouped.entry((record.kind, record.type_name.clone())).or_default();
            alike.entry(record.inputs.to_value()).or_default().push_back(position);
        }
        let indexes = grouped.into_iter().map(|(key, alike)| (key, Index::new(alike, &interchangeable))).collect();
        Ok(Loaded { records: cassette.operations, indexes: Mutex::new(indexes), interchangeable, claims })
    }

    fn loaded(&self) -> Result<&Loaded> {
        let loaded = self.loaded.get_or_init(|| self.load().map_err(|cause| format!("{cause:#}")));
        loaded.as_ref().map_err(|cause| anyhow!("{cause}"))
    }

    /// An import replays with no configuration at hand, so its secrets reach the state as placeholders. A plan takes
    /// each for what is configured in its place, unless the recording went on to update the object.
    pub fn prepare_plan(&self, attributes: &Attributes, Operation { type_name, inputs, .. }: &mut Operation) {
        let config = with_prior_placeholders(attributes, &inputs.prior, &inputs.config);
        let updates_it = |record: &Record| {
            record.kind == Kind::Update
                && record.type_name == *type_name
                && record.inputs.prior == without_nulls(&inputs.prior)
        };
        if config != inputs.config && self.loaded().is_ok_and(|loaded| !loaded.records.iter().any(updates_it)) {
            inputs.config = config;
        }
    }

    pub fn claim(&self, operation: &Operation) -> Result<Replay> {
        let loaded = self.loaded()?;
        let inputs = operation.inputs.map(without_nulls).to_value();
        let mut indexes = loaded.indexes.lock();
        let index = indexes.entry((operation.kind, operation.type_name.clone())).or_default();
        if let Some(replay) = loaded.claim(index, operation.kind, &inputs) {
            return Ok(replay);
        }
        if matches!(operation.kind, Kind::Plan | Kind::Fact) {
            return Ok(Replay::new(Record::new(operation.clone(), Outcome::default())));
        }
        let file = self.folder.join(format!("{}.json", self.provider));
        let missing = format!("{} has no `{} {}`", file.display(), operation.kind.verb(), operation.type_name);
        let is_unused = |position: &usize| !loaded.claims.join(position.to_string()).exists();
        let unused = index.candidates(&inputs).filter(|(_, group)| group.positions.iter().any(is_unused));
        let diffs = unused.take(50).map(|(_, group)| text::diff(["recorded", "now"], &group.inputs, &inputs));
        Err(match diffs.min_by_key(String::len) {
            Some(diff) => {
                anyhow!("{missing} with these inputs. Record it again, or undo this change:\n\n{}", indented(&diff))
            }
            None => {
                anyhow!("{missing}, or none that is unused. Replay the command that was recorded, from the same state.")
            }
        })
    }
}

impl Loaded {
    fn claim(&self, index: &mut Index, kind: Kind, inputs: &Value) -> Option<Replay> {
        loop {
            let (number, first, bindings) = index.candidates(inputs).find_map(|(number, group)| {
                let mut bindings = Bindings::default();
                let first = *group.positions.front()?;
                bindings.unify(&group.inputs, inputs, &self.interchangeable).then_some((number, first, bindings))
            })?;
            // Another process of the command may have used it.
            if kind.is_repeated() || File::create_new(self.claims.join(index.take(number)?.to_string())).is_ok() {
                return Some(Replay::bound(self.records[first].clone(), bindings));
            }
        }
    }
}
