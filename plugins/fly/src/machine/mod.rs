mod config;
mod health;
mod lease;
mod lifecycle;
mod merge;
mod ownership;
mod pairing;
mod parts;
pub mod restart;

use std::collections::BTreeSet;

use tfwasm_sdk::http::Response;
use tfwasm_sdk::prelude::*;

use crate::api::{Fly, MACHINES};
use crate::region;
use crate::size::Size;
use lifecycle::{Handle, Live};
use parts::{File, MachineCheck, Mount, ProxiedService, Restart, StopConfig};

/// A virtual machine that runs one image. An update restarts it, and keeps what the configuration does not name.
#[derive(Schema)]
#[tf(resource = "fly_machine", import = "{app},{id}", natural_key = "app, name")]
#[tf(timeouts = "create 10m, update 10m, delete 20m")]
#[tf(identity = "app, id")]
pub struct Machine {
    /// The name of the app that holds the machine.
    #[tf(replace, min_length = 1)]
    app: String,
    /// A region code such as `ord`, an area such as `eu`, or a list in order of preference such as `iad,ord`.
    #[tf(replace, pattern = "[a-z0-9]+(,[a-z0-9]+)*")]
    region: String,
    /// A name that no other machine of the app has. One is made up if it is unset.
    #[tf(replace, generate = "tf-", min_length = 1)]
    name: String,
    /// The container image.
    #[tf(min_length = 1)]
    image: String,
    /// The kind of CPU. A new machine gets `shared`, or `performance` with a GPU.
    #[tf(optional, computed, one_of = "shared, performance", renamed_from = "cputype")]
    cpu_type: String,
    /// The number of CPUs. A new machine gets 1, or 8 with a GPU.
    #[tf(optional, computed, min = 1)]
    cpus: u32,
    /// The memory in megabytes. Unset, it starts at the least that the CPUs need, and changes only when they demand it.
    #[tf(optional, computed, min = 1, changes_with = "cpus, cpu_type", renamed_from = "memorymb")]
    memory: u32,
    /// The model of GPU, such as `l40s`.
    #[tf(optional, computed, min_length = 1)]
    gpu_kind: Option<String>,
    /// The number of GPUs. Fly's default is 1.
    #[tf(optional, computed, min = 1, requires = "gpu_kind")]
    gpus: Option<u32>,
    /// Environment variables. Unset leaves them as they are, and `{}` removes them.
    #[tf(optional, computed)]
    env: Option<BTreeMap<String, String>>,
    /// Replaces the image's command.
    cmd: Vec<String>,
    /// Replaces the image's entry point.
    entrypoint: Vec<String>,
    /// A command to run in place of both.
    exec: Vec<String>,
    /// Whether Fly destroys the machine once it exits.
    #[tf(optional, computed, default = false)]
    auto_destroy: bool,
    /// The volume to mount.
    #[tf(max_items = 1)]
    mounts: Vec<Mount>,
    /// What Fly's proxy forwards to the machine.
    services: Vec<ProxiedService>,
    /// Health checks, by name. An apply waits until they pass.
    #[tf(optional, computed)]
    checks: Option<BTreeMap<String, MachineCheck>>,
    /// What Fly does when the main process exits. Its default is `on-failure`.
    #[tf(optional, computed)]
    restart: Option<Restart>,
    /// Labels. `fly deploy` takes over a machine whose `fly_platform_version` is `v2`.
    #[tf(optional, computed, min_length = 1)]
    metadata: Option<BTreeMap<String, String>>,
    /// Files to write into the machine.
    #[tf(optional, computed)]
    files: Option<Vec<File>>,
    /// How the machine is shut down.
    #[tf(optional, computed)]
    stop_config: Option<StopConfig>,
    /// How often Fly starts the machine.
    #[tf(optional, computed, one_of = "hourly, daily, weekly, monthly")]
    schedule: Option<String>,
    /// The `version` of a `fly_secret`. When it changes, the machine restarts with secrets at least that new.
    #[tf(unreturned, min = 0)]
    min_secrets_version: Option<i64>,
    /// Fly's identifier for the machine.
    #[tf(computed, key)]
    id: String,
    /// Its address on the private network. It changes when Fly moves the machine to another host.
    #[tf(computed, renamed_from = "privateip")]
    private_ip: String,
    /// The region where it is now.
    #[tf(computed)]
    placed_region: String,
    /// The settings that an import found, and that the configuration has not taken over. They are left as they are.
    #[tf(computed)]
    imported_settings: Vec<String>,
    /// The ids that its volume had before Fly moved it. `mounts` may go on naming one.
    #[tf(computed)]
    previous_volumes: Vec<String>,
    /// Whether the last refresh found that Fly had moved its volume.
    #[tf(computed)]
    volume_just_moved: bool,
}

impl Resource for Machine {
    type Api = Fly;

    fn create(_: &Fly, plan: &MachinePlan) -> Result<MachineKey> {
        let request = MACHINES.post(path!("/v1/apps/{}/machines", plan.app)).json(&config::for_create(plan)?);
        let response = request.send()?;
        if let Some(error) = explained_refusal(&response) {
            return Err(error);
        }
        let launched: Live = response.ok()?.json()?;
        let key = MachineKey { id: launched.id.clone() };
        Self::checkpoint(&key);
        Handle::new(&plan.app, &key.id).await_start(&launched, None)?;
        Ok(key)
    }

