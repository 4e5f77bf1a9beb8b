//! Unit tests with plain `cargo test`. A [`Script`] plays the host and the API; the crate's first page has an example.
//!
//! Nothing here plans, retries, judges grants or reads a write back. Scenarios test those.

pub(crate) mod imports;

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};

use serde_json::Value as Json;
use tfwasm_model::Value;
use tfwasm_model::schema::{Attributes, Nesting};

use crate::dispatch::{self, Readable, ResourceEntry};
use crate::resource::Managed;
use crate::{Error, Result, http, to_json};

thread_local! {
    static STAGE: RefCell<Stage> = RefCell::default();
}

#[derive(Default)]
struct Stage {
    settings: Value,
    facts: BTreeMap<String, String>,
    replies: VecDeque<Reply>,
    sent: Vec<Sent>,
    checkpoints: Vec<Json>,
    reports: Vec<String>,
}

struct Reply {
    to: String,
    answer: Result<imports::http::Response>,
}

/// A request that the plugin made.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sent {
    /// The method, the path and any query, as `GET /notes?page=1`.
    pub line: String,
    /// Those that the plugin set.
    pub headers: Vec<(String, String)>,
    /// The body as it was sent.
    pub body: Vec<u8>,
}

impl Sent {
    /// The body as JSON, or null if it is not.
    pub fn json(&self) -> Json {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

/// The replies for one test, and what the plugin did with them.
///
/// # Panics
///
/// At a request that has no reply, and when it is dropped with a reply that nothing asked for.
pub struct Script(());

impl Default for Script {
    fn default() -> Script {
        STAGE.set(Stage::default());
        Script(())
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        let unused: Vec<String> = STAGE.take().replies.into_iter().map(|reply| reply.to).collect();
        assert!(unused.is_empty() || std::thread::panicking(), "the plugin never asked for {unused:?}");
    }
}

impl Script {
    /// Starts this thread's script.
    pub fn new() -> Script {
        Script::default()
    }

    fn with(&self, change: impl FnOnce(&mut Stage)) -> &Script {
        STAGE.with_borrow_mut(change);
        self
    }

    /// Answers one request, such as `GET /notes/7`. With no query in `to`, any query matches.
    pub fn reply(&self, to: &str, status: u16, body: Json) -> &Script {
        self.reply_with(to, status, &[("content-type", "application/json")], &body.to_string())
    }

    /// As [`reply`](Script::reply), with headers and any text.
    pub fn reply_with(&self, to: &str, status: u16, headers: &[(&str, &str)], body: &str) -> &Script {
        let headers = headers.iter().map(|(name, value)| (name.to_lowercase(), value.to_string())).collect();
        let answer = Ok(imports::http::Response { status, headers, body: body.into() });
        self.with(|stage| stage.replies.push_back(Reply { to: to.into(), answer }))
    }

    /// Fails one request as the host does when a write gets no answer.
    pub fn lose(&self, to: &str) -> &Script {
        let lost = Error { kind: crate::ErrorKind::UnknownOutcome, ..Error::new("the request got no answer") };
        self.with(|stage| stage.replies.push_back(Reply { to: to.into(), answer: Err(lost) }))
    }

    /// Sets the provider's visible settings.
    pub fn settings(&self, settings: Json) -> &Script {
        self.with(|stage| stage.settings = value(settings))
    }

    /// Sets something that authentication would have learnt.
    pub fn fact(&self, name: &str, text: &str) -> &Script {
        self.with(|stage| drop(stage.facts.insert(name.into(), text.into())))
    }

    /// Runs `create` on these arguments and their defaults, and gives its key.
    pub fn create<R: Managed>(&self, arguments: Json) -> Result<Json> {
        (entry::<R>().create)(planned::<R>(arguments)).map(|key| to_json(&key))
    }

    /// Runs `read`, and gives the state. None if the object has gone.
    pub fn read<R: Managed>(&self, prior: Json) -> Result<Option<Json>> {
        http::unless_gone((entry::<R>().read)(value(prior)).map(|state| to_json(&state)))
    }

    /// Runs `update`. `changes` has the arguments that differ from the state, with null for a removed one.
    pub fn update<R: Managed>(&self, prior: Json, changes: Json) -> Result<()> {
        let (prior, changes) = (planned::<R>(prior), value(changes));
        let plan: Value =
            prior.entries().iter().chain(changes.entries()).map(|(name, one)| (name.clone(), one.clone())).collect();
        (entry::<R>().update)(prior, plan, &Vec::from_iter(changes.entries().keys().cloned()))
    }

    /// Runs `delete`. An object that has gone counts as deleted.
    pub fn delete<R: Managed>(&self, prior: Json) -> Result<()> {
        http::unless_gone((entry::<R>().delete)(value(prior))).map(drop)
    }

    /// Runs `look_up`, and gives the key of what it finds.
    pub fn look_up<R: Managed>(&self, arguments: Json) -> Result<Option<Json>> {
        let found = http::unless_gone((entry::<R>().look_up)(planned::<R>(arguments)))?;
        Ok(found.flatten().map(|key| to_json(&key)))
    }

    /// Runs `validate`, and gives what it [reports](Script::reports). The schema's own rules are the host's to check.
    pub fn validate<R: Managed>(&self, arguments: Json) -> Result<Vec<String>> {
        let entry = entry::<R>();
        (entry.validate)(entry.names[0], planned::<R>(arguments)).map(|()| self.reports())
    }

    /// Reads a data source. Rust infers `Kind`: `read_data::<Notes, _>(...)`.
    pub fn read_data<D: Readable<Kind>, Kind>(&self, arguments: Json) -> Result<Json> {
        http::FIRST_STATUS.set(None);
        let entry = D::entry();
        (entry.read)(with_defaults(&(entry.schema)(entry.names[0]).attributes, value(arguments)))
            .map(|state| to_json(&state))
    }

    /// Every request so far.
    pub fn sent(&self) -> Vec<Sent> {
        STAGE.with_borrow(|stage| stage.sent.clone())
    }

    /// Every checkpoint so far.
    pub fn checkpoints(&self) -> Vec<Json> {
        STAGE.with_borrow(|stage| stage.checkpoints.clone())
    }

    /// Every error and warning so far, as `path: message`.
    pub fn reports(&self) -> Vec<String> {
        STAGE.with_borrow(|stage| stage.reports.clone())
    }
}

/// For one call, which in the sandbox has a fresh instance.
fn entry<R: Managed>() -> ResourceEntry {
    http::FIRST_STATUS.set(None);
    dispatch::resource::<R>()
}

fn value(json: Json) -> Value {
    serde_json::from_value(json).expect("the test's JSON is not a value that Terraform could hold")
}

fn planned<R: Managed>(arguments: Json) -> Value {
    with_defaults(&(dispatch::resource::<R>().schema)(R::NAMES[0]).attributes, value(arguments))
}

fn with_defaults(attributes: &Attributes, mut object: Value) -> Value {
    for (name, attribute) in attributes {
        let complete = |nested: &tfwasm_model::schema::Nested, element| with_defaults(&nested.attributes, element);
        let member = match (object.take(name), &attribute.nested) {
            (Value::Null, _) => {
                let setting = attribute.default_from.as_ref().map(|setting| crate::host::settings().take(setting));
                setting.filter(|setting| !setting.is_empty()).unwrap_or_else(|| attribute.default.clone())
            }
            (Value::List(items), Some(nested)) => items.into_iter().map(|item| complete(nested, item)).collect(),
            (Value::Map(entries), Some(nested)) if nested.nesting == Nesting::Map => {
                entries.into_iter().map(|(key, item)| (key, complete(nested, item))).collect()
            }
            (single, Some(nested)) => complete(nested, single),
            (plain, None) => plain,
        };
        object.set(name, member);
    }
    object
}
