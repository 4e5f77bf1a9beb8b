//! What one operation has used of its limits.

use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Default)]
pub struct Usage {
    pub requests: Count,
    pub traffic: Count,
    pub host_calls: Count,
    pub log_bytes: Count,
}

#[derive(Default)]
pub struct Count(AtomicUsize);

impl Count {
    /// Gives the new total.
    pub fn add(&self, amount: usize) -> usize {
        self.0.fetch_add(amount, Ordering::Relaxed) + amount
    }
}
