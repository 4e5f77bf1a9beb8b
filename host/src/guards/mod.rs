//! The guards that compare values. The others lie in the order of `lifecycle`'s calls.

mod filled;
mod honoured;
mod reconcile;

use tfwasm_model::Path;

use crate::plan::below;

pub use filled::unfilled;
pub use honoured::{unhonoured, wanted};
pub use reconcile::{as_planned, reconcile};

/// Something wrong with what the API has after a write.
#[derive(Debug, PartialEq)]
pub struct Fault {
    pub path: Path,
    /// A sentence that names the attribute.
    pub finding: String,
}
