//! A list, from its pages to its objects.

use std::collections::BTreeSet;

use futures::StreamExt;
use tfwasm_core::codec::{ExtraKeys, conform};
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::limits;
use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_core::schema::identity_type;
use tfwasm_model::Value;
use tfwasm_net::Planned;
use tfwasm_package::Route;
use tokio::sync::mpsc::Sender;

use crate::runner::Runner;

/// As many as Terraform refreshes at once.
const PARALLEL_READS: usize = 10;

/// An object, or only diagnostics. An error ends the list.
#[derive(Default)]
pub struct Listed {
    pub name: String,
    pub identity: Value,
    /// Its state is the object, if that was asked for.
    pub outcome: Outcome,
}

impl Runner {
    /// Sends each object of the `resource` type once, until the limit is reached or nobody listens.
    pub async fn list(&self, resource: &Route, filter: Value, with_objects: bool, limit: usize, out: Sender<Listed>) {
        let (mut cursor, mut cursors, mut seen, mut count) = (Value::Null, BTreeSet::new(), BTreeSet::new(), 0);
        loop {
            let inputs = Inputs { id: cursor, config: filter.clone(), ..Inputs::default() };
            let mut outcome = self.run(Operation::new(Kind::List, &resource.name, inputs), Planned::default()).await;
            let mut page = std::mem::take(&mut outcome.state);
            cursor = page.take("next");
            if !cursor.is_null() && (!cursors.insert(cursor.clone()) || cursors.len() > limits::REQUESTS) {
                let detail =
                    format!("Its pages do not end: one came twice, or there are more than {}.", limits::REQUESTS);
                outcome.diagnostics.push(Diagnostic::error(format!("Cannot list {}", resource.name), detail));
            }
            if !outcome.diagnostics.is_empty() && !deliver(&out, Listed { outcome, ..Listed::default() }).await {
                return;
            }
            let new = page["objects"].items().iter().filter(|found| seen.insert(found["identity"].clone()));
            let completing: Vec<_> = new.map(|found| self.complete(resource, found, with_objects)).collect();
            let mut completed = futures::stream::iter(completing).buffered(PARALLEL_READS.min(limit - count));
            while let Some(listed) = completed.next().await {
                let Some(listed) = listed else { continue };
                count += 1;
                if !deliver(&out, listed).await || count == limit {
                    return;
                }
            }
            if cursor.is_null() {
                return;
            }
        }
    }

    /// None if the object has gone since it was listed.
    async fn complete(&self, resource: &Route, found: &Value, with_object: bool) -> Option<Listed> {
        let name = found["name"].as_str().unwrap_or_default().to_owned();
        let failed =
            |outcome: Outcome| Some(Listed { outcome: Outcome { state: Value::Null, ..outcome }, ..Listed::default() });
        let typed =
            identity_type(&resource.schema).and_then(|ty| conform(&ty, &found["identity"], ExtraKeys::Drop).ok());
        let mut required = resource.schema.identity.iter().flat_map(|identity| &identity.required);
        let Some(key) = typed.filter(|key| required.all(|name| !key[name].is_null())) else {
            let detail = format!("The plugin {} listed {name:?} without a whole identity.", resource.plugin.name);
            return failed(
                Outcome::default().with(Diagnostic::error(format!("Cannot list {}", resource.name), detail)),
            );
        };
        let mut outcome = Outcome::default();
        if with_object {
            let run = |kind, inputs| self.run(Operation::new(kind, &resource.name, inputs), Planned::default());
            outcome = run(Kind::Import, Inputs { id: key.clone(), ..Inputs::default() }).await;
            if outcome.error().is_none() {
                outcome = run(Kind::Read, Inputs { prior: outcome.state, ..Inputs::default() }).await;
            }
            match outcome.error() {
                Some(_) => return failed(outcome),
                None if outcome.state.is_null() => return None,
                None => {}
            }
        }
        let identity = self.identity(resource, &key, &key).await;
        outcome.diagnostics.extend(identity.diagnostics);
        Some(Listed { name, identity: identity.state, outcome })
    }
}

/// False once the list has ended.
async fn deliver(out: &Sender<Listed>, listed: Listed) -> bool {
    let has_failed = listed.outcome.error().is_some();
    out.send(listed).await.is_ok() && !has_failed
}
