//! Hands out a cassette's operations. Each write is used once, across all of a command's processes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use tfwasm_core::diagnostic::{Diagnostic, Failure};
use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_core::text;
use tfwasm_model::Value;
use tfwasm_model::schema::Attributes;
use tfwasm_system::{files, terraform};

use super::edits;
use super::format::{Cassette, Record, without_nulls};
use super::index::Index;
use super::matching::{Bindings, interchangeable_values, with_prior_placeholders};
use super::moment::Moment;
use super::replay::{RECORD_AGAIN, Replay, indented};

pub struct Player {
    folder: PathBuf,
    provider: String,
    moment: Moment,
    loaded: OnceLock<Result<Loaded, String>>,
}

struct Loaded {
    records: Vec<Record>,
    indexes: Mutex<BTreeMap<(bool, Kind, String), Index>>,
    interchangeable: BTreeSet<String>,
    /// Holds a file for each operation that has been used.
    claims: PathBuf,
}

const CLAIMS: &str = "replay";

fn claims_folder(data: &Path, provider: &str) -> PathBuf {
    data.join(CLAIMS).join(provider)
}

/// Lets the next replay use every operation again.
pub fn forget_claims(data: &Path) {
    let _ = std::fs::remove_dir_all(data.join(CLAIMS));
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
        Player {
            folder: folder.into(),
            provider: provider.into(),
            moment: Moment::new(provider),
            loaded: OnceLock::new(),
        }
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
        // An id of one provider may be in the arguments of another.
        let files = all_claims.parent().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        for bytes in files.filter_map(|file| std::fs::read(file.path()).ok()) {
            interchangeable.extend(serde_json::from_slice::<Vec<String>>(&bytes).unwrap_or_default());
        }
        if !interchangeable.is_empty() {
            files::replace(&remembered, &serde_json::to_vec(&interchangeable)?)?;
        }
        let mut grouped: BTreeMap<_, BTreeMap<Value, VecDeque<usize>>> = BTreeMap::new();
        for (position, record) in cassette.operations.iter().enumerate() {
            let alike = grouped.entry((record.native, record.kind, record.type_name.clone())).or_default();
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
        let is_updated = |loaded: &Loaded| {
            let prior = without_nulls(&inputs.prior);
            let is_update = |record: &&Record| record.kind == Kind::Update && record.type_name == *type_name;
            loaded.records.iter().filter(is_update).any(|record| loaded.unified(&record.inputs.prior, &prior).is_some())
        };
        if config != inputs.config && self.loaded().is_ok_and(|loaded| !is_updated(loaded)) {
            inputs.config = config;
        }
    }

    /// For a plugin, whose requests must then be those that were recorded.
    pub fn claim(&self, operation: &Operation) -> Result<Replay, Failure> {
        let operation = Operation { inputs: operation.inputs.map(without_nulls), ..operation.clone() };
        let loaded = self.loaded()?;
        let edited = || loaded.claim_edited(&operation, self.moment.now());
        match self.claim_exactly(false, &operation)?.or_else(edited).or_else(|| loaded.as_last_seen(false, &operation))
        {
            Some(replay) => self.counted(&operation, replay),
            None if matches!(operation.kind, Kind::Plan | Kind::Fact | Kind::Renew | Kind::Close) => {
                Ok(Replay::new(Record::new(operation, Outcome::default())))
            }
            None => Err(self.explain(loaded, false, &operation)),
        }
    }

    /// For a native provider, which is not there to ask.
    pub fn claim_native(&self, attributes: &Attributes, operation: &Operation) -> Result<Replay, Failure> {
        let loaded = self.loaded()?;
        let implied = || {
            let plans = Vec::from_iter(
                loaded.alike(true, operation).map(|(_, record)| record).filter(|record| record.kind == Kind::Plan),
            );
            edits::implied_plan(&plans, attributes, operation, &loaded.interchangeable).map(Replay::new)
        };
        match self.claim_exactly(true, operation)?.or_else(implied).or_else(|| loaded.as_last_seen(true, operation)) {
            Some(replay) => self.counted(operation, replay),
            None => Err(self.explain(loaded, true, operation)),
        }
    }

    fn counted(&self, operation: &Operation, replay: Replay) -> Result<Replay, Failure> {
        if operation.kind.is_write() {
            self.moment.count_write().map_err(anyhow::Error::from)?;
        }
        Ok(replay)
    }

    fn claim_exactly(&self, is_native: bool, operation: &Operation) -> Result<Option<Replay>> {
        let (loaded, inputs) = (self.loaded()?, operation.inputs.to_value());
        let mut indexes = loaded.indexes.lock();
        let index = indexes.entry((is_native, operation.kind, operation.type_name.clone())).or_default();
        Ok(match operation.kind.is_read() {
            true => loaded.claim_read(index, operation, self.moment.now()),
            false => loaded.claim(index, operation.kind, &inputs),
        })
    }

    fn explain(&self, loaded: &Loaded, is_native: bool, Operation { kind, type_name, inputs }: &Operation) -> Failure {
        let file = self.folder.join(format!("{}.json", self.provider));
        let missing = format!("{} has no `{} {type_name}`", file.display(), kind.verb());
        let operation = Operation::new(*kind, type_name, inputs.clone());
        let usable = loaded
            .alike(is_native, &operation)
            .filter(|(position, _)| !kind.is_write() || !loaded.is_claimed(*position));
        let compared = usable.map(|(_, record)| {
            let parts = [
                (&record.inputs.config, &inputs.config),
                (&record.inputs.settings, &inputs.settings),
                (&record.inputs.prior, &inputs.prior),
            ];
            (parts.map(|(recorded, now)| edits::differing(recorded, now, &loaded.interchangeable)), record)
        });
        let weight = |(names, record): &([Vec<String>; 3], &Record)| {
            (record.inputs.prior.is_null() != inputs.prior.is_null(), names.iter().map(Vec::len).sum::<usize>())
        };
        let Some(([arguments, settings, _], nearest)) = compared.min_by_key(weight) else {
            return Failure::new(format!(
                "{missing}, or none that is unused. If it is new, {RECORD_AGAIN}. Otherwise replay the command that was recorded, from the same state."
            ));
        };
        let mut told = format!("{missing} with these inputs.");
        if !arguments.is_empty() {
            told += &format!(" The configuration differs in {}.", text::quoted(&arguments, ", "));
        }
        if !settings.is_empty() {
            told += &format!(" The provider block differs in {}.", text::quoted(&settings, ", "));
        }
        let only_spells_out = |name: &String| nearest.inputs.config[name].is_null() || inputs.config[name].is_null();
        if is_native && settings.is_empty() && arguments.iter().all(only_spells_out) {
            told += " That may be harmless, but only the native provider could tell.";
        }
        let diff = text::diff(["recorded", "now"], &nearest.inputs.to_value(), &inputs.to_value());
        let failure = Failure::new(format!("{told} Undo this change, or {RECORD_AGAIN}.\n\n{}", indented(&diff)));
        failure.at(arguments.first().map(|name| name.as_str().into()).unwrap_or_default())
    }
}

