//! Records a scenario. New cassettes take the place of the old only when every step has passed.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use tfwasm_lifecycle::Provider;
use tfwasm_runner::cassette::Cassette;
use tfwasm_system::files;

use super::rerecording::Merger;
use super::{Driver, Purpose, Scenario, direct};

pub async fn record(driver: &Driver, provider: &Arc<Provider>, scenario: &Scenario) -> Result<()> {
    let scratch = tempfile::Builder::new().prefix(".recording").tempdir_in(&scenario.folder)?;
    let [fresh, merged, old] = ["fresh", "merged", "old"].map(|name| scratch.path().join(name));
    driver.run(scenario, Purpose::Record, &fresh)?;
    let has_old = scenario.cassette_folder().exists();
    // Only a replay can tell that nothing depended on the values that were put back.
    let is_merged = has_old
        && merge(scenario, provider.package.manifest.name(), &fresh, &merged).is_ok()
        && direct::replay(provider, scenario, &merged).await.is_ok()
        && driver.run(scenario, Purpose::Replay, &merged).is_ok();
    if has_old {
        std::fs::rename(scenario.cassette_folder(), old)?;
    }
    std::fs::rename(if is_merged { merged } else { fresh }, scenario.cassette_folder())?;
    scenario.write_stamp()
}

fn merge(scenario: &Scenario, provider: &str, fresh: &Path, merged: &Path) -> Result<()> {
    let sources = scenario.folder.read_dir()?.filter_map(|entry| files::read_text(&entry.ok()?.path()).ok());
    let mut merger = Merger::new(&sources.collect::<String>());
    for name in scenario.cassette_names()? {
        let old = Cassette::load(&scenario.cassette_folder().join(&name), provider).ok();
        merger.merge(old, Cassette::load(&fresh.join(&name), provider)?)?.save(&merged.join(&name), provider)?;
    }
    Ok(())
}
