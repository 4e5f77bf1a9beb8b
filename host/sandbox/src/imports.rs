//! What a running plugin can reach.

use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use tfwasm_core::diagnostic::{Failure, FailureKind, Severity};
use tfwasm_core::http::{Request, Response};
use tfwasm_model::{Path, Value};

/// An error from a method that returns `anyhow::Result` ends the call. The defaults reach nothing.
#[async_trait]
pub trait Imports: Send + Sync {
    /// Runs before every import, to keep count.
    fn admit(&self) -> Result<()> {
        Ok(())
    }

    async fn send_all(&self, requests: Vec<Request>) -> Result<Vec<Result<Response, Failure>>> {
        Ok(requests.iter().map(|_| Err(out_of_reach())).collect())
    }

    fn settings(&self) -> Value {
        Value::Map(Default::default())
    }

    async fn fact(&self, _name: &str) -> Result<Option<String>, Failure> {
        Err(out_of_reach())
    }

    fn checkpoint(&self, _attributes: Value) -> Result<()> {
        Ok(())
    }

    async fn wait(&self, _time: Duration, _awaited: &str) -> Result<(), Failure> {
        Err(out_of_reach())
    }

    async fn lock(&self, _key: &str) -> Result<(), Failure> {
        Err(out_of_reach())
    }

    fn now(&self) -> u64 {
        0
    }

    fn random(&self) -> u64 {
        0
    }

    fn log(&self, _message: &str) -> Result<()> {
        Ok(())
    }

    fn report(&self, _severity: Severity, _path: Path, _message: &str) -> Result<()> {
        Ok(())
    }

    fn progress(&self, _message: &str) -> Result<()> {
        Ok(())
    }

    fn is_replacement(&self) -> bool {
        false
    }

    fn leave_in_place(&self) {}

    fn is_configured(&self, _path: &Path) -> bool {
        false
    }

    fn set_plan_note(&self, _key: &str, _text: Option<String>) -> Result<()> {
        Ok(())
    }

    fn mapping(&self, _type_name: &str) -> Option<String> {
        None
    }

    fn plan_note(&self, _key: &str) -> Option<String> {
        None
    }
}

fn out_of_reach() -> Failure {
    Failure::of(FailureKind::Denied, "A plugin can reach nothing while it describes its types.")
}

pub(crate) struct NoImports;

impl Imports for NoImports {}
