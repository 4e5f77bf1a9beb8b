//! A filesystem mirror: `HOST/NAMESPACE/TYPE/VERSION/PLATFORM/`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::address::{Address, platform};
use super::layout::{self, Files};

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

impl Mirror {
    /// The one given, or else the one that Terraform and OpenTofu both search by default.
    pub fn at(folder: Option<&Path>) -> Result<Mirror> {
        let default = || std::env::home_dir().map(|home| home.join(".terraform.d/plugins"));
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
        let Ok(entries) = std::fs::read_dir(folder) else { return Standing::Absent };
        let is_same = entries.count() == files.len()
            && files.iter().all(|(name, bytes)| std::fs::read(folder.join(name)).is_ok_and(|found| found == *bytes));
        if is_same { Standing::Same } else { Standing::Different }
    }

    /// Swaps the whole folder, so that a running provider keeps the files that it has mapped.
    pub fn put(&self, folder: &Path, files: &Files) -> Result<()> {
        let swap = || {
            let parent = folder.parent().unwrap_or(&self.0);
            std::fs::create_dir_all(parent)?;
            let staging = tempfile::tempdir_in(&self.0)?;
            layout::write(files, &staging.path().join("new"))?;
            if folder.exists() {
                std::fs::rename(folder, staging.path().join("old"))?;
            }
            anyhow::Ok(std::fs::rename(staging.path().join("new"), folder)?)
        };
        swap().with_context(|| format!("cannot install into {}", folder.display()))
    }

    /// The packages that tfwasm made.
    pub fn installed(&self) -> Vec<Installed> {
        let indexes =
            walkdir::WalkDir::new(&self.0).follow_links(true).min_depth(6).max_depth(6).sort_by_file_name().into_iter().flatten();
        let package = |index: walkdir::DirEntry| {
            let folder = index.path().parent()?.to_owned();
            let parts: Vec<String> =
                folder.strip_prefix(&self.0).ok()?.iter().map(|part| part.to_string_lossy().into()).collect();
            let [host, namespace, name, version, _] = parts.try_into().ok()?;
            Some(Installed { address: Address { host, namespace, name }, version, folder })
        };
        indexes.filter(|entry| entry.file_name() == layout::INDEX).filter_map(package).collect()
    }

    pub fn remove(&self, folder: &Path) -> Result<()> {
        ensure!(folder.join(layout::INDEX).is_file(), "{} is not a tfwasm package", folder.display());
        std::fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
        // An empty folder would still stop Terraform from asking the registry.
        let _ = folder.ancestors().skip(1).take_while(|above| *above != self.0).try_for_each(std::fs::remove_dir);
        Ok(())
    }
}
