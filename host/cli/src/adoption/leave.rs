//! `tfwasm leave`.

use anyhow::{Context, Result, ensure};
use tfwasm_core::text::quoted;
use tfwasm_protocol::overlay;

use super::slot::Slot;
use super::{Adoption, file, survey};
use crate::module::lock_file;
use crate::output::{say, with_progress};

impl Adoption {
    /// `arguments` are for `init`, if the original must be fetched.
    pub async fn leave(&mut self, name: &str, arguments: &[String]) -> Result<()> {
        let Some(adopted) = self.file.providers.get(name).cloned() else {
            let is_locked = self.lock_file()?.entries().iter().any(|locked| locked.address.name == name);
            ensure!(is_locked, "this module has no {name} provider. Run this in the root module");
            say!("This module has not adopted tfwasm's {name}, so there is nothing to do.");
            return Ok(());
        };
        let mut native = adopted.native(&self.lock_file()?)?;
        let slot = Slot::of(&self.module, &native);
        let mut original = with_progress("Checking the original".into(), async { slot.original(&native) }).await;
        if original.is_none() {
            with_progress("Fetching the original".into(), slot.fetch_original(&self.module, arguments)).await?;
            native = adopted.native(&self.lock_file()?)?;
            original = slot.original(&native);
        }
        let original = original.with_context(|| {
            format!("`init` did not install {} as {} has it. Restore that file", adopted.source, lock_file::NAME)
        })?;
        let survey = survey(&original).await?;
        let lacking = &self.types_in_use(&native).await? - &overlay::native_types(&survey.schema)?;
        ensure!(
            lacking.is_empty(),
            "{} {} has no {}. Remove those from the configuration and the state first",
            adopted.source,
            native.version,
            quoted(lacking, ", ")
        );

        slot.restore(&original)?;
        let mut lock = self.lock_file()?;
        lock.set_hashes(&native);
        lock.save()?;
        slot.forget();
        // Only an overlay has it.
        let _ = std::fs::remove_file(self.module.data.join("tfwasm-native").join(&survey.native.sha256));
        self.file.providers.remove(name);
        self.file.save(&self.module.folder)?;
        say!(
            "{} {} is the original again. Commit {}, and that it has gone from {}.",
            adopted.source,
            native.version,
            lock_file::NAME,
            file::NAME
        );
        Ok(())
    }
}
