//! Scenarios: a configuration, its steps and their cassettes. `docs/scenarios.md` is the reference.

mod direct;
mod record;
mod rerecording;
mod stamp;
mod terraform;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tfwasm_model::Value;
use tfwasm_runner::cassette::Cassette;
use tfwasm_system::files;

use crate::project::files_below;

pub use direct::{operation_of, replay, typed};
pub use record::record;
pub use terraform::{Driver, Purpose};

const FORMAT: u32 = 2;
const FILE: &str = "scenario.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    #[serde(skip)]
    pub folder: PathBuf,
    pub format: u32,
    /// A bundled name, or a manifest's path.
    pub provider: String,
    /// The fake or emulator that it is recorded from.
    pub cloud: Option<String>,
    #[serde(rename = "step")]
    pub steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    pub name: String,
    pub vars: BTreeMap<String, Value>,
    pub destroy: bool,
    pub targets: Vec<String>,
    pub changes: Option<BTreeMap<String, String>>,
    pub outputs: BTreeMap<String, Value>,
    pub error: Option<String>,
    pub import: BTreeMap<String, String>,
    pub behind_back: bool,
    /// It runs `terraform query`, which must find this many objects.
    pub query: Option<usize>,
    /// The address of an action.
    pub invoke: Option<String>,
}

impl Step {
    /// The names of its cassettes: the command's own, then that of the plan which must be empty.
    pub fn cassette_names(&self) -> Vec<String> {
        let plans_again = !self.destroy && self.targets.is_empty() && self.error.is_none() && self.query.is_none();
        if self.behind_back {
            return Vec::new();
        }
        [self.name.clone()].into_iter().chain(plans_again.then(|| format!("{}.plan", self.name))).collect()
    }
}

/// Files of this name below the folders, apart from what tools keep there.
pub fn files_named(name: &str, folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let paths: Vec<PathBuf> = folders.iter().flat_map(|folder| files_below(folder)).collect::<Result<_>>()?;
    Ok(paths.into_iter().filter(|path| path.ends_with(name)).collect())
}

impl Scenario {
    pub fn find(folders: &[PathBuf]) -> Result<Vec<Scenario>> {
        let found = files_named(FILE, folders)?;
        ensure!(
            !found.is_empty(),
            "there is no {FILE} below {}. `tfwasm new` writes a provider with one",
            folders.iter().map(|folder| folder.display().to_string()).collect::<Vec<_>>().join(" or ")
        );
        found
            .iter()
            .map(|file| Scenario::read(file).with_context(|| format!("the scenario {} is not valid", file.display())))
            .collect()
    }

    fn read(file: &Path) -> Result<Scenario> {
        let mut scenario: Scenario = files::parse_toml(&files::read_text(file)?, FORMAT)?;
        let folder = file.parent().unwrap_or(Path::new("."));
        scenario.folder =
            folder.strip_prefix(".").ok().filter(|rest| !rest.as_os_str().is_empty()).unwrap_or(folder).into();
        if scenario.provider.contains(['/', '.']) {
            let manifest = folder
                .join(&scenario.provider)
                .canonicalize()
                .with_context(|| format!("its provider {:?} does not exist", scenario.provider))?;
            scenario.provider = manifest.to_string_lossy().into();
        }
        for (position, Step { name, .. }) in scenario.steps.iter().enumerate() {
            let is_plain = !name.is_empty()
                && name.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
            ensure!(is_plain, "step {} needs a `name` of letters, digits and hyphens", position + 1);
            ensure!(
                scenario.steps[..position].iter().all(|earlier| earlier.name != *name),
                "two steps are named {name:?}"
            );
        }
        Ok(scenario)
    }

    pub fn cassette_folder(&self) -> PathBuf {
        self.folder.join("cassettes")
    }

    /// In the order of the steps.
    pub fn cassette_names(&self) -> Result<Vec<String>> {
        ensure!(self.cassette_folder().is_dir(), "it has no cassettes yet. Record them with `tfwasm test --record`");
        Ok(self.steps.iter().flat_map(Step::cassette_names).collect())
    }

    pub fn cassettes(&self, provider: &str) -> Result<Vec<(String, Cassette)>> {
        let names = self.cassette_names()?.into_iter();
        names
            .map(|name| Cassette::load(&self.cassette_folder().join(&name), provider).map(|cassette| (name, cassette)))
            .collect()
    }
}
