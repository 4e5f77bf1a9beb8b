//! A refresh may be answered from a listing, so that must give the same state as the object's own read.

use tfwasm_core::operation::Kind;
use tfwasm_model::Path;

use super::stage::Script;
use super::{FindingKind, Subject};

const UNBATCH_IT: &str = "Make the `batch` rule's listing give all that the single read does, or remove the rule.";

pub async fn check(subject: &Subject) {
    for case in
        subject.cases(Kind::Read).filter(|case| case.record.exchanges.iter().any(|exchange| exchange.listed.is_some()))
    {
        let (own, mut script) =
            (subject.run(case, &case.operation, Script::of(case)).await.outcome.state, Script::of(case));
        script
            .next
            .iter_mut()
            .for_each(|exchange| exchange.response = exchange.listed.take().or(exchange.response.take()));
        let listed = subject.run(case, &case.operation, script).await.outcome;
        if let Some(error) = listed.error() {
            let mutation = format!("Answered from its listing, the read fails: {}", error.detail);
            subject.report(FindingKind::ListedOtherwise, &Path::root(), mutation, UNBATCH_IT);
        }
        for (name, _) in own.entries().iter().filter(|(name, value)| listed.state[*name] != **value) {
            let mutation = format!("Answered from its listing, the read gives another `{name}`.");
            subject.report(FindingKind::ListedOtherwise, &name.as_str().into(), mutation, UNBATCH_IT);
        }
    }
}
