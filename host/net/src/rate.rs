//! Spaces requests to fit a service's declared rate limits.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tfwasm_manifest::world::Call;

/// For each allowance, when it will be whole again.
#[derive(Default)]
pub struct Rates(Mutex<HashMap<String, Instant>>);

impl Rates {
    /// Takes this request's turn, and says how long to wait for it.
    pub fn reserve(&self, call: &Call, now: Instant) -> Duration {
        let rates = call.service.rate.iter().enumerate();
        let applying = rates.filter(|(_, rate)| call.is_among(&rate.operations));
        let mut allowances = self.0.lock();
        let waits = applying.map(|(index, rate)| {
            let scope =
                if rate.per_path { format!("{} {}", call.request.method, call.request.path) } else { String::new() };
            let interval = Duration::from_secs_f64(1.0 / rate.per_second);
            let whole_at = allowances.entry(format!("{} {index} {scope}", call.request.service)).or_insert(now);
            *whole_at = (*whole_at).max(now) + interval;
            (*whole_at - now).saturating_sub(interval.saturating_mul(rate.burst))
        });
        waits.max().unwrap_or_default()
    }
}
