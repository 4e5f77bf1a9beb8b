//! What the `tfwasm` binary carries: the bundled providers, the SDK and the template, as a zip.
//!
//! In an ELF file it is a section that is never loaded, after all that is. So a package's executable can end before it.

use std::io::{Cursor, Read};

use anyhow::{Context, Result};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSegment};
use zip::ZipArchive;

const SECTION: &str = ".tfwasm_bundle";

#[derive(Clone, Copy)]
pub struct Bundle(&'static [u8]);

/// The start and length of the section, if nothing that is loaded follows it.
fn section(executable: &[u8]) -> Option<(usize, usize)> {
    let elf = ElfFile64::<Endianness>::parse(executable).ok()?;
    let (start, length) = elf.section_by_name(SECTION)?.file_range()?;
    let is_last = elf.segments().map(|segment| segment.file_range()).all(|(offset, size)| offset + size <= start);
    is_last.then_some((start as usize, length as usize))
}

/// The executable without its bundle, where that can be cut off.
pub fn stripped(mut executable: Vec<u8>) -> Vec<u8> {
    if let Some((start, _)) = section(&executable) {
        executable.truncate(start);
        // The table of sections has gone too: its offset, and then its entries' size, count and names.
        executable[0x28..0x30].fill(0);
        executable[0x3a..0x40].fill(0);
    }
    executable
}

impl Bundle {
    pub const fn new(zip: &'static [u8]) -> Bundle {
        Bundle(zip)
    }

    /// That of the running ELF executable. A package's has none.
    pub fn of_this_program() -> Result<Bundle> {
        let executable = std::fs::read(std::env::current_exe()?).context("cannot read tfwasm's own executable")?;
        let zip = section(&executable).and_then(|(start, length)| executable.get(start..start + length));
        Ok(Bundle(zip.unwrap_or_default().to_vec().leak()))
    }

    fn archive(self) -> Result<ZipArchive<Cursor<&'static [u8]>>> {
        ZipArchive::new(Cursor::new(self.0))
            .ok()
            .context("this executable only runs a provider. Use the `tfwasm` command")
    }

    pub fn read(self, path: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.archive()?
            .by_name(path)
            .with_context(|| format!("this tfwasm was built without {path}"))?
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The text files below a folder, each by its path there.
    pub fn texts(self, folder: &str) -> Result<Vec<(String, String)>> {
        let archive = self.archive()?;
        let below = archive.file_names().filter_map(|path| Some((path.strip_prefix(folder)?.strip_prefix('/')?, path)));
        below.map(|(name, path)| Ok((name.into(), String::from_utf8(self.read(path)?)?))).collect()
    }

    pub fn providers(self) -> Vec<String> {
        self.texts("providers").unwrap_or_default().into_iter().map(|(name, _)| name).collect()
    }
}
