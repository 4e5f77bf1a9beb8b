//! The provider's answers about its schemas, stored ready to send. Making them would read every schema on each command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tfwasm_sandbox::Packaged;
use tfwasm_system::files;

use crate::layout::Files;
use crate::package::Package;

/// By the method of the protocol.
pub type Made = Vec<(&'static str, Vec<u8>)>;

/// By method.
pub(crate) type Checksums = BTreeMap<String, u32>;

/// The text of the index and of the manifest, from which the answers follow.
pub(crate) type Origin<'a> = [&'a str; 2];

pub type MakeAnswers = fn(&Package) -> Made;

/// Each one's file and checksum, by method.
#[derive(Clone)]
pub struct Answers(BTreeMap<String, (PathBuf, u32)>);

/// A name carries its origin's checksum, so that no answer is found once that has changed.
fn file_names(origin: Origin) -> impl Fn(&str) -> String {
    let [index, manifest] = origin.map(|text| Packaged::checksum(text.as_bytes()));
    move |method| format!("{method}-{index:08x}{manifest:08x}.pb")
}

impl Answers {
    pub(crate) fn checksums(made: &Made) -> Checksums {
        made.iter().map(|(method, bytes)| (method.to_string(), Packaged::checksum(bytes))).collect()
    }

    pub(crate) fn files(made: Made, origin: Origin) -> Files {
        let name = file_names(origin);
        made.into_iter().map(|(method, bytes)| (name(method), bytes)).collect()
    }

    /// None unless they were made from this origin.
    pub(crate) fn open(folder: &Path, checksums: Checksums, origin: Origin) -> Option<Answers> {
        let name = file_names(origin);
        let stored = checksums.into_iter().map(|(method, checksum)| {
            let file = folder.join(name(&method));
            file.exists().then_some((method, (file, checksum)))
        });
        stored.collect::<Option<BTreeMap<_, _>>>().filter(|stored| !stored.is_empty()).map(Answers)
    }

    /// None also for a file that has changed, as when another project's `init` is writing a shared package again.
    pub fn to(&self, method: &str) -> Option<Vec<u8>> {
        let (file, checksum) = self.0.get(method)?;
        files::read(file).ok().filter(|bytes| Packaged::checksum(bytes) == *checksum)
    }
}
