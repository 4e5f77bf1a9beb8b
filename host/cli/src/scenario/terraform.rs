//! Takes a scenario through the real Terraform, to replay it or to record it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use tfwasm_core::codec::json;
use tfwasm_core::{import_id, text};
use tfwasm_manifest::address::Address;
use tfwasm_model::Value;
use tfwasm_package::{Source, layout};
use tfwasm_runner::cassette::{self, Cassette};
use tfwasm_system::files;

use super::{Scenario, Step};

const STATE: &str = "terraform.tfstate";
const IMPORTS: &str = "tfwasm_imports.tf.json";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Replay,
    Record,
}

/// One provider, installed where only these runs find it.
pub struct Driver {
    cli: String,
    provider: String,
    home: TempDir,
}

impl Driver {
    pub async fn new(cli: &str, source: &Source) -> Result<Driver> {
        let (manifest, home) = (&source.manifest, tempfile::tempdir()?);
        let package = home.path().join("package");
        let files = layout::Draft::new(source, &[]).await?.files(manifest.name(), manifest.version.get_ref(), None)?;
        layout::write(&files, &package)?;
        // A development override needs no `init`, and no lock file.
        let replaced = manifest.replaces.iter().flat_map(|address| Address::parse(address)).flatten();
        let overrides: String = replaced
            .chain([Address::own(manifest.name())])
            .map(|address| format!("    \"{address}\" = {package:?}\n"))
            .collect();
        std::fs::write(
            home.path().join("cli.tfrc"),
            format!("provider_installation {{\n  dev_overrides {{\n{overrides}  }}\n}}\n"),
        )?;
        Ok(Driver { cli: cli.into(), provider: manifest.name().into(), home })
    }

    /// Gives the number of commands.
    pub fn run(&self, scenario: &Scenario, purpose: Purpose) -> Result<usize> {
        let work = tempfile::tempdir()?;
        for entry in walkdir::WalkDir::new(&scenario.folder)
            .min_depth(1)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "cassettes")
        {
            let entry = entry?;
            let copy = work.path().join(entry.path().strip_prefix(&scenario.folder)?);
            if entry.file_type().is_dir() {
                std::fs::create_dir(copy)?
            } else {
                std::fs::copy(entry.path(), copy).map(drop)?
            }
        }
        // New cassettes take the place of the old only when every step has passed.
        let fresh = (purpose == Purpose::Record)
            .then(|| tempfile::Builder::new().prefix(".recording").tempdir_in(&scenario.folder))
            .transpose()?;
        let cassettes = std::path::absolute(
            fresh.as_ref().map_or_else(|| scenario.cassette_folder(), |fresh| fresh.path().join("cassettes")),
        )?;
        let mut run = Run { driver: self, purpose, work: work.path().into(), cassettes, vars: BTreeMap::new() };
        for step in &scenario.steps {
            if let Err(error) = run.step(step) {
                let has_objects =
                    purpose == Purpose::Record && run.state().is_ok_and(|state| !state["resources"].is_empty());
                let left = if has_objects {
                    format!(" (the state of what it made is in {})", work.keep().display())
                } else {
                    String::new()
                };
                return Err(error.context(format!("in the step {}{left}", step.name)));
            }
        }
        if let Some(fresh) = fresh {
            if scenario.cassette_folder().exists() {
                std::fs::rename(scenario.cassette_folder(), fresh.path().join("old"))?;
            }
            std::fs::rename(&run.cassettes, scenario.cassette_folder())?;
        }
        Ok(scenario.steps.iter().flat_map(Step::cassette_names).count())
    }
}

struct Run<'a> {
    driver: &'a Driver,
    purpose: Purpose,
    work: PathBuf,
    cassettes: PathBuf,
    vars: BTreeMap<String, Value>,
}

/// What a command's `-json` output said.
#[derive(Default)]
struct Events {
    changes: BTreeMap<String, String>,
    errors: Vec<String>,
}

