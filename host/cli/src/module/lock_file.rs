//! `.terraform.lock.hcl`, which Terraform writes in one fixed form. Only the hashes of one provider are ever changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex_lite::Regex;
use tfwasm_manifest::address::Address;
use tfwasm_system::files;

pub const NAME: &str = ".terraform.lock.hcl";

#[derive(Clone)]
pub struct LockFile {
    path: PathBuf,
    pub text: String,
    block: Regex,
}

#[derive(Clone)]
pub struct Locked {
    pub address: Address,
    pub version: String,
    pub hashes: BTreeSet<String>,
}

impl LockFile {
    /// One that does not exist is empty.
    pub fn read(module: &Path) -> Result<LockFile> {
        let path = module.join(NAME);
        let bytes = if path.exists() { files::read(&path)? } else { Vec::new() };
        let block = Regex::new(
            r#"provider\s+"([^"]+)"\s*\{[^}]*?version\s*=\s*"([^"]+)"(?:[^}]*?hashes\s*=\s*\[([^\]]*)\])?"#,
        )?;
        Ok(LockFile {
            text: String::from_utf8(bytes).ok().with_context(|| format!("{NAME} is not UTF-8 text"))?,
            path,
            block,
        })
    }

    pub fn entries(&self) -> Vec<Locked> {
        let entry = |found: regex_lite::Captures| {
            let hashes =
                found.get(3).map_or("", |list| list.as_str()).split('"').skip(1).step_by(2).map(String::from).collect();
            // Both become parts of paths.
            Some(Locked {
                address: Address::parse(&found[1]).ok()?.pop()?,
                version: semver::Version::parse(&found[2]).ok()?.to_string(),
                hashes,
            })
        };
        self.block.captures_iter(&self.text).filter_map(entry).collect()
    }

    pub fn entry(&self, source: &str) -> Option<Locked> {
        self.entries().into_iter().find(|locked| locked.address.source() == source)
    }

    pub fn set_hashes(&mut self, Locked { address, hashes, .. }: &Locked) {
        let list = self
            .block
            .captures_iter(&self.text)
            .find(|found| found[1] == address.to_string())
            .and_then(|found| found.get(3));
        let end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let lines: String = hashes.iter().map(|hash| format!("    \"{hash}\",{end}")).collect();
        if let Some(range) = list.map(|list| list.range()) {
            self.text.replace_range(range, &format!("{end}{lines}  "));
        }
    }

    pub fn save(&self) -> Result<()> {
        let is_saved = std::fs::read(&self.path).is_ok_and(|saved| saved == self.text.as_bytes());
        // Several modules may link to one.
        if is_saved { Ok(()) } else { files::replace(&self.path.canonicalize()?, self.text.as_bytes()) }
    }
}
