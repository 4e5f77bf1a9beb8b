use tfwasm_sdk::Action;
use tfwasm_sdk::prelude::*;

use crate::api::{API, Fastly, service_path};

const LARGEST_BATCH: usize = 256;

/// Removes content from a service's cache.
#[derive(Schema)]
#[tf(action = "fastly_purge")]
pub struct Purge {
    /// The service.
    #[tf(min_length = 1)]
    service_id: String,
    /// Purges what has any of these surrogate keys.
    #[tf(optional, exactly_one_of = "all", min_items = 1, pattern = "[!-~]{1,1024}")]
    surrogate_keys: Vec<String>,
    /// Purges everything, which sends all traffic to the origin until the cache is warm again.
    #[tf(refuse_when = "all == false: Set it to true, or give `surrogate_keys`.")]
    all: Option<bool>,
    /// Marks the content as stale, and keeps it.
    #[tf(conflicts_with = "all")]
    soft: Option<bool>,
}

impl Action for Purge {
    type Api = Fastly;

    fn invoke(&self, fastly: &Fastly) -> Result<()> {
        let service = service_path(&self.service_id);
        if self.all == Some(true) {
            host::progress("Purging everything");
            return fastly.send(API.post(service.join("/purge_all")));
        }
        for keys in self.surrogate_keys.chunks(LARGEST_BATCH) {
            host::progress(&format!("Purging {} of {} surrogate keys", keys.len(), self.surrogate_keys.len()));
            let request = API.post(service.join("/purge")).json(&json!({ "surrogate_keys": keys }));
            fastly.send(if self.soft == Some(true) { request.header("fastly-soft-purge", 1) } else { request })?;
        }
        Ok(())
    }
}
