//! Changing an argument must change a request, in a create and in an update, whatever the other choices are.

use crate::scenario::typed;
use std::collections::BTreeSet;

use tfwasm_core::codec::{ExtraKeys, conform};
use tfwasm_core::nested::{below, elements};
use tfwasm_core::operation::{Inputs, Kind, Operation};
use tfwasm_core::plan::compare::equivalent;
use tfwasm_core::plan::for_plugin;
use tfwasm_model::schema::{Attribute, along, versioned_by};
use tfwasm_model::{Path, Value};

use super::samples;
use super::stage::{Run, Script};
use super::{Case, FindingKind, Subject, candidates, name_of, walk};

const SEND_IT: &str = "Send it in `create`. If the API has no use for it in this case, declare `applies_when`.";
const SEND_SECRET: &str =
    "Add an `unreturned` argument NAME_version beside it, and in `update` send the value when that has changed.";
const UPDATE_IT: &str = "Send it in `update`, when it is removed too. If the API cannot change it, declare `replace`.";

/// A configuration that passed validation, with its plan.
struct Trial {
    config: Value,
    planned: Value,
    replaces: bool,
    /// The arguments that validation said have no effect.
    warned: Vec<Path>,
}

pub async fn check(subject: &Subject) {
    let mut tried_choices = BTreeSet::new();
    for case in subject.cases(Kind::Create) {
        let config = &case.operation.inputs.config;
        vary_create(subject, case, config, None).await;
        vary_update(subject, case).await;
        vary_write_only(subject, case).await;
        for (path, attribute) in
            arguments(subject, config).into_iter().filter(|(_, attribute)| !attribute.one_of.is_empty())
        {
            for choice in candidates::others(attribute, config.at(&path)) {
                let key = (name_of(&path), choice.clone());
                let Some(config) = with(subject, config, &path, &choice).filter(|_| !tried_choices.contains(&key))
                else {
                    continue;
                };
                if vary_create(subject, case, &config, Some((&path, &choice))).await {
                    tried_choices.insert(key);
                }
            }
        }
    }
}

/// Every plain argument of the objects that the configuration has, as far as they are worth trying.
fn arguments<'a>(subject: &'a Subject, config: &'a Value) -> Vec<(Path, &'a Attribute)> {
    let (mut found, mut passed_over) = (Vec::new(), BTreeSet::new());
    walk(&subject.route.schema.attributes, config, &Path::root(), &mut |path, attribute, value| {
        if let Some(nested) = &attribute.nested {
            let all = elements(nested, value);
            let chosen = samples::choose(all.iter().map(|(_, element)| samples::leaves(element)));
            let others = all.iter().enumerate().filter(|(position, _)| !chosen.contains(position));
            passed_over.extend(others.map(|(_, (step, _))| below(path, step).steps().to_vec()));
        } else if attribute.is_argument() && !attribute.local && attribute.no_effect.is_none() {
            let is_passed_over = (1..path.steps().len()).any(|length| passed_over.contains(&path.steps()[..length]));
            found.extend((!is_passed_over).then(|| (path.clone(), attribute)));
        }
    });
    found
}

/// It is there only to make an update send a write-only value, so it need not be sent itself.
fn is_version(subject: &Subject, path: &Path) -> bool {
    let attributes = &subject.route.schema.attributes;
    let Some((name, above)) = path.steps().split_last() else { return false };
    let parent = along(attributes, &above.iter().fold(Path::root(), |path, step| path.join(step))).pop();
    versioned_by(parent.and_then(|parent| parent.nested.as_ref()).map_or(attributes, |nested| &nested.attributes), name)
        .is_some()
}

fn with(subject: &Subject, config: &Value, path: &Path, value: &Value) -> Option<Value> {
    let mut changed = config.clone();
    *changed.at_mut(path)? = value.clone();
    conform(&subject.route.ty, &changed, ExtraKeys::Drop).ok()
}

