//! `tfwasm adopt`. All is tried in a shadow of the module, so nothing has to be put back.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, ensure};
use tfwasm_package::Source;
use tfwasm_package::layout::{self, Files};
use tfwasm_package::network_mirror::lock_hash;

use super::comparison::Plan;
use super::file::{self, All, Routes};
use super::slot::Slot;
use super::{Adoption, Made, keep_native, make, survey, unfit};
use crate::module::is_of_tfwasm;
use crate::module::lock_file::{self, LockFile, Locked};
use crate::module::shadow::{Shadow, put_link};
use crate::output::{say, with_progress};

impl Adoption {
    /// The original's entry in the lock file.
    fn original_of(&self, source: &Source) -> Result<Locked> {
        let (name, lock) = (source.manifest.name(), self.lock_file()?);
        if let Some(adopted) = self.file.providers.get(name) {
            return adopted.native(&lock);
        }
        let mut namesakes = lock.entries();
        namesakes.retain(|locked| locked.address.name == name && !locked.hashes.is_empty());
        namesakes.sort_by_key(|locked| Some(locked.address.source()) == source.manifest.replaces);
        namesakes.pop().with_context(|| {
            format!(
                "{} has no {name} provider. Run this in a root module, after `{} init`",
                lock_file::NAME,
                self.module.cli
            )
        })
    }

    /// `arguments` are for both plans. The `skipped` types stay with the original.
    pub async fn adopt(&mut self, name: &str, skipped: &[String], arguments: &[String]) -> Result<()> {
        let source = Source::bundled(name, self.bundle)?;
        let mut native = self.original_of(&source)?;
        let slot = Slot::of(&self.module, &native);
        let mut original = with_progress("Checking the original".into(), async { slot.original(&native) }).await;
        if original.is_none() && self.file.providers.contains_key(name) {
            with_progress("Fetching the original".into(), slot.fetch_original(&self.module, &[])).await?;
            native = self.original_of(&source)?;
            original = slot.original(&native);
        }
        let original = original.ok_or_else(|| match is_of_tfwasm(&slot.installed) {
            true => anyhow!("this module has a package of `tfwasm install`. Uninstall that, put the original back in {}, and run `init`", lock_file::NAME),
            false => anyhow!("{} {} is not installed as {} has it. Run `{} init` first", native.address, native.version, lock_file::NAME, self.module.cli),
        })?;
        let (survey, package, used) =
            (survey(&original).await?, source.load().await?, self.types_in_use(&native).await?);
        for label in skipped {
            ensure!(
                package.labelled(label).is_some(),
                "--skip names {label}, which no plugin has. `tfwasm inspect {name}` lists those that they do"
            );
        }
        let unfit = unfit(&package, &survey, &native.version, &used)?;
        let routed: BTreeSet<String> = used
            .iter()
            .filter(|label| package.labelled(label).is_some() && !unfit.contains(*label) && !skipped.contains(label))
            .cloned()
            .collect();
        ensure!(
            !routed.is_empty(),
            "tfwasm can serve none of this module's {} {name} types, so nothing has changed. `tfwasm inspect {name}` lists its types",
            used.len()
        );

        let shadow = Shadow::of(&self.module)?;
        put_link(&original, &shadow.module.installed(&native))?;
        let theirs = with_progress("Planning with the original".into(), Plan::make(&shadow, arguments)).await;
        let theirs = theirs.context("nothing has changed, since there is no plan to compare with. Give variables after `--`, as in: -- -var-file=prod.tfvars")?;
        let mut made = None;
        if routed == used {
            let files = make(&source, &native, None).await?;
            // The provider block may need the original.
            made = compare(&shadow, &native, &files, &theirs, arguments)
                .await
                .ok()
                .map(|()| Made { files, routes: Routes::Replacement(All::All) });
        }
        let made = match made {
            Some(made) => made,
            None => {
                let files = make(&source, &native, Some((&survey, &routed))).await?;
                let is_kept = self.module.data.join("tfwasm-native").exists();
                keep_native(&self.module, &original, &survey)?;
                put_link(&self.module.data.join("tfwasm-native"), &shadow.module.data.join("tfwasm-native"))?;
                let compared = compare(&shadow, &native, &files, &theirs, arguments).await;
                if compared.is_err() && !is_kept {
                    let _ = std::fs::remove_dir_all(self.module.data.join("tfwasm-native"));
                }
                compared.map_err(|cause| {
                    anyhow!("{cause:#}\n\nNothing has changed. To leave a type to the original, add: --skip TYPE")
                })?;
                Made { files, routes: Routes::Overlay(routed.iter().cloned().collect()) }
            }
        };
        // A killed command may have added it already.
        native.hashes.remove(&lock_hash(&made.files));
        self.commit(&native, &made)?;
        slot.set_stamp(&self.stamp()?)?;
        let (source, version) = (native.address.source(), &native.version);
        match made.routes {
            Routes::Replacement(_) => {
                say!("tfwasm now replaces {source} {version}, and serves all {} types in use.", used.len())
            }
            Routes::Overlay(_) => say!(
                "tfwasm is now an overlay on {source} {version}, and serves {} of the {} types in use: {}.",
                routed.len(),
                used.len(),
                tfwasm_core::text::quoted(&routed, ", ")
            ),
        }
        say!("Both plans are the same. Changes in each: {}.", theirs.changes());
        say!(
            "Commit {} and {}. Others then run `tfwasm sync`, and `tfwasm leave {name}` undoes this.",
            file::NAME,
            lock_file::NAME
        );
        Ok(())
    }
}

/// Plans with this package in the shadow.
async fn compare(shadow: &Shadow, native: &Locked, package: &Files, theirs: &Plan, arguments: &[String]) -> Result<()> {
    let (mut lock, place) = (LockFile::read(&shadow.module.folder)?, shadow.module.installed(native));
    lock.set_hashes(&Locked { hashes: [lock_hash(package)].into(), ..native.clone() });
    lock.save()?;
    std::fs::remove_dir_all(&place)?;
    layout::write(package, &place)?;
    let ours = with_progress("Planning with tfwasm".into(), Plan::make(shadow, arguments))
        .await
        .context("tfwasm cannot plan this module")?;
    let differences = theirs.differences(&ours);
    ensure!(differences.is_empty(), "the plans differ:\n  {}", differences.join("\n  "));
    Ok(())
}
