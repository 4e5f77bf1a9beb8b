//! One provider's place in `.terraform`. tfwasm's package lies there in the original's stead, and the lock file has the
//! hashes of both. `init` leaves a package alone that the lock file vouches for, so no mirror or cache ever holds ours.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tfwasm_package::layout::{self, Files};
use tfwasm_package::network_mirror::lock_hash_of;
use tfwasm_system::{files, unix};

use crate::module::lock_file::Locked;
use crate::module::{Module, is_of_tfwasm};

pub struct Slot {
    /// What Terraform runs.
    pub installed: PathBuf,
    /// tfwasm's own files for this provider.
    own: PathBuf,
}

pub fn own_folders(module: &Module) -> PathBuf {
    module.data.join("tfwasm/adopted")
}

/// A link that came with a checkout would lead what is written and removed here out of the module.
pub fn refuse_links(module: &Module) -> Result<()> {
    let of_providers = own_folders(module).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let fixed = [module.data.join("tfwasm"), module.data.join("tfwasm-native"), own_folders(module)];
    for folder in fixed.into_iter().chain(of_providers) {
        ensure!(
            !folder.is_symlink(),
            "{} is a link, and must be a folder of tfwasm's own. Remove it",
            folder.display()
        );
    }
    Ok(())
}

fn remove(path: &Path) {
    // It may not be there.
    let _ = std::fs::remove_dir_all(path);
}

impl Slot {
    pub fn of(module: &Module, locked: &Locked) -> Slot {
        Slot { installed: module.installed(locked), own: own_folders(module).join(&locked.address.name) }
    }

    /// Where the original waits while ours is installed.
    fn kept(&self) -> PathBuf {
        self.own.join("original")
    }

    /// The original's package, if it is at hand and the lock file vouches for it.
    pub fn original(&self, native: &Locked) -> Option<PathBuf> {
        let is_vouched_for = |folder: &PathBuf| {
            folder.exists()
                && !is_of_tfwasm(folder)
                && lock_hash_of(folder).is_ok_and(|hash| native.hashes.contains(&hash))
        };
        [self.installed.clone(), self.kept()].into_iter().find(is_vouched_for)
    }

    /// Takes the place of what is installed in one step, so that a killed command leaves one or the other.
    pub fn install(&self, package: &Files) -> Result<()> {
        let staged = if is_of_tfwasm(&self.installed) || !self.installed.exists() {
            self.own.join("staged")
        } else {
            self.kept()
        };
        remove(&staged);
        layout::write(package, &staged)?;
        self.swap_in(&staged)?;
        remove(&self.own.join("staged"));
        Ok(())
    }

    fn swap_in(&self, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(self.installed.parent().unwrap_or(&self.installed))?;
        let swapped = if self.installed.symlink_metadata().is_ok() {
            unix::exchange(folder, &self.installed)
        } else {
            std::fs::rename(folder, &self.installed)
        };
        swapped.with_context(|| format!("cannot write {}", self.installed.display()))
    }

    pub fn restore(&self, original: &Path) -> Result<()> {
        if original == self.installed { Ok(()) } else { self.swap_in(original) }
    }

    /// Has `init` fetch the original. If that fails, what was installed is put back.
    pub async fn fetch_original(&self, module: &Module, arguments: &[String]) -> Result<()> {
        let aside = self.own.join("aside");
        remove(&aside);
        std::fs::create_dir_all(&self.own)?;
        let was_moved = std::fs::rename(&self.installed, &aside).is_ok();
        let fetched = module.init(arguments).await;
        if fetched.is_err() && was_moved {
            self.swap_in(&aside)?;
        }
        remove(&aside);
        fetched
    }

    /// Whether `sync` last ended with these inputs.
    pub fn has_stamp(&self, stamp: &str) -> bool {
        files::read_text(&self.own.join("stamp")).is_ok_and(|found| found == stamp)
    }

    pub fn set_stamp(&self, stamp: &str) -> Result<()> {
        files::replace(&self.own.join("stamp"), stamp.as_bytes())
    }

    pub fn forget(&self) {
        remove(&self.own);
    }
}
