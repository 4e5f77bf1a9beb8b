//! tfwasm's own executable, of this platform or another, as a package has it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use tfwasm_manifest::address::platform_of;
use tfwasm_sandbox::TARGET;
use tfwasm_system::files;

use crate::bundle;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Says what an executable is without running it, which another platform's could not be.
static MARK: &str = concat!("\0tfwasm-executable ", env!("CARGO_PKG_VERSION"), " ", env!("TFWASM_TARGET"), "\0");
const MARK_START: usize = "\0tfwasm-executable ".len();

pub struct Executable {
    /// As Rust names it.
    pub target: String,
    pub(crate) bytes: Vec<u8>,
}

impl Executable {
    pub fn this() -> Result<Executable> {
        Ok(Executable { target: TARGET.into(), bytes: bundle::stripped(std::fs::read(std::env::current_exe()?)?) })
    }

    pub fn read(path: &Path) -> Result<Executable> {
        // The whole mark must stay in the executable, and no second copy of its start.
        let (bytes, start) = (files::read(path)?, &std::hint::black_box(MARK).as_bytes()[..MARK_START]);
        let said = |at: usize| {
            std::str::from_utf8(bytes[at + MARK_START..].split(|byte| *byte == 0).next()?).ok()?.split_once(' ')
        };
        let remedy = format!("Take the `tfwasm` from the archive of release {VERSION} for that platform");
        let found = memchr::memmem::find_iter(&bytes, start).find_map(said);
        let (version, target) =
            found.with_context(|| format!("{} is not an executable of tfwasm {VERSION}. {remedy}", path.display()))?;
        ensure!(
            version == VERSION,
            "{} is tfwasm {}, and this is {VERSION}. {remedy}",
            path.display(),
            tfwasm_core::text::excerpt(version, 40)
        );
        Ok(Executable { target: target.into(), bytes: bundle::stripped(bytes) })
    }

    /// As Terraform names it.
    pub fn platform(&self) -> String {
        platform_of(
            self.target.split('-').next().unwrap_or_default(),
            if self.target.contains("darwin") { "macos" } else { "linux" },
        )
    }
}
