//! Waits that end before the operation's timeout does.

use std::time::Duration;

use tfwasm_sdk::prelude::*;

/// The host's waits double from 0.2 seconds to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Polls for about `limit`, and says whether the awaited thing came. It counts pauses and does not read the clock,
/// so that shortened waits and replays make as many requests.
pub fn up_to(limit: Duration, awaited: &str, mut has_come: impl FnMut() -> Result<bool>) -> Result<bool> {
    let (mut attempt, mut waited) = (0, Duration::ZERO);
    while !has_come()? {
        if waited >= limit {
            return Ok(false);
        }
        host::back_off(attempt, awaited)?;
        waited += LONGEST_PAUSE.min(Duration::from_millis(200 << attempt.min(5)));
        attempt += 1;
    }
    Ok(true)
}
