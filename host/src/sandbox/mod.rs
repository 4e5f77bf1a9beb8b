//! Runs plugins. The generated WIT types go no further than this module.

mod code;
mod engines;
mod imports;
mod wasi;

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use async_trait::async_trait;
use rustix::time::{ClockId, clock_gettime};
use tfwasm_model::nodes::{self, Node};
use tfwasm_model::{Path, Value, convert_node};
use tokio::sync::{OnceCell, SemaphorePermit};
use wasmtime::{Store, Trap};

pub use code::{Code, compile, componentize};

use crate::diagnostic::{Failure, FailureKind, Severity};
use crate::limits;
use crate::net::{Request, Response};
use bindings::exports::tfwasm::plugin::resources as exports;
use bindings::tfwasm::plugin::types::{self as wit, Node as WitNode};
use imports::Guest;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../wit",
        imports: { default: async | trappable },
        exports: { default: async },
    });
}

/// What a running plugin can reach. An error from a method that returns `anyhow::Result` ends the call.
#[async_trait]
pub trait Imports: Send + Sync {
    /// Runs before every import, to keep count.
    fn admit(&self) -> anyhow::Result<()>;
    async fn send_all(&self, requests: Vec<Request>) -> anyhow::Result<Vec<Result<Response, Failure>>>;
    fn settings(&self) -> &Value;
    async fn fact(&self, name: &str) -> Result<Option<String>, Failure>;
    fn checkpoint(&self, attributes: Value) -> anyhow::Result<()>;
    async fn wait(&self, time: Duration, awaited: &str) -> Result<(), Failure>;
    async fn lock(&self, key: &str) -> Result<(), Failure>;
    fn now(&self) -> u64;
    fn random(&self) -> u64;
    fn log(&self, message: &str) -> anyhow::Result<()>;
    fn report(&self, severity: Severity, path: Path, message: &str) -> anyhow::Result<()>;
    fn is_replacement(&self) -> bool {
        false
    }
    fn leave_in_place(&self);
    fn is_configured(&self, path: &Path) -> bool;
    fn set_plan_note(&self, _key: &str, _text: Option<String>) -> anyhow::Result<()> {
        Ok(())
    }
    fn plan_note(&self, _key: &str) -> Option<String> {
        None
    }
}

pub struct Change<'a> {
    pub prior: &'a Value,
    pub planned: &'a Value,
    pub changed: &'a [String],
}

