//! Whether a load balancer works. The API checks addresses only after it has accepted a request.

use tfwasm_sdk::prelude::*;

use crate::api::Project;
use crate::wire::items;

const INACTIVE_TARGET: &str = "TYPE_TARGET_NOT_ACTIVE";
/// How many reads, about two minutes' worth, may show a new error: a server may still be starting, or the error
/// may be left from before the write.
const GRACE_READS: u32 = 28;

/// Why the balancer does not work.
pub fn trouble(live: &Json) -> Option<String> {
    let reason = |error: &Json| format!("\n- {}: {}", text(&error["type"]), text(&error["description"]));
    let (status, reasons) = (text(&live["status"]), items(&live["errors"]).iter().map(reason).collect::<String>());
    let is_broken = !reasons.is_empty() || ["STATUS_ERROR", "STATUS_TERMINATING"].contains(&status);
    is_broken.then(|| format!("the load balancer {} exists, but is in {status}{reasons}", text(&live["name"])))
}

/// Waits until a write has taken effect, and fails only for an error that the write brought about. `before` is null
/// for a create. The read that follows warns of any other error.
pub fn await_settled(project: &Project, name: &str, before: &Json) -> Result<()> {
    let mut doubtful_reads = 0;
    poll("the load balancer to be ready", || {
        let live = project.balancer(name)?;
        let failure = match &live {
            Some(live) if !has_new_trouble(live, before) => {
                return Ok(["STATUS_READY", "STATUS_ERROR"].contains(&text(&live["status"])).then_some(()));
            }
            // A new balancer would find the same servers switched off, so this one is not to be tainted.
            Some(live) if before.is_null() && only_lacks_targets(live) => None,
            Some(live) => trouble(live),
            None => Some(format!("the load balancer {name} has been deleted by other means")),
        };
        doubtful_reads += 1;
        match failure {
            _ if doubtful_reads <= GRACE_READS => Ok(None),
            Some(failure) => Err(Error::new(failure)),
            None => Ok(Some(())),
        }
    })
}

fn has_new_trouble(live: &Json, before: &Json) -> bool {
    let errors = items(&live["errors"]);
    if errors.is_empty() || live["status"] == "STATUS_TERMINATING" {
        return trouble(live).is_some() && live["status"] != before["status"];
    }
    let old_targets = target_addresses(before);
    let mut new_targets = target_addresses(live);
    new_targets.retain(|address| !old_targets.contains(address));
    errors.iter().any(|error| match text(&error["type"]) {
        INACTIVE_TARGET => before.is_null() || addresses_in(error).any(|address| new_targets.contains(&address)),
        _ => !items(&before["errors"]).iter().any(|old| old["type"] == error["type"]),
    })
}

fn only_lacks_targets(live: &Json) -> bool {
    let errors = items(&live["errors"]);
    !errors.is_empty() && errors.iter().all(|error| error["type"] == INACTIVE_TARGET)
}

fn target_addresses(balancer: &Json) -> Vec<IpAddr> {
    let targets = items(&balancer["targetPools"]).iter().flat_map(|pool| items(&pool["targets"]));
    targets.filter_map(|target| text(&target["ip"]).parse().ok()).collect()
}

/// Such as those of "No active target server(s) with IP(s): 10.1.0.2 10.1.0.3".
fn addresses_in(error: &Json) -> impl Iterator<Item = IpAddr> {
    text(&error["description"]).split([' ', ',']).filter_map(|word| word.parse().ok())
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}
