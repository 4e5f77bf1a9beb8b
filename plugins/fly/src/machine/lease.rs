//! Fly's lease on a machine, which keeps other clients such as `fly deploy` from changing it.

use serde::Deserialize;
use tfwasm_sdk::http::{Request, UrlPath};
use tfwasm_sdk::prelude::*;

use crate::api::MACHINES;

/// Longer than one long poll, and short enough that a killed apply holds nobody up for long.
const SECONDS: u32 = 45;

pub struct Lease {
    path: UrlPath,
    nonce: String,
}

impl Lease {
    /// Runs `work` under the lease, and releases it whatever comes of that.
    pub fn hold(machine: &UrlPath, work: impl FnOnce(&Lease) -> Result<()>) -> Result<()> {
        let path = machine.join("/lease");
        let granted: Json = request(&path).fetch()?;
        let lease = Lease { path, nonce: String::deserialize(&granted["data"]["nonce"])? };
        let outcome = work(&lease);
        if let Err(error) = lease.sign(MACHINES.delete(&lease.path)).ok() {
            host::log(&format!("The lease was not released, and ends by itself within {SECONDS} s: {error}"));
        }
        outcome
    }

    pub fn renew(&self) -> Result<()> {
        self.sign(request(&self.path)).ok().map(drop)
    }

    pub fn sign(&self, request: Request) -> Request {
        request.header("fly-machine-lease-nonce", &self.nonce)
    }
}

fn request(path: &UrlPath) -> Request {
    MACHINES.post(path).query("ttl", SECONDS)
}
