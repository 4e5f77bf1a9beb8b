//! A stand-in for a module, made of links, in which Terraform can run without changing its lock file or `.terraform`.

use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;
use tfwasm_system::unix::link;

use super::Module;
use super::lock_file::{self, LockFile};

/// Folders that are linked whole, since they are large and hold no module.
const WHOLE: [&str; 3] = ["terraform.d", "node_modules", "target"];

pub struct Shadow {
    pub module: Module,
    pub scratch: TempDir,
}

impl Shadow {
    /// It has the module's whole path below its own top, so that `../` leads where it should.
    pub fn of(original: &Module) -> Result<Shadow> {
        let make = || {
            let scratch = tempfile::Builder::new().prefix("tfwasm").tempdir()?;
            let below = |real: &Path| scratch.path().join("top").join(real.strip_prefix("/").unwrap_or(real));
            let folder = below(&original.folder);
            std::fs::create_dir_all(&folder)?;
            for above in original.folder.ancestors().skip(1) {
                let siblings = above.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
                siblings
                    .filter(|path| !original.folder.starts_with(path))
                    .try_for_each(|path| link(&path, &below(&path)))?;
            }
            let is_own = |path: &Path| {
                path != original.data && !path.ends_with(".terraform") && !path.ends_with(lock_file::NAME)
            };
            mirror(&original.folder, &folder, &is_own)?;
            let module = Module { data: folder.join(".terraform"), folder, cli: original.cli.clone() };
            std::fs::create_dir(&module.data)?;
            let shadow = Shadow { module, scratch };
            shadow.take_data(original)?;
            anyhow::Ok(shadow)
        };
        make().context("cannot make a scratch copy of the module; set TMPDIR to a folder that you can write to")
    }

    /// What an earlier `init` has fetched, so that it need not be again.
    fn take_data(&self, original: &Module) -> Result<()> {
        let (lock, own) = (LockFile::read(&original.folder)?, &self.module);
        if !lock.text.is_empty() {
            std::fs::write(own.folder.join(lock_file::NAME), &lock.text)?;
        }
        if original.data.join("modules").is_dir() {
            mirror(&original.data.join("modules"), &own.data.join("modules"), &|path| !path.ends_with("modules.json"))?;
        }
        for name in ["modules/modules.json", "terraform.tfstate", "environment", "plugin_path"]
            .into_iter()
            .filter(|name| original.data.join(name).is_file())
        {
            std::fs::copy(original.data.join(name), own.data.join(name))?;
        }
        let present = lock.entries().into_iter().filter(|locked| original.installed(locked).exists());
        present.into_iter().try_for_each(|locked| put_link(&original.installed(&locked), &own.installed(&locked)))
    }
}

/// Takes the place of whatever is there.
pub fn put_link(target: &Path, place: &Path) -> Result<()> {
    let _ = std::fs::remove_dir_all(place);
    std::fs::create_dir_all(place.parent().unwrap_or(place))?;
    Ok(link(target, place)?)
}

/// Real folders, so that paths stay relative, with a link for each file.
fn mirror(from: &Path, to: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<()> {
    std::fs::create_dir_all(to)?;
    for entry in from.read_dir().into_iter().flatten().flatten().filter(|entry| is_wanted(&entry.path())) {
        let (name, path) = (entry.file_name(), entry.path());
        let is_whole = name.to_string_lossy().starts_with('.')
            || WHOLE.iter().any(|whole| name == *whole)
            || to.starts_with(&path);
        if entry.file_type()?.is_dir() && !is_whole {
            mirror(&path, &to.join(name), is_wanted)?
        } else {
            link(&path, &to.join(name))?
        }
    }
    Ok(())
}
