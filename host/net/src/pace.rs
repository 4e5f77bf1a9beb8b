//! Finds a quota that nobody has declared. A service runs free until it throttles. Then all its requests are spaced, more
//! widely after each refusal and more closely after each answer.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tfwasm_core::http::Request;

/// In requests a second.
const SLOWEST: f64 = 0.5;
const FREE: f64 = 1000.0;
/// The first refusal follows a burst, so the rate until then says little of the quota.
const FIRST_CUT: f64 = 0.25;
const CUT: f64 = 0.6;
const GROWTH: f64 = 1.025;
const WINDOW: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// By service and region.
#[derive(Default)]
pub struct Paces(Mutex<HashMap<(String, Option<String>), Pace>>);

#[derive(Default)]
struct Pace {
    /// When each request of the last second was sent, while it runs free.
    recent: VecDeque<Instant>,
    limit: Option<Limit>,
}

struct Limit {
    per_second: f64,
    next_turn: Instant,
    /// Whatever took its turn before this was spaced for the old rate.
    cut_at: Instant,
}

impl Paces {
    fn with<T>(&self, request: &Request, work: impl FnOnce(&mut Pace) -> T) -> T {
        work(self.0.lock().entry((request.service.clone(), request.region.clone())).or_default())
    }

    /// Takes this request's turn, and says how long to wait for it.
    pub fn reserve(&self, request: &Request, now: Instant) -> Duration {
        self.with(request, |pace| {
            let Some(limit) = &mut pace.limit else {
                while pace.recent.pop_front_if(|sent| now.saturating_duration_since(*sent) > WINDOW).is_some() {}
                pace.recent.push_back(now);
                return Duration::ZERO;
            };
            let turn = limit.next_turn.clamp(now, now + LONGEST_WAIT);
            limit.next_turn = turn + Duration::from_secs_f64(1.0 / limit.per_second);
            turn - now
        })
    }

    /// `reserved` is when the request took its turn.
    pub fn learn(&self, request: &Request, reserved: Instant, is_throttled: bool, now: Instant) {
        self.with(request, |pace| match &mut pace.limit {
            Some(limit) if reserved < limit.cut_at => {}
            Some(limit) if is_throttled => {
                (limit.per_second, limit.cut_at) = ((limit.per_second * CUT).max(SLOWEST), now)
            }
            Some(limit) if limit.per_second < FREE => limit.per_second *= GROWTH,
            Some(_) => pace.limit = None,
            None if is_throttled => {
                let per_second = (std::mem::take(&mut pace.recent).len() as f64 * FIRST_CUT).max(4.0 * SLOWEST);
                pace.limit = Some(Limit { per_second, next_turn: now, cut_at: now });
            }
            None => {}
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One caller who never rests, against a bucket of 40 that refills at `quota` a second. Gives the share that was
    /// refused, and the rate that was answered.
    fn against(paces: &Paces, now: &mut Instant, quota: f64) -> (f64, f64) {
        let (request, began, mut tokens, mut refused) = (Request::default(), *now, 40.0, 0.0);
        for _ in 0..2000 {
            let reserved = *now;
            *now += paces.reserve(&request, reserved) + Duration::from_millis(2);
            tokens = f64::min(40.0, tokens + (*now - reserved).as_secs_f64() * quota);
            let is_throttled = tokens < 1.0;
            if is_throttled {
                refused += 1.0
            } else {
                tokens -= 1.0
            }
            paces.learn(&request, reserved, is_throttled, *now);
        }
        (refused / 2000.0, (2000.0 - refused) / (*now - began).as_secs_f64())
    }

    #[test]
    fn the_pace_settles_near_a_quota_and_follows_it_up_again() {
        let (paces, mut now) = (Paces::default(), Instant::now());
        for quota in [10.0, 3.0, 100.0] {
            let (refused, rate) = against(&paces, &mut now, quota);
            assert!(refused < 0.1 && rate > 0.4 * quota, "at {quota}: {refused} refused, {rate} a second");
        }
    }

    #[test]
    fn another_service_is_not_slowed() {
        let (paces, mut now) = (Paces::default(), Instant::now());
        against(&paces, &mut now, 1.0);
        let other = Request { service: "other".into(), ..Request::default() };
        assert!((0..100).all(|_| paces.reserve(&other, now).is_zero()));
    }
}
