//! `google_compute_instance`: its schema, and how it is made, read and deleted.

mod alias;
mod disks;
mod machine;
mod machine_type;
mod metadata;
mod network;
mod planning;
mod power;
mod service_account;
mod update;

use google_core::deletion::Deletion;
use google_core::json::Members;
use google_core::labels::Labelled;
use google_core::{NAME, links};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::Place;
use crate::unsupported;
use disks::{AttachedDisk, BootDisk, ScratchDisk};
use machine::{Accelerator, Confidentiality, Features, NetworkPerformance, ReservationAffinity, Scheduling, Shielding};
use network::Interface;
use power::Status;
use service_account::ServiceAccount;

const INSTANCES: &str = "instances";

/// A virtual machine.
#[derive(Schema)]
#[tf(resource = "google_compute_instance", legacy, version = 6, natural_key = "project, zone, name")]
#[tf(
    import = "projects/{project}/zones/{zone}/instances/{name}",
    import = "{project}/{zone}/{name}",
    import = "{name}"
)]
#[tf(identity = "name, project?, zone?", identity_version = 1, timeouts = "create 20m, update 20m, delete 20m")]
pub struct Instance {
    /// `projects/PROJECT/zones/ZONE/instances/NAME`.
    #[tf(computed, key)]
    id: String,
    /// The project that owns the instance.
    #[tf(computed, keep_unset, replace, default_from = "project")]
    project: String,
    /// The zone that it runs in.
    #[tf(computed, keep_unset, replace, default_from = "zone", equivalence = "reference")]
    zone: String,
    /// Its name within the zone, and the name of a boot disk that is made with it.
    #[tf(replace, pattern = NAME)]
    name: String,
    /// A note for people.
    description: Option<String>,
    /// A full domain name in place of the one that Google gives it.
    #[tf(replace)]
    hostname: Option<String>,
    /// Such as `e2-small`. A change stops the instance.
    #[tf(equivalence = "reference")]
    machine_type: String,
    /// The oldest CPU that it may run on, or `Automatic`. A change stops the instance.
    #[tf(optional, computed, equivalence = "case")]
    min_cpu_platform: Option<String>,
    /// Whether it may send and receive packets for other addresses.
    #[tf(default = false)]
    can_ip_forward: bool,
    /// Whether it has a virtual display. A change stops the instance.
    #[tf(optional)]
    enable_display: bool,
    /// Whether deleting it is refused.
    #[tf(default = false)]
    deletion_protection: bool,
    /// The state to keep it in. `TERMINATED` means stopped.
    #[tf(one_of = "RUNNING, TERMINATED, SUSPENDED")]
    desired_status: Option<String>,
    /// Whether an update may stop a running instance and start it again.
    #[tf(optional, local)]
    allow_stopping_for_update: bool,
    /// What it can read from its metadata server, such as `ssh-keys`.
    metadata: BTreeMap<String, String>,
    /// The `startup-script` of its metadata, but a change replaces the instance.
    metadata_startup_script: Option<String>,
    /// Network tags, by which firewall rules and routes choose instances.
    #[tf(set, pattern = NAME)]
    tags: Vec<String>,
    #[tf(flatten)]
    labels: Labelled,
    #[tf(flatten)]
    deletion: Deletion,
    /// The disk that it starts from.
    #[tf(block, min_items = 1)]
    boot_disk: BootDisk,
    /// Further persistent disks.
    #[tf(block)]
    attached_disk: Vec<AttachedDisk>,
    /// Local SSDs, whose data goes when the instance does. Those that come with the machine type need no block.
    #[tf(block, replace)]
    scratch_disk: Vec<ScratchDisk>,
    /// Its connections to networks. Another number of them replaces the instance.
    #[tf(block, required, min_items = 1)]
    network_interface: Vec<Interface>,
    /// The identity of its programs. A change stops the instance.
    #[tf(block)]
    service_account: Option<ServiceAccount>,
    /// What happens when its host needs the capacity or maintenance.
    #[tf(block, optional, computed)]
    scheduling: Option<Scheduling>,
    /// Checks of its boot. A change stops the instance.
    #[tf(block, optional, computed)]
    shielded_instance_config: Option<Shielding>,
    /// Settings of its processors. A change stops the instance.
    #[tf(block)]
    advanced_machine_features: Option<Features>,
    /// Its GPUs.
    #[tf(block, optional, computed, may_be_empty, replace)]
    guest_accelerator: Vec<Accelerator>,
    /// Encryption of its memory.
    #[tf(block, optional, computed, replace)]
    confidential_instance_config: Option<Confidentiality>,
    /// Which reserved capacity it uses.
    #[tf(block, optional, computed, replace)]
    reservation_affinity: Option<ReservationAffinity>,
    /// Its outbound bandwidth.
    #[tf(block, replace)]
    network_performance_config: Option<NetworkPerformance>,
    /// Google's number for the instance.
    #[tf(computed)]
    instance_id: String,
    /// The link by which other objects refer to it.
    #[tf(computed)]
    self_link: String,
    /// When it was made, in RFC 3339 form.
    #[tf(computed)]
    creation_timestamp: String,
    /// Its state at the last read, such as `RUNNING`.
    #[tf(computed)]
    current_status: String,
    /// The kind of CPU that it runs on.
    #[tf(computed, filled_when = "current_status == RUNNING")]
    cpu_platform: String,
    /// Changes whenever the labels do.
    #[tf(computed, changes_with = "effective_labels")]
    label_fingerprint: String,
    /// Changes whenever the metadata does, which other tools write too.
    #[tf(computed, volatile)]
    metadata_fingerprint: String,
    /// Changes whenever the tags do.
    #[tf(computed, changes_with = "tags")]
    tags_fingerprint: String,
}

