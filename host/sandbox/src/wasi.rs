//! WASI with nothing granted, for language runtimes that need it to start.

use std::time::Duration;

use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker, Resource, ResourceTable};
use wasmtime_wasi::p2::DynPollable;
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock;
use wasmtime_wasi::{HostWallClock, WasiCtx, WasiCtxView, WasiView};

use crate::guest::{self, Guest};

pub fn link(linker: &mut Linker<Guest>) -> Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    monotonic_clock::add_to_linker::<_, HasSelf<_>>(linker.allow_shadowing(true), |guest| guest)
}

/// A clock that stands still, so that nothing unrecorded can steer a plugin.
struct StillClock;

impl HostWallClock for StillClock {
    fn resolution(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

/// WASI's own sleeps on the real clock, where no timeout or Ctrl-C would end it.
impl monotonic_clock::Host for Guest {
    fn now(&mut self) -> Result<u64> {
        Ok(0)
    }

    fn resolution(&mut self) -> Result<u64> {
        Ok(1)
    }

    fn subscribe_instant(&mut self, when: u64) -> Result<Resource<DynPollable>> {
        self.subscribe_duration(when)
    }

    fn subscribe_duration(&mut self, _: u64) -> Result<Resource<DynPollable>> {
        Err(guest::Stopped(
            "it waited on WASI's clock, which stands still. A plugin waits with `host.sleep` or `host.back-off`".into(),
        )
        .into())
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let (ctx, table) = self.wasi.get_or_insert_with(|| {
            let mut nothing = WasiCtx::builder();
            nothing.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).wall_clock(StillClock);
            // Hash tables are seeded from these, and a replay must see them in the same order.
            let same_bytes = || wasmtime_wasi::Deterministic::new((1..=251).collect());
            nothing.secure_random(same_bytes()).insecure_random(same_bytes()).insecure_random_seed(0);
            let mut table = ResourceTable::new();
            table.set_max_capacity(10_000);
            (nothing.build(), table)
        });
        WasiCtxView { ctx, table }
    }
}
