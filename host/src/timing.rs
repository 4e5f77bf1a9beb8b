//! Backoff, timeouts and interruption.

use std::sync::LazyLock;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::diagnostic::{Failure, FailureKind};

/// `TFWASM_WAIT_SCALE` shortens every wait, for stand-ins whose delays do not follow the clock.
static WAIT_SCALE: LazyLock<f64> = LazyLock::new(|| {
    let scale = std::env::var("TFWASM_WAIT_SCALE").ok().and_then(|scale| scale.parse().ok());
    scale.filter(|scale| (0.0..=1.0).contains(scale)).unwrap_or(1.0)
});

/// After a timeout there is still time to read what became of the object.
const GRACE: Duration = Duration::from_secs(60);

pub fn back_off(attempt: u32) -> Duration {
    (Duration::from_millis(200) * 2u32.pow(attempt.min(5))).min(Duration::from_secs(5))
}

pub fn jittered(time: Duration) -> Duration {
    time.mul_f64(0.75 + fastrand::f64() / 2.0)
}

pub async fn pause(time: Duration) {
    let scaled = time.mul_f64(*WAIT_SCALE);
    if !scaled.is_zero() {
        tokio::time::sleep(scaled).await;
    }
}

/// A duration as Terraform users write one: `90s`, `1h30m`, `1.5h`.
pub fn parse_duration(text: &str) -> Option<Duration> {
    humantime::parse_duration(text).ok()
}

/// One operation's time.
pub struct Deadline {
    began: Instant,
    limit: Duration,
    /// Its waits at their full length, so that scaled waits run out after as many polls.
    waited: Mutex<Duration>,
    stop: CancellationToken,
}

impl Deadline {
    pub fn new(limit: Duration, stop: CancellationToken) -> Deadline {
        let limit = limit.min(Duration::from_secs(365 * 24 * 3600));
        Deadline { began: Instant::now(), limit, waited: Mutex::default(), stop }
    }

    pub async fn wait(&self, time: Duration, awaited: &str) -> Result<(), Failure> {
        let remaining = {
            let mut waited = self.waited.lock();
            let remaining = self.limit.saturating_sub(self.began.elapsed().max(*waited));
            *waited += time;
            remaining
        };
        self.race(pause(time.min(remaining)), awaited).await?;
        if time >= remaining { Err(self.timed_out(awaited)) } else { Ok(()) }
    }

    /// Runs `work` unless, or until, the user interrupts or the time and its grace are up.
    pub async fn race<T>(&self, work: impl Future<Output = T>, awaited: &str) -> Result<T, Failure> {
        tokio::select! {
            biased;
            () = self.stop.cancelled() => Err(Failure::of(FailureKind::Stopped, "Terraform was interrupted.")),
            () = tokio::time::sleep_until(self.began + self.limit + GRACE) => Err(self.timed_out(awaited)),
            done = work => Ok(done),
        }
    }

    fn timed_out(&self, awaited: &str) -> Failure {
        let limit = humantime::format_duration(self.limit);
        let remedy = "If it only needs longer and the type has a `timeouts` block, raise the limit there.";
        Failure::of(FailureKind::Stopped, format!("Timed out after {limit} while waiting for {awaited}. {remedy}"))
    }
}
