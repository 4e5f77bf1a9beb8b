//! The native provider's executable. Terraform would hash it on every command if it lay in the package, so it
//! lies outside, named by the digest that the package pins.

use std::path::{Path, PathBuf};
use tfwasm_system::digest::sha256_of_file as digest;

use anyhow::{Context, Result, ensure};
use tfwasm_package::Overlay;
use tfwasm_system::files;
use tfwasm_system::unix;

fn folder(mirror: &Path) -> PathBuf {
    std::env::var_os("TFWASM_NATIVE_DIR").map_or_else(|| mirror.with_file_name("tfwasm-native"), PathBuf::from)
}

/// Copies it beside the mirror, and gives its place.
pub fn keep_native(native: &Path, sha256: &str, mirror: &Path) -> Result<PathBuf> {
    let copy = || {
        std::fs::create_dir_all(mirror)?;
        let folder = folder(&mirror.canonicalize()?);
        let kept = folder.join(sha256);
        if digest(&kept).ok().as_deref() != Some(sha256) {
            std::fs::create_dir_all(&folder)?;
            files::replace(&folder.join(".gitignore"), b"*\n")?;
            let staged = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
            std::fs::copy(native, &staged)?;
            std::fs::set_permissions(&staged, unix::Access::Program.permissions())?;
            staged.persist(&kept)?;
        }
        anyhow::Ok(kept)
    };
    copy().with_context(|| {
        format!("cannot copy {} beside the mirror; TFWASM_NATIVE_DIR names another place", native.display())
    })
}

/// The executable, once it is known to be the one that the package pins.
pub async fn verified(overlay: &Overlay) -> Result<PathBuf> {
    let sha256 = overlay.native.sha256.clone();
    // A package lies five folders below its mirror, and `terraform init` links to it there.
    let package = overlay.folder.canonicalize()?;
    let path = folder(package.ancestors().nth(5).unwrap_or(&package)).join(&sha256);
    let remedy = "Run `tfwasm sync`, or `tfwasm install --over` again with the same native provider, or set TFWASM_NATIVE_DIR to a folder that holds it under that name";
    let found = std::fs::metadata(&path)
        .ok()
        .with_context(|| format!("The native provider is missing from {}. {remedy}.", path.display()))?;
    let stamp = unix::change_stamp(&found);
    let remembered = files::private_cache("verified").map(|folder| folder.join(&sha256));
    if remembered.as_ref().and_then(|file| std::fs::read_to_string(file).ok()).as_ref() != Some(&stamp) {
        let hashed = path.clone();
        let actual = tokio::task::spawn_blocking(move || digest(&hashed)).await??;
        ensure!(
            actual == sha256,
            "The native provider {} has changed: its digest is now {actual}. {remedy}.",
            path.display()
        );
        remembered.iter().for_each(|file| drop(files::replace(file, stamp.as_bytes())));
    }
    Ok(path)
}
