mod config;
mod lifecycle;

use tfwasm_sdk::prelude::*;

use crate::api::{Fly, MACHINES};
use lifecycle::{Handle, Live};

/// A virtual machine that runs one image. An update restarts it, and keeps the settings that have no argument here.
#[derive(Schema)]
#[tf(resource = "fly_machine", import = "{app},{id}", natural_key = "app, name")]
pub struct Machine {
    /// The name of the app that holds the machine.
    #[tf(replace)]
    app: String,
    /// A region code, such as `ord`.
    #[tf(replace)]
    region: String,
    /// A name that no other machine of the app has. One is made up if it is unset.
    #[tf(replace, generate = "tf-")]
    name: String,
    /// The container image.
    image: String,
    /// `shared` or `performance`. A new machine gets `shared`.
    #[tf(optional, computed, renamed_from = "cputype")]
    cpu_type: String,
    /// The number of CPUs. A new machine gets 1.
    #[tf(optional, computed, min = 1)]
    cpus: u32,
    /// The memory in megabytes. A new machine gets 256.
    #[tf(optional, computed, min = 1, renamed_from = "memorymb")]
    memory: u32,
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
    /// The volumes to mount.
    mounts: Vec<Mount>,
    /// What Fly's proxy forwards to the machine.
    services: Vec<ProxiedService>,
    /// The `version` of a `fly_secret`. When it changes, the machine restarts with secrets at least that new.
    #[tf(unreturned, min = 0)]
    min_secrets_version: Option<i64>,
    /// Fly's identifier for the machine.
    #[tf(computed, key)]
    id: String,
    /// Its address on the private network.
    #[tf(computed, renamed_from = "privateip")]
    private_ip: String,
}

#[derive(Schema)]
pub struct Mount {
    /// Where the volume appears in the machine.
    path: String,
    /// The id of the volume.
    #[tf(replace)]
    volume: String,
}

#[derive(Schema)]
pub struct ProxiedService {
    /// The transport protocol.
    #[tf(one_of = "tcp, udp")]
    protocol: String,
    /// The port on which the machine listens.
    #[tf(min = 1)]
    internal_port: u16,
    /// The public ports.
    #[tf(required)]
    ports: Vec<Port>,
    /// Whether the proxy starts a stopped machine when a request comes. Unset leaves it as it is.
    #[tf(optional, computed, changes_with = "services")]
    autostart: Option<bool>,
    /// What the proxy does to an idle machine. Unset leaves it as it is.
    #[tf(optional, computed, changes_with = "services", one_of = "off, stop, suspend")]
    autostop: Option<String>,
}

#[derive(Schema)]
pub struct Port {
    /// One public port.
    #[tf(min = 1, exactly_one_of = "port, start_port")]
    port: Option<u16>,
    /// The first port of a range.
    #[tf(min = 1, requires = "end_port")]
    start_port: Option<u16>,
    /// The last port of a range.
    #[tf(min = 1, requires = "start_port")]
    end_port: Option<u16>,
    /// What the proxy does with a connection, such as `tls` and `http`.
    handlers: Vec<String>,
    /// Whether HTTP is redirected to HTTPS.
    #[tf(optional, computed, default = false)]
    force_https: bool,
}

impl Resource for Machine {
    type Api = Fly;

    fn create(fly: &Fly, plan: &MachinePlan) -> Result<MachineKey> {
        let request = MACHINES.post(path!("/v1/apps/{}/machines", plan.app)).json(&config::for_create(plan)?);
        let launched: Live = fly.fetch(request)?;
        let key = MachineKey { id: launched.id.clone() };
        Self::checkpoint(&key);
        Handle::new(fly, &plan.app, &key.id).await_launch(&launched)?;
        Ok(key)
    }

    fn read(fly: &Fly, prior: MachinePrior) -> Result<Option<Machine>> {
        let live = Handle::new(fly, &prior.app, &prior.id).live()?;
        config::machine(prior.app, live).map(Some)
    }

    fn delete(fly: &Fly, prior: MachinePrior) -> Result<()> {
        Handle::new(fly, &prior.app, &prior.id).destroy()
    }

    fn validate(config: &MachinePlan, report: &Report) {
        for (service_index, service) in config.services.iter().enumerate() {
            for (index, port) in service.ports.iter().enumerate() {
                if port.start_port.zip(port.end_port).is_some_and(|(start, end)| end < start) {
                    report
                        .error(&format!("services.{service_index}.ports.{index}.end_port"), "It is below start_port.");
                }
            }
        }
    }
}

impl Update for Machine {
    fn update(fly: &Fly, change: &Change<Machine>) -> Result<()> {
        Handle::new(fly, &change.prior.app, &change.prior.id).relaunch(|live| config::for_update(&change.plan, live))
    }
}

impl LookUp for Machine {
    fn look_up(fly: &Fly, plan: &MachinePlan) -> Result<Option<MachineKey>> {
        let held: Vec<Live> = fly.fetch(MACHINES.get(path!("/v1/apps/{}/machines", plan.app)))?;
        let namesake = held.into_iter().find(|live| live.name == plan.name && !live.is_destroyed());
        Ok(namesake.map(|live| MachineKey { id: live.id }))
    }
}
