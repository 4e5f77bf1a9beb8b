//! The files of an author's project.

use std::path::{Path, PathBuf};

use anyhow::Result;

/// All but what tools keep there.
pub fn files_below(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> + use<> {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || ["target", "node_modules"].contains(&&*name))
    };
    walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_own)
        .map(|entry| Ok(entry?.into_path()))
}
