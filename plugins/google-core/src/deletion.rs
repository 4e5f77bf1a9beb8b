//! `deletion_policy`, which every type has.

use tfwasm_sdk::prelude::*;

#[derive(Attribute, Clone, Copy, Default)]
#[tf(upper)]
pub enum Policy {
    #[default]
    Delete,
    Prevent,
    Abandon,
}

/// To be flattened into a resource.
#[derive(Schema, Clone, Copy, Default)]
pub struct Deletion {
    /// What a destroy does: `DELETE` the object, fail (`PREVENT`), or only forget it (`ABANDON`).
    #[tf(computed, default_from = "deletion_policy", local)]
    pub deletion_policy: Policy,
}

impl Deletion {
    /// Runs `delete` if the policy says so.
    pub fn permit(self, delete: impl FnOnce() -> Result<()>) -> Result<()> {
        match self.deletion_policy {
            Policy::Delete => delete(),
            Policy::Abandon => {
                host::leave_in_place();
                Ok(())
            }
            Policy::Prevent => {
                let message = "`deletion_policy` is PREVENT. Set it to DELETE and apply that before you destroy.";
                Err(Error::new(message).at("deletion_policy"))
            }
        }
    }
}
