//! Starting, stopping, suspending and resuming.

use google_core::json::Members;
use tfwasm_sdk::prelude::*;

use crate::api::Object;

/// The states in which an instance stays.
#[derive(Attribute, Clone, Copy, PartialEq)]
#[tf(upper)]
pub enum Status {
    Running,
    Terminated,
    Suspended,
}

/// Waits out a passing state, such as `STAGING`.
pub fn settled(instance: &Object) -> Result<Status> {
    poll("the instance to finish starting or stopping", || Ok(instance.get()?.text("status").parse().ok()))
}

pub fn bring(instance: &Object, wanted: Status) -> Result<()> {
    let verbs: &[&str] = match (settled(instance)?, wanted) {
        (current, _) if current == wanted => return Ok(()),
        (Status::Suspended, Status::Running) => &["resume"],
        (Status::Terminated, Status::Suspended) => &["start", "suspend"],
        (_, Status::Running) => &["start"],
        (_, Status::Suspended) => &["suspend"],
        (_, Status::Terminated) => &["stop"],
    };
    for verb in verbs {
        instance.run(instance.call("POST", verb))?;
        settled(instance)?;
    }
    Ok(())
}
