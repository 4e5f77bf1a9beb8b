//! Whether an attempt is worth repeating, and safe to repeat.

use std::time::{Duration, SystemTime};

use super::{Response, Unanswered};
use crate::manifest::{Access, Retry};
use crate::world::Call;

/// A server that cannot be reached is rarely mended within a run, and the user wants to hear.
const UNREACHABLE_RETRIES: u32 = 3;

#[derive(Debug, PartialEq)]
pub enum Budget {
    Final,
    Retries(u32),
    Time(Duration),
}

pub struct Verdict {
    pub budget: Budget,
    /// It was a write, and may have had its effect.
    pub is_uncertain: bool,
}

pub fn judge(call: &Call, sent: &Result<Response, Unanswered>, max_retries: u32) -> Verdict {
    let refused = |budget| Verdict { budget, is_uncertain: false };
    let unknown = |may_pass: bool| Verdict {
        budget: if may_pass && call.access != Access::Write { Budget::Retries(max_retries) } else { Budget::Final },
        is_uncertain: call.access != Access::Read,
    };
    let response = match sent {
        Ok(response) => response,
        Err(none) if none.was_sent => return unknown(none.may_pass),
        Err(none) if none.may_pass => return refused(Budget::Retries(max_retries.min(UNREACHABLE_RETRIES))),
        Err(_) => return refused(Budget::Final),
    };
    match (call.service.retry.iter().find(|rule| matches(rule, call, response)), response.status) {
        (Some(rule), _) if rule.never => refused(Budget::Final),
        (Some(rule), _) => refused(rule.within.map_or(Budget::Retries(max_retries), |within| Budget::Time(within.0))),
        (None, 429) => refused(Budget::Retries(max_retries)),
        (None, 501) => refused(Budget::Final),
        (None, 408 | 500..) => unknown(true),
        (None, _) => refused(Budget::Final),
    }
}

fn matches(rule: &Retry, call: &Call, response: &Response) -> bool {
    // A success could quote the text of a rule, so one matches only where the rule names its status.
    let has_status =
        if rule.status.is_empty() { !response.is_success() } else { rule.status.contains(&response.status) };
    has_status
        && (rule.operations.is_empty()
            || call.operation.split(", ").any(|name| rule.operations.iter().any(|listed| listed == name)))
        && (rule.during.is_empty() || rule.during.contains(&call.step))
        && (rule.body.is_empty() || rule.body.iter().any(|text| response.text().contains(text)))
}

pub fn retry_after(response: &Response) -> Option<Duration> {
    let header = response.header("retry-after")?.trim();
    let as_date = || httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).ok();
    header.parse::<u32>().ok().map(|seconds| Duration::from_secs(seconds.into())).or_else(as_date)
}