/// A call into a plugin. Each answers a value: null where the WIT has none, the text for `Describe`, and
/// `{values: [[path, value]], replace: [path]}` for `Plan`.
pub enum Export<'a> {
    Describe,
    Validate { is_data_source: bool, config: &'a Value },
    Plan(Change<'a>),
    Create(&'a Value),
    Read(&'a Value),
    Update(Change<'a>),
    Delete(&'a Value),
    Import(&'a Value),
    LookUp(&'a Value),
    Upgrade { stored_type: &'a str, version: u32, stored: &'a Value },
    ReadData(&'a Value),
}

pub struct Plugin {
    /// Its name in the manifest, which gives it its rights.
    pub name: String,
    /// The SHA-256 of its `.wasm`.
    pub digest: String,
    pub code: Code,
    plain: OnceCell<Result<bindings::PluginPre<Guest>, String>>,
    pooled: OnceCell<Option<bindings::PluginPre<Guest>>>,
}

impl Plugin {
    pub fn new(name: &str, digest: String, code: Code) -> Plugin {
        Plugin { name: name.into(), digest, code, plain: OnceCell::new(), pooled: OnceCell::new() }
    }

    /// For the pooled engine if it can take this call, and then with a slot there.
    async fn linked(&self) -> Result<(&bindings::PluginPre<Guest>, Option<SemaphorePermit<'static>>), &String> {
        if let Some(pooled) = self.pooled.get_or_init(|| async { self.code.link(engines::pooled()?).await.ok() }).await
            && let Ok(slot) = engines::FREE_SLOTS.try_acquire()
        {
            return Ok((pooled, Some(slot)));
        }
        let link = async { self.code.link(engines::plain()?).await };
        Ok((
            self.plain.get_or_init(|| async { link.await.map_err(|cause| format!("{cause:#}")) }).await.as_ref()?,
            None,
        ))
    }

    /// Runs one export in a fresh instance.
    pub async fn call(&self, imports: Arc<dyn Imports>, type_name: &str, export: Export<'_>) -> Result<Value, Failure> {
        let crashed = |cause: String| Failure::of(FailureKind::Crashed, format!("The plugin {} {cause}", self.name));
        // The slot is declared first, so that it outlasts the store.
        let (linked, _slot) = self.linked().await.map_err(|cause| crashed(format!("cannot be loaded: {cause}")))?;
        let mut store = imports::store(linked.engine(), imports);
        let run = async { dispatch(&linked.instantiate_async(&mut store).await?, &mut store, type_name, export).await };
        let cause = match within_cpu_time(run).await {
            Some(Ok(answer)) => return answer.map_err(failure_from_wit),
            Some(Err(trap)) => match trap.downcast_ref::<Trap>() {
                Some(Trap::StackOverflow) => format!("overflowed its stack of {} KiB", limits::STACK_BYTES >> 10),
                Some(trap) => format!("crashed: {}", store.data().last_words().unwrap_or_else(|| trap.to_string())),
                None if trap.root_cause().to_string().contains("hostcalls") => {
                    format!(
                        "was stopped: it handed over more than the limit of {} MiB at once",
                        limits::TRANSFER_BYTES >> 20
                    )
                }
                None => format!("was stopped: {}", crate::text::excerpt(&trap.root_cause().to_string(), 500)),
            },
            None => format!(
                "was stopped: it ran for more than the limit of {} seconds of CPU time",
                limits::CPU_TIME.as_secs()
            ),
        };
        Err(crashed(format!("{cause}.")))
    }
}

/// Not the wall clock, by which a busy machine would make a sound plugin pass the limit.
fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Counts only the time inside `poll`. A plugin yields at every tick, so a loop cannot hold its thread.
async fn within_cpu_time<T>(run: impl Future<Output = T>) -> Option<T> {
    let (mut run, mut used) = (pin!(run), Duration::ZERO);
    poll_fn(|context| {
        let began = thread_time();
        let polled = run.as_mut().poll(context);
        used += thread_time().saturating_sub(began);
        if polled.is_pending() && used > limits::CPU_TIME { Poll::Ready(None) } else { polled.map(Some) }
    })
    .await
}

async fn dispatch(
    plugin: &bindings::Plugin,
    store: &mut Store<Guest>,
    name: &str,
    export: Export<'_>,
) -> wasmtime::Result<Result<Value, wit::Error>> {
    let guest = plugin.tfwasm_plugin_resources();
    let change = |change: Change| exports::Change {
        prior: to_wit(change.prior),
        planned: to_wit(change.planned),
        changed: change.changed.to_vec(),
    };
    let nothing = |()| to_wit(&Value::Null);
    let answer = match export {
        Export::Describe => return Ok(Ok(guest.call_describe(store).await?.into())),
        Export::Plan(planned) => {
            return guest
                .call_plan(store, name, &change(planned))
                .await?
                .map_or_else(|error| Ok(Err(error)), |found| amendments(found).map(Ok));
        }
        Export::Validate { is_data_source, config } => {
            guest.call_validate(store, name, is_data_source, &to_wit(config)).await?.map(nothing)
        }
        Export::Create(planned) => guest.call_create(store, name, &to_wit(planned)).await?,
        Export::Read(prior) => guest.call_read(store, name, &to_wit(prior)).await?,
        Export::Update(planned) => guest.call_update(store, name, &change(planned)).await?.map(nothing),
        Export::Delete(prior) => guest.call_delete(store, name, &to_wit(prior)).await?.map(nothing),
        Export::Import(parsed) => guest.call_import(store, name, &to_wit(parsed)).await?,
        Export::LookUp(planned) => {
            guest.call_look_up(store, name, &to_wit(planned)).await?.map(|key| key.unwrap_or_else(|| nothing(())))
        }
        Export::Upgrade { stored_type, version, stored } => {
            guest.call_upgrade(store, name, stored_type, version, &to_wit(stored)).await?
        }
        Export::ReadData(config) => guest.call_read_data(store, name, &to_wit(config)).await?,
    };
    answer.map_or_else(|error| Ok(Err(error)), |nodes| from_wit(nodes).map(Ok))
}

fn amendments(found: exports::Amendments) -> wasmtime::Result<Value> {
    let values = found.values.into_iter().map(|(path, nodes)| Ok(Value::List(vec![path.into(), from_wit(nodes)?])));
    let mut amendments = Value::Null;
    amendments.set("values", values.collect::<wasmtime::Result<Value>>()?);
    amendments.set("replace", found.replace.into_iter().map(Value::from).collect::<Value>());
    Ok(amendments)
}

fn to_wit(value: &Value) -> wit::Value {
    nodes::flatten(value).into_iter().map(|node| convert_node!(node, Node => WitNode)).collect()
}

fn from_wit(nodes: wit::Value) -> wasmtime::Result<Value> {
    let value = nodes::assemble(nodes.into_iter().map(|node| convert_node!(node, WitNode => Node)));
    value.map_err(|cause| wasmtime::format_err!("a value that it gave is malformed: {cause}"))
}

fn path_from_wit(dotted: Option<String>) -> Path {
    crate::text::excerpt(&dotted.unwrap_or_default(), 200).as_str().into()
}

fn failure_from_wit(error: wit::Error) -> Failure {
    let kind = match error.kind {
        wit::ErrorKind::Gone => FailureKind::Gone,
        wit::ErrorKind::Denied => FailureKind::Denied,
        wit::ErrorKind::UnknownOutcome => FailureKind::UnknownOutcome,
        wit::ErrorKind::Stopped => FailureKind::Stopped,
        wit::ErrorKind::Failed => FailureKind::Failed,
    };
    Failure { kind, message: error.message, path: path_from_wit(error.attribute) }
}

fn failure_to_wit(failure: Failure) -> wit::Error {
    let kind = match failure.kind {
        FailureKind::Gone => wit::ErrorKind::Gone,
        FailureKind::Denied => wit::ErrorKind::Denied,
        FailureKind::UnknownOutcome => wit::ErrorKind::UnknownOutcome,
        FailureKind::Stopped => wit::ErrorKind::Stopped,
        FailureKind::Failed | FailureKind::Crashed => wit::ErrorKind::Failed,
    };
    wit::Error { kind, message: failure.message, attribute: None }
}
