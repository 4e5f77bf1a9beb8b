//! Every limit on what a plugin, an API or a file can send. `docs/security.md` lists them for users.

use std::time::Duration;

/// All of one instance's linear memories together.
pub const MEMORY_BYTES: usize = 256 << 20;
pub const TABLE_ELEMENTS: usize = 1_000_000;
pub const STACK_BYTES: usize = 1 << 20;
/// Time spent running in one call. Waiting does not count.
pub const CPU_TIME: Duration = Duration::from_secs(10);
/// What one call into or out of a plugin may carry.
pub const TRANSFER_BYTES: usize = 64 << 20;
/// One request or response.
pub const BODY_BYTES: usize = 16 << 20;
/// The rest of a request: its path, query and headers.
pub const HEAD_BYTES: usize = 64 << 10;
/// Longer than the two minutes for which some APIs hold a wait open.
pub const REQUEST_TIME: Duration = Duration::from_secs(150);
/// For one request.
pub const REDIRECTS: usize = 5;
/// Per operation: enough to poll for hours.
pub const REQUESTS: usize = 10_000;
/// All the requests and replies of one operation, which a recording holds in memory.
pub const TRAFFIC_BYTES: usize = 512 << 20;
/// Per operation, for everything but requests.
pub const HOST_CALLS: usize = 100_000;
/// Requests of one `send-all` that are in flight together.
pub const PARALLEL_REQUESTS: usize = 16;
/// The replies that a provider keeps to answer a refresh from.
pub const KEPT_BYTES: usize = 64 << 20;
pub const LOG_BYTES: usize = 1 << 20;
/// One of the notes that a plan leaves for its apply, with its key.
pub const PLAN_NOTE_BYTES: usize = 4096;
pub const PLAN_NOTES: usize = 100;
pub const DIAGNOSTICS: usize = 100;
/// One message from a plugin, in characters.
pub const MESSAGE_LENGTH: usize = 4000;
/// A manifest, component or cassette.
pub const FILE_BYTES: u64 = 256 << 20;
/// One message from or to Terraform.
pub const RPC_BYTES: usize = 256 << 20;
/// Blocks and nested attributes inside each other.
pub const SCHEMA_DEPTH: usize = 16;
