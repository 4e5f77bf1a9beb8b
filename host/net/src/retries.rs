//! The one loop that sends a request again.

use std::time::Duration;

use async_trait::async_trait;
use tfwasm_core::diagnostic::Failure;
use tfwasm_core::http::{Response, Unanswered};
use tfwasm_manifest::retry::{Budget, retry_after};
use tfwasm_system::timing::Waits;

pub type Sent = Result<Response, Unanswered>;

#[async_trait]
pub trait Attempts: Send {
    async fn send(&mut self) -> Result<Sent, Failure>;
    fn budget(&self, sent: &Sent) -> Budget;
    /// Runs between `sent` and the next attempt.
    async fn wait(&mut self, time: Duration, sent: &Sent) -> Result<(), Failure>;
}

/// Gives the last attempt.
pub async fn repeat(attempts: &mut impl Attempts) -> Result<Sent, Failure> {
    let mut waits = Waits::default();
    loop {
        let sent = attempts.send().await?;
        let budget = attempts.budget(&sent);
        if !budget.allows(&waits) {
            return Ok(sent);
        }
        let asked = sent.as_ref().ok().and_then(retry_after).unwrap_or_default();
        attempts.wait(waits.next(budget.longest_wait, asked), &sent).await?;
    }
}
