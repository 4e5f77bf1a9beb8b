//! The guards that compare values. The others lie in the order of the lifecycle's calls.

mod completeness;
mod difference;
mod read_back;
mod reconcile;

use tfwasm_model::Path;

pub use completeness::missing_values;
pub use read_back::ReadBack;
pub use reconcile::{as_planned, reconcile};

/// Something that is not as it should be after a write.
#[derive(Debug, PartialEq)]
pub struct Mismatch {
    pub path: Path,
    /// A sentence that names the attribute.
    pub finding: String,
    /// Whether the write has failed. If not, it is a default that nobody wrote, or another actor's change.
    pub is_error: bool,
}
