use std::time::Duration;

use tfwasm_core::http::{Response, Unanswered};
use tfwasm_core::operation::Phase;
use tfwasm_manifest::retry::{Settings, judge};

use crate::{response, with_call};

const READ: &str = "rest GET /things/7";
const WRITE: &str = "rest POST /things";
const REPEATABLE: &str = "rest DELETE /things/7";
const USUAL: Settings = Settings { max_retries: 8, is_max_retries_set: false, timeout: None };

/// The retries, the seconds that they last at least, and whether the request may have had its effect.
fn verdict(line: &str, phase: Phase, sent: Result<Response, Unanswered>, settings: Settings) -> (u32, u64, bool) {
    let verdict = with_call(line, phase, |call| judge(call, &sent, settings));
    (verdict.budget.retries, verdict.budget.time.as_secs(), verdict.is_uncertain)
}

#[test]
fn a_write_is_sent_again_only_after_a_refusal_that_promises_no_effect() {
    for (line, phase, status, body, expected) in [
        (READ, Phase::Read, 200, "Throttled", (0, 0, false)),
        (READ, Phase::Read, 403, "", (0, 0, false)),
        (READ, Phase::Read, 500, "", (8, 0, false)),
        (READ, Phase::Read, 501, "", (0, 0, false)),
        (READ, Phase::Read, 503, "Retired", (0, 0, false)),
        (WRITE, Phase::Create, 429, "", (8, 0, false)),
        (WRITE, Phase::Create, 400, "Throttled", (8, 0, false)),
        (WRITE, Phase::Create, 400, "Invalid", (0, 0, false)),
        (WRITE, Phase::Create, 500, "", (0, 0, true)),
        (WRITE, Phase::Create, 408, "", (0, 0, true)),
        (REPEATABLE, Phase::Delete, 500, "", (8, 0, true)),
        (REPEATABLE, Phase::Delete, 409, "InUse", (0, 300, false)),
        (REPEATABLE, Phase::Update, 409, "InUse", (0, 0, false)),
    ] {
        assert_eq!(verdict(line, phase, Ok(response(status, body)), USUAL), expected, "{line}: {status} {body}");
    }
}

#[test]
fn with_no_answer_it_matters_whether_the_request_was_sent() {
    for (line, was_sent, is_transient, expected) in [
        (WRITE, false, true, (3, 0, false)),
        (WRITE, false, false, (0, 0, false)),
        (WRITE, true, true, (0, 0, true)),
        (REPEATABLE, true, true, (8, 0, true)),
        (READ, true, true, (8, 0, false)),
        (READ, true, false, (0, 0, false)),
    ] {
        let sent = Err(Unanswered { was_sent, is_transient, cause: String::new() });
        assert_eq!(verdict(line, Phase::Create, sent, USUAL), expected, "{line}: {was_sent} {is_transient}");
    }
}

#[test]
fn a_timeouts_block_lengthens_retries_unless_their_number_is_set() {
    let lengthened = Settings { timeout: Some(Duration::from_secs(3600)), ..USUAL };
    for (status, body, settings, expected) in [
        (429, "", lengthened, (8, 3600, false)),
        (409, "InUse", lengthened, (0, 3600, false)),
        (429, "", Settings { max_retries: 2, is_max_retries_set: true, ..lengthened }, (2, 0, false)),
        (403, "", lengthened, (0, 0, false)),
    ] {
        assert_eq!(verdict(REPEATABLE, Phase::Delete, Ok(response(status, body)), settings), expected, "{status}");
    }
}
