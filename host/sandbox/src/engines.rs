//! Two engines that run the same code. Mapping and clearing an instance's memory costs more than most calls do, so one
//! keeps a few instances' worth at hand. The other takes whatever does not fit there.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tfwasm_core::limits;
use tfwasm_system::unix;
use tokio::sync::Semaphore;
use wasmtime::{Config, Engine, PoolingAllocationConfig};

/// The platform that this executable is for, as Rust names it.
pub const TARGET: &str = env!("TFWASM_TARGET");
const TICK: Duration = Duration::from_millis(50);
/// Terraform runs ten operations at a time. Each slot reserves 4 GiB of address space.
const SLOTS: u32 = 12;
/// What a call into a bundled plugin usually touches.
const KEPT_BYTES: usize = 640 << 10;
const TABLES: u32 = 4;

/// An instance of the pooled engine holds one of these.
pub static FREE_SLOTS: Semaphore = Semaphore::const_new(SLOTS as usize);

type Started = LazyLock<Result<Engine, String>>;

static STANDARD: Started = LazyLock::new(|| start(config()));
static COMPACT: Started = LazyLock::new(|| start(compact()));
static POOLED: LazyLock<Option<Engine>> = LazyLock::new(|| {
    let mut config = config();
    config.allocation_strategy(pool());
    start(config).ok()
});

fn started(engine: &'static Started) -> Result<&'static Engine> {
    engine.as_ref().map_err(|cause| anyhow!("Wasmtime cannot start: {cause}"))
}

/// The one whose code a package holds. It leaves bounds checks to 4 GiB of address space for each instance.
pub fn standard() -> Result<&'static Engine> {
    started(&STANDARD)
}

/// As the standard one of another platform. It can compile, and not run.
pub fn for_target(target: &str) -> Result<Engine> {
    Ok(Engine::new(config().target(target)?)?)
}

/// Takes any number of instances, of any shape.
pub fn on_demand() -> Result<&'static Engine> {
    started(if needs_compact_code() { &COMPACT } else { &STANDARD })
}

/// None where the address space is limited.
pub fn pooled() -> Option<&'static Engine> {
    if needs_compact_code() { None } else { POOLED.as_ref() }
}

/// Under `ulimit -v`, code checks bounds itself. That is other code than a package holds, so it is compiled on first use.
pub fn needs_compact_code() -> bool {
    unix::is_address_space_limited()
}

fn compact() -> Config {
    let mut config = config();
    config.memory_reservation(0).memory_reservation_for_growth(4 << 20).memory_guard_size(64 << 10);
    config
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

fn config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).max_wasm_stack(limits::STACK_BYTES);
    config.generate_address_map(false).native_unwind_info(false).wasm_backtrace_max_frames(None);
    config
}

fn start(mut config: Config) -> Result<Engine, String> {
    // Naming the target leaves out this CPU's extra features, so every machine makes the same package.
    let engine = config.target(TARGET).and_then(|config| Engine::new(config));
    let engine = engine.map_err(|cause| format!("{cause:#}"))?;
    let ticking = engine.clone();
    let tick = move || {
        loop {
            std::thread::sleep(TICK);
            ticking.increment_epoch();
        }
    };
    std::thread::Builder::new().spawn(tick).map_err(|cause| cause.to_string())?;
    Ok(engine)
}
