//! A filesystem mirror: `HOST/NAMESPACE/TYPE/VERSION/PLATFORM/`.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tfwasm_manifest::address::{Address, platform};
use tfwasm_system::files;

use crate::layout::{self, Files};
use crate::package::Package;

/// Where packages are made and unmade, too near the top for Terraform to take them for providers.
const STAGING: &str = ".tfwasm-staging";

pub struct Mirror(pub PathBuf);

pub struct Installed {
    pub address: Address,
    pub version: String,
    pub folder: PathBuf,
}

#[derive(PartialEq)]
pub enum Standing {
    Absent,
    Same,
    Different,
}

/// Keeps other tfwasm commands from changing a mirror's folder, until the result is dropped.
pub fn lock(folder: &Path) -> Result<File> {
    let open = || {
        std::fs::create_dir_all(folder)?;
        let lock = File::open(folder)?;
        lock.lock().map(|()| lock)
    };
    open().with_context(|| format!("cannot write to {}; choose a folder that you can write to", folder.display()))
}

impl Mirror {
    /// The one given, or else the one that Terraform and OpenTofu both search by default.
    pub fn at(folder: Option<&Path>) -> Result<Mirror> {
        let default = || files::home().map(|home| home.join(".terraform.d/plugins"));
        Ok(Mirror(std::path::absolute(
            folder
                .map(PathBuf::from)
                .or_else(default)
                .context("there is no home folder; name a mirror with --mirror")?,
        )?))
    }

    pub fn folder(&self, address: &Address, version: &str) -> PathBuf {
        self.0.join(address.to_string()).join(version).join(platform())
    }

    pub fn standing(folder: &Path, files: &Files) -> Standing {
        let count = std::fs::read_dir(folder).map_or(0, Iterator::count);
        let is_there =
            |(name, bytes): (&String, &Vec<u8>)| std::fs::read(folder.join(name)).is_ok_and(|found| found == *bytes);
        match count {
            0 => Standing::Absent,
            _ if count == files.len() && files.iter().all(is_there) => Standing::Same,
            _ => Standing::Different,
        }
    }

    /// Writes every copy before it swaps any, and swaps whole folders, so that a failure changes nothing and a
    /// running provider keeps the files that it has open. The caller holds the [`lock`].
    pub fn put(&self, folders: &[&Path], files: &Files) -> Result<()> {
        let put = self.with_staging(folders, |staging| {
            let staged = |age: &str, number: usize| staging.join(format!("{age}-{number}"));
            for (number, folder) in folders.iter().enumerate() {
                layout::write(files, &staged("new", number))?;
                std::fs::create_dir_all(folder)?;
            }
            for (number, folder) in folders.iter().enumerate() {
                std::fs::rename(folder, staged("old", number))?;
                std::fs::rename(staged("new", number), folder)
                    .inspect_err(|_| drop(std::fs::rename(staged("old", number), folder)))?;
            }
            Ok(())
        });
        put.with_context(|| {
            format!("cannot install into {}; make room there, or name another --mirror", self.0.display())
        })
    }

    /// The caller holds the [`lock`].
    pub fn remove(&self, folder: &Path) -> Result<()> {
        self.with_staging(&[folder], |staging| Ok(std::fs::rename(folder, staging.join("old"))?))
            .with_context(|| format!("cannot remove {}", folder.display()))
    }

    fn with_staging(&self, changed: &[&Path], work: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let staging = self.0.join(STAGING);
        // A killed command leaves it behind.
        let _ = std::fs::remove_dir_all(&staging);
        std::fs::create_dir(&staging)?;
        let done = work(&staging);
        let _ = std::fs::remove_dir_all(&staging);
        // An empty folder would still stop Terraform from asking the registry.
        for folder in changed.iter().flat_map(|folder| folder.ancestors().take_while(|above| *above != self.0)) {
            let _ = std::fs::remove_dir(folder);
        }
        done
    }

    /// The packages that tfwasm made, even those that have lost a file.
    pub fn installed(&self) -> Vec<Installed> {
        let folders = walkdir::WalkDir::new(&self.0).follow_links(true).min_depth(5).max_depth(5).sort_by_file_name();
        let is_ours = |folder: &PathBuf| [layout::INDEX, "tfwasm.toml"].iter().any(|name| folder.join(name).is_file());
        let package = |folder: PathBuf| {
            let parts: Vec<String> =
                folder.strip_prefix(&self.0).ok()?.iter().map(|part| part.to_string_lossy().into()).collect();
            let [host, namespace, name, version, _] = parts.try_into().ok()?;
            Some(Installed { address: Address { host, namespace, name }, version, folder })
        };
        folders.into_iter().flatten().map(walkdir::DirEntry::into_path).filter(is_ours).filter_map(package).collect()
    }
}

/// The tfwasm providers that `terraform init` has put in the current folder.
pub fn initialised() -> Result<Vec<Package>> {
    let linked = Mirror(files::data_folder().with_file_name("providers"));
    linked.installed().iter().map(|installed| Package::installed(&installed.folder)).collect()
}
