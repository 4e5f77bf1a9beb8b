//! Makes a provider of mappings from an OpenAPI document, and edits one. `docs/openapi.md` has the rules.

mod attributes;
mod calls;
mod document;
mod draft;
mod edit;
mod families;
mod keys;
mod manifest;
mod merge;
mod names;
mod node;
mod project;
pub mod samples;
mod scenario;
mod yaml;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

pub use edit::MappingFile;
pub use names::is_secret;
pub use project::{Project, write_generated};

pub struct Generated {
    pub manifest: String,
    /// By the type's name without the provider's.
    pub mappings: BTreeMap<String, MappingFile>,
    /// Each family that gave no type, by a path of it, with the reason.
    pub left_out: BTreeMap<String, String>,
}

pub fn generate(provider: &str, file: &Path) -> Result<Generated> {
    let document = document::Document::read(file)?;
    let (families, mut left_out) = families::find(&document);
    let mut drafts = BTreeMap::new();
    for (stem, family) in families::by_type_name(&families) {
        match draft::Draft::new(&document, family) {
            Ok(draft) => drop(drafts.insert(stem, draft)),
            Err(cause) => drop(left_out.insert(family.delete.path.into(), format!("{cause:#}"))),
        }
    }
    let mut mappings = BTreeMap::new();
    for (stem, draft) in &drafts {
        match draft.finish(stem, &drafts) {
            Ok(file) => drop(mappings.insert(stem.clone(), file)),
            Err(cause) => drop(left_out.insert(draft.family.delete.path.into(), format!("{cause:#}"))),
        }
    }
    Ok(Generated { manifest: manifest::text(provider, &document), mappings, left_out })
}
