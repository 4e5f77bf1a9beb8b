//! Recording, by any number of a command's processes at once.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use parking_lot::Mutex;

use super::format::{Bits, FORMAT, Fact, Stopped, files_of};
use super::{Answer, Cassette, Exchange, Origin, Record, command, request_value};
use crate::diagnostic::{Diagnostic, Failure};
use crate::files;
use crate::lifecycle::{Inputs, Kind, Operation, Outcome};
use crate::net::{Live, Response};
use crate::world::{Call, World};

pub struct Recorder {
    folder: PathBuf,
    provider: String,
    origin: Origin,
    /// Once this process has joined the recording: the repeated operations that it has written.
    written: Mutex<Option<Vec<Record>>>,
}

impl Recorder {
    pub fn new(folder: &Path, provider: &str) -> Result<Recorder> {
        let origin = match std::env::var("TFWASM_ORIGIN").unwrap_or_default().as_str() {
            "" | "live" => Origin::Live,
            "emulator" => Origin::Emulator,
            "fake" => Origin::Fake,
            other => bail!("TFWASM_ORIGIN is {other:?}. Set it to live, emulator or fake."),
        };
        Ok(Recorder { folder: folder.into(), provider: provider.into(), origin, written: Mutex::default() })
    }

    pub fn warning(&self) -> Diagnostic {
        let detail = format!(
            "This run is recorded in {}. Credentials and sensitive attributes are left out, but Terraform does not tell providers which \
             variables are sensitive. Name more attributes to leave out in TFWASM_REDACT, and read the cassette before you share it.",
            self.folder.display()
        );
        Diagnostic::warning("Recording", detail)
    }

    /// The lock between processes, in the data folder so that a cassette holds nothing but itself. It names the
    /// command that is recording.
    fn lock(&self) -> Result<File> {
        let folder = files::data_folder().join("recording");
        std::fs::create_dir_all(&folder)?;
        let name = crate::text::sha256(files_of(&self.folder, &self.provider)[0].as_os_str().as_encoded_bytes());
        let lock = File::options().read(true).append(true).create(true).open(folder.join(name))?;
        lock.lock()?;
        Ok(lock)
    }

    fn join(&self, mut lock: &File) -> Result<()> {
        let [finished, unfinished] = files_of(&self.folder, &self.provider);
        let mut recording = String::new();
        lock.read_to_string(&mut recording)?;
        if recording != command::id() {
            ensure!(
                !finished.exists() && !unfinished.exists(),
                "{} already holds a cassette. Name another folder, or remove that one",
                self.folder.display()
            );
            self.save(Vec::new())?;
            lock.set_len(0)?;
            lock.write_all(command::id().as_bytes())?;
        }
        Ok(())
    }

    pub fn write(&self, record: Record) -> Result<()> {
        let mut written = self.written.lock();
        let needs_nothing = record.kind == Kind::Plan && record.exchanges.is_empty() && record.facts.is_empty();
        if needs_nothing || written.iter().flatten().any(|earlier| *earlier == record) {
            return Ok(());
        }
        let mut append = || -> Result<()> {
            let lock = self.lock()?;
            if written.is_none() {
                self.join(&lock)?;
            }
            let mut file =
                File::options().append(true).create(true).open(&files_of(&self.folder, &self.provider)[1])?;
            file.write_all(&[serde_json::to_vec(&record)?, vec![b'\n']].concat())?;
            written.get_or_insert_default().extend(record.kind.is_repeated().then(|| record.clone()));
            Ok(())
        };
        append().context("TFWASM_RECORD cannot record")
    }

    /// Folds the appended operations into the cassette, in an order that does not depend on timing.
    pub fn finish(&self) -> Result<()> {
        let unfinished = &files_of(&self.folder, &self.provider)[1];
        if self.written.lock().is_none() {
            return Ok(());
        }
        let _lock = self.lock()?;
        if unfinished.exists() {
            let mut operations = Cassette::load(&self.folder, &self.provider)?.operations;
            operations.sort_by(|one, other| key(one).cmp(&key(other)));
            operations.dedup_by(|later, earlier| later.kind.is_repeated() && key(later) == key(earlier));
            self.save(operations)?;
            std::fs::remove_file(unfinished)?;
        }
        Ok(())
    }

    fn save(&self, operations: Vec<Record>) -> Result<()> {
        let cassette = Cassette { format: FORMAT, origin: self.origin, operations };
        files::replace(
            &files_of(&self.folder, &self.provider)[0],
            &[serde_json::to_vec_pretty(&cassette)?, vec![b'\n']].concat(),
        )
    }
}

fn key(record: &Record) -> (Kind, &str, &Inputs) {
    (record.kind, &record.type_name, &record.inputs)
}

/// The live world, taking notes.
pub struct Recording {
    live: Live,
    notes: Mutex<(Record, usize)>,
}

impl Recording {
    pub fn new(live: Live) -> Recording {
        let blank = Record::new(Operation::new(Kind::Read, "", Inputs::default()), Outcome::default());
        Recording { live, notes: Mutex::new((blank, 0)) }
    }

    pub fn finish(&self, Operation { kind, type_name, inputs }: Operation, result: Outcome) -> Record {
        Record { kind, type_name, inputs, result, ..self.notes.lock().0.clone() }
    }
}

#[async_trait]
impl World for Recording {
    async fn send(&self, call: &Call<'_>) -> Result<Response, Failure> {
        // The place is taken before the answer comes, so that parallel requests keep their order.
        let place = {
            let failure = Some(Failure::new("The operation ended before the answer came."));
            let exchanges = &mut self.notes.lock().0.exchanges;
            exchanges.push(Exchange {
                operation: call.operation.into(),
                request: request_value(call.request),
                response: None,
                failure,
            });
            exchanges.len() - 1
        };
        let answer = self.live.send(call).await;
        let exchange = &mut self.notes.lock().0.exchanges[place];
        (exchange.response, exchange.failure) = (answer.as_ref().ok().map(Answer::of), answer.clone().err());
        answer
    }

    async fn fact(&self, name: &str) -> Result<Option<String>, Failure> {
        let fact = self.live.fact(name).await;
        self.notes.lock().0.facts.insert(name.into(), fact.clone().map_or_else(Fact::Failure, Fact::Value));
        fact
    }

    async fn wait(&self, time: Duration, awaited: &str) -> Result<(), Failure> {
        let waited = self.live.wait(time, awaited).await;
        let (record, waits) = &mut *self.notes.lock();
        match &waited {
            Ok(()) => *waits += 1,
            Err(failure) => {
                record.stopped.get_or_insert(Stopped { after_waits: *waits, failure: failure.clone() });
            }
        }
        waited
    }

    fn now(&self) -> u64 {
        let now = self.live.now();
        self.notes.lock().0.clock.push(now);
        now
    }

    fn random(&self) -> u64 {
        let random = self.live.random();
        self.notes.lock().0.random.push(Bits(random));
        random
    }
}
