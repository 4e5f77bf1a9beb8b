//! Findings that an author has looked into and accepts, in any `check.toml` below the checked folders.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tfwasm_system::files;

use super::{Finding, FindingKind};
use crate::scenario::files_named;

const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: u32,
    #[serde(default, rename = "exception")]
    exceptions: Vec<Exception>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    #[serde(rename = "type")]
    pub type_name: String,
    #[serde(default)]
    pub attribute: String,
    pub fault: FindingKind,
    pub reason: String,
}

impl Exception {
    pub fn covers(&self, finding: &Finding) -> bool {
        (&self.type_name, &self.attribute, self.fault) == (&finding.type_name, &finding.attribute, finding.fault)
    }
}

pub fn load_exceptions(folders: &[PathBuf]) -> Result<Vec<Exception>> {
    let mut all = Vec::new();
    for path in files_named("check.toml", folders)? {
        let file: File = files::parse_toml(&files::read_text(&path)?, FORMAT)
            .with_context(|| format!("{} is not valid", path.display()))?;
        for Exception { type_name, attribute, reason, .. } in &file.exceptions {
            ensure!(
                !reason.trim().is_empty(),
                "{}: the exception for {type_name} {attribute} needs a written `reason`",
                path.display()
            );
        }
        all.extend(file.exceptions);
    }
    Ok(all)
}
