//! Replay. Nothing here can reach the network.

use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use async_trait::async_trait;
use parking_lot::Mutex;
use tfwasm_model::Value;
use tfwasm_model::schema::Attributes;

use super::matching::{Bindings, twin_values, with_prior_placeholders};
use super::{Cassette, Exchange, Fact, Record, command, request_value, without_nulls};
use crate::diagnostic::Failure;
use crate::lifecycle::{Kind, Operation, Outcome};
use crate::net::Response;
use crate::secrets::Secrets;
use crate::world::{Call, World};
use crate::{files, text};

/// Hands out a cassette's operations, each once across all of a command's processes.
pub struct Player {
    folder: PathBuf,
    provider: String,
    loaded: OnceLock<Result<Loaded, String>>,
}

struct Loaded {
    /// Each with its inputs as one value.
    records: Vec<(Record, Value)>,
    twins: BTreeSet<String>,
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

    fn load(&self) -> Result<Loaded> {
        let cassette = Cassette::load(&self.folder, &self.provider)?;
        let all_claims = claims_folder(&files::data_folder(), &self.provider);
        let claims = all_claims.join(command::id());
        std::fs::create_dir_all(&claims)?;
        for earlier in std::fs::read_dir(&all_claims)?.flatten().filter(|entry| entry.path() != claims) {
            // Another process of this command may be removing it too.
            let _ = std::fs::remove_dir_all(earlier.path());
        }
        // The state keeps twins swapped, so later commands must still know them.
        let remembered = all_claims.with_extension("twins");
        let mut twins = twin_values(&cassette.operations);
        twins.extend(
            std::fs::read(&remembered)
                .ok()
                .and_then(|bytes| serde_json::from_slice::<Vec<String>>(&bytes).ok())
                .unwrap_or_default(),
        );
        if !twins.is_empty() {
            files::replace(&remembered, &serde_json::to_vec(&twins)?)?;
        }
        let with_inputs = |record: Record| {
            let inputs = record.inputs.to_value();
            (record, inputs)
        };
        Ok(Loaded { records: cassette.operations.into_iter().map(with_inputs).collect(), twins, claims })
    }

    fn loaded(&self) -> Result<&Loaded> {
        let loaded = self.loaded.get_or_init(|| self.load().map_err(|cause| format!("{cause:#}")));
        loaded.as_ref().map_err(|cause| anyhow!("{cause}"))
    }

    /// An import replays with no configuration at hand, so its secrets reach the state as placeholders. A plan takes
    /// each for what is configured in its place, unless the recording went on to update the object.
    pub fn prepare_plan(&self, attributes: &Attributes, Operation { type_name, inputs, .. }: &mut Operation) {
        let config = with_prior_placeholders(attributes, &inputs.prior, &inputs.config);
        let updates_it = |(record, _): &(Record, Value)| {
            record.kind == Kind::Update
                && record.type_name == *type_name
                && record.inputs.prior == without_nulls(&inputs.prior)
        };
        if config != inputs.config && self.loaded().is_ok_and(|loaded| !loaded.records.iter().any(updates_it)) {
            inputs.config = config;
        }
    }

    pub fn claim(&self, operation: &Operation) -> Result<Replay> {
        let Loaded { records, twins, claims } = self.loaded()?;
        let inputs = operation.inputs.map(without_nulls).to_value();
        let alike = || {
            records
                .iter()
                .enumerate()
                .filter(|(_, (record, _))| record.kind == operation.kind && record.type_name == operation.type_name)
        };
        let exact = alike().filter(|(_, (_, recorded))| *recorded == inputs);
        for (index, (record, recorded)) in exact.chain(alike()) {
            let mut bindings = Bindings::default();
            if bindings.unify(recorded, &inputs, twins)
                && (record.kind.is_repeated() || File::create_new(claims.join(index.to_string())).is_ok())
            {
                return Ok(Replay::bound(record.clone(), bindings));
            }
        }
        if matches!(operation.kind, Kind::Plan | Kind::Fact) {
            return Ok(Replay::new(Record::new(operation.clone(), Outcome::default())));
        }
        let (file, asked) = (
            self.folder.join(format!("{}.json", self.provider)),
            format!("{} {}", operation.kind.verb(), operation.type_name),
        );
        let unused = alike().filter(|(index, _)| !claims.join(index.to_string()).exists());
        match unused
            .take(50)
            .map(|(_, (_, recorded))| text::diff(["recorded", "now"], recorded, &inputs))
            .min_by_key(String::len)
        {
            Some(diff) => bail!(
                "{} has no `{asked}` with these inputs. Record it again, or undo this change:\n\n{}",
                file.display(),
                indented(&diff)
            ),
            None => bail!(
                "{} has no `{asked}`, or none that is unused. Replay the command that was recorded, from the same state.",
                file.display()
            ),
        }
    }
}

