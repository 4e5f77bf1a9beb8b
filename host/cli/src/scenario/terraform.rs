//! Takes a scenario through the real Terraform, to replay it or to record it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tempfile::TempDir;
use tfwasm_core::codec::json;
use tfwasm_core::{import_id, text};
use tfwasm_model::Value;
use tfwasm_package::Source;
use tfwasm_runner::cassette::{self, Cassette};
use tfwasm_system::files;

use super::{Scenario, Step};
use crate::development;

const STATE: &str = "terraform.tfstate";
const VARIABLES: &str = "tfwasm.auto.tfvars.json";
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
    configuration: PathBuf,
    _home: TempDir,
}

impl Driver {
    pub async fn new(cli: &str, source: &Source) -> Result<Driver> {
        let home = tempfile::tempdir()?;
        let configuration = development::set_up(source, home.path(), development::Purpose::Scenarios).await?;
        Ok(Driver { cli: cli.into(), provider: source.manifest.name().into(), configuration, _home: home })
    }

    /// Runs the steps in a copy of the scenario, with the cassettes in this folder.
    pub fn run(&self, scenario: &Scenario, purpose: Purpose, cassettes: &Path) -> Result<()> {
        let work = tempfile::tempdir()?;
        let is_copied = |entry: &walkdir::DirEntry| {
            entry.file_name() != "cassettes" && !entry.file_name().to_string_lossy().starts_with(".recording")
        };
        for entry in walkdir::WalkDir::new(&scenario.folder).min_depth(1).into_iter().filter_entry(is_copied) {
            let entry = entry?;
            let copy = work.path().join(entry.path().strip_prefix(&scenario.folder)?);
            if entry.file_type().is_dir() {
                std::fs::create_dir(copy)?
            } else {
                std::fs::copy(entry.path(), copy).map(drop)?
            }
        }
        let cassettes = std::path::absolute(cassettes)?;
        let mut run =
            Run { driver: self, purpose, work: work.path().into(), cassettes, vars: BTreeMap::new(), forgotten: None };
        for step in &scenario.steps {
            let Err(error) = run.step(step) else { continue };
            let error = error.context(format!("in the step {}", step.name));
            let cleaned = if purpose == Purpose::Record { run.destroy_what_is_left() } else { Ok(false) };
            return Err(match cleaned {
                Ok(false) => error,
                Ok(true) => anyhow!("{error:#}\n\nWhat the scenario had made has been destroyed."),
                Err(cause) => anyhow!(
                    "{error:#}\n\nWhat the scenario had made could not be destroyed. Its state is in {}. {cause:#}",
                    work.keep().display()
                ),
            });
        }
        Ok(())
    }
}

struct Run<'a> {
    driver: &'a Driver,
    purpose: Purpose,
    work: PathBuf,
    cassettes: PathBuf,
    vars: BTreeMap<String, Value>,
    /// The state from before a step forgot objects, until it has imported them again.
    forgotten: Option<Vec<u8>>,
}

/// What a command's `-json` output said.
#[derive(Default)]
struct Events {
    changes: BTreeMap<String, String>,
    errors: Vec<String>,
    found: usize,
}

impl Run<'_> {
    fn step(&mut self, step: &Step) -> Result<()> {
        let mut vars = self.vars.clone();
        vars.extend(step.vars.clone());
        files::replace(&self.work.join(VARIABLES), json::print(&Value::Map(vars.clone()))?.as_bytes())?;
        let mut apply = vec!["apply".to_owned(), "-auto-approve".into()];
        apply.extend(
            step.destroy
                .then(|| "-destroy".to_owned())
                .into_iter()
                .chain(step.targets.iter().map(|target| format!("-target={target}"))),
        );
        apply.extend(step.invoke.iter().map(|action| format!("-invoke={action}")));
        if step.query.is_some() {
            apply = vec!["query".into()];
        }
        if step.behind_back {
            return if self.purpose == Purpose::Record { self.behind_back(&apply) } else { Ok(()) };
        }
        self.forget_for_import(step)?;
        let names = step.cassette_names();
        let events = self.command(&apply, names.first())?;
        std::fs::write(self.work.join(IMPORTS), "{}")?;
        self.forgotten.take_if(|_| events.errors.is_empty());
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
        if let Some(expected) = step.query {
            ensure!(events.found == expected, "the query found {} objects, not {expected}", events.found);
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
        self.vars = vars;
        Ok(())
    }

    /// False if there is nothing.
    fn destroy_what_is_left(&mut self) -> Result<bool> {
        std::fs::write(self.work.join(IMPORTS), "{}")?;
        self.forgotten.take().map_or(Ok(()), |state| files::replace(&self.work.join(STATE), &state))?;
        if !self.state().is_ok_and(|state| !state["resources"].is_empty()) {
            return Ok(false);
        }
        // The failed step's variables may be what was wrong, and a refresh may be what failed.
        let destroy = ["apply", "-auto-approve", "-destroy"].map(String::from);
        if self.command(&destroy, None)?.succeeded().is_err() {
            files::replace(&self.work.join(VARIABLES), json::print(&Value::Map(self.vars.clone()))?.as_bytes())?;
            self.command(&[&destroy[..], &["-refresh=false".into()]].concat(), None)?.succeeded()?;
        }
        Ok(true)
    }

    fn behind_back(&self, apply: &[String]) -> Result<()> {
        let state = files::read(&self.work.join(STATE))?;
        self.command(apply, None)?.succeeded()?;
        files::replace(&self.work.join(STATE), &state)
    }

    fn state(&self) -> Result<Value> {
        json::parse(&files::read(&self.work.join(STATE))?)
    }

    fn forget_for_import(&mut self, step: &Step) -> Result<()> {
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
        self.forgotten = Some(files::read(&self.work.join(STATE))?);
        let forgotten = self.terraform().args(["state", "rm"]).args(step.import.keys()).output()?;
        ensure!(forgotten.status.success(), "{}", String::from_utf8_lossy(&forgotten.stderr));
        Ok(())
    }

    fn terraform(&self) -> Command {
        let mut command = Command::new(&self.driver.cli);
        command
            .current_dir(&self.work)
            .env("TF_CLI_CONFIG_FILE", &self.driver.configuration)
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
            command.env("TFWASM_COMPARE_LISTINGS", "1");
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
                "list_resource_found" => events.found += 1,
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
