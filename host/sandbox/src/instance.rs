//! One instance of a plugin, and the one call that it serves.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tfwasm_core::diagnostic::{Failure, FailureKind};
use tfwasm_core::kind::TypeKind;
use tfwasm_core::limits;
use tfwasm_core::text::excerpt;
use tfwasm_model::{Path, Value};
use tfwasm_system::unix::thread_cpu_time;
use tokio::sync::SemaphorePermit;
use wasmtime::{Store, Trap};

use crate::bindings::exports::tfwasm::plugin::resources as wit;
use crate::bindings::exports::tfwasm::plugin::{actions, ephemerals, functions, lists};
use crate::code::Linked;
use crate::convert::{failure_from_wit, from_wit, to_wit};
use crate::guest::{self, Guest, Stopped};
use crate::imports::Imports;

pub struct Change<'a> {
    pub prior: &'a Value,
    pub planned: &'a Value,
    pub changed: &'a [String],
}

/// What a plugin changes in the host's plan.
pub struct Amendments {
    pub values: Vec<(Path, Value)>,
    pub replace: Vec<Path>,
}

pub struct Page {
    /// Each one's name and identity.
    pub objects: Vec<(String, Value)>,
    pub next: Option<String>,
}

pub struct Opened {
    pub attributes: Value,
    pub lease: Value,
    pub renew_in: Option<u32>,
}

pub struct Instance<'a> {
    plugin: &'a str,
    linked: &'a Linked,
    running: wasmtime::component::Instance,
    store: Store<Guest>,
    cpu_time: Duration,
    /// Declared after the store, so that it outlasts that.
    _slot: Option<SemaphorePermit<'static>>,
}

/// Runs one export, and gives what it returned.
macro_rules! call {
    ($instance:ident.$export:ident($($argument:expr),*)) => {
        call!($instance, Some(&$instance.linked.resources), "resources", $export($($argument),*))
    };
    ($instance:ident.$interface:ident.$export:ident($($argument:expr),*)) => {
        call!($instance, $interface::GuestIndices::new(&$instance.linked.component).ok(), stringify!($interface), $export($($argument),*))
    };
    ($instance:ident, $indices:expr, $name:expr, $export:ident($($argument:expr),*)) => {{
        let exports = $indices.and_then(|indices| indices.load(&mut $instance.store, &$instance.running).ok());
        let exports = exports.ok_or_else(|| crashed($instance.plugin, &format!("does not export `{}` as the WIT has it", $name)))?;
        let ended = within_cpu_time(&mut $instance.cpu_time, exports.$export(&mut $instance.store $(, $argument)*)).await;
        explain($instance.plugin, &$instance.store, ended)?
    }};
}

