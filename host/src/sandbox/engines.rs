//! Two engines that run the same code. Mapping and clearing an instance's memory costs more than most calls do, so one
//! keeps a few instances' worth at hand. The other takes whatever does not fit there.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::sync::Semaphore;
use wasmtime::{Config, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

use crate::limits;

const TICK: Duration = Duration::from_millis(50);
/// Terraform runs ten operations at a time. Each slot reserves 4 GiB of address space.
const SLOTS: u32 = 12;
/// What a call into a bundled plugin usually touches.
const KEPT_BYTES: usize = 640 << 10;
const TABLES: u32 = 4;

/// An instance of the pooled engine holds one of these.
pub static FREE_SLOTS: Semaphore = Semaphore::const_new(SLOTS as usize);

static PLAIN: LazyLock<Result<Engine, String>> =
    LazyLock::new(|| start(InstanceAllocationStrategy::OnDemand).map_err(|cause| format!("{cause:#}")));
static POOLED: LazyLock<Option<Engine>> = LazyLock::new(|| start(pool().into()).ok());

pub fn plain() -> Result<&'static Engine> {
    PLAIN.as_ref().map_err(|cause| anyhow!("Wasmtime cannot start: {cause}"))
}

/// None where the address space is limited.
pub fn pooled() -> Option<&'static Engine> {
    POOLED.as_ref()
}

fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_memories(SLOTS).max_memories_per_component(1).linear_memory_keep_resident(KEPT_BYTES);
    pool.total_tables(SLOTS * TABLES)
        .max_tables_per_component(TABLES)
        .table_elements(limits::TABLE_ELEMENTS)
        .table_keep_resident(16 << 10);
    pool.total_stacks(SLOTS).max_unused_warm_slots(SLOTS);
    pool
}

fn start(allocation: InstanceAllocationStrategy) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    // Naming the target leaves out this CPU's extra features, so every machine makes the same package.
    config.target(env!("TFWASM_TARGET"))?;
    config.allocation_strategy(allocation).epoch_interruption(true).max_wasm_stack(limits::STACK_BYTES);
    config.generate_address_map(false).native_unwind_info(false).wasm_backtrace_max_frames(None);
    let engine = Engine::new(&config)?;
    let ticking = engine.clone();
    std::thread::Builder::new().spawn(move || {
        loop {
            std::thread::sleep(TICK);
            ticking.increment_epoch();
        }
    })?;
    Ok(engine)
}
