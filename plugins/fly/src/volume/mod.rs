mod migration;
mod snapshots;

use serde::Deserialize;
use tfwasm_sdk::http::UrlPath;
use tfwasm_sdk::prelude::*;

use crate::api::{Fly, MACHINES, json_of};
use crate::region;
use crate::size::Size;
pub use snapshots::Snapshots;

/// A deleted volume still answers, in one of these states.
pub const GONE: [&str; 6] =
    ["destroyed", "destroying", "pending_destroy", "scheduling_destroy", "waiting_for_detach", "fork_cleanup"];

/// A disk that one machine can mount.
#[derive(Schema)]
#[tf(resource = "fly_volume", import = "{app},{id}", mirror_by = "app, id", timeouts = "create 60m, delete 20m")]
#[tf(identity = "app, id")]
pub struct Volume {
    /// The name of the app that holds the volume.
    #[tf(replace, min_length = 1)]
    app: String,
    /// Its name, which other volumes may share.
    #[tf(replace, min_length = 1)]
    name: String,
    /// A region code, such as `ord`.
    #[tf(replace, pattern = "[a-z0-9]+(,[a-z0-9]+)*")]
    region: String,
    /// The size in gigabytes. It can only grow.
    #[tf(min = 1)]
    size: u32,
    /// Whether it is encrypted at rest. Fly's default is true.
    #[tf(replace, optional, computed)]
    encrypted: bool,
    /// The snapshot to restore. Another one replaces the volume; removing the argument changes nothing.
    #[tf(optional, computed, unreturned, min_length = 1)]
    snapshot_id: Option<String>,
    /// For how many days Fly keeps its daily snapshots. A new volume gets 5.
    #[tf(optional, computed, min = 1, max = 60)]
    snapshot_retention: u32,
    /// The size of the machine that will mount it, so that Fly picks a host with room. Only a create uses it.
    #[tf(local)]
    compute: Option<Size>,
    /// Fly's identifier for the volume. It changes when Fly moves the volume to another host.
    #[tf(computed, key)]
    id: String,
    /// The region where it is now.
    #[tf(computed)]
    placed_region: String,
    /// The machine that mounted it when it was last read, or `""`.
    #[tf(computed, may_be_empty)]
    attached_machine_id: String,
}

#[derive(Deserialize)]
struct Live {
    id: String,
    name: String,
    state: String,
    region: String,
    size_gb: Option<u32>,
    encrypted: Option<bool>,
    snapshot_retention: Option<u32>,
    attached_machine_id: Option<String>,
    host_status: Option<String>,
}

impl Live {
    fn is_gone(&self) -> bool {
        GONE.contains(&self.state.as_str())
    }

    fn machine(&self) -> Option<&str> {
        self.attached_machine_id.as_deref().filter(|id| !id.is_empty())
    }
}

impl Resource for Volume {
    type Api = Fly;

    fn create(_: &Fly, plan: &VolumePlan) -> Result<VolumeKey> {
        let body = create_request(plan)?;
        let list_alike = || {
            let is_alike = |live: &Live| live.name == plan.name && region::allows(&plan.region, &live.region);
            Ok(list(&plan.app)?.into_iter().filter(is_alike).map(|live| live.id).collect())
        };
        let create = || Ok(MACHINES.post(volumes(&plan.app)).json(&body).fetch::<Live>()?.id);
        let id = host::create_among(&format!("volumes {} of {}", plan.name, plan.app), list_alike, create)?;
        // A blank tells a volume that began empty from one of unknown origin.
        let key = VolumeKey { id, snapshot_id: Some(plan.snapshot_id.clone().unwrap_or_default()) };
        Self::checkpoint(&key);
        poll("the volume to be ready", || {
            let live: Option<Live> = MACHINES.get(volume(&plan.app, &key.id)).find()?;
            Ok(live.filter(|live| !["creating", "restoring"].contains(&live.state.as_str())))
        })?;
        Ok(key)
    }

    fn read(_: &Fly, prior: VolumePrior) -> Result<Option<Volume>> {
        let Some(live) = migration::follow(&prior)? else {
            return Ok(None);
        };
        let is_unreachable = live.host_status.as_deref().is_some_and(|status| !["ok", ""].contains(&status));
        if is_unreachable && prior.size.is_some() && prior.encrypted.is_some() {
            host::warn("", "Fly cannot reach the volume's host, so the state keeps what it knew.");
            let known = Volume::from_value(&prior.to_value())?;
            return Ok(Some(Volume { id: live.id, placed_region: live.region, ..known }));
        }
        let (Some(size), Some(encrypted)) = (live.size_gb, live.encrypted) else {
            bail!("Fly does not give the volume's size and encryption, as when its host is down; try again later");
        };
        let was_seen = prior.placed_region.is_some() || live.id != prior.id;
        Ok(Some(Volume {
            app: prior.app,
            region: region::stored(prior.region, &live.region, was_seen),
            size,
            encrypted,
            snapshot_id: None,
            snapshot_retention: live.snapshot_retention.unwrap_or_default(),
            compute: None,
            name: live.name,
            id: live.id,
            placed_region: live.region,
            attached_machine_id: live.attached_machine_id.unwrap_or_default(),
        }))
    }

