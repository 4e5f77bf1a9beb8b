//! Replays a scenario's operations against the plugins, with no Terraform.

use std::path::Path;
use std::sync::Arc;
use tfwasm_package::Route;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tfwasm_core::codec::{ExtraKeys, conform, with_empty_blocks};
use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_core::secrets::Secrets;
use tfwasm_core::text;
use tfwasm_lifecycle::Provider;
use tfwasm_model::Value;
use tfwasm_runner::cassette::{Cassette, Record, Replay, without_nulls};

use super::Scenario;

/// A record's inputs in today's schema.
pub fn operation_of(provider: &Provider, record: &Record) -> Result<Operation> {
    let mut operation = Operation::new(record.kind, &record.type_name, record.inputs.clone());
    let route = provider.route(&operation).with_context(|| format!("the provider has no type {}", record.type_name))?;
    let Inputs { prior, config, planned, .. } = &mut operation.inputs;
    for object in [prior, config, planned] {
        *object = typed(route, object)?;
    }
    Ok(operation)
}

/// A recorded object in today's schema.
pub fn typed(route: &Route, object: &Value) -> Result<Value> {
    let typed = conform(&route.ty, object, ExtraKeys::Refuse)
        .map_err(|mismatch| anyhow!("the recorded `{}` {}; record again", mismatch.path, mismatch.cause))?;
    Ok(with_empty_blocks(&route.schema.attributes, typed))
}

/// Gives the number of operations. No cassette depends on another, so they are replayed side by side.
pub async fn replay(provider: &Arc<Provider>, scenario: &Scenario, cassettes: &Path) -> Result<usize> {
    let start = |name: String| {
        let (provider, folder) = (provider.clone(), cassettes.join(&name));
        tokio::spawn(async move {
            let mut records = Cassette::load(&folder, provider.package.manifest.name())?.operations;
            records.retain(|record| record.is_of_a_plugin());
            let count = records.len();
            for record in records {
                replay_one(&provider, record.with_stand_ins())
                    .await
                    .with_context(|| format!("in the cassette {name}"))?;
            }
            anyhow::Ok(count)
        })
    };
    let running = scenario.cassette_names()?.into_iter().map(start);
    futures::future::try_join_all(running).await?.into_iter().sum()
}

async fn replay_one(provider: &Provider, record: Record) -> Result<()> {
    let operation = operation_of(provider, &record)?;
    let recorded = record.result.clone();
    let world = Arc::new(Replay::new(record));
    let outcome = provider.run_in(&operation, world.clone()).await;
    if let Some(departure) = world.departure(&Secrets::default()) {
        let cause = outcome.error().filter(|_| departure.has_ended_early);
        bail!("{}{}", departure.text, cause.map(|error| format!("\n{error}")).unwrap_or_default());
    }
    let what = format!("{} {}", operation.kind.verb(), operation.type_name);
    match (recorded.error(), outcome.error()) {
        (None, Some(error)) => bail!("{what} now fails. {error}"),
        (Some(error), None) => bail!("{what} now succeeds, but was recorded as failing: {error}"),
        _ => {}
    }
    // Sets are sorted by their contents, which placeholders have changed.
    let route = provider.route(&operation);
    let sorted = |outcome: &Outcome| match operation.kind {
        Kind::List => without_nulls(&outcome.state),
        _ => route
            .and_then(|route| conform(&route.ty, &outcome.state, ExtraKeys::Drop).ok())
            .map_or(Value::Null, |state| without_nulls(&state)),
    };
    let (then, now) = (sorted(&recorded), sorted(&outcome));
    ensure!(
        then == now,
        "{what} gives another result. If that is intended, record again.\n\n{}",
        text::diff(["recorded", "now"], &then, &now)
    );
    Ok(())
}
