use serde::Deserialize;
use tfwasm_sdk::http::UrlPath;
use tfwasm_sdk::prelude::*;

use crate::api::{Fly, MACHINES};

/// A deleted volume still answers, in one of these states.
const GONE: [&str; 6] =
    ["destroyed", "destroying", "pending_destroy", "scheduling_destroy", "waiting_for_detach", "fork_cleanup"];

/// A disk that one machine can mount.
#[derive(Schema)]
#[tf(resource = "fly_volume", import = "{app},{id}", mirror_by = "app, id")]
pub struct Volume {
    /// The name of the app that holds the volume.
    #[tf(replace)]
    app: String,
    /// Its name, which other volumes may share.
    #[tf(replace)]
    name: String,
    /// A region code, such as `ord`.
    #[tf(replace)]
    region: String,
    /// The size in gigabytes. It can only grow.
    #[tf(min = 1)]
    size: u32,
    /// Whether it is encrypted at rest. Fly's default is true.
    #[tf(replace, optional, computed)]
    encrypted: bool,
    /// Fly's identifier for the volume.
    #[tf(computed, key)]
    id: String,
}

#[derive(Deserialize)]
struct Live {
    id: String,
    name: String,
    state: String,
    region: String,
    size_gb: u32,
    encrypted: bool,
}

impl Resource for Volume {
    type Api = Fly;

    fn create(fly: &Fly, plan: &VolumePlan) -> Result<VolumeKey> {
        let volumes = path!("/v1/apps/{}/volumes", plan.app);
        let mut body = json!({ "name": plan.name, "region": plan.region, "size_gb": plan.size });
        if let Some(encrypted) = plan.encrypted {
            body["encrypted"] = encrypted.into();
        }
        let list_alike = || {
            let held = fly.fetch::<Vec<Live>>(MACHINES.get(&volumes))?.into_iter();
            Ok(held.filter(|live| live.name == plan.name && live.region == plan.region).map(|live| live.id).collect())
        };
        let create = || Ok(fly.fetch::<Live>(MACHINES.post(&volumes).json(&body))?.id);
        let lock = format!("volumes {} of {} in {}", plan.name, plan.app, plan.region);
        let key = VolumeKey { id: host::create_among(&lock, list_alike, create)? };
        Self::checkpoint(&key);
        poll("the volume to be ready", || {
            let live: Option<Live> = fly.find(MACHINES.get(volume(&plan.app, &key.id)))?;
            Ok(live.filter(|live| live.state != "creating"))
        })?;
        Ok(key)
    }

    fn read(fly: &Fly, prior: VolumePrior) -> Result<Option<Volume>> {
        let Live { id, name, state, region, size_gb, encrypted } =
            fly.fetch(MACHINES.get(volume(&prior.app, &prior.id)))?;
        Ok((!GONE.contains(&state.as_str())).then_some(Volume {
            app: prior.app,
            name,
            region,
            size: size_gb,
            encrypted,
            id,
        }))
    }

    fn delete(fly: &Fly, prior: VolumePrior) -> Result<()> {
        fly.send(MACHINES.delete(volume(&prior.app, &prior.id))).map(drop)
    }

    fn plan(_: &Fly, draft: &mut Draft<Volume>) -> Result<()> {
        let VolumeFields { app, name, region, encrypted, .. } = draft.changed;
        let is_kept = !(app || name || region || encrypted);
        match draft.prior.as_ref().and_then(|prior| prior.size) {
            Some(size) if is_kept && !draft.unknown.size && draft.plan.size < size => Err(cannot_shrink(size)),
            _ => Ok(()),
        }
    }
}

impl Update for Volume {
    fn update(fly: &Fly, change: &Change<Volume>) -> Result<()> {
        let path = volume(&change.prior.app, &change.prior.id);
        let live: Live = fly.fetch(MACHINES.get(&path))?;
        if live.size_gb > change.plan.size {
            return Err(cannot_shrink(live.size_gb));
        }
        if live.size_gb < change.plan.size {
            let extend = MACHINES.put(path.join("/extend")).json(&json!({ "size_gb": change.plan.size }));
            if fly.fetch::<Json>(extend)?["needs_restart"] == true {
                host::warn("size", "The machine that mounts this volume sees the new size only after a restart.");
            }
        }
        Ok(())
    }
}

fn volume(app: &str, id: &str) -> UrlPath {
    path!("/v1/apps/{}/volumes/{}", app, id)
}

fn cannot_shrink(size: u32) -> Error {
    let remedy = "keep that size, or change `name` too, which replaces the volume with an empty one";
    Error::new(format!("the volume has {size} GB and cannot shrink; {remedy}")).at("size")
}
