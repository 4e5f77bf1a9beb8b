//! One instance's store, and the WIT imports.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tfwasm_core::diagnostic::Severity;
use tfwasm_core::http::Request;
use tfwasm_core::limits;
use tfwasm_system::timing;
use wasmtime::component::ResourceTable;
use wasmtime::{Engine, ResourceLimiter, Result, Store};
use wasmtime_wasi::WasiCtx;

use crate::bindings::tfwasm::plugin::{deletion, host, http, mapping, plan_notes, planning, progress, types};
use crate::convert::{failure_to_wit, from_wit, path_from_wit, to_wit};
use crate::imports::Imports;

/// Why the host ended a call.
#[derive(Debug)]
pub struct Stopped(pub String);

impl fmt::Display for Stopped {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Stopped {}

pub struct Guest {
    imports: Arc<dyn Imports>,
    memory: usize,
    table_elements: usize,
    last_log: String,
    /// Made on first use, which a Rust plugin never makes.
    pub(super) wasi: Option<(WasiCtx, ResourceTable)>,
}

pub fn store(engine: &Engine, imports: Arc<dyn Imports>) -> Store<Guest> {
    let mut store =
        Store::new(engine, Guest { imports, memory: 0, table_elements: 0, last_log: String::new(), wasi: None });
    store.limiter(|guest| guest);
    store.set_hostcall_fuel(limits::TRANSFER_BYTES);
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|_| Ok(wasmtime::UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))));
    store
}

impl Guest {
    /// The message of a panic, which the SDK logs just before it traps.
    pub fn panic_message(&self) -> Option<String> {
        self.last_log.starts_with("panicked").then(|| self.last_log.clone())
    }

    fn imports(&self) -> Result<Arc<dyn Imports>> {
        ending(self.imports.admit()).map(|()| self.imports.clone())
    }
}

pub fn ending<T>(result: anyhow::Result<T>) -> Result<T> {
    result.map_err(|cause| Stopped(cause.to_string()).into())
}

impl ResourceLimiter for Guest {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.memory = self.memory.saturating_add(desired.saturating_sub(current));
        if self.memory > limits::MEMORY_BYTES {
            let cause = format!("it asked for more than the limit of {} MiB of memory", limits::MEMORY_BYTES >> 20);
            return Err(Stopped(cause).into());
        }
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.table_elements = self.table_elements.saturating_add(desired.saturating_sub(current));
        Ok(self.table_elements <= limits::TABLE_ELEMENTS)
    }

    fn instances(&self) -> usize {
        200
    }

    fn memories(&self) -> usize {
        8
    }
}

impl types::Host for Guest {}

impl http::Host for Guest {
    async fn send(&mut self, request: http::Request) -> Result<Result<http::Response, types::Error>> {
        self.send_all(vec![request]).await?.pop().ok_or_else(|| wasmtime::format_err!("a request has no answer"))
    }

    async fn send_all(&mut self, requests: Vec<http::Request>) -> Result<Vec<Result<http::Response, types::Error>>> {
        let requests =
            requests.into_iter().map(|http::Request { service, region, method, path, query, headers, body }| {
                let headers = headers.into_iter().map(|(name, value)| (name.to_ascii_lowercase(), value)).collect();
                Request { service, region, method, path, query, headers, body }
            });
        let answers =
            ending(self.imports()?.send_all(requests.collect()).await)?.into_iter().map(|answer| match answer {
                Ok(reply) => Ok(http::Response {
                    status: reply.status,
                    headers: reply.headers.into_iter().collect(),
                    body: reply.body,
                }),
                Err(failure) => Err(failure_to_wit(failure)),
            });
        Ok(answers.collect())
    }
}

impl host::Host for Guest {
    async fn settings(&mut self) -> Result<types::Value> {
        Ok(to_wit(&self.imports()?.settings()))
    }

    async fn fact(&mut self, name: String) -> Result<Result<Option<String>, types::Error>> {
        Ok(self.imports()?.fact(&tfwasm_core::text::excerpt(&name, 100)).await.map_err(failure_to_wit))
    }

    async fn checkpoint(&mut self, attributes: types::Value) -> Result<()> {
        ending(self.imports()?.checkpoint(ending(from_wit(attributes))?))
    }

    async fn back_off(&mut self, attempt: u32, awaited: String) -> Result<Result<(), types::Error>> {
        Ok(self
            .imports()?
            .wait(timing::jittered(timing::back_off(attempt, timing::POLL_WAIT)), &awaited)
            .await
            .map_err(failure_to_wit))
    }

    async fn sleep(&mut self, milliseconds: u32) -> Result<Result<(), types::Error>> {
        Ok(self
            .imports()?
            .wait(Duration::from_millis(milliseconds.into()), "a pause to end")
            .await
            .map_err(failure_to_wit))
    }

    async fn lock(&mut self, key: String) -> Result<Result<(), types::Error>> {
        Ok(self.imports()?.lock(&tfwasm_system::digest::sha256(key.as_bytes())).await.map_err(failure_to_wit))
    }

    async fn now(&mut self) -> Result<u64> {
        Ok(self.imports()?.now())
    }

    async fn random(&mut self) -> Result<u64> {
        Ok(self.imports()?.random())
    }

    async fn log(&mut self, message: String) -> Result<()> {
        ending(self.imports()?.log(&message))?;
        self.last_log = message;
        Ok(())
    }

    async fn report(&mut self, severity: host::Severity, attribute: Option<String>, message: String) -> Result<()> {
        let severity = if matches!(severity, host::Severity::Error) { Severity::Error } else { Severity::Warning };
        ending(self.imports()?.report(severity, path_from_wit(attribute), &message))
    }
}

impl deletion::Host for Guest {
    async fn is_replacement(&mut self) -> Result<bool> {
        Ok(self.imports()?.is_replacement())
    }

    async fn leave_in_place(&mut self) -> Result<()> {
        self.imports()?.leave_in_place();
        Ok(())
    }
}

impl plan_notes::Host for Guest {
    async fn set(&mut self, key: String, text: Option<String>) -> Result<()> {
        ending(self.imports()?.set_plan_note(&key, text))
    }

    async fn get(&mut self, key: String) -> Result<Option<String>> {
        Ok(self.imports()?.plan_note(&key))
    }
}

impl planning::Host for Guest {
    async fn is_configured(&mut self, path: String) -> Result<bool> {
        Ok(self.imports()?.is_configured(&path.as_str().into()))
    }
}

impl progress::Host for Guest {
    async fn report(&mut self, message: String) -> Result<()> {
        ending(self.imports()?.progress(&message))
    }
}

impl mapping::Host for Guest {
    async fn get(&mut self, type_name: String) -> Result<Option<String>> {
        Ok(self.imports()?.mapping(&type_name))
    }
}
