//! Everything that an operation learns from outside. The network, a recording, a replay and `check` each implement it.

use std::time::Duration;

use async_trait::async_trait;
use tfwasm_core::diagnostic::Failure;
use tfwasm_core::http::{Request, Response};
use tfwasm_core::operation::Phase;
use tfwasm_core::secrets::Secrets;
use tfwasm_core::text::excerpt;
use tfwasm_system::log;

use crate::Style;
use crate::{Access, Service};

#[async_trait]
pub trait World: Send + Sync {
    async fn send(&self, call: &Call<'_>) -> Result<Response, Failure>;
    async fn fact(&self, name: &str) -> Result<Option<String>, Failure>;
    async fn wait(&self, time: Duration, awaited: &str) -> Result<(), Failure>;
    /// Milliseconds since 1970.
    fn now(&self) -> u64;
    fn random(&self) -> u64;
    /// Whether this delete is the first half of a replacement.
    fn is_replacement(&self) -> bool;
    /// A note from the plan that is being applied.
    fn plan_note(&self, key: &str) -> Option<String>;

    /// Whether what happens meanwhile, such as another operation's progress, can still change the answers.
    fn is_live(&self) -> bool {
        true
    }

    /// Whether a recording has nothing more. A replay then ends where the recorded operation did.
    fn is_exhausted(&self) -> bool {
        false
    }
}

/// A request that the policy has granted.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub request: &'a Request,
    pub service: &'a Service,
    /// The grants that it matched. Only a GraphQL request can match several.
    pub operations: &'a [&'a str],
    pub access: Access,
    pub phase: Phase,
    pub secrets: &'a Secrets,
    /// Takes a debug line, which it redacts.
    pub log: &'a (dyn Fn(String) + Sync),
}

impl Call<'_> {
    /// As the manifest grants it.
    pub fn operation(&self) -> String {
        self.operations.join(", ")
    }

    /// Whether a rule that lists these operations applies. One that lists none applies to all.
    pub fn is_among(&self, listed: &[String]) -> bool {
        listed.is_empty() || listed.iter().any(|name| self.operations.contains(&name.as_str()))
    }

    /// `CreateVpc`, or `POST /v1/apps/web/volumes`.
    pub fn name(&self) -> String {
        if self.service.style != Style::Rest {
            return self.operation();
        }
        excerpt(&self.secrets.redact(&format!("{} {}", self.request.method, self.request.path)), 300)
    }

    /// The call and its status and request id, with the start of the body unless it succeeded.
    pub fn describe(&self, response: &Response) -> String {
        let id = self.service.request_id.as_ref().and_then(|header| response.header(header));
        let id = id.map(|id| format!(" (request id {})", excerpt(id, 100))).unwrap_or_default();
        let told = format!("{} was answered with status {}{id}", self.name(), response.status);
        match response.is_success() && !response.is_web_page() || response.body.is_empty() {
            true => told + ".",
            // Redacting comes first, since half of a secret would not be recognised.
            false => format!("{told}: {}", excerpt(&self.secrets.redact(&response.text()), 1000)),
        }
    }

    pub fn log_exchange(&self, answer: Result<&Response, &str>) {
        if log::is_debug() {
            let Request { service, method, body, .. } = self.request;
            let answer = answer.map_or_else(
                |cause| format!("no answer: {cause}"),
                |reply| format!("{} {}", reply.status, reply.text()),
            );
            (self.log)(format!(
                "{service}: {method} {}\n> {}\n< {answer}",
                self.request.target(),
                String::from_utf8_lossy(body)
            ));
        }
    }
}
