//! `tfwasm learn`: lives each mapped type's life on a test server, through the same plugin and guards as an apply, and
//! corrects its mapping for what the server does. `docs/openapi.md` lists the corrections.

mod absence;
mod arguments;
mod contact;
mod differences;
mod finding;
mod objects;
mod proof;
mod refusals;
mod sample;
mod server;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;
use tfwasm_core::text::excerpt;
use tfwasm_mapping::Mapping;
use tfwasm_openapi::{MappingFile, Project};
use tfwasm_package::Bundle;

use crate::objects::Object;
use crate::server::Server;

/// Arguments, as a mapping's `[sample]` has them.
type Sample = BTreeMap<String, Json>;

#[derive(Default)]
pub struct Report {
    pub type_name: String,
    /// Each with its reason.
    pub corrections: Vec<String>,
    /// The arguments that it could not see take effect.
    pub unconfirmed: Vec<String>,
    pub failure: Option<String>,
}

pub struct Learner {
    project: Project,
    server: Server,
    mappings: BTreeMap<String, Mapping>,
    /// The type that is being learnt.
    stem: String,
    report: Report,
    /// What its samples refer to, in the order in which they were made.
    parents: Vec<Object>,
    unproved: BTreeSet<String>,
    left_behind: Vec<String>,
    stop: Arc<AtomicBool>,
}

impl Learner {
    /// Sends nothing.
    pub async fn open(folder: &Path, bundle: Bundle) -> Result<Learner> {
        let project = Project::open(folder)?;
        Ok(Learner {
            server: Server::open(folder, bundle).await?,
            mappings: project.mappings()?,
            project,
            stem: String::new(),
            report: Report::default(),
            parents: Vec::new(),
            unproved: BTreeSet::new(),
            left_behind: Vec::new(),
            stop: Arc::default(),
        })
    }

    pub fn servers(&self) -> Vec<String> {
        self.server.addresses()
    }

    /// Once it is set, nothing more is made.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.stop.clone()
    }

    /// These types, or all, each after its parents.
    pub fn order(&self, chosen: &[String]) -> Result<Vec<String>> {
        let prefix = format!("{}_", self.project.name);
        let chosen: Vec<&str> = chosen
            .iter()
            .map(|name| name.strip_prefix(&prefix).filter(|_| !self.mappings.contains_key(name)).unwrap_or(name))
            .collect();
        for stem in &chosen {
            ensure!(self.mappings.contains_key(*stem), "there is no mapping {stem}.toml");
        }
        let mut ordered: Vec<String> = Vec::new();
        for stem in self.mappings.keys() {
            let needed = Project::needed(&self.mappings, stem)?;
            ordered.extend(needed.into_iter().filter(|stem| !ordered.contains(stem)).collect::<Vec<_>>());
        }
        ordered.retain(|stem| chosen.is_empty() || chosen.contains(&stem.as_str()));
        Ok(ordered)
    }

    /// Only a file that cannot be written is an error. Whatever the server does costs at most this type.
    pub async fn learn(&mut self, stem: &str) -> Result<Report> {
        self.stem = stem.into();
        self.report = Report { type_name: self.type_name(stem), ..Report::default() };
        let earlier = self.left_behind.len();
        let learnt = self.live().await;
        let (mapping, own) = (self.mapping(), self.left_behind.len());
        while let Some(parent) = self.parents.pop() {
            self.discard(parent).await;
        }
        let is_of_a_parent = |key: &&str| {
            mapping.sample.get(*key).is_some_and(|value| !tfwasm_openapi::samples::references(value).is_empty())
        };
        if self.left_behind.len() == own && mapping.keys().iter().any(is_of_a_parent) {
            self.left_behind[earlier..]
                .iter_mut()
                .for_each(|line| *line += ". Its parent has been deleted, which probably took it along");
        }
        if let Err(cause) = learnt {
            self.report.failure = Some(excerpt(&format!("{cause:#}"), 400));
            self.unproved.insert(stem.into());
        }
        self.project.save()?;
        Ok(std::mem::take(&mut self.report))
    }

    async fn live(&mut self) -> Result<()> {
        self.find_existing_parents().await?;
        let plain = self.settle_sample().await?;
        self.try_arguments(&plain).await?;
        self.prove().await
    }

    /// Writes the scenarios, and gives a line for each that it leaves alone.
    pub fn finish(&self) -> Result<Vec<String>> {
        self.project.write_scenarios()
    }

    pub fn left_behind(&self) -> &[String] {
        &self.left_behind
    }

    fn type_name(&self, stem: &str) -> String {
        format!("{}_{stem}", self.project.name)
    }

    fn mapping(&self) -> Mapping {
        self.mappings.get(&self.stem).cloned().unwrap_or_default()
    }

    fn file(&self) -> Result<MappingFile> {
        self.project.files.get(&self.stem).cloned().context("there is no such mapping")
    }

    /// Makes this the type's mapping, unless it is not valid.
    async fn adopt(&mut self, file: MappingFile) -> Result<()> {
        let mapping = file.mapping()?;
        tfwasm_core::schema::check(&mapping.resource())?;
        self.mappings.insert(self.stem.clone(), mapping);
        self.project.files.insert(self.stem.clone(), file);
        self.project.save()?;
        self.server.reload().await
    }

    /// Adopts a changed mapping, with the reason above the line at `place`.
    async fn correct(&mut self, mut file: MappingFile, place: &[&str], reason: String) -> Result<()> {
        file.explain(place, &format!("Learnt: {reason}"));
        self.adopt(file).await?;
        self.report.corrections.push(excerpt(&reason, 400));
        Ok(())
    }

    async fn correct_attribute(&mut self, path: &str, options: &[(&str, Json)], reason: String) -> Result<()> {
        let mut file = self.file()?;
        options.iter().for_each(|(option, value)| file.set(&["attributes", path, option], value));
        self.correct(file, &["attributes", path], reason).await
    }
}
