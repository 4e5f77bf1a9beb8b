//! Writes a cassette, from any number of a command's processes at once.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::limits;
use tfwasm_core::operation::{Inputs, Kind};
use tfwasm_core::secrets::Secrets;
use tfwasm_system::unix::Access;
use tfwasm_system::{digest, files, terraform};

use super::format::{Cassette, FORMAT, Origin, Record, files_of};
use super::shared_secrets::SharedSecrets;

/// Room for what a cassette has besides its operations.
const HEADER_BYTES: u64 = 1024;

pub struct Recorder {
    folder: PathBuf,
    provider: String,
    origin: Origin,
    state: Mutex<State>,
}

struct State {
    has_joined: bool,
    /// Those of the operations that Terraform repeats.
    written: Vec<Record>,
    secrets: SharedSecrets,
}

impl Recorder {
    /// `has_redacted_names` if the user has named attributes to leave out.
    pub fn new(folder: &Path, provider: &str, has_redacted_names: bool) -> Result<Recorder> {
        let origin = match std::env::var("TFWASM_ORIGIN").unwrap_or_default().as_str() {
            "" | "live" => Origin::Live,
            "emulator" => Origin::Emulator,
            "fake" => Origin::Fake,
            other => bail!("TFWASM_ORIGIN is {other:?}. Set it to live, emulator or fake."),
        };
        let state = State { has_joined: false, written: Vec::new(), secrets: SharedSecrets::new(has_redacted_names) };
        Ok(Recorder { folder: folder.into(), provider: provider.into(), origin, state: Mutex::new(state) })
    }

    pub fn warning(&self) -> Diagnostic {
        let detail = format!(
            "This run is recorded in {}. Credentials and sensitive attributes are left out, but Terraform does not tell providers which \
             variables are sensitive. Name more attributes to leave out in TFWASM_REDACT, and read the cassette before you share it.",
            self.folder.display()
        );
        Diagnostic::warning("Recording", detail)
    }

    /// The lock between processes, in the data folder so that a cassette holds nothing but itself. Its first line names
    /// the command that is recording, and the others are digests of that one's secrets.
    fn lock(&self) -> Result<File> {
        let folder = files::data_folder().join("recording");
        std::fs::create_dir_all(&folder)?;
        let name = digest::sha256(files_of(&self.folder, &self.provider)[0].as_os_str().as_encoded_bytes());
        let lock = Access::Owner.options().read(true).append(true).create(true).open(folder.join(name))?;
        lock.lock()?;
        Ok(lock)
    }

    fn join(&self, mut lock: &File) -> Result<()> {
        let mut recording = String::new();
        lock.read_to_string(&mut recording)?;
        if recording.lines().next() != Some(terraform::command_id()) {
            ensure!(
                !files_of(&self.folder, &self.provider).iter().any(|file| file.exists()),
                "{} already holds a cassette. Name another folder, or remove that one",
                self.folder.display()
            );
            self.save(Vec::new())?;
            lock.set_len(0)?;
            writeln!(lock, "{}", terraform::command_id())?;
        }
        Ok(())
    }

    /// Redacts an operation with its secrets, and adds it. This may wait for another process.
    pub fn write(&self, record: Record, secrets: &Secrets) -> Result<()> {
        let record = record.redacted(secrets);
        let mut state = self.state.lock();
        let digests = state.secrets.learn(secrets);
        let needs_nothing = record.kind == Kind::Plan && record.exchanges.is_empty() && record.facts.is_empty();
        let is_needed = !needs_nothing && !state.written.contains(&record);
        if !is_needed && digests.is_empty() {
            return Ok(());
        }
        let append = || -> Result<()> {
            let mut lock = self.lock()?;
            if !state.has_joined {
                self.join(&lock)?;
                state.has_joined = true;
            }
            lock.write_all(digests.as_bytes())?;
            if is_needed {
                self.append(&record)?;
                state.written.extend(record.kind.is_repeated().then_some(record));
            }
            Ok(())
        };
        append().context("TFWASM_RECORD cannot record")
    }

    /// Refuses what a replay could not read.
    fn append(&self, record: &Record) -> Result<()> {
        let [finished, unfinished] = files_of(&self.folder, &self.provider);
        let line = [serde_json::to_vec(record)?, vec![b'\n']].concat();
        let what =
            || format!("`{} {}` is left out, so the cassette will not replay", record.kind.verb(), record.type_name);
        serde_json::from_slice::<Record>(&line).ok().context("its values are nested too deeply").with_context(what)?;
        let stored: u64 = [&finished, &unfinished].iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        ensure!(
            stored + line.len() as u64 + HEADER_BYTES <= limits::FILE_BYTES,
            "{}: a cassette may have {} MiB. Record fewer resources at a time, with -target",
            what(),
            limits::FILE_BYTES >> 20
        );
        Ok(Access::Owner.options().append(true).create(true).open(unfinished)?.write_all(&line)?)
    }

    /// Folds the appended operations into the cassette, in an order that does not depend on timing.
    pub fn finish(&self) -> Result<()> {
        let unfinished = &files_of(&self.folder, &self.provider)[1];
        let mut state = self.state.lock();
        if !std::mem::take(&mut state.has_joined) {
            return Ok(());
        }
        let (mut lock, mut digests) = (self.lock()?, String::new());
        lock.read_to_string(&mut digests)?;
        let operations = Cassette::load(&self.folder, &self.provider)?.operations;
        let mut operations = state.secrets.redact(operations, digests.lines().skip(1).collect())?;
        operations.sort_by(|one, other| key(one).cmp(&key(other)));
        operations.dedup_by(|later, earlier| later.kind.is_repeated() && key(later) == key(earlier));
        self.save(operations)?;
        if unfinished.exists() {
            std::fs::remove_file(unfinished)?;
        }
        Ok(())
    }

    fn save(&self, operations: Vec<Record>) -> Result<()> {
        Cassette { format: FORMAT, origin: self.origin, operations }.save(&self.folder, &self.provider)
    }
}
fn key(record: &Record) -> (Kind, &str, &Inputs) {
    (record.kind, &record.type_name, &record.inputs)
}