impl InstancePlan {
    fn desired_status(&self) -> Option<Status> {
        self.desired_status.as_ref()?.parse().ok()
    }
}

impl Resource for Instance {
    type Api = Place;

    fn amend(_: &str, schema: &mut schema::Schema) {
        unsupported::of_instance(schema);
    }

    fn validate(config: &InstancePlan, report: &Report) {
        metadata::validate(config, report);
        config.attached_disk.iter().enumerate().for_each(|(index, disk)| disk.validate(index, report));
        config.network_interface.iter().enumerate().for_each(|(index, interface)| interface.validate(index, report));
        if let Some(scheduling) = &config.scheduling {
            scheduling.validate(report);
        }
    }

    fn plan(zone: &Place, draft: &mut Draft<Self>) -> Result<()> {
        planning::amend(zone, draft)
    }

    fn upgrade(_: &str, version: u32, _: Value) -> Result<Value> {
        bail!(
            "This state has version {version}, from before release 2.0 of hashicorp/google. Refresh it with that provider first."
        )
    }

    fn create(zone: &Place, plan: &InstancePlan) -> Result<InstanceKey> {
        let instance = zone.object(INSTANCES, &plan.name);
        // An instance of this name that the same apply deletes takes its boot disk along only at the end.
        host::lock(&instance.id())?;
        let mut disks = vec![plan.boot_disk.body(&instance)?];
        disks.extend(plan.scratch_disk.iter().map(|disk| disk.body(zone)));
        disks.extend(plan.attached_disk.iter().map(|disk| disk.body(zone)));
        plan.network_interface.iter().try_for_each(Interface::take_public_addresses)?;
        instance.insert(json!({
            "name": plan.name,
            "description": plan.description,
            "hostname": plan.hostname,
            "machineType": zone.refer("machineTypes", &plan.machine_type),
            "minCpuPlatform": plan.min_cpu_platform,
            "canIpForward": plan.can_ip_forward,
            "displayDevice": plan.enable_display.then(|| json!({ "enableDisplay": true })),
            "deletionProtection": plan.deletion_protection,
            "metadata": { "items": metadata::items(plan) },
            "tags": { "items": plan.tags },
            "labels": plan.labels.terraform_labels,
            "disks": disks,
            "networkInterfaces": Vec::from_iter(plan.network_interface.iter().map(|interface| interface.body(zone))),
            "serviceAccounts": plan.service_account.as_ref().and_then(ServiceAccount::body).map(|account| [account]),
            "scheduling": plan.scheduling.as_ref().map(Scheduling::body),
            "shieldedInstanceConfig": plan.shielded_instance_config,
            "advancedMachineFeatures": plan.advanced_machine_features.as_ref().map(Features::body),
            "guestAccelerators": Accelerator::bodies(plan.guest_accelerator.as_deref().unwrap_or_default(), zone),
            "confidentialInstanceConfig": plan.confidential_instance_config,
            "reservationAffinity": plan.reservation_affinity.as_ref().map(ReservationAffinity::body),
            "networkPerformanceConfig": plan.network_performance_config,
        }))?;
        instance.await_visible()?;
        match plan.desired_status() {
            Some(status) => power::bring(&instance, status)?,
            None => drop(power::settled(&instance)?),
        }
        Ok(InstanceKey { id: instance.id() })
    }

