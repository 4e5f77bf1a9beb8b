//! Starting, stopping, suspending and resuming.

use google_core::json::Members;
use tfwasm_sdk::prelude::*;

use super::disks;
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
    poll("the instance to finish starting or stopping", || Ok(status(&instance.get()?).parse().ok()))
}

/// The API has two words for a stopped instance, and `desired_status` has one.
pub fn status(instance: &Json) -> String {
    instance.optional("status").map(|status| status.replace("STOPPED", "TERMINATED")).unwrap_or_default()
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
        let mut request = instance.call("POST", verb);
        // The API demands a choice for local SSDs, and only this one loses nothing.
        if ["stop", "suspend"].contains(verb) && instance.get()?.items("disks").iter().any(disks::is_scratch) {
            request = request.query("discardLocalSsd", false);
        }
        instance.run(request)?;
        settled(instance)?;
    }
    Ok(())
}