    fn delete(_: &Fly, prior: VolumePrior) -> Result<()> {
        match migration::follow(&prior)? {
            Some(live) => MACHINES.delete(volume(&prior.app, &live.id)).ok().map(drop),
            None => Ok(()),
        }
    }

    fn validate(config: &VolumePlan, report: &Report) {
        if let Some(objection) = config.compute.as_ref().and_then(Size::objection) {
            report.error("compute.memory", objection);
        }
    }

    fn plan(_: &Fly, draft: &mut Draft<Volume>) -> Result<()> {
        let Some(size) = draft.prior.as_ref().and_then(|prior| prior.size) else {
            return Ok(());
        };
        let VolumeFields { app, name, region, encrypted, snapshot_id, .. } = draft.changed;
        let moves = region && !region::keep_if_allowed(draft);
        if app || name || moves {
            return Ok(());
        }
        if encrypted {
            // The original provider made an encrypted volume whatever the configuration said.
            let may_be_the_originals =
                draft.prior_value["snapshot_id"].is_null() && draft.plan.encrypted == Some(false);
            return if may_be_the_originals { Err(cannot_decrypt()) } else { Ok(()) };
        }
        if snapshot_id && asks_for_restore(draft)? {
            draft.replace("snapshot_id");
        } else if !draft.unknown.size && draft.plan.size < size {
            return Err(cannot_shrink(size));
        }
        Ok(())
    }
}

impl Update for Volume {
    fn update(_: &Fly, change: &Change<Volume>) -> Result<()> {
        let path = volume(&change.prior.app, &change.prior.id);
        if change.changed.snapshot_retention {
            MACHINES.put(&path).json(&json!({ "snapshot_retention": change.plan.snapshot_retention })).ok()?;
        }
        if change.changed.size {
            extend(&path, change.plan.size)?;
        }
        Ok(())
    }
}

fn create_request(plan: &VolumePlan) -> Result<Json> {
    let compute = Size::from_value(&plan.compute.to_value())?.completed(None);
    let members = [
        ("name", json!(plan.name)),
        ("region", json!(plan.region)),
        ("size_gb", json!(plan.size)),
        ("encrypted", json!(plan.encrypted)),
        ("snapshot_id", json!(plan.snapshot_id)),
        ("snapshot_retention", json!(plan.snapshot_retention)),
        ("compute", json_of(&compute.guest())),
    ];
    Ok(members.into_iter().filter(|(_, value)| !value.is_null()).collect())
}

/// Fly does not say where a volume came from, so for an imported one a first `snapshot_id` may only describe its past.
fn asks_for_restore(draft: &Draft<Volume>) -> Result<bool> {
    let (Some(prior), Some(wanted)) = (&draft.prior, &draft.plan.snapshot_id) else {
        return Ok(true);
    };
    if prior.snapshot_id.is_some() || snapshots::list(&prior.app, &prior.id)?.iter().any(|own| own.id == *wanted) {
        return Ok(true);
    }
    let remedy = "To restore the snapshot in place of its data, plan with -replace.";
    host::warn("snapshot_id", &format!("The volume is taken to have come from this snapshot, and is kept. {remedy}"));
    Ok(false)
}

fn extend(path: &UrlPath, size: u32) -> Result<()> {
    let current = MACHINES.get(path).fetch::<Live>()?.size_gb.unwrap_or_default();
    if current > size {
        return Err(cannot_shrink(current));
    }
    if current < size {
        let request = MACHINES.put(path.join("/extend")).json(&json!({ "size_gb": size }));
        if request.fetch::<Json>()?["needs_restart"] == true {
            host::warn("size", "The machine that mounts this volume sees the new size only after a restart.");
        }
    }
    Ok(())
}

fn list(app: &str) -> Result<Vec<Live>> {
    MACHINES.get(volumes(app)).fetch()
}

fn volumes(app: &str) -> UrlPath {
    path!("/v1/apps/{}/volumes", app)
}

fn volume(app: &str, id: &str) -> UrlPath {
    path!("/v1/apps/{}/volumes/{}", app, id)
}

fn cannot_decrypt() -> Error {
    let remedy = "remove the argument, or change `name` too, which replaces the volume with an empty one";
    Error::new(format!("the volume is encrypted, and that cannot change; {remedy}")).at("encrypted")
}

fn cannot_shrink(size: u32) -> Error {
    let remedy = "keep that size, list `size` in ignore_changes if Fly extends the volume, \
                  or change `name` too, which replaces the volume with an empty one";
    Error::new(format!("the volume has {size} GB and cannot shrink; {remedy}")).at("size")
}
