//! Mutates replies: each attribute must follow some field, no field may crash the plugin, and no order may change a set.

use std::collections::{BTreeMap, BTreeSet};

use tfwasm_core::operation::Kind;
use tfwasm_core::plan::compare::{equivalent, is_unordered};
use tfwasm_model::schema::{Attribute, Mode};
use tfwasm_model::{Path, Value};

use super::fields::{self, Edit, Mutant};
use super::stage::{Run, Script};
use super::{Case, FindingKind, Subject, candidates, name_of, plain_name, walk};

/// After this many, a refresh is mutated only if it fills an attribute that none has yet.
const READS: usize = 6;

const READ_IT: &str = "Take it from the API's reply in `read`, not from `prior` or a constant. Only if no request of the API gives it, declare `unreturned`.";
const BEAR_IT: &str = "Return an error, or take the field as empty, instead of panicking.";
const SORT_IT: &str = "Declare the inner list a set or `unordered`, or keep the order of `prior`.";

/// For each attribute, by name, all of its values in a state.
type Leaves = BTreeMap<String, Vec<Value>>;

fn leaves(subject: &Subject, state: &Value) -> Leaves {
    let mut found = Leaves::new();
    walk(&subject.route.schema.attributes, state, &Path::root(), &mut |path, attribute, value| {
        if attribute.nested.is_none() && !value.is_zero() {
            found.entry(name_of(path)).or_default().push(value.clone());
        }
    });
    found
}

fn holds_text(value: &Value, text: &str) -> bool {
    value.as_text().is_some_and(|own| !text.is_empty() && own.eq_ignore_ascii_case(text))
        || value.children().any(|child| holds_text(child, text))
}

#[derive(Default)]
struct Evidence {
    /// Attributes that had a value, and those that a mutation moved.
    seen: BTreeSet<String>,
    following: BTreeSet<String>,
    /// Those that a change made the read fail, as a changed choice does. That shows them read, unless they are echoed.
    refusing: BTreeSet<String>,
    /// Those that came back from `prior` however it had them.
    echoed: BTreeSet<String>,
    /// Those by which the object is found.
    identifying: BTreeSet<String>,
    /// The fields that held something, by their plain names.
    offered: BTreeMap<String, String>,
    /// Most fields are the same in every read, and removing each once is enough.
    tried: BTreeSet<(String, String)>,
}

pub async fn check(subject: &Subject) {
    let mut evidence = Evidence::default();
    let mut examined = 0;
    for case in subject.cases(Kind::Read).filter(|case| !case.record.result.state.is_null()) {
        let before = subject.run(case, &case.operation, Script::of(case)).await;
        let filled = leaves(subject, &before.outcome.state);
        let is_worth_it = |name| {
            !evidence.seen.contains(name)
                || examined < READS && !evidence.following.contains(name) && !evidence.identifying.contains(name)
        };
        if filled.keys().any(is_worth_it) {
            examined += 1;
            mutate(subject, case, &before, Some(&mut evidence)).await;
            follow_inputs(subject, case, &before, &mut evidence).await;
        }
    }
    for kind in [Kind::Create, Kind::Update, Kind::Delete, Kind::ReadData] {
        if let Some(case) = subject.cases(kind).next() {
            mutate(subject, case, &subject.run(case, &case.operation, Script::of(case)).await, None).await;
        }
    }
    if examined > 0 {
        judge(subject, &evidence);
    }
}