/// Terraform wraps any line of a diagnostic that does not start with a space.
fn indented(diff: &str) -> String {
    diff.lines().take(200).map(|line| format!("  {line}\n")).collect()
}

/// The world as one operation once saw it.
pub struct Replay {
    record: Record,
    progress: Mutex<Progress>,
}

struct Progress {
    bindings: Bindings,
    unused: VecDeque<Exchange>,
    clock: usize,
    random: usize,
    waits: usize,
    difference: Option<String>,
}

impl Replay {
    pub fn new(record: Record) -> Replay {
        Replay::bound(record, Bindings::default())
    }

    fn bound(mut record: Record, bindings: Bindings) -> Replay {
        let unused = std::mem::take(&mut record.exchanges).into();
        Replay {
            record,
            progress: Mutex::new(Progress { bindings, unused, clock: 0, random: 0, waits: 0, difference: None }),
        }
    }

    pub fn result(&self) -> Value {
        self.progress.lock().bindings.restore(&self.record.result.state)
    }

    /// How the run departed from the recording, once it has ended.
    pub fn complaint(&self, secrets: &Secrets) -> Option<String> {
        let progress = self.progress.lock();
        let unused = || {
            let names: Vec<&str> = progress.unused.iter().map(|exchange| exchange.operation.as_str()).collect();
            (!names.is_empty())
                .then(|| format!("These recorded requests were never made: {}.", text::excerpt(&names.join(", "), 500)))
        };
        let complaint = progress.difference.clone().or_else(unused)?;
        Some(secrets.redact(&format!("{} {}: {complaint}", self.record.kind.verb(), self.record.type_name)))
    }
}

fn next<T: Copy>(values: &[T], used: &mut usize) -> Option<T> {
    *used += 1;
    values.get(*used - 1).or(values.last()).copied()
}

#[async_trait]
impl World for Replay {
    async fn send(&self, call: &Call<'_>) -> Result<Response, Failure> {
        let request = request_value(call.request);
        let progress = &mut *self.progress.lock();
        let matched = progress.unused.iter().enumerate().find_map(|(position, exchange)| {
            let mut bindings = progress.bindings.clone();
            bindings.unify(&exchange.request, &request, &BTreeSet::new()).then_some((position, bindings))
        });
        let Some((mut exchange, bindings)) =
            matched.and_then(|(position, bindings)| Some((progress.unused.remove(position)?, bindings)))
        else {
            let sent = call.secrets.redact_value(&progress.bindings.value_as_recorded(&request));
            let nearest = progress
                .unused
                .iter()
                .find(|exchange| exchange.operation == call.operation)
                .or(progress.unused.front());
            let diff =
                text::diff(["recorded", "sent"], &nearest.map_or(&Value::Null, |exchange| &exchange.request), &sent);
            let what = if nearest.is_some() {
                "A request differs from the recorded one"
            } else {
                "A request is missing from the recording"
            };
            progress
                .difference
                .get_or_insert(format!("{what}. If that is intended, record again.\n\n{}", indented(&diff)));
            return Err(Failure::new(format!("{} is not in the recording.", call.name())));
        };
        exchange.response = exchange.response.map(|answer| bindings.restore_answer(&answer));
        progress.bindings = bindings;
        let answer = exchange.answer();
        call.log_exchange(answer.as_ref().map_err(|failure| failure.message.as_str()));
        answer
    }

    async fn fact(&self, name: &str) -> Result<Option<String>, Failure> {
        self.record
            .facts
            .get(name)
            .map(Fact::answer)
            .unwrap_or_else(|| Err(Failure::new(format!("The fact `{name}` is not in the recording."))))
    }

    async fn wait(&self, _: Duration, _: &str) -> Result<(), Failure> {
        let mut progress = self.progress.lock();
        progress.waits += 1;
        match &self.record.stopped {
            Some(stopped) if progress.waits > stopped.after_waits => Err(stopped.failure.clone()),
            _ => Ok(()),
        }
    }

    fn is_exhausted(&self) -> bool {
        self.progress.lock().unused.is_empty() && self.record.stopped.is_none()
    }

    fn now(&self) -> u64 {
        next(&self.record.clock, &mut self.progress.lock().clock).unwrap_or_default()
    }

    fn random(&self) -> u64 {
        next(&self.record.random, &mut self.progress.lock().random).map_or(0, |bits| bits.0)
    }
}
