//! When Fly moves a machine to another host, it copies the volume to a new id and deletes the old one.

use tfwasm_sdk::prelude::*;

use super::{Live, VolumePrior, list, volume};
use crate::api::MACHINES;

/// The volume that holds the data now. A machine can never change its volume, so the copy is whatever the
/// same machine mounts. A name alone proves nothing, since an app's volumes usually share one.
pub fn follow(prior: &VolumePrior) -> Result<Option<Live>> {
    let name = match MACHINES.get(volume(&prior.app, &prior.id)).find::<Live>()? {
        Some(live) if !live.is_gone() => return Ok(Some(live)),
        Some(deleted) => Some(deleted.name),
        None => prior.name.clone(),
    };
    // The list may still show a volume that has just been deleted.
    let could_be_copy =
        |other: &Live| other.id != prior.id && !other.is_gone() && name.as_ref().is_none_or(|name| *name == other.name);
    for other in list(&prior.app)?.into_iter().filter(could_be_copy) {
        let Some(machine) = other.machine() else { continue };
        let is_copy = match &prior.attached_machine_id {
            Some(known) if known == machine => true,
            _ => has_mounted(&prior.app, machine, &prior.id)?,
        };
        if is_copy {
            host::warn("id", &format!("Fly has moved the data of {} to {}, with its machine.", prior.id, other.id));
            return Ok(Some(other));
        }
    }
    Ok(None)
}

fn has_mounted(app: &str, machine: &str, volume: &str) -> Result<bool> {
    let versions: Option<Vec<Json>> = MACHINES.get(path!("/v1/apps/{}/machines/{}/versions", app, machine)).find()?;
    Ok(versions.iter().flatten().any(|version| version["user_config"]["mounts"][0]["volume"] == volume))
}