    fn read(_: &Fly, prior: MachinePrior) -> Result<Option<Machine>> {
        let live = Handle::new(&prior.app, &prior.id).live()?;
        let mut machine = if live.has_config() {
            Machine::from_value(&ownership::visible(config::arguments(&live.config), &prior.to_value()))?
        } else if prior.image.is_some() {
            host::warn("", "Fly cannot reach the machine's host, so the state keeps what it knew.");
            Machine::from_value(&prior.to_value())?
        } else {
            bail!("Fly gives no config for the machine, as when its host is unreachable; try again later");
        };
        // Nobody but Fly can change a machine's volume.
        let mounted = prior.mounts.first().zip(machine.mounts.first());
        let moved_from = mounted.filter(|(old, new)| old.volume != new.volume).map(|(old, _)| old.volume.clone());
        machine.volume_just_moved = moved_from.is_some();
        machine.previous_volumes = prior.previous_volumes.into_iter().chain(moved_from).collect();
        Ok(Some(Machine {
            app: prior.app,
            region: region::stored(prior.region, &live.region, prior.private_ip.is_some()),
            private_ip: live.private_ip.filter(|ip| !ip.is_empty()).or(prior.private_ip).unwrap_or_default(),
            placed_region: live.region,
            name: live.name,
            id: live.id,
            ..machine
        }))
    }

    fn delete(_: &Fly, prior: MachinePrior) -> Result<()> {
        Handle::new(&prior.app, &prior.id).destroy()
    }

    fn validate(config: &MachinePlan, report: &Report) {
        if let Some(objection) = Size::from_value(&config.to_value()).ok().and_then(|size| size.objection()) {
            report.error("memory", objection);
        }
        for (index, service) in config.services.iter().enumerate() {
            validate_service(service, &format!("services.{index}"), report);
        }
        let mut paths = BTreeSet::new();
        for (index, file) in config.files.iter().flatten().enumerate() {
            if !paths.insert(&file.guest_path) {
                report.error(&format!("files.{index}.guest_path"), "An earlier file has the same path.");
            }
        }
    }

    fn plan(_: &Fly, draft: &mut Draft<Machine>) -> Result<()> {
        if draft.changed.region {
            region::keep_if_allowed(draft);
        }
        keep_moved_volume(draft)?;
        ownership::plan(draft);
        Ok(())
    }
}

impl Update for Machine {
    fn update(_: &Fly, change: &Change<Machine>) -> Result<()> {
        Handle::new(&change.prior.app, &change.prior.id).update(|live| config::for_update(change, live))
    }
}

impl LookUp for Machine {
    fn look_up(_: &Fly, plan: &MachinePlan) -> Result<Option<MachineKey>> {
        let held: Vec<Live> = MACHINES.get(path!("/v1/apps/{}/machines", plan.app)).fetch()?;
        // On a host that is down, a deleted machine may stay `destroying` for days.
        let is_deleted = |live: &Live| live.is_destroyed() || live.state == "destroying" && !live.is_reachable();
        let namesake = held.into_iter().find(|live| live.name == plan.name && !is_deleted(live));
        Ok(namesake.map(|live| MachineKey { id: live.id }))
    }
}

fn explained_refusal(response: &Response) -> Option<Error> {
    let (attribute, message) = match response.status {
        412 if response.text().contains("volume_placement_capacity") => (
            "mounts",
            "the volume's host has no room for the machine; give the fly_volume this machine's size in `compute`, \
             and replace it, with a `snapshot_id` if it holds data",
        ),
        409 if response.text().contains("unique machine name") => {
            ("name", "another machine holds this name, perhaps a deleted one whose host is down; choose another")
        }
        _ => return None,
    };
    Some(Error::new(message).at(attribute))
}

fn validate_service(service: &ProxiedService, path: &str, report: &Report) {
    for (index, port) in service.ports.iter().enumerate() {
        if port.start_port.zip(port.end_port).is_some_and(|(start, end)| end < start) {
            report.error(&format!("{path}.ports.{index}.end_port"), "It is below start_port.");
        }
    }
    let limits = service.concurrency.as_ref().and_then(|limits| limits.soft_limit.zip(limits.hard_limit));
    if limits.is_some_and(|(soft, hard)| hard < soft) {
        report.error(&format!("{path}.concurrency.hard_limit"), "It is below soft_limit.");
    }
}

/// A machine is not replaced because the configuration lost track of a volume that Fly moved.
fn keep_moved_volume(draft: &mut Draft<Machine>) -> Result<()> {
    const VOLUME: &str = "mounts.0.volume";
    let Some(prior) = &draft.prior else { return Ok(()) };
    let (Some(mount), planned) = (prior.mounts.first(), draft.plan_value.at(&VOLUME.into())) else { return Ok(()) };
    if planned.is_unknown() && prior.volume_just_moved == Some(true) {
        let (app, volume) = (&prior.app, &mount.volume);
        return Err(Error::new(format!(
            "Fly has moved this machine's data to {volume}, and the plan would put the machine on a new volume. \
             To keep the data, run `terraform state rm` on the fly_volume, and import it as {app},{volume}. \
             If you do want a new volume, run `terraform apply -refresh-only` first"
        ))
        .at("mounts"));
    }
    if prior.previous_volumes.iter().any(|id| planned.as_str() == Some(id)) {
        draft.keep(VOLUME);
    }
    Ok(())
}
