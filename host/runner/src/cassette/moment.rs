//! How far a command has come. `terraform test` reads an object many times, and what it finds depends on the runs before.

use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use tfwasm_system::unix::Access;
use tfwasm_system::{files, terraform};

/// It counts the writes of earlier processes, since the order of those in one depends on timing.
pub struct Moment {
    /// Holds a file for the command, with a byte for each write.
    folder: PathBuf,
    earlier: OnceLock<u64>,
    has_written: AtomicBool,
}

impl Moment {
    pub fn new(provider: &str) -> Moment {
        Moment {
            folder: files::data_folder().join("writes").join(provider),
            earlier: OnceLock::new(),
            has_written: false.into(),
        }
    }

    pub fn now(&self) -> u64 {
        let count = || self.folder.join(terraform::command_id()).metadata().map_or(0, |about| about.len());
        2 * self.earlier.get_or_init(count) + u64::from(self.has_written.load(Ordering::Relaxed))
    }

    pub fn count_write(&self) -> std::io::Result<()> {
        let (own, is_first) = (self.folder.join(terraform::command_id()), self.now() == 0);
        self.has_written.store(true, Ordering::Relaxed);
        std::fs::create_dir_all(&self.folder)?;
        for other in self.folder.read_dir()?.flatten().filter(|entry| is_first && entry.path() != own) {
            let _ = std::fs::remove_file(other.path());
        }
        Access::Owner.options().append(true).create(true).open(own)?.write_all(b".")
    }
}