impl<'a> Instance<'a> {
    pub(crate) async fn new(
        plugin: &'a str,
        linked: &'a Linked,
        slot: Option<SemaphorePermit<'static>>,
        imports: Arc<dyn Imports>,
    ) -> Result<Instance<'a>, Failure> {
        let (mut store, mut cpu_time) = (guest::store(linked.component.engine(), imports), Duration::ZERO);
        let ended = within_cpu_time(&mut cpu_time, linked.component.instantiate_async(&mut store)).await;
        let running = explain(plugin, &store, ended)?;
        Ok(Instance { plugin, linked, running, store, cpu_time, _slot: slot })
    }

    fn value(&self, nodes: wit::Value) -> Result<Value, Failure> {
        from_wit(nodes).map_err(|cause| crashed(self.plugin, &format!("was stopped: {cause}")))
    }

    pub(crate) async fn describe(mut self) -> Result<String, Failure> {
        Ok(call!(self.call_describe()))
    }

    pub async fn validate(mut self, name: &str, kind: TypeKind, config: &Value) -> Result<(), Failure> {
        call!(self.call_validate(name, kind == TypeKind::DataSource, &to_wit(config))).map_err(failure_from_wit)
    }

    pub async fn plan(mut self, name: &str, change: Change<'_>) -> Result<Amendments, Failure> {
        let amendments = call!(self.call_plan(name, &change.to_wit())).map_err(failure_from_wit)?;
        let values = amendments.values.into_iter().map(|(path, nodes)| Ok((path.as_str().into(), self.value(nodes)?)));
        Ok(Amendments {
            values: values.collect::<Result<_, Failure>>()?,
            replace: amendments.replace.iter().map(|path| path.as_str().into()).collect(),
        })
    }

    pub async fn create(mut self, name: &str, planned: &Value) -> Result<Value, Failure> {
        let key = call!(self.call_create(name, &to_wit(planned))).map_err(failure_from_wit)?;
        self.value(key)
    }

    pub async fn read(mut self, name: &str, prior: &Value) -> Result<Value, Failure> {
        let found = call!(self.call_read(name, &to_wit(prior))).map_err(failure_from_wit)?;
        self.value(found)
    }

    pub async fn update(mut self, name: &str, change: Change<'_>) -> Result<(), Failure> {
        call!(self.call_update(name, &change.to_wit())).map_err(failure_from_wit)
    }

    pub async fn delete(mut self, name: &str, prior: &Value) -> Result<(), Failure> {
        call!(self.call_delete(name, &to_wit(prior))).map_err(failure_from_wit)
    }

    pub async fn import(mut self, name: &str, parsed: &Value) -> Result<Value, Failure> {
        let completed = call!(self.call_import(name, &to_wit(parsed))).map_err(failure_from_wit)?;
        self.value(completed)
    }

    pub async fn look_up(mut self, name: &str, planned: &Value) -> Result<Option<Value>, Failure> {
        let key = call!(self.call_look_up(name, &to_wit(planned))).map_err(failure_from_wit)?;
        Ok(key.map(|key| self.value(key)).transpose()?.filter(|key| !key.is_null()))
    }

    pub async fn upgrade(
        mut self,
        name: &str,
        stored_type: &str,
        version: u32,
        stored: &Value,
    ) -> Result<Value, Failure> {
        let upgraded =
            call!(self.call_upgrade(name, stored_type, version, &to_wit(stored))).map_err(failure_from_wit)?;
        self.value(upgraded)
    }

    pub async fn read_data(mut self, name: &str, config: &Value) -> Result<Value, Failure> {
        let found = call!(self.call_read_data(name, &to_wit(config))).map_err(failure_from_wit)?;
        self.value(found)
    }

    pub async fn list_page(mut self, name: &str, filter: &Value, cursor: Option<&str>) -> Result<Page, Failure> {
        let page = call!(self.lists.call_list_page(name, &to_wit(filter), cursor)).map_err(failure_from_wit)?;
        let objects = page.objects.into_iter().map(|found| Ok((found.name, self.value(found.identity)?)));
        Ok(Page { objects: objects.collect::<Result<_, Failure>>()?, next: page.next })
    }

    pub async fn open(mut self, name: &str, config: &Value) -> Result<Opened, Failure> {
        let opened = call!(self.ephemerals.call_open(name, &to_wit(config))).map_err(failure_from_wit)?;
        Ok(Opened {
            attributes: self.value(opened.attributes)?,
            lease: self.value(opened.lease)?,
            renew_in: opened.renew_in,
        })
    }

    pub async fn renew(mut self, name: &str, config: &Value, lease: &Value) -> Result<Option<u32>, Failure> {
        call!(self.ephemerals.call_renew(name, &to_wit(config), &to_wit(lease))).map_err(failure_from_wit)
    }

    pub async fn close(mut self, name: &str, config: &Value, lease: &Value) -> Result<(), Failure> {
        call!(self.ephemerals.call_close(name, &to_wit(config), &to_wit(lease))).map_err(failure_from_wit)
    }

    pub async fn evaluate(mut self, name: &str, arguments: &Value) -> Result<Value, Failure> {
        let result = call!(self.functions.call_evaluate(name, &to_wit(arguments))).map_err(failure_from_wit)?;
        self.value(result)
    }

    pub async fn invoke(mut self, name: &str, config: &Value) -> Result<(), Failure> {
        call!(self.actions.call_invoke(name, &to_wit(config))).map_err(failure_from_wit)
    }
}

impl Change<'_> {
    fn to_wit(&self) -> wit::Change {
        wit::Change { prior: to_wit(self.prior), planned: to_wit(self.planned), changed: self.changed.to_vec() }
    }
}

/// None past the limit. It counts only the time inside `poll`, since by the wall clock a busy machine would make a
/// sound plugin pass it. A plugin yields at every tick, so a loop cannot hold its thread.
async fn within_cpu_time<T>(used: &mut Duration, run: impl Future<Output = T>) -> Option<T> {
    let mut run = pin!(run);
    poll_fn(|context| {
        let began = thread_cpu_time();
        let polled = run.as_mut().poll(context);
        *used += thread_cpu_time().saturating_sub(began);
        if polled.is_pending() && *used > limits::CPU_TIME { Poll::Ready(None) } else { polled.map(Some) }
    })
    .await
}

fn explain<T>(plugin: &str, store: &Store<Guest>, ended: Option<wasmtime::Result<T>>) -> Result<T, Failure> {
    let cause = match ended {
        Some(Ok(returned)) => return Ok(returned),
        Some(Err(error)) => describe_error(store.data(), &error),
        None => {
            format!("was stopped: it ran for more than the limit of {} seconds of CPU time", limits::CPU_TIME.as_secs())
        }
    };
    Err(crashed(plugin, &cause))
}

fn describe_error(guest: &Guest, error: &wasmtime::Error) -> String {
    match (error.downcast_ref::<Trap>(), error.downcast_ref::<Stopped>()) {
        (Some(Trap::StackOverflow), _) => format!("overflowed its stack of {} KiB", limits::STACK_BYTES >> 10),
        (Some(trap), _) => format!("crashed: {}", guest.panic_message().unwrap_or_else(|| trap.to_string())),
        (None, Some(Stopped(cause))) => format!("was stopped: {}", excerpt(cause, 500)),
        // Wasmtime has no type for passing that limit, which is the likeliest cause of the rest.
        (None, None) => format!(
            "was stopped: {}. It may have handed over more than the limit of {} MiB at once",
            excerpt(&error.root_cause().to_string(), 500),
            limits::TRANSFER_BYTES >> 20
        ),
    }
}

fn crashed(plugin: &str, cause: &str) -> Failure {
    Failure::of(FailureKind::Crashed, format!("The plugin {plugin} {cause}."))
}
