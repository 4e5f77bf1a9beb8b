//! Computed values: one that an update changes must not be promised by its plan, and a secret must be `sensitive`.

use tfwasm_core::operation::{Inputs, Kind, Operation};
use tfwasm_core::plan::compare::equivalent;
use tfwasm_core::plan::{self, Unset};
use tfwasm_model::Value;
use tfwasm_model::schema::Attribute;
use tfwasm_runner::cassette::Exchange;

use super::stage::Script;
use super::{Case, FindingKind, Subject, plain_name};
use crate::scenario::typed;

const DECLARE_IT: &str =
    "Declare `changes_with` on it, with the arguments that change it, or `volatile` if any update may.";
const HIDE_IT: &str =
    "Declare it `sensitive`, and record again. If the recordings came from a real API, revoke the value.";

const SECRET_NAMES: [&str; 6] = ["token", "secret", "password", "privatekey", "apikey", "secretkey"];
/// A shorter text is no generated secret.
const SECRET_LENGTH: usize = 16;

pub async fn check(subject: &Subject) {
    // A legacy type must plan and hide as the provider that it replaces does.
    if subject.route.schema.legacy {
        return;
    }
    for case in subject.cases(Kind::Update) {
        check_update(subject, case).await;
    }
    for case in subject.cases(Kind::Create) {
        for (name, attribute) in outputs(subject) {
            check_secret(subject, name, attribute, &case.record.result.state[name]);
            check_derived(subject, case, name).await;
        }
    }
}

fn outputs(subject: &Subject) -> impl Iterator<Item = (&String, &Attribute)> {
    subject.route.schema.attributes.iter().filter(|(_, attribute)| !attribute.is_argument())
}

/// Today's plan of a change from this state to this configuration. None if it replaces the object.
async fn planned(subject: &Subject, case: &Case, prior: &Value, config: &Value) -> Option<Value> {
    let inputs =
        Inputs { prior: prior.clone(), config: config.clone(), planned: Value::Null, ..case.operation.inputs.clone() };
    let outcome =
        subject.run(case, &Operation::new(Kind::Plan, &subject.route.name, inputs), Script::default()).await.outcome;
    (outcome.error().is_none() && outcome.replace.is_empty()).then_some(outcome.state)
}

async fn check_update(subject: &Subject, case: &Case) {
    let Inputs { prior, config, settings, .. } = &case.operation.inputs;
    let (Some(planned), Ok(state)) =
        (planned(subject, case, prior, config).await, typed(&subject.route, &case.record.result.state))
    else {
        return;
    };
    let writes = subject.run(case, &case.operation, Script::of(case)).await.causes().len();
    // Each request's last answer after the write shows the object as it became.
    let after = case.record.exchanges.get(writes..).unwrap_or_default();
    let is_last =
        |(at, exchange): &(usize, &Exchange)| after[at + 1..].iter().all(|later| later.request != exchange.request);
    let next = after.iter().enumerate().filter(is_last).map(|(_, exchange)| exchange.clone()).collect();
    let read = Operation::new(
        Kind::Read,
        &subject.route.name,
        Inputs { prior: state, settings: settings.clone(), ..Inputs::default() },
    );
    let found = subject.run(case, &read, Script { next, ..Script::default() }).await.outcome;
    let changed = plan::changed(&subject.route.schema.attributes, prior, &planned.with_unknowns_as_null());
    let changed = changed.iter().filter(|name| planned[name].is_known());
    for (name, attribute) in
        outputs(subject).filter(|_| writes > 0 && found.error().is_none() && !found.state.is_null())
    {
        if planned[name].is_known() && !equivalent(attribute, &planned[name], &found.state[name]) {
            let causes = tfwasm_core::text::quoted(changed.clone(), ", ");
            let mutation = format!(
                "The recorded update of {causes} changes `{name}`, but its plan keeps the old value for other resources to use."
            );
            subject.report(FindingKind::StaleOutput, &name.as_str().into(), mutation, DECLARE_IT);
        }
    }
}

/// An output that spells out an argument, as a URL does a name, where no recorded update shows what becomes of it.
async fn check_derived(subject: &Subject, case: &Case, name: &String) {
    let (schema, config) = (&subject.route.schema, &case.operation.inputs.config);
    let Ok(state) = typed(&subject.route, &case.record.result.state) else { return };
    let output = format!("/{}/", state[name].as_str().unwrap_or_default().trim_end_matches(".git").replace(':', "/"));
    for (argument, text) in config.entries().iter().filter_map(|(argument, value)| Some((argument, value.as_str()?))) {
        let is_recorded =
            |update: &Case| update.operation.inputs.prior[argument] != update.operation.inputs.planned[argument];
        if text.len() < 3 || !output.contains(&format!("/{text}/")) || subject.cases(Kind::Update).any(is_recorded) {
            continue;
        }
        let mut changed = config.clone();
        changed.set(argument, super::fields::altered(text));
        let is_valid = plan::validate("it", schema, &changed).iter().all(|found| !found.is_error());
        let drafted = plan::draft(schema, &case.operation.inputs.settings, &state, &changed, Unset::Unknown);
        let is_change = is_valid && plan::changed(&schema.attributes, &state, &drafted).contains(argument);
        if is_change
            && planned(subject, case, &state, &changed).await.is_some_and(|planned| planned[name] == state[name])
        {
            let mutation = format!("`{name}` spells out `{argument}`, but a plan that changes `{argument}` keeps it.");
            subject.report(FindingKind::StaleOutput, &name.as_str().into(), mutation, DECLARE_IT);
        }
    }
}

fn check_secret(subject: &Subject, name: &str, attribute: &Attribute, value: &Value) {
    let text = value.as_str().unwrap_or_default();
    let is_named_so = SECRET_NAMES.iter().any(|ending| plain_name(name).ends_with(ending));
    let is_random = text.len() >= SECRET_LENGTH && !text.contains([' ', ':']);
    let is_one_time = attribute.unreturned && !attribute.key;
    if !attribute.sensitive
        && !text.is_empty()
        && (is_one_time && (is_named_so || is_random) || is_named_so && is_random)
    {
        let why =
            if is_one_time { "The API gives it only once, as it does a secret" } else { "It looks like a secret" };
        let mutation = format!("{why}, and `{name}` shows in plans, logs and cassettes.");
        subject.report(FindingKind::NotSensitive, &name.into(), mutation, HIDE_IT);
    }
}
