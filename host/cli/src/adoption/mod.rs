//! A bundled provider in the place of the original, in one root module. `docs/switching.md` is the manual.

mod adopt;
mod comparison;
pub mod file;
mod leave;
mod slot;
mod sync;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use tfwasm_core::codec::json;
use tfwasm_core::kind::TypeKind;
use tfwasm_manifest::address::platform;
use tfwasm_package::layout::{self, Files, Survey};
use tfwasm_package::network_mirror::lock_hash;
use tfwasm_package::{Bundle, Package, Source, mirror};
use tfwasm_protocol::overlay;
use tfwasm_system::digest::sha256;
use tfwasm_system::files;

use self::file::{Adopted, AdoptionFile, Routes};
use self::slot::Slot;
use crate::module::configuration::Configuration;
use crate::module::lock_file::{LockFile, Locked};
use crate::module::{Module, executable};
use crate::output::{say, with_progress};

pub struct Adoption {
    module: Module,
    file: AdoptionFile,
    bundle: Bundle,
    /// Keeps other tfwasm commands out of the module.
    _lock: File,
}

/// A package that is ready to be installed.
struct Made {
    files: Files,
    routes: Routes,
}

impl Adoption {
    pub fn open(cli: Option<String>, bundle: Bundle) -> Result<Adoption> {
        let module = Module::at(Path::new("."), cli)?;
        slot::refuse_links(&module)?;
        Ok(Adoption { _lock: mirror::lock(&module.folder)?, file: AdoptionFile::read(&module.folder)?, module, bundle })
    }

    fn lock_file(&self) -> Result<LockFile> {
        LockFile::read(&self.module.folder)
    }

    /// The provider's types in the configuration and in the state.
    async fn types_in_use(&self, native: &Locked) -> Result<BTreeSet<String>> {
        let mut labels = Configuration::read(&self.module, &[])?.labels(&native.address.name)?;
        let state = json::parse(&self.module.run(["state", "pull"]).await?).unwrap_or_default();
        let source = format!("{}\"]", native.address.source());
        for resource in state["resources"]
            .items()
            .iter()
            .filter(|each| each["provider"].as_str().is_some_and(|own| own.contains(&source)))
        {
            let kind =
                if resource["mode"].as_str() == Some("data") { TypeKind::DataSource } else { TypeKind::Resource };
            labels.extend(resource["type"].as_str().map(|name| kind.label(name)));
        }
        Ok(labels)
    }

    /// Makes all of `.terraform` invisible to git.
    fn ignore_data(&self) -> Result<()> {
        let file = self.module.data.join(".gitignore");
        if file.exists() { Ok(()) } else { files::replace(&file, b"*\n") }
    }

    /// After each step the module works: with the original until the last, and then with tfwasm.
    fn commit(&mut self, native: &Locked, made: &Made) -> Result<()> {
        let (name, mut lock, hash) = (&native.address.name, self.lock_file()?, lock_hash(&made.files));
        let earlier = self.file.providers.get(name).filter(|earlier| earlier.version == native.version);
        let mut packages = earlier.map(|earlier| earlier.packages.clone()).unwrap_or_default();
        // The file alone must never add a hash to the lock file.
        let entry = lock.entry(&native.address.source());
        packages.retain(|_, hash| entry.as_ref().is_some_and(|locked| locked.hashes.contains(hash)));
        let replaced = packages.insert(platform(), hash.clone());
        let wanted =
            Locked { hashes: native.hashes.iter().chain(packages.values()).cloned().collect(), ..native.clone() };
        // Until the package is swapped, the old one must still be vouched for.
        lock.set_hashes(&Locked { hashes: wanted.hashes.iter().cloned().chain(replaced).collect(), ..native.clone() });
        self.ignore_data()?;
        lock.save()?;
        let slot = Slot::of(&self.module, native);
        if mirror::Mirror::standing(&slot.installed, &made.files) != mirror::Standing::Same {
            slot.install(&made.files)?;
        }
        lock.set_hashes(&wanted);
        lock.save()?;
        let hashes = native.hashes.iter().filter(|own| **own != hash).cloned().collect();
        let adopted = Adopted {
            source: native.address.source(),
            version: native.version.clone(),
            hashes,
            routes: made.routes.clone(),
            packages,
        };
        self.file.providers.insert(name.clone(), adopted);
        self.file.save(&self.module.folder)
    }

    /// A digest of all that a provider's installation follows from.
    fn stamp(&self) -> Result<String> {
        let own = tfwasm_system::digest::sha256_of_file(&std::env::current_exe()?)?;
        let recorded = files::read_text(&self.module.folder.join(file::NAME))?;
        Ok(sha256(
            [
                own,
                recorded,
                self.lock_file()?.text,
                Configuration::read(&self.module, &[])?.digest(),
                self.module.cli.clone(),
            ]
            .join("\0")
            .as_bytes(),
        ))
    }
}

async fn survey(original: &Path) -> Result<Survey> {
    with_progress("Reading the original's schemas".into(), overlay::survey(&executable(original)?)).await
}

/// The labels that a provider cannot serve in place of this original, each with a line on why if it is in use.
fn unfit(package: &Package, survey: &Survey, version: &str, used: &BTreeSet<String>) -> Result<BTreeSet<String>> {
    let misfits = overlay::misfits(package, survey)?;
    misfits
        .iter()
        .filter(|misfit| used.contains(&misfit.label))
        .for_each(|misfit| say!("Left to the original, since it does not fit {version}: {misfit}"));
    Ok(misfits.into_iter().map(|misfit| misfit.label).collect())
}

/// Exactly these labels are routed, or with none, all types and no native provider.
async fn make(source: &Source, native: &Locked, over: Option<(&Survey, &BTreeSet<String>)>) -> Result<Files> {
    let make = async {
        let mut draft = tfwasm_protocol::draft_package(source, &[]).await?;
        if let Some((_, routed)) = over {
            let others: Vec<String> =
                draft.package.routes().map(|route| route.label()).filter(|label| !routed.contains(label)).collect();
            draft.leave_out(others);
        }
        draft.files(&native.address.name, &native.version, over.map(|(survey, _)| survey.clone()))
    };
    let mut files = with_progress(format!("Compiling {}'s plugins", native.address.name), make).await?;
    // If `init` unpacks the original over this package, Terraform runs the executable whose name sorts first.
    let (_, program) =
        files.extract_if(.., |name, _| layout::is_executable(name)).next().context("the package has no executable")?;
    files.insert(format!("terraform-provider-{}_with_tfwasm", native.address.name), program);
    Ok(files)
}

/// Puts the native provider where an overlay in this module's `.terraform` looks for it.
fn keep_native(module: &Module, original: &Path, survey: &Survey) -> Result<()> {
    overlay::keep_native(&executable(original)?, &survey.native.sha256, &module.data.join("providers")).map(drop)
}
