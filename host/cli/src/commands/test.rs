use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use tfwasm_lifecycle::journal::Journal;
use tfwasm_lifecycle::{Options, Provider};

use crate::module_tests::ModuleTests;
use crate::output::{say, status, with_progress};
use crate::scenario::{self, Driver, Purpose, Scenario};
use tfwasm_package::Bundle;

/// Replay a provider's scenarios or a module's tests, or record them again
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tfwasm test\n  tfwasm test --terraform --cli tofu\n  tfwasm test --record scenarios/basic\n  tfwasm test --module\n  tfwasm test --module --record tests/basic.tftest.hcl"
)]
pub struct Test {
    /// Where to look for scenarios. With --module: the module, or some of its test files
    #[arg(default_value = ".")]
    folders: Vec<PathBuf>,
    /// Run a module's *.tftest.hcl, with every provider recorded or replayed
    #[arg(long, conflicts_with = "terraform")]
    module: bool,
    /// Replay through Terraform, and not only the plugins' operations
    #[arg(long, conflicts_with = "record")]
    terraform: bool,
    /// Run against the API that the environment points at, and replace the cassettes
    #[arg(long)]
    record: bool,
    /// The Terraform or OpenTofu to run [default: terraform]
    #[arg(long, value_name = "PROGRAM")]
    cli: Option<String>,
    /// With --module: arguments for `terraform test`
    #[arg(last = true, requires = "module", value_name = "TEST_ARGUMENTS")]
    arguments: Vec<String>,
}

/// The scenarios below the folders, by provider.
pub fn scenarios(folders: &[PathBuf]) -> Result<BTreeMap<String, Vec<Scenario>>> {
    let mut grouped: BTreeMap<String, Vec<Scenario>> = BTreeMap::new();
    Scenario::find(folders)?
        .into_iter()
        .for_each(|scenario| grouped.entry(scenario.provider.clone()).or_default().push(scenario));
    Ok(grouped)
}

impl Test {
    pub async fn run(self, bundle: Bundle) -> Result<bool> {
        if self.module {
            return ModuleTests::find(&self.folders, self.cli)?.run(self.record, &self.arguments, bundle).await;
        }
        let (mut passed, mut failed) = (0, 0);
        for (name, scenarios) in scenarios(&self.folders)? {
            let source = crate::compile::fresh_source(&name, bundle)?;
            let package = with_progress(format!("Loading {}", source.manifest.name()), source.load()).await?;
            let provider = Arc::new(Provider::new(package, Options::default(), Journal::default()));
            let changes = Vec::from_iter(scenarios.iter().map(Scenario::has_changed));
            let is_any_changed = changes.iter().any(|changed| !matches!(changed, Ok(false)));
            let driver = if self.terraform || self.record || is_any_changed {
                Some(Driver::new(self.cli.as_deref().unwrap_or("terraform"), &source).await?)
            } else {
                None
            };
            for (scenario, has_changed) in scenarios.into_iter().zip(changes) {
                let (began, folder) = (Instant::now(), scenario.folder.display());
                let run = async {
                    let cassettes = scenario.cassette_folder();
                    match &driver {
                        Some(driver) if self.record => scenario::record(driver, &provider, &scenario).await?,
                        Some(driver) if self.terraform => driver.run(&scenario, Purpose::Replay, &cassettes)?,
                        Some(driver) if has_changed? => driver
                            .run(&scenario, Purpose::Replay, &cassettes)
                            .context("it has been edited since it was recorded, so Terraform replays it")?,
                        _ => {
                            return Ok(format!(
                                "{} operations",
                                scenario::replay(&provider, &scenario, &cassettes).await?
                            ));
                        }
                    }
                    anyhow::Ok(format!("{} commands", scenario.cassette_names()?.len()))
                };
                match with_progress(folder.to_string(), run).await {
                    Ok(work) => {
                        passed += 1;
                        status(true, "ok", &format!("{folder} ({work}, {} ms)", began.elapsed().as_millis()));
                    }
                    Err(cause) => {
                        failed += 1;
                        status(false, "FAIL", &format!("{folder}: {cause:#}"));
                    }
                }
            }
        }
        say!("{passed} passed, {failed} failed");
        Ok(failed == 0)
    }
}
