//! What both ends of a plugin's connection need.

use std::path::PathBuf;

use anyhow::{Context, Result};
use tfwasm_system::unix::Access;

pub const COOKIE: (&str, &str) =
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");
/// The longest socket path that every Unix takes.
const SOCKET_PATH_BYTES: usize = 100;

/// A fresh folder that only this user can enter, with room for a socket's name.
pub fn socket_folder() -> Result<tempfile::TempDir> {
    let preferred = std::env::var_os("PLUGIN_UNIX_SOCKET_DIR").map_or_else(std::env::temp_dir, PathBuf::from);
    let parent = if preferred.as_os_str().len() + 32 <= SOCKET_PATH_BYTES { preferred } else { "/tmp".into() };
    let private = Access::OwnerEnters.permissions();
    let folder = tempfile::Builder::new().prefix("tfwasm").permissions(private).tempdir_in(&parent);
    folder.with_context(|| {
        format!("cannot make a socket in {}; set TMPDIR to a folder that you can write to", parent.display())
    })
}