impl Run<'_> {
    fn step(&mut self, step: &Step) -> Result<()> {
        let mut vars = self.vars.clone();
        vars.extend(step.vars.clone());
        files::replace(&self.work.join("tfwasm.auto.tfvars.json"), json::print(&Value::Map(vars.clone()))?.as_bytes())?;
        let mut apply = vec!["apply".to_owned(), "-auto-approve".into()];
        apply.extend(
            step.destroy
                .then(|| "-destroy".to_owned())
                .into_iter()
                .chain(step.targets.iter().map(|target| format!("-target={target}"))),
        );
        if step.behind_back {
            return if self.purpose == Purpose::Record { self.behind_back(&apply) } else { Ok(()) };
        }
        self.vars = vars;
        self.forget_for_import(step)?;
        let names = step.cassette_names();
        let events = self.command(&apply, names.first())?;
        std::fs::write(self.work.join(IMPORTS), "{}")?;
        match &step.error {
            Some(expected) => ensure!(
                events.errors.iter().any(|error| error.contains(expected)),
                "it should fail with {expected:?}, but gave: {:?}",
                events.errors
            ),
            None => events.succeeded()?,
        }
        if let Some(expected) = step.changes.as_ref().filter(|expected| **expected != events.changes) {
            bail!("it planned other actions:\n{}", text::diff(["expected", "planned"], expected, &events.changes));
        }
        for (name, expected) in &step.outputs {
            let found = &self.state()?["outputs"][name]["value"];
            ensure!(found == expected, "the output {name} is {found}, not {expected}");
        }
        if let Some(name) = names.get(1) {
            let again = self.command(&["plan".into()], Some(name))?;
            again.succeeded()?;
            ensure!(again.changes.is_empty(), "the next plan is not empty: {:?}", again.changes);
        }
        Ok(())
    }

    fn behind_back(&self, apply: &[String]) -> Result<()> {
        let state = files::read(&self.work.join(STATE))?;
        self.command(apply, None)?.succeeded()?;
        files::replace(&self.work.join(STATE), &state)
    }

    fn state(&self) -> Result<Value> {
        json::parse(&files::read(&self.work.join(STATE))?)
    }

    fn forget_for_import(&self, step: &Step) -> Result<()> {
        if step.import.is_empty() {
            return Ok(());
        }
        let state = self.state()?;
        let mut blocks = Vec::new();
        for (address, form) in &step.import {
            let attributes = instance(&state, address).with_context(|| format!("{address} is not in the state"))?;
            let id = import_id::fill(form, attributes)
                .with_context(|| format!("{address} has no value for a part of {form:?}"))?;
            blocks.push(serde_json::json!({ "to": address, "id": id }));
        }
        std::fs::write(self.work.join(IMPORTS), serde_json::json!({ "import": blocks }).to_string())?;
        let forgotten = self.terraform().args(["state", "rm"]).args(step.import.keys()).output()?;
        ensure!(forgotten.status.success(), "{}", String::from_utf8_lossy(&forgotten.stderr));
        Ok(())
    }

    fn terraform(&self) -> Command {
        let mut command = Command::new(&self.driver.cli);
        command
            .current_dir(&self.work)
            .env("TF_CLI_CONFIG_FILE", self.driver.home.path().join("cli.tfrc"))
            .envs([("CHECKPOINT_DISABLE", "1"), ("TF_INPUT", "0")]);
        for name in ["TFWASM_RECORD", "TFWASM_REPLAY", "TF_DATA_DIR", "TF_WORKSPACE", "TF_CLI_ARGS"] {
            command.env_remove(name);
        }
        command
    }

    fn command(&self, arguments: &[String], cassette: Option<&String>) -> Result<Events> {
        let mut command = self.terraform();
        let cassette = cassette.map(|name| self.cassettes.join(name));
        if let Some(folder) = &cassette {
            command.env(if self.purpose == Purpose::Record { "TFWASM_RECORD" } else { "TFWASM_REPLAY" }, folder);
        }
        let output = command
            .args(arguments)
            .arg("-json")
            .output()
            .with_context(|| format!("cannot run {}. Install it, or name another with --cli", self.driver.cli))?;
        if tfwasm_system::log::is_on() {
            eprint!("{}", String::from_utf8_lossy(&output.stderr));
        }
        let mut events = Events::parse(&output.stdout);
        if !output.status.success() && events.errors.is_empty() {
            events.errors.push(String::from_utf8_lossy(&output.stderr).into());
        }
        if let Some(folder) = cassette.filter(|_| self.purpose == Purpose::Replay && events.errors.is_empty()) {
            self.require_all_used(&folder)?;
        }
        Ok(events)
    }

    fn require_all_used(&self, folder: &Path) -> Result<()> {
        let cassette = Cassette::load(folder, &self.driver.provider)?;
        let unused = cassette::unclaimed(&self.work.join(".terraform/tfwasm"), &self.driver.provider, &cassette);
        let names: Vec<String> =
            unused.iter().map(|record| format!("{} {}", record.kind.verb(), record.type_name)).collect();
        ensure!(names.is_empty(), "these recorded operations were never asked for: {}", names.join(", "));
        Ok(())
    }
}

fn instance<'a>(state: &'a Value, address: &str) -> Option<&'a Value> {
    state["resources"].items().iter().filter(|resource| resource["mode"].as_str() == Some("managed")).find_map(
        |resource| {
            let name = format!("{}.{}", resource["type"].as_str()?, resource["name"].as_str()?);
            let index = |instance: &Value| {
                Some(&instance["index_key"])
                    .filter(|key| !key.is_null())
                    .map(|key| format!("[{key}]"))
                    .unwrap_or_default()
            };
            resource["instances"]
                .items()
                .iter()
                .find(|instance| format!("{name}{}", index(instance)) == address)
                .map(|instance| &instance["attributes"])
        },
    )
}

impl Events {
    fn parse(output: &[u8]) -> Events {
        let mut events = Events::default();
        for event in output.split(|byte| *byte == b'\n').filter_map(|line| json::parse(line).ok()) {
            let text = |path: &str| event.at(&path.into()).as_str().unwrap_or_default().to_owned();
            match text("type").as_str() {
                "planned_change" if text("change.action") != "read" => {
                    drop(events.changes.insert(text("change.resource.addr"), text("change.action")))
                }
                "diagnostic" if text("diagnostic.severity") == "error" => {
                    let parts = ["address", "summary", "detail"].map(|part| text(&format!("diagnostic.{part}")));
                    events.errors.push(parts.join(": ").trim_start_matches(": ").into());
                }
                _ => {}
            }
        }
        events
    }

    fn succeeded(&self) -> Result<()> {
        ensure!(self.errors.is_empty(), "{}", self.errors.join("\n\n"));
        Ok(())
    }
}
