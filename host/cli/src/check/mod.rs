//! `tfwasm check`: mutates recordings to find faults for which nobody wrote a test.

mod arguments;
mod candidates;
mod exceptions;
mod failures;
mod fields;
mod listings;
mod outputs;
mod pages;
mod replies;
mod samples;
mod stage;
mod writes;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tfwasm_core::nested::elements;
use tfwasm_core::operation::{Kind, Operation};
use tfwasm_lifecycle::journal::Journal;
use tfwasm_lifecycle::{Options, Provider};
use tfwasm_model::schema::Attributes;
use tfwasm_model::{Path, Value};
use tfwasm_package::{Package, Route};
use tfwasm_runner::cassette::Record;

use crate::scenario::{Scenario, operation_of};

pub use exceptions::load_exceptions;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    /// Changing an argument changes no request of the create.
    NotSent,
    /// Changing or removing an argument changes no request of the update.
    NotUpdated,
    /// An attribute follows no field of any reply.
    NotRead,
    /// A guard objects to a recorded write.
    NotAsPlanned,
    /// A failed request costs the state an object or a value.
    Lost,
    /// A reply with a field missing or changed crashes the plugin.
    Crash,
    /// The order of a reply changes a set.
    Order,
    /// A delete sends no write.
    NotDeleted,
    /// A list's later pages are not read.
    FirstPageOnly,
    /// A request that makes an object is granted as `repeatable`.
    NotRepeatable,
    /// An update changes a computed value that its plan kept.
    StaleOutput,
    /// A secret that the API makes is not `sensitive`.
    NotSensitive,
    /// A listing gives another state than the single read.
    ListedOtherwise,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    #[serde(rename = "type")]
    pub type_name: String,
    /// Dotted, with no indexes. Empty when the fault is the whole type's.
    pub attribute: String,
    pub fault: FindingKind,
    /// What was changed, and what came of it.
    pub mutation: String,
    pub fix: &'static str,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// For each type, the arguments that no recording sets.
    pub unexercised: BTreeMap<String, Vec<String>>,
    /// How many operations were run.
    pub runs: usize,
}

/// One recorded operation, in today's schema.
struct Case {
    operation: Operation,
    record: Record,
}

/// One type under examination.
struct Subject {
    provider: Arc<Provider>,
    route: Arc<Route>,
    /// Those with the most in them come first.
    cases: Vec<Case>,
    findings: parking_lot::Mutex<Vec<Finding>>,
    runs: std::sync::atomic::AtomicUsize,
}

impl Subject {
    fn cases(&self, kind: Kind) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(move |case| case.operation.kind == kind && case.record.result.error().is_none())
    }

    fn has_found(&self, fault: FindingKind, path: &Path) -> bool {
        self.findings.lock().iter().any(|found| found.fault == fault && found.attribute == name_of(path))
    }

    /// The first mutation that shows a fault is enough.
    fn report(&self, fault: FindingKind, path: &Path, mutation: String, fix: &'static str) {
        if !self.has_found(fault, path) {
            let mutation = tfwasm_core::text::excerpt(&mutation, 600);
            self.findings.lock().push(Finding {
                type_name: self.route.label(),
                attribute: name_of(path),
                fault,
                mutation,
                fix,
            });
        }
    }

    fn unexercised(&self) -> Vec<String> {
        let mut unset = BTreeSet::new();
        all_arguments(&self.route.schema.attributes, &Path::root(), &mut unset);
        for case in &self.cases {
            walk(&self.route.schema.attributes, &case.operation.inputs.config, &Path::root(), &mut |path, _, value| {
                if !value.is_empty() {
                    unset.remove(&name_of(path));
                }
            });
        }
        // A block that is never set stands for its members.
        unset
            .iter()
            .filter(|name| name.rsplit_once('.').is_none_or(|(block, _)| !unset.contains(block)))
            .cloned()
            .collect()
    }
}

fn name_of(path: &Path) -> String {
    path.steps().iter().filter(|step| step.parse::<usize>().is_err()).cloned().collect::<Vec<_>>().join(".")
}

/// An attribute's or a field's own name, in lower case and without separators.
fn plain_name(name: &str) -> String {
    name.rsplit('.').next().unwrap_or_default().replace(['_', '-'], "").to_lowercase()
}

