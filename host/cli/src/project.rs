//! The files of an author's project.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tfwasm_package::Bundle;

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

/// The files of a project's `vendor` folder, each with its path there.
pub fn vendored(bundle: Bundle) -> Result<Vec<(String, String)>> {
    let own = bundle.texts("template/vendor")?.into_iter().map(|(path, text)| {
        let text = text.replace("TFWASM_VERSION", env!("CARGO_PKG_VERSION"));
        (path.trim_end_matches(".in").into(), text.replace("TFWASM_RUST", env!("CARGO_PKG_RUST_VERSION")))
    });
    Ok(own.chain(bundle.texts("sdk")?).collect())
}
