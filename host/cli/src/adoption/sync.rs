//! `tfwasm sync`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use tfwasm_core::text::quoted;
use tfwasm_manifest::address::platform;
use tfwasm_package::network_mirror::lock_hash_of;
use tfwasm_package::{Package, Source};
use tfwasm_protocol::overlay;

use super::file::{self, Adopted, Routes};
use super::slot::{Slot, own_folders};
use super::{Adoption, Made, keep_native, make, survey, unfit};
use crate::module::configuration::Configuration;
use crate::module::lock_file;
use crate::output::{say, with_progress};

impl Adoption {
    /// `arguments` are for `init`.
    pub async fn sync(&mut self, arguments: &[String]) -> Result<()> {
        let has_left = self.follow_departures(arguments).await?;
        if self.file.providers.is_empty() {
            ensure!(
                has_left,
                "there is no {} here. Run this in a root module, after someone has run `tfwasm adopt`",
                file::NAME
            );
            return Ok(());
        }
        let (stamp, mut stale) = (self.stamp()?, Vec::new());
        for (name, adopted) in &self.file.providers {
            let source =
                Source::bundled(name, self.bundle).with_context(|| format!("{} cannot be used", file::NAME))?;
            if !self.is_in_place(adopted, &stamp).await? {
                stale.push((source, adopted.clone()));
            }
        }
        if stale.is_empty() {
            say!("Everything is in place.");
            return Ok(());
        }
        self.ignore_data()?;
        for (source, adopted) in &stale {
            self.install(source, adopted, arguments).await?;
        }
        with_progress(format!("Running {} init", self.module.cli), self.module.init(arguments)).await?;
        let stamp = self.stamp()?;
        for (source, _) in &stale {
            let (name, adopted) = (source.manifest.name(), &self.file.providers[source.manifest.name()]);
            if let Routes::Replacement(_) = adopted.routes {
                let (package, mut lacking) =
                    (source.load().await?, Configuration::read(&self.module, &[])?.labels(name)?);
                lacking.retain(|label| package.labelled(label).is_none());
                ensure!(
                    lacking.is_empty(),
                    "tfwasm replaces {}, but has no {}. Run `tfwasm adopt {name}` again, which makes it an overlay",
                    adopted.source,
                    quoted(lacking, ", ")
                );
            }
            Slot::of(&self.module, &adopted.native(&self.lock_file()?)?).set_stamp(&stamp)?;
            say!("tfwasm serves {} {}.", adopted.source, adopted.version);
        }
        Ok(())
    }

    async fn is_in_place(&self, adopted: &Adopted, stamp: &str) -> Result<bool> {
        let native = adopted.native(&self.lock_file()?)?;
        ensure!(
            native.version != adopted.version || adopted.hashes.is_subset(&native.hashes),
            "{} has hashes for {} that {} does not vouch for. Restore both files, or run `tfwasm adopt {}` again",
            file::NAME,
            adopted.source,
            lock_file::NAME,
            native.address.name
        );
        let slot = Slot::of(&self.module, &native);
        if !slot.has_stamp(stamp) || lock_hash_of(&slot.installed).ok().as_ref() != adopted.packages.get(&platform()) {
            return Ok(false);
        }
        let Some(over) = Package::installed(&slot.installed)?.overlay else { return Ok(true) };
        Ok(overlay::verified(&over).await.is_ok())
    }

    /// Puts the original back for each provider that someone else has left. False if there is none.
    async fn follow_departures(&self, arguments: &[String]) -> Result<bool> {
        let mut left = self.lock_file()?.entries();
        left.retain(|locked| {
            own_folders(&self.module).join(&locked.address.name).exists()
                && !self.file.providers.contains_key(&locked.address.name)
        });
        for native in &left {
            let slot = Slot::of(&self.module, native);
            match slot.original(native) {
                Some(original) => slot.restore(&original)?,
                None => slot.fetch_original(&self.module, arguments).await?,
            }
            slot.forget();
            say!("{} is the original again, since {} does not have it.", native.address.source(), file::NAME);
        }
        Ok(!left.is_empty())
    }

    async fn install(&mut self, source: &Source, adopted: &Adopted, arguments: &[String]) -> Result<()> {
        let mut native = adopted.native(&self.lock_file()?)?;
        let (name, routes) = (source.manifest.name(), adopted.routes.clone());
        // A replacement needs the original only to see that it fits a new version.
        if matches!(routes, Routes::Replacement(_)) && native.version == adopted.version {
            let files = make(source, &native, None).await?;
            return self.commit(&native, &Made { files, routes });
        }
        let package = source.load().await?;
        let mut routed: BTreeSet<String> = match &routes {
            Routes::Overlay(labels) => labels.iter().cloned().collect(),
            Routes::Replacement(_) => BTreeSet::new(),
        };
        if let Some(label) = routed.iter().find(|label| package.labelled(label).is_none()) {
            anyhow::bail!(
                "{} routes {label}, which no plugin has. `tfwasm inspect {name}` lists those that they do",
                file::NAME
            );
        }
        let slot = Slot::of(&self.module, &native);
        let mut original = with_progress("Checking the original".into(), async { slot.original(&native) }).await;
        if original.is_none() {
            with_progress(format!("Running {} init", self.module.cli), slot.fetch_original(&self.module, arguments))
                .await?;
            native = adopted.native(&self.lock_file()?)?;
            original = Slot::of(&self.module, &native).original(&native);
        }
        let original = original.with_context(|| {
            format!(
                "`init` did not install {} as {} has it. Restore that file and {}",
                adopted.source,
                lock_file::NAME,
                file::NAME
            )
        })?;
        let survey = survey(&original).await?;
        let files = if routed.is_empty() {
            let used = self.types_in_use(&native).await?;
            let fits = unfit(&package, &survey, &native.version, &used)?.is_disjoint(&used);
            ensure!(
                fits,
                "tfwasm cannot replace {} {}. Run `tfwasm adopt {name}` again, which makes it an overlay",
                adopted.source,
                native.version
            );
            make(source, &native, None).await?
        } else {
            let unfit = unfit(&package, &survey, &native.version, &routed)?;
            routed.retain(|label| !unfit.contains(label));
            keep_native(&self.module, &original, &survey)?;
            make(source, &native, Some((&survey, &routed))).await?
        };
        self.commit(&native, &Made { files, routes })
    }
}