async fn mutate(subject: &Subject, case: &Case, before: &Run, mut evidence: Option<&mut Evidence>) {
    let had = leaves(subject, &before.outcome.state);
    let is_read = matches!(case.operation.kind, Kind::Read | Kind::ReadData);
    // The reads after a write are those of a refresh, which has had its turn.
    let exchanges =
        case.record.exchanges.iter().enumerate().take(if is_read { usize::MAX } else { before.causes().len() });
    let mut removed = BTreeSet::new();
    for (position, exchange) in exchanges {
        for Mutant { field, was, edit, answer } in exchange.response.iter().flat_map(fields::mutants) {
            // Only a crash is sought then, and one element of a list or one poll shows it as well as the next.
            if evidence.is_none()
                && (edit != Edit::Removed || !removed.insert((&exchange.operation, name_of(&field.as_str().into()))))
            {
                continue;
            }
            let verb = if edit == Edit::Removed {
                "Removing"
            } else if edit == Edit::Changed {
                "Changing"
            } else {
                "Reversing"
            };
            let mutation = format!("{verb} `{field}` in the reply to {}", exchange.operation);
            if evidence.as_deref_mut().is_some_and(|evidence| {
                !evidence.tried.insert((mutation.clone(), was.clone())) && edit == Edit::Removed
            }) {
                continue;
            }
            let mut script = Script::of(case);
            script.next[position].response = Some(answer);
            let after = subject.run(case, &case.operation, script).await;
            if let Some(error) = after.outcome.error().filter(|_| after.has_crashed()) {
                subject.report(FindingKind::Crash, &Path::root(), format!("{mutation}: {}", error.detail), BEAR_IT);
            }
            let Some(evidence) = evidence.as_deref_mut() else { continue };
            if !["", "0", "false"].contains(&was.as_str()) {
                evidence.offered.insert(plain_name(&field), mutation.clone());
            }
            let (has, has_failed) = (
                leaves(subject, &after.outcome.state),
                after.outcome.error().is_some() || after.outcome.state.is_null(),
            );
            let held_it = |(_, values): &(&String, &Vec<Value>)| values.iter().any(|value| holds_text(value, &was));
            let holders = had.iter().filter(held_it).map(|(name, _)| name.clone());
            if !has_failed {
                evidence
                    .following
                    .extend(had.keys().chain(has.keys()).filter(|name| had.get(*name) != has.get(*name)).cloned());
            } else if after.outcome.error().is_none() {
                evidence.identifying.extend(holders);
            } else {
                evidence.refusing.extend(holders);
            }
            let sets = subject
                .route
                .schema
                .attributes
                .iter()
                .filter(|(_, attribute)| edit == Edit::Reversed && !has_failed && is_unordered(attribute));
            for (name, _) in
                sets.filter(|(name, set)| !equivalent(set, &before.outcome.state[name], &after.outcome.state[name]))
            {
                subject.report(
                    FindingKind::Order,
                    &name.as_str().into(),
                    format!("{mutation} changes the set `{name}`."),
                    SORT_IT,
                );
            }
        }
    }
    evidence.into_iter().for_each(|evidence| evidence.seen.extend(had.keys().cloned()));
}

/// An attribute may also identify the object, or be worked out from another one.
async fn follow_inputs(subject: &Subject, case: &Case, before: &Run, evidence: &mut Evidence) {
    let had = leaves(subject, &before.outcome.state);
    let requests = |run: &Run| run.sent.iter().map(|sent| sent.request.clone()).collect::<Vec<_>>();
    for (name, value) in case.operation.inputs.prior.entries() {
        let choice = subject
            .route
            .schema
            .attributes
            .get(name)
            .filter(|attribute| !attribute.one_of.is_empty() && value.as_text().is_some());
        let other_choice = choice.and_then(|attribute| candidates::others(attribute, value).into_iter().next());
        let Some(other) = other_choice.or_else(|| fields::altered_value(value)) else { continue };
        let mut operation = case.operation.clone();
        operation.inputs.prior.set(name, other.clone());
        let after = subject.run(case, &operation, Script::of(case)).await;
        if requests(&after) != requests(before) || after.outcome.state.is_null() || after.outcome.error().is_some() {
            evidence.identifying.insert(name.clone());
        } else if after.outcome.state[name] == other {
            evidence.echoed.insert(name.clone());
        }
        let has = leaves(subject, &after.outcome.state);
        evidence.following.extend(
            had.keys()
                .filter(|derived| *derived != name && !has.is_empty() && had.get(*derived) != has.get(*derived))
                .cloned(),
        );
    }
}

fn judge(subject: &Subject, evidence: &Evidence) {
    let mut examine = |path: &Path, attribute: &Attribute, _: &Value| {
        let name = name_of(path);
        let along = tfwasm_model::schema::along(&subject.route.schema.attributes, path);
        if attribute.nested.is_some()
            || attribute.default_from.is_some()
            || !along.iter().all(|step| step.is_returned())
            || evidence.following.contains(&name)
            || evidence.identifying.contains(&name)
            || evidence.refusing.contains(&name) && !evidence.echoed.contains(&name)
        {
            return;
        }
        let is_output = matches!(attribute.mode, Mode::Computed | Mode::OptionalComputed);
        if evidence.seen.contains(&name) {
            subject.report(
                FindingKind::NotRead,
                path,
                format!("No change to any reply changes `{name}`, so drift in it would go unseen."),
                READ_IT,
            );
        } else if let Some(mutation) = evidence.offered.get(&plain_name(&name)).filter(|_| is_output) {
            subject.report(
                FindingKind::NotRead,
                path,
                format!("`{name}` is always empty, though a reply has it. {mutation} changes nothing."),
                READ_IT,
            );
        }
    };
    for case in subject.cases(Kind::Read) {
        walk(&subject.route.schema.attributes, &case.record.result.state, &Path::root(), &mut examine);
    }
}
