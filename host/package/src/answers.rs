//! The provider's answers about its schemas, stored ready to send. Making them would read every schema on each command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tfwasm_sandbox::Packaged;
use tfwasm_system::files;

use crate::layout::Files;
use crate::package::Package;

/// Gives each method of the protocol that has a fixed answer, with that answer.
pub type MakeAnswers = fn(&Package) -> Vec<(&'static str, Vec<u8>)>;

/// By method.
pub(crate) type Checksums = BTreeMap<String, u32>;

#[derive(Clone)]
pub struct Answers {
    folder: PathBuf,
    checksums: Checksums,
}

fn file_of(method: &str) -> String {
    format!("{method}.pb")
}

impl Answers {
    pub(crate) fn add(answers: Vec<(&str, Vec<u8>)>, files: &mut Files) -> Checksums {
        let checksums = answers.iter().map(|(method, bytes)| (method.to_string(), Packaged::checksum(bytes))).collect();
        files.extend(answers.into_iter().map(|(method, bytes)| (file_of(method), bytes)));
        checksums
    }

    pub(crate) fn open(folder: &Path, checksums: Checksums) -> Answers {
        Answers { folder: folder.into(), checksums }
    }

    /// None also for a file that has changed, as when another project's `init` is writing a shared package again.
    pub fn to(&self, method: &str) -> Option<Vec<u8>> {
        let checksum = self.checksums.get(method)?;
        files::read(&self.folder.join(file_of(method))).ok().filter(|bytes| Packaged::checksum(bytes) == *checksum)
    }
}