async fn plan(subject: &Subject, case: &Case, prior: &Value, config: Value) -> Option<Trial> {
    let found = subject.provider.validate(&subject.route, &config).await;
    if found.iter().any(|diagnostic| diagnostic.is_error()) {
        return None;
    }
    let inputs = Inputs {
        prior: prior.clone(),
        config: config.clone(),
        settings: case.operation.inputs.settings.clone(),
        ..Inputs::default()
    };
    let outcome =
        subject.run(case, &Operation::new(Kind::Plan, &subject.route.name, inputs), Script::default()).await.outcome;
    let is_refused = outcome.error().is_some();
    let warned = found
        .into_iter()
        .chain(outcome.diagnostics)
        .map(|diagnostic| diagnostic.path)
        .filter(|path| !path.is_root())
        .collect();
    (!is_refused).then_some(Trial { config, planned: outcome.state, replaces: !outcome.replace.is_empty(), warned })
}

/// Up to `count` valid changes of one argument that also change the plan, each with its value.
async fn changes(
    subject: &Subject,
    case: &Case,
    prior: &Value,
    base: &Trial,
    (path, attribute): &(Path, &Attribute),
    count: usize,
) -> Vec<(Value, Trial)> {
    let mut found = Vec::new();
    let Some((top_name, top)) =
        path.steps().first().and_then(|name| subject.route.schema.attributes.get_key_value(name))
    else {
        return found;
    };
    let is_in_set = along(&subject.route.schema.attributes, path)
        .iter()
        .any(|step| step.nested.is_some() && tfwasm_core::plan::compare::is_unordered(step));
    let configured = base.config.at(path);
    // In a set the plan has another order, so only the configuration and the default say what a member is.
    let current = if !configured.is_null() {
        configured
    } else if is_in_set {
        &attribute.default
    } else {
        base.planned.at(path)
    };
    for value in candidates::others(attribute, &current.with_unknowns_as_null()) {
        let Some(config) = with(subject, &base.config, path, &value) else { continue };
        let Some(trial) = plan(subject, case, prior, config).await else { continue };
        let is_warned = base
            .warned
            .iter()
            .chain(&trial.warned)
            .any(|warned| format!("{}.", name_of(path)).starts_with(&format!("{}.", name_of(warned))));
        // An argument that does not apply reaches no plugin, and spelling out its default earns no warning.
        let given = |trial: &Trial| {
            for_plugin(&subject.route.schema, &trial.planned, &trial.config)[top_name].with_unknowns_as_null()
        };
        let is_change = attribute.write_only || !equivalent(top, &given(base), &given(&trial));
        if is_change && !is_warned {
            found.push((value, trial));
        }
        if found.len() == count || is_warned {
            break;
        }
    }
    found
}

async fn apply(subject: &Subject, case: &Case, prior: &Value, trial: &Trial) -> Run {
    let inputs = Inputs {
        prior: prior.clone(),
        config: trial.config.clone(),
        planned: trial.planned.clone(),
        ..case.operation.inputs.clone()
    };
    let (kind, script) =
        if prior.is_null() { (Kind::Create, Script::of(case)) } else { (Kind::Update, Script::default()) };
    subject.run(case, &Operation::new(kind, &subject.route.name, inputs), script).await
}

/// A run that ended early may just not have got as far as the argument.
fn is_complete(run: &Run) -> bool {
    run.outcome.error().is_none() && !run.ran_dry
}

fn shown(attribute: &Attribute, value: &Value) -> String {
    if attribute.sensitive || attribute.write_only { "another value".into() } else { value.to_string() }
}

/// False if the configuration itself is not valid.
async fn vary_create(subject: &Subject, case: &Case, config: &Value, choice: Option<(&Path, &Value)>) -> bool {
    let Some(base) = plan(subject, case, &Value::Null, config.clone()).await else { return false };
    let before = apply(subject, case, &Value::Null, &base).await;
    if !is_complete(&before) {
        return false;
    }
    let condition =
        choice.map(|(path, value)| format!("With `{path}` = {value}, setting")).unwrap_or_else(|| "Setting".into());
    for argument @ (path, attribute) in &arguments(subject, config) {
        if subject.has_found(FindingKind::NotSent, path)
            || is_version(subject, path)
            || choice.is_some_and(|(chosen, _)| chosen == path)
        {
            continue;
        }
        // What the API chooses by itself need not be sent, so one value that changes nothing proves nothing.
        let mut tried = changes(subject, case, &Value::Null, &base, argument, 2).await;
        // Nor does spelling out what the recorded object came to have unasked.
        tried.retain(|(value, _)| {
            !case.operation.inputs.config.at(path).is_null() || value != case.record.result.state.at(path)
        });
        let mut is_ignored = !tried.is_empty();
        for (_, trial) in &tried {
            is_ignored = is_ignored && {
                let after = apply(subject, case, &Value::Null, trial).await;
                is_complete(&after) && after.causes() == before.causes()
            };
        }
        if let Some((value, _)) = tried.last().filter(|_| is_ignored) {
            subject.report(
                FindingKind::NotSent,
                path,
                format!("{condition} `{path}` to {} changes no request of the create.", shown(attribute, value)),
                SEND_IT,
            );
        }
    }
    true
}

