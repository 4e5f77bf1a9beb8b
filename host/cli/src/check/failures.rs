//! Fails each exchange in turn: nothing may be lost. Also reports what the guards say of each recorded write.

use tfwasm_core::diagnostic::Cause;
use tfwasm_core::http::Response;
use tfwasm_core::operation::Kind;
use tfwasm_model::Path;
use tfwasm_runner::cassette::Answer;

use super::stage::{Run, Script};
use super::{Case, FindingKind, Subject};

const CHECKPOINT_IT: &str = "Call `checkpoint` as soon as the API has given the identity, or declare a `natural_key`.";
const RETURN_IT: &str = "Return the error. Only the API's own \"not found\" may become None.";
const HONOUR_IT: &str =
    "Send the value and read it back as the API has it. If the API respells it, declare an `equivalence`.";

fn refusal(status: u16) -> Response {
    Response { status, body: b"mutated".to_vec(), ..Response::default() }
}

pub async fn check(subject: &Subject) {
    for case in subject.cases.iter().filter(|case| matches!(case.operation.kind, Kind::Create | Kind::Update)) {
        report_guards(subject, case).await;
    }
    for case in [Kind::Create, Kind::Read]
        .into_iter()
        .flat_map(|kind| subject.cases(kind).filter(|case| !case.record.result.state.is_null()).take(3))
    {
        fail_each(subject, case).await;
    }
    for case in subject.cases(Kind::Delete) {
        let run =
            subject.run(case, &case.operation, Script { to_writes: Some(refusal(403)), ..Script::of(case) }).await;
        let has_written = run.sent.iter().any(|sent| sent.is_write);
        if has_written && run.outcome.error().is_none() {
            subject.report(
                FindingKind::Lost,
                &Path::root(),
                "With every write answered 403, the delete still succeeds.".into(),
                RETURN_IT,
            );
        }
    }
}

async fn report_guards(subject: &Subject, case: &Case) {
    let Run { outcome, sent, .. } = subject.run(case, &case.operation, Script::of(case)).await;
    for diagnostic in &outcome.diagnostics {
        let Cause::Guard(findings) = &diagnostic.cause else { continue };
        // The recording may hold stale reads before the last, and this run waits for none.
        let was_recorded = case.record.result.diagnostics.iter().any(|recorded| recorded.summary == diagnostic.summary);
        if was_recorded || case.record.exchanges.len() == sent.len() {
            let mutation = format!("In the recorded {} itself, {findings}", case.operation.kind.verb());
            subject.report(FindingKind::NotAsPlanned, &diagnostic.path, mutation, HONOUR_IT);
        }
    }
}

async fn fail_each(subject: &Subject, case: &Case) {
    let before = subject.run(case, &case.operation, Script::of(case)).await;
    let first_write = before.sent.iter().position(|sent| sent.is_write);
    for (position, exchange) in case.record.exchanges.iter().enumerate() {
        for status in [403, 500, 200] {
            let mut script = Script::of(case);
            (script.next[position].response, script.next[position].failure) =
                (Some(Answer::of(&refusal(status))), None);
            let after = subject.run(case, &case.operation, script).await;
            let mutation = format!(
                "Answering {} with {}",
                exchange.operation,
                if status == 200 { "an unreadable 200".into() } else { status.to_string() }
            );
            let (state, has_failed) = (&after.outcome.state, after.outcome.error().is_some());
            match case.operation.kind {
                _ if after.has_crashed() => subject.report(
                    FindingKind::Crash,
                    &Path::root(),
                    format!("{mutation} crashes the plugin."),
                    RETURN_IT,
                ),
                Kind::Create
                    if state.is_null()
                        && first_write.is_some_and(|first| first < position)
                        && subject.route.schema.natural_key.is_empty() =>
                {
                    subject.report(
                        FindingKind::Lost,
                        &Path::root(),
                        format!("{mutation} leaves the new object out of the state."),
                        CHECKPOINT_IT,
                    );
                }
                Kind::Read if state.is_null() => subject.report(
                    FindingKind::Lost,
                    &Path::root(),
                    format!("{mutation} takes the object for gone."),
                    RETURN_IT,
                ),
                Kind::Read if !has_failed => {
                    for (name, _) in
                        before.outcome.state.entries().iter().filter(|(name, value)| state[name] != **value)
                    {
                        subject.report(
                            FindingKind::Lost,
                            &name.as_str().into(),
                            format!("{mutation} silently changes `{name}`."),
                            RETURN_IT,
                        );
                    }
                }
                _ => {}
            }
        }
    }
}