    fn read(zone: &Place, prior: InstancePrior) -> Result<Option<Self>> {
        let instance = zone.object(INSTANCES, &prior.name);
        let Some(live) = instance.find()? else { return Ok(None) };
        let (metadata, metadata_startup_script) = metadata::read(&live, &prior);
        let interfaces = live.items("networkInterfaces").iter().enumerate();
        let min_cpu_platform = live.optional("minCpuPlatform");
        let live_type = links::name(&live.text("machineType")).to_owned();
        let scratch_disks = if prior.machine_type.is_some() { prior.scratch_disk.len() } else { usize::MAX };
        Ok(Some(Instance {
            id: instance.id(),
            project: prior.project,
            zone: links::name(&live.text("zone")).into(),
            name: live.text("name"),
            description: live.optional("description"),
            hostname: live.optional("hostname"),
            machine_type: prior
                .machine_type
                .filter(|asked| machine_type::is_converted(asked, &live_type))
                .unwrap_or(live_type),
            min_cpu_platform: min_cpu_platform.or(prior.min_cpu_platform.filter(|name| machine::is_automatic(name))),
            can_ip_forward: live.flag("canIpForward"),
            enable_display: live["displayDevice"].flag("enableDisplay"),
            deletion_protection: live.flag("deletionProtection"),
            desired_status: prior.desired_status.filter(|status| !status.is_empty()).map(|_| power::status(&live)),
            allow_stopping_for_update: prior.allow_stopping_for_update.unwrap_or_default(),
            metadata,
            metadata_startup_script,
            tags: live["tags"].texts("items"),
            labels: Labelled::read(&live, &prior.labels),
            deletion: prior.deletion,
            boot_disk: BootDisk::read(&live)?,
            attached_disk: AttachedDisk::read(&live, &prior.attached_disk),
            scratch_disk: ScratchDisk::read(&live, scratch_disks),
            network_interface: interfaces
                .map(|(index, live)| Interface::read(live, prior.network_interface.get(index)))
                .collect(),
            service_account: ServiceAccount::read(&live, prior.service_account),
            scheduling: Some(Scheduling::read(&live["scheduling"])),
            shielded_instance_config: machine::block(
                &live["shieldedInstanceConfig"],
                live["shieldedInstanceConfig"].is_object(),
            )?,
            advanced_machine_features: Features::read(
                &live["advancedMachineFeatures"],
                prior.advanced_machine_features,
            )?,
            guest_accelerator: Accelerator::read(&live, prior.guest_accelerator),
            confidential_instance_config: Confidentiality::read(
                &live["confidentialInstanceConfig"],
                prior.confidential_instance_config,
            )?,
            reservation_affinity: ReservationAffinity::read(&live["reservationAffinity"]),
            network_performance_config: machine::block(&live["networkPerformanceConfig"], false)?,
            instance_id: live.text("id"),
            self_link: live.text("selfLink"),
            creation_timestamp: live.text("creationTimestamp"),
            current_status: power::status(&live),
            cpu_platform: live.text("cpuPlatform"),
            label_fingerprint: live.text("labelFingerprint"),
            metadata_fingerprint: live["metadata"].text("fingerprint"),
            tags_fingerprint: live["tags"].text("fingerprint"),
        }))
    }

    fn delete(zone: &Place, prior: InstancePrior) -> Result<()> {
        prior.deletion.permit(|| {
            if prior.deletion_protection == Some(true) {
                let message = "The instance is protected. Set `deletion_protection = false` and apply that first.";
                return Err(Error::new(message).at("deletion_protection"));
            }
            let instance = zone.object(INSTANCES, &prior.name);
            host::lock(&instance.id())?;
            instance.delete()
        })
    }
}

impl LookUp for Instance {
    fn look_up(zone: &Place, plan: &InstancePlan) -> Result<Option<InstanceKey>> {
        let instance = zone.object(INSTANCES, &plan.name);
        Ok(instance.find()?.map(|_| InstanceKey { id: instance.id() }))
    }
}
