//! Backoff, timeouts and interruption.

use std::sync::LazyLock;
use std::time::Duration;

use parking_lot::Mutex;
use tfwasm_core::diagnostic::{Failure, FailureKind};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

/// `TFWASM_WAIT_SCALE` shortens every wait for an API, for fakes whose delays do not follow the clock.
static WAIT_SCALE: LazyLock<f64> = LazyLock::new(|| {
    let scale = std::env::var("TFWASM_WAIT_SCALE").ok().and_then(|scale| scale.parse().ok());
    scale.filter(|scale| (0.0..=1.0).contains(scale)).unwrap_or(1.0)
});

/// After a timeout there is still time to read what became of the object.
const GRACE: Duration = Duration::from_secs(60);

/// The longest wait between two polls.
pub const POLL_WAIT: Duration = Duration::from_secs(5);

/// The wait after this many earlier ones, before jitter.
pub fn back_off(attempt: u32, longest: Duration) -> Duration {
    (Duration::from_millis(200) * 2u32.pow(attempt.min(10))).min(longest)
}

pub fn jittered(time: Duration) -> Duration {
    time.mul_f64(0.75 + fastrand::f64() / 2.0)
}

/// Counts waits at their full length, so that a replay, or a run with scaled waits, makes as many.
#[derive(Clone, Copy, Default)]
pub struct Waits {
    pub count: u32,
    pub total: Duration,
}

impl Waits {
    pub fn add(&mut self, time: Duration) {
        self.count += 1;
        self.total += time;
    }

    /// Counts the next wait of a backoff, and gives it with jitter.
    pub fn next(&mut self, longest: Duration, at_least: Duration) -> Duration {
        let time = back_off(self.count, longest);
        self.add(time.max(at_least));
        jittered(time).max(at_least)
    }
}

/// Runs work that may wait for a disk or another process, while this thread's other tasks go on elsewhere.
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    tokio::task::block_in_place(work)
}

pub async fn pause(time: Duration) {
    let scaled = time.mul_f64(*WAIT_SCALE);
    if !scaled.is_zero() {
        tokio::time::sleep(scaled).await;
    }
}

/// One operation's time.
pub struct Deadline {
    began: Instant,
    limit: Duration,
    /// The limit, if the user wrote it in a `timeouts` block. It then lengthens every wait and retry.
    pub configured: Option<Duration>,
    waits: Mutex<Waits>,
    stop: CancellationToken,
}

impl Deadline {
    pub fn new(configured: Option<Duration>, default: Duration, stop: CancellationToken) -> Deadline {
        let limit = configured.unwrap_or(default).min(Duration::from_secs(365 * 24 * 3600));
        Deadline { began: Instant::now(), limit, configured, waits: Mutex::default(), stop }
    }

    pub async fn wait(&self, time: Duration, awaited: &str) -> Result<(), Failure> {
        let remaining = {
            let mut waits = self.waits.lock();
            let remaining = self.limit.saturating_sub(self.began.elapsed().max(waits.total));
            waits.add(time);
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
