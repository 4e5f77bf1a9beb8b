//! Whether an attempt is worth repeating, and safe to repeat.

use std::time::{Duration, SystemTime};

use tfwasm_core::http::{Response, Unanswered};
use tfwasm_system::timing::{POLL_WAIT, Waits};

use crate::world::Call;
use crate::{Access, Retry};

/// A server that cannot be reached is rarely back within a run, and the user wants to hear.
const UNREACHABLE_RETRIES: u32 = 3;
/// Others may share the quota, so waits for it grow longer than polls do.
const THROTTLED_WAIT: Duration = Duration::from_secs(30);

/// What the user has said of retries.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub max_retries: u32,
    /// False if that is only the default.
    pub is_max_retries_set: bool,
    /// From a `timeouts` block.
    pub timeout: Option<Duration>,
}

/// Attempts go on until both the count and the time are used up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub retries: u32,
    pub time: Duration,
    pub longest_wait: Duration,
}

impl Budget {
    pub const FINAL: Budget = Budget::retries(0);

    pub const fn retries(retries: u32) -> Budget {
        Budget { retries, time: Duration::ZERO, longest_wait: POLL_WAIT }
    }

    pub fn is_for_throttling(&self) -> bool {
        self.longest_wait == THROTTLED_WAIT
    }

    pub fn allows(&self, waits: &Waits) -> bool {
        waits.count < self.retries || waits.total < self.time
    }
}

#[derive(Debug, PartialEq)]
pub struct Verdict {
    pub budget: Budget,
    /// It was a write, and may have had its effect.
    pub is_uncertain: bool,
}

pub fn judge(call: &Call, sent: &Result<Response, Unanswered>, settings: Settings) -> Verdict {
    let timeout = settings.timeout.unwrap_or_default();
    let usual = Budget {
        time: if settings.is_max_retries_set { Duration::ZERO } else { timeout },
        ..Budget::retries(settings.max_retries)
    };
    let throttled = Budget { longest_wait: THROTTLED_WAIT, ..usual };
    let refused = |budget| Verdict { budget, is_uncertain: false };
    let unknown = |is_transient: bool| Verdict {
        budget: if is_transient && call.access < Access::Write { usual } else { Budget::FINAL },
        is_uncertain: call.access != Access::Read,
    };
    let response = match sent {
        Ok(response) => response,
        Err(none) if none.was_sent => return unknown(none.is_transient),
        Err(none) if none.is_transient => {
            return refused(Budget::retries(settings.max_retries.min(UNREACHABLE_RETRIES)));
        }
        Err(_) => return refused(Budget::FINAL),
    };
    match (call.service.retry.iter().find(|rule| matches(rule, call, response)), response.status) {
        (Some(rule), _) if rule.never => refused(Budget::FINAL),
        (Some(Retry { within: Some(within), .. }), _) => {
            refused(Budget { time: within.0.max(timeout), ..Budget::FINAL })
        }
        (Some(_), _) | (None, 429) => refused(throttled),
        (None, 501) => refused(Budget::FINAL),
        (None, 408 | 500..) => unknown(true),
        (None, _) => refused(Budget::FINAL),
    }
}

fn matches(rule: &Retry, call: &Call, response: &Response) -> bool {
    // A success could quote the text of a rule, so one matches only where the rule names its status.
    let has_status =
        if rule.status.is_empty() { !response.is_success() } else { rule.status.contains(&response.status) };
    has_status
        && call.is_among(&rule.operations)
        && (rule.during.is_empty() || rule.during.contains(&call.phase))
        && (rule.body.is_empty() || rule.body.iter().any(|text| response.text().contains(text)))
}

pub fn retry_after(response: &Response) -> Option<Duration> {
    let header = response.header("retry-after")?.trim();
    let as_date = || httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).ok();
    header.parse::<u32>().ok().map(|seconds| Duration::from_secs(seconds.into())).or_else(as_date)
}