fn all_arguments(attributes: &Attributes, path: &Path, found: &mut BTreeSet<String>) {
    let works = |attribute: &tfwasm_model::schema::Attribute| {
        attribute.is_argument() && attribute.unsupported.is_none() && attribute.no_effect.is_none()
    };
    for (name, attribute) in attributes.iter().filter(|(name, attribute)| works(attribute) && *name != "timeouts") {
        found.insert(name_of(&path.join(name)));
        attribute.nested.iter().for_each(|nested| all_arguments(&nested.attributes, &path.join(name), found));
    }
}

/// Visits every attribute of an object and of the objects inside it, but for those that reach no API.
fn walk<'a>(
    attributes: &'a Attributes,
    object: &'a Value,
    path: &Path,
    visit: &mut impl FnMut(&Path, &'a tfwasm_model::schema::Attribute, &'a Value),
) {
    for (name, attribute) in attributes.iter().filter(|(_, attribute)| attribute.unsupported.is_none()) {
        let path = path.join(name);
        visit(&path, attribute, &object[name]);
        for nested in attribute.nested.iter().filter(|_| !attribute.local) {
            for (step, element) in elements(nested, &object[name]) {
                walk(&nested.attributes, element, &tfwasm_core::nested::below(&path, &step), visit);
            }
        }
    }
}

fn weight(value: &Value) -> usize {
    usize::from(value.as_text().is_some() && !value.is_zero()) + value.children().map(weight).sum::<usize>()
}

pub async fn check(package: Package, scenarios: &[Scenario], report: &mut Report) -> Result<()> {
    // The guards' opinion of a mutated run is no reason to wait, or to stop.
    let provider = Arc::new(Provider::new(
        package,
        Options { guards_warn: true, never_settles: true, ..Options::default() },
        Journal::default(),
    ));
    let mut cases: BTreeMap<String, Vec<Case>> = BTreeMap::new();
    for scenario in scenarios {
        let cassettes = scenario
            .cassettes(provider.package.manifest.name())
            .with_context(|| format!("the scenario {} cannot be checked", scenario.folder.display()))?;
        for record in cassettes.into_iter().flat_map(|(_, cassette)| cassette.operations).map(Record::with_stand_ins) {
            if record.is_of_a_plugin() {
                let operation = operation_of(&provider, &record)?;
                let label = provider.route(&operation).map(|route| route.label()).unwrap_or_default();
                cases.entry(label).or_default().push(Case { operation, record });
            }
        }
    }
    let recorded: Vec<&Arc<Route>> =
        provider.package.routes().filter(|route| cases.contains_key(&route.label())).collect();
    let mut running = Vec::new();
    for route in provider.package.routes().filter(|route| route.kind.is_stored()) {
        let mut cases = cases.remove(&route.label()).unwrap_or_default();
        if cases.is_empty() && recorded.iter().any(|other| other.schema == route.schema) {
            // An alias of a type that is recorded.
            continue;
        }
        cases.sort_by_cached_key(|case| {
            (
                std::cmp::Reverse(weight(&case.operation.inputs.config) + weight(&case.record.result.state)),
                case.operation.clone(),
            )
        });
        cases.dedup_by(|later, earlier| {
            later.operation == earlier.operation && later.record.result == earlier.record.result
        });
        let subject = Subject {
            provider: provider.clone(),
            route: route.clone(),
            cases,
            findings: Default::default(),
            runs: 0.into(),
        };
        running.push(tokio::task::spawn_blocking(move || {
            tokio::runtime::Handle::current().block_on(async {
                arguments::check(&subject).await;
                replies::check(&subject).await;
                failures::check(&subject).await;
                writes::check(&subject).await;
                pages::check(&subject).await;
                outputs::check(&subject).await;
                listings::check(&subject).await;
            });
            subject
        }));
    }
    for task in running {
        let subject = task.await?;
        report
            .unexercised
            .extend(Some((subject.route.label(), subject.unexercised())).filter(|(_, names)| !names.is_empty()));
        report.runs += subject.runs.into_inner();
        report.findings.extend(subject.findings.into_inner());
    }
    Ok(())
}
