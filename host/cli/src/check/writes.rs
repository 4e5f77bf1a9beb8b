//! A delete must send a write, and a write that makes an object must not be sent twice.

use tfwasm_core::operation::{Inputs, Kind, Operation};
use tfwasm_manifest::Access;
use tfwasm_model::{Path, Value};

use super::stage::{Run, Script};
use super::{Case, FindingKind, Subject};
use crate::scenario::typed;

const DELETE_IT: &str = "Send the request that deletes it. Only if the API has none, call `host::leave_in_place()`.";
const GRANT_IT: &str =
    "Grant it as `write`. If its answer is lost, the host then looks for the object and does not make another.";

pub async fn check(subject: &Subject) {
    let Some(create) = subject.cases(Kind::Create).next() else { return };
    let created = subject.run(create, &create.operation, Script::of(create)).await;
    if created.causes().is_empty() {
        return;
    }
    check_delete(subject, create).await;
    check_repeated(subject, create, &created);
}

async fn check_delete(subject: &Subject, create: &Case) {
    let mut runs = Vec::new();
    for case in subject.cases(Kind::Delete) {
        runs.push(subject.run(case, &case.operation, Script::of(case)).await);
    }
    if let (true, Ok(prior)) = (runs.is_empty(), typed(&subject.route, &create.record.result.state)) {
        let inputs = Inputs { prior, settings: create.operation.inputs.settings.clone(), ..Inputs::default() };
        runs.push(
            subject.run(create, &Operation::new(Kind::Delete, &subject.route.name, inputs), Script::default()).await,
        );
    }
    // One of several may have found its object gone, or been told to abandon it.
    let does_nothing =
        |run: &Run| run.causes().is_empty() && run.outcome.error().is_none() && !run.outcome.is_left_in_place;
    if !runs.is_empty() && runs.iter().all(does_nothing) {
        let mutation = "The delete sends no write, so a destroy leaves the object as it is.".into();
        subject.report(FindingKind::NotDeleted, &Path::root(), mutation, DELETE_IT);
    }
}

fn holds(value: &Value, sought: &str) -> bool {
    value.as_text().is_some_and(|text| text.contains(sought)) || value.children().any(|child| holds(child, sought))
}

fn check_repeated(subject: &Subject, case: &Case, created: &Run) {
    // With a token of its own, a second request is recognised as the first.
    let Some(write) = created.sent.iter().find(|sent| sent.is_write).filter(|_| case.record.random.is_empty()) else {
        return;
    };
    let exchange = case.record.exchanges.iter().find(|exchange| exchange.operation == write.operation);
    let Some(answer) = exchange.and_then(|exchange| exchange.response.as_ref()) else { return };
    let mut keys =
        subject.route.schema.attributes.iter().filter(|(_, attribute)| attribute.key && !attribute.is_argument());
    let names_the_object = keys.any(|(name, _)| {
        let id = case.record.result.state[name].as_text().unwrap_or_default();
        !id.is_empty() && (holds(&answer.json, &id) || answer.text.contains(&*id)) && !holds(&write.request, &id)
    });
    let is_to_a_collection = write.operation.starts_with("POST /") && !write.operation.ends_with('}');
    let is_also_an_update = subject
        .cases(Kind::Update)
        .flat_map(|update| &update.record.exchanges)
        .any(|other| other.operation == write.operation);
    let makes_one = write.request["method"].as_str() == Some("POST")
        && !is_also_an_update
        && (names_the_object || is_to_a_collection);
    if write.access == Access::Repeatable && makes_one {
        let mutation =
            format!("{} makes the object, and would be sent again if its answer were lost.", write.operation);
        subject.report(FindingKind::NotRepeatable, &Path::root(), mutation, GRANT_IT);
    }
}