impl Loaded {
    /// The records of an operation's kind and type, with their positions.
    fn alike<'a>(&'a self, is_native: bool, operation: &'a Operation) -> impl Iterator<Item = (usize, &'a Record)> {
        let is_alike = move |record: &Record| {
            record.native == is_native && record.kind == operation.kind && record.type_name == operation.type_name
        };
        self.records.iter().enumerate().filter(move |(_, record)| is_alike(record))
    }

    fn is_claimed(&self, position: usize) -> bool {
        self.claims.join(position.to_string()).exists()
    }

    /// False if this process or another of the command has used it.
    fn mark(&self, position: usize) -> bool {
        File::create_new(self.claims.join(position.to_string())).is_ok()
    }

    fn unified(&self, recorded: &Value, now: &Value) -> Option<Bindings> {
        let mut bindings = Bindings::default();
        bindings.unify(recorded, now, &self.interchangeable).then_some(bindings)
    }

    fn claim(&self, index: &mut Index, kind: Kind, inputs: &Value) -> Option<Replay> {
        loop {
            let (number, first, bindings) = index.candidates(inputs).find_map(|(number, group)| {
                Some((number, *group.positions.front()?, self.unified(&group.inputs, inputs)?))
            })?;
            if kind.is_repeated() || self.mark(index.take(number)?) {
                return Some(Replay::bound(self.records[first].clone(), bindings));
            }
        }
    }

    /// Of the reads of one object, that which held at this moment. Within a moment they come in turn, and the last stays.
    fn read_at(&self, mut found: Vec<(usize, Bindings)>, now: u64) -> Option<Replay> {
        found.sort_by_cached_key(|(position, _)| {
            let (until, is_claimed) = (self.records[*position].until, self.is_claimed(*position));
            (until < now, until.abs_diff(now), is_claimed, if is_claimed { usize::MAX - position } else { 0 })
        });
        let (position, bindings) = found.into_iter().next()?;
        self.mark(position);
        Some(Replay::bound(self.records[position].clone(), bindings))
    }

    fn claim_read(&self, index: &Index, operation: &Operation, now: u64) -> Option<Replay> {
        let inputs = operation.inputs.to_value();
        let matched =
            index.candidates(&inputs).find_map(|(_, group)| Some((group, self.unified(&group.inputs, &inputs)?)));
        let mut found = Vec::from_iter(
            matched
                .iter()
                .flat_map(|(group, bindings)| group.positions.iter().map(|position| (*position, bindings.clone()))),
        );
        // A further run that changes nothing reads what a recorded read has just given.
        if operation.kind == Kind::Read && found.iter().all(|(position, _)| self.records[*position].until != now) {
            let timely = index
                .groups()
                .iter()
                .flat_map(|group| &group.positions)
                .filter(|position| self.records[**position].until == now);
            let gave_it = |position: &usize| {
                let record = &self.records[*position];
                let after = Inputs { prior: record.state().clone(), ..record.inputs.clone() };
                Some((
                    *position,
                    self.unified(&after.to_value(), &inputs)
                        .filter(|_| !record.unchanged && record.result.error().is_none())?,
                ))
            };
            found.extend(
                timely
                    .filter_map(gave_it)
                    .min_by_key(|(position, _)| *self.records[*position].state() != operation.inputs.prior),
            );
        }
        self.read_at(found, now)
    }

    /// Terraform's teardown reads nothing, so a further `run` reads a state that was recorded only as a result.
    fn as_last_seen(&self, is_native: bool, operation: &Operation) -> Option<Replay> {
        let prior = &operation.inputs.prior;
        let is_same = |one: &Value, other: &Value| one == other || one.is_empty() && other.is_empty();
        let gave_it = |(position, record): (usize, &Record)| {
            (record.native, &record.type_name) == (is_native, &operation.type_name)
                && matches!(record.kind, Kind::Create | Kind::Update | Kind::Read)
                && record.result.error().is_none()
                && is_same(&record.inputs.settings, &operation.inputs.settings)
                && self.unified(record.state(), prior).is_some()
                && self.is_claimed(position)
        };
        let unchanged = || Record { unchanged: true, ..Record::new(operation.clone(), Outcome::default()) };
        (operation.kind == Kind::Read && self.records.iter().enumerate().any(gave_it)).then(|| Replay::new(unchanged()))
    }

    /// The nearest record that differs only in what one of the two leaves unset.
    fn claim_edited(&self, operation: &Operation, now: u64) -> Option<Replay> {
        let Operation { kind, inputs, .. } = operation;
        let is_same_step =
            |record: &Record| record.inputs.prior.is_null() == inputs.prior.is_null() && record.inputs.id == inputs.id;
        let fitting =
            self.alike(false, operation).filter(|(_, record)| is_same_step(record)).filter_map(|(position, record)| {
                let (recorded, asked) = edits::in_common(&record.inputs.to_value(), &inputs.to_value());
                let bindings = self.unified(&recorded, &asked)?;
                let edited = edits::differing(&record.inputs.config, &inputs.config, &self.interchangeable);
                Some((edited, position, bindings))
            });
        let mut fitting: Vec<_> = fitting.collect();
        fitting.sort_by_key(|(edited, ..)| edited.len());
        if kind.is_read() {
            let (edited, ..) = fitting.first()?.clone();
            let nearest = fitting
                .into_iter()
                .filter(|(other, ..)| *other == edited)
                .map(|(_, position, bindings)| (position, bindings));
            return self.read_at(nearest.collect(), now).map(|replay| replay.edited(edited));
        }
        // An ephemeral resource's plugin is not run, so nothing would show that the edit was harmless.
        let (edited, position, bindings) = fitting
            .into_iter()
            .find(|(_, position, _)| *kind != Kind::Open && (kind.is_repeated() || self.mark(*position)))?;
        Some(Replay::bound(self.records[position].clone(), bindings).edited(edited))
    }
}
