//! Writes a cassette, from any number of a command's processes at once.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::limits;
use tfwasm_core::operation::{Inputs, Kind};
use tfwasm_core::secrets::Secrets;
use tfwasm_system::unix::Access;
use tfwasm_system::{digest, files, terraform};

use super::format::{Cassette, FORMAT, Origin, Record, files_of};
use super::moment::Moment;
use super::shared_secrets::SharedSecrets;

/// Room for what a cassette has besides its operations.
const HEADER_BYTES: u64 = 1024;

pub struct Recorder {
    folder: PathBuf,
    provider: String,
    /// None unless the user has said.
    origin: Option<Origin>,
    is_local: AtomicBool,
    moment: Moment,
    /// `tfwasm test --record` asks for this, on behalf of `check`.
    pub compares_listings: bool,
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
            "" => None,
            "live" => Some(Origin::Live),
            "emulator" => Some(Origin::Emulator),
            "fake" => Some(Origin::Fake),
            other => bail!("TFWASM_ORIGIN is {other:?}. Set it to live, emulator or fake."),
        };
        let state =
            State { has_joined: false, written: Vec::new(), secrets: SharedSecrets::new(provider, has_redacted_names) };
        Ok(Recorder {
            folder: folder.into(),
            provider: provider.into(),
            origin,
            is_local: false.into(),
            moment: Moment::new(provider),
            compares_listings: std::env::var_os("TFWASM_COMPARE_LISTINGS").is_some(),
            state: Mutex::new(state),
        })
    }

    /// Looks among the provider's settings and variables for an endpoint on this machine.
    pub fn note_endpoints<'a>(&self, mut named: impl Iterator<Item = (&'a str, String)>) {
        let is_local = |text: &str| ["://127.", "://localhost", "://[::1]"].iter().any(|host| text.contains(host));
        self.is_local.fetch_or(
            named.any(|(name, text)| !name.to_lowercase().contains("proxy") && is_local(&text)),
            Ordering::Relaxed,
        );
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
    /// the command that is recording, and the others are its providers and digests of their secrets.
    fn lock(&self) -> Result<File> {
        let folder = files::data_folder().join("recording");
        std::fs::create_dir_all(&folder)?;
        let name = digest::sha256(self.folder.as_os_str().as_encoded_bytes());
        let lock = Access::Owner.options().read(true).append(true).create(true).open(folder.join(name))?;
        lock.lock()?;
        Ok(lock)
    }

    fn join(&self, mut lock: &File) -> Result<()> {
        let mut recording = String::new();
        lock.read_to_string(&mut recording)?;
        if recording.lines().next() != Some(terraform::command_id()) {
            recording.clear();
            lock.set_len(0)?;
            writeln!(lock, "{}", terraform::command_id())?;
        }
        if !recording.lines().any(|line| line == self.provider) {
            ensure!(
                !files_of(&self.folder, &self.provider).iter().any(|file| file.exists()),
                "{} already holds a cassette. Name another folder, or remove that one",
                self.folder.display()
            );
            self.save(Vec::new(), Origin::Live)?;
            writeln!(lock, "{}", self.provider)?;
        }
        Ok(())
    }

    /// Redacts an operation with its secrets, and adds it. This may wait for another process.
    pub fn write(&self, record: Record, secrets: &Secrets) -> Result<()> {
        let now = self.moment.now();
        let until = if record.kind.is_read() { now } else { 0 };
        if record.kind.is_write() {
            self.moment.count_write()?;
        }
        let record = if record.kind == Kind::Open { record.without_ephemeral_values() } else { record };
        let record = Record { until, ..record.redacted(secrets) };
        let mut state = self.state.lock();
        let digests = state.secrets.learn(secrets);
        let needs_nothing =
            record.kind == Kind::Plan && !record.native && record.exchanges.is_empty() && record.facts.is_empty();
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
                state.written.extend((record.kind.is_repeated() && !record.native).then_some(record));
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
        let Cassette { operations, origin, .. } = Cassette::load(&self.folder, &self.provider)?;
        let (mut operations, lines) = state.secrets.redact(operations, digests.lines().skip(1).collect())?;
        lock.write_all(lines.as_bytes())?;
        operations.sort_by(|one, other| (key(one), one.until).cmp(&(key(other), other.until)));
        operations.dedup_by(|later, earlier| {
            let is_same_read = later.kind.is_read()
                && later.state() == earlier.state()
                && later.result.error() == earlier.result.error();
            let is_repeat = key(later) == key(earlier) && (later.kind.is_repeated() || is_same_read);
            if is_repeat {
                earlier.until = later.until;
            }
            is_repeat
        });
        self.save(operations, origin)?;
        if unfinished.exists() {
            std::fs::remove_file(unfinished)?;
        }
        Ok(())
    }

    fn save(&self, operations: Vec<Record>, so_far: Origin) -> Result<()> {
        let origin = self.origin.unwrap_or(if self.is_local.load(Ordering::Relaxed) { Origin::Local } else { so_far });
        Cassette { format: FORMAT, origin, operations }.save(&self.folder, &self.provider)
    }
}
fn key(record: &Record) -> (Kind, &str, &Inputs) {
    (record.kind, &record.type_name, &record.inputs)
}