/// A write-only value changes no plan, so some other argument's change must send it. If it has a version, that one's.
async fn vary_write_only(subject: &Subject, case: &Case) {
    let attributes = &subject.route.schema.attributes;
    let (Some(prior), config) = (&typed(&subject.route, &case.record.result.state).ok(), &case.operation.inputs.config)
    else {
        return;
    };
    let Some(base) = plan(subject, case, prior, config.clone()).await else { return };
    'secrets: for (name, secret) in attributes.iter().filter(|(name, each)| each.write_only && !config[name].is_null())
    {
        let is_own_version = |other: &String| versioned_by(attributes, other) == Some(name);
        let has_version = attributes.keys().any(is_own_version);
        let may_send = |(other, each): &(&String, &Attribute)| {
            if has_version {
                is_own_version(other)
            } else {
                each.is_argument() && !each.write_only && each.nested.is_none()
            }
        };
        let Some(other_secret) = candidates::others(secret, &config[name]).into_iter().next() else { continue };
        let mut has_tried = false;
        for (other, attribute) in attributes.iter().filter(may_send) {
            for (_, mut trial) in changes(subject, case, prior, &base, &(other.as_str().into(), attribute), 1).await {
                if trial.replaces {
                    continue;
                }
                let before = apply(subject, case, prior, &trial).await;
                trial.config.set(name, other_secret.clone());
                let after = apply(subject, case, prior, &trial).await;
                if before.causes() != after.causes() {
                    continue 'secrets;
                }
                has_tried |= !before.ran_dry || !before.causes().is_empty();
            }
        }
        if has_tried {
            let cause = if has_version { "A change of its version" } else { "No update of any other argument" };
            let effect = if has_version { "does not send" } else { "sends" };
            let mutation =
                format!("{cause} {effect} the write-only `{name}`, so a new value would never reach the API.");
            subject.report(FindingKind::NotUpdated, &name.as_str().into(), mutation, SEND_SECRET);
        }
    }
}

async fn vary_update(subject: &Subject, case: &Case) {
    let (Some(prior), config) = (&typed(&subject.route, &case.record.result.state).ok(), &case.operation.inputs.config)
    else {
        return;
    };
    let Some(base) = plan(subject, case, prior, config.clone()).await else { return };
    // A write-only value changes no plan, and so causes no update.
    for argument @ (path, attribute) in arguments(subject, config)
        .iter()
        .filter(|(path, attribute)| {
            !attribute.write_only && !is_version(subject, path) && !subject.has_found(FindingKind::NotUpdated, path)
        })
        .collect::<Vec<_>>()
    {
        let mut trials = changes(subject, case, prior, &base, argument, 2).await;
        if let Some(without) = with(subject, config, path, &Value::Null).filter(|_| !config.at(path).is_zero()) {
            let removal = plan(subject, case, prior, without).await.filter(|trial| {
                !tfwasm_core::plan::changed(&subject.route.schema.attributes, prior, &trial.planned).is_empty()
            });
            trials.extend(removal.map(|trial| (Value::Null, trial)));
        }
        let mut earlier: Option<Run> = None;
        for (value, trial) in trials.iter().filter(|(_, trial)| !trial.replaces) {
            let run = apply(subject, case, prior, trial).await;
            let is_like_another = !value.is_null()
                && !attribute.unreturned
                && earlier.as_ref().is_some_and(|other| is_complete(other) && other.causes() == run.causes());
            if is_complete(&run) && (run.causes().is_empty() || is_like_another) {
                let effect =
                    if is_like_another { "sends the same requests as another value" } else { "sends no write" };
                let value = if value.is_null() { "nothing".into() } else { shown(attribute, value) };
                subject.report(
                    FindingKind::NotUpdated,
                    path,
                    format!("An update that sets `{path}` to {value} {effect}."),
                    UPDATE_IT,
                );
            }
            earlier = Some(run);
        }
    }
}
