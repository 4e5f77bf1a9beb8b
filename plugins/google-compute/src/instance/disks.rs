//! An instance's boot disk, attached disks and scratch disks.

use google_core::json::{Members, patched};
use google_core::labels::Labels;
use google_core::links;
use google_core::unsupported::REASON;
use tfwasm_sdk::prelude::*;

use crate::api::{Object, Place};
use crate::disk::{self, DISKS};
use crate::image;

pub const IMAGE: &str = "boot_disk.0.initialize_params.0.image";
pub const SIZE: &str = "boot_disk.0.initialize_params.0.size";

#[derive(Schema)]
pub struct BootDisk {
    /// Whether the disk is deleted with the instance.
    #[tf(default = true)]
    auto_delete: bool,
    /// Its name under `/dev/disk/by-id/google-`.
    #[tf(optional, computed, filled, replace)]
    device_name: Option<String>,
    /// Whether the instance may write to it.
    #[tf(replace, default = "READ_WRITE", one_of = "READ_WRITE, READ_ONLY")]
    mode: String,
    /// The name or link of a disk that exists.
    #[tf(optional, computed, filled, replace, equivalence = "reference", exactly_one_of = "initialize_params")]
    source: Option<String>,
    /// Makes a new disk, named as the instance is.
    #[tf(block, optional, computed)]
    initialize_params: Option<Contents>,
    /// What its operating system can do.
    #[tf(optional, computed, unsupported = REASON)]
    guest_os_features: Vec<String>,
}

#[derive(Schema)]
struct Contents {
    /// The image or image family to fill it from, such as `debian-cloud/debian-12`.
    #[tf(optional, computed, replace, resolved, conflicts_with = "snapshot")]
    image: Option<String>,
    /// The name or link of the snapshot to fill it from.
    #[tf(optional, computed, replace, equivalence = "reference")]
    snapshot: Option<String>,
    /// In GB. The disk grows in place; a smaller size replaces the instance.
    #[tf(optional, computed, filled, min = 1)]
    size: Option<i64>,
    /// The kind of storage, such as `pd-ssd`.
    #[tf(rename = "type", optional, computed, filled, replace, equivalence = "reference")]
    kind: Option<String>,
    /// All of the disk's labels.
    #[tf(optional, computed, may_be_empty)]
    labels: Labels,
    /// The processors that its contents are for.
    #[tf(optional, computed, replace, one_of = "X86_64, ARM64")]
    architecture: Option<String>,
    /// Operations a second, for the types that let you choose.
    #[tf(optional, computed, replace)]
    provisioned_iops: Option<i64>,
    /// MB a second, for the types that let you choose.
    #[tf(optional, computed, replace)]
    provisioned_throughput: Option<i64>,
}

pub fn is_scratch(attachment: &Json) -> bool {
    attachment["type"] == "SCRATCH"
}

fn boot_attachment(instance: &Json) -> &Json {
    instance.items("disks").iter().find(|attachment| attachment.flag("boot")).unwrap_or(&Json::Null)
}

impl BootDisk {
    pub fn body(&self, instance: &Object) -> Result<Json> {
        Ok(json!({
            "boot": true,
            "autoDelete": self.auto_delete,
            "deviceName": self.device_name,
            "mode": self.mode,
            "source": self.source.as_ref().map(|source| instance.place.refer(DISKS, source)),
            "initializeParams": self.initialize_params.as_ref().map(|contents| contents.body(instance)).transpose()?,
        }))
    }

    pub fn read(instance: &Json) -> Result<BootDisk> {
        let attachment = boot_attachment(instance);
        let source = attachment.optional("source");
        let disk = source.as_ref().map(|link| Object::at(link)?.get()).transpose()?;
        Ok(BootDisk {
            auto_delete: attachment.flag("autoDelete"),
            device_name: attachment.optional("deviceName"),
            mode: attachment.text("mode"),
            source,
            initialize_params: disk.as_ref().map(Contents::read),
            guest_os_features: attachment.items("guestOsFeatures").iter().map(|feature| feature.text("type")).collect(),
        })
    }

    pub fn update(&self, old: &BootDisk, instance: &Object) -> Result<()> {
        let live = instance.get()?;
        let attachment = boot_attachment(&live);
        if self.auto_delete != old.auto_delete {
            let request = instance.call("POST", "setDiskAutoDelete").query("deviceName", attachment.text("deviceName"));
            instance.run(request.query("autoDelete", self.auto_delete))?;
        }
        let Some(contents) = &self.initialize_params else { return Ok(()) };
        let disk = Object::at(&attachment.text("source"))?;
        disk::grow(&disk, contents.size)?;
        let old_labels = old.initialize_params.as_ref().map(|old| old.labels.clone()).unwrap_or_default();
        disk.set_labels(|live| patched(live.map("labels"), &old_labels, &contents.labels))
    }
}

impl Contents {
    fn body(&self, instance: &Object) -> Result<Json> {
        let zone = &instance.place;
        let namesake = zone.object(DISKS, &instance.name);
        if namesake.find()?.is_some() {
            let message = format!(
                "The disk {} exists already, and Compute Engine would boot from it instead of making a new one. \
                 Name it in `boot_disk.source` to use it, or delete it.",
                namesake.id()
            );
            return Err(Error::new(message).at("boot_disk.0.initialize_params"));
        }
        Ok(json!({
            "sourceImage": self.image.as_ref().map(|text| image::resolve(text, &zone.project, IMAGE)).transpose()?,
            "sourceSnapshot": self.snapshot.as_ref().map(|snapshot| zone.refer_globally("snapshots", snapshot)),
            "diskSizeGb": self.size,
            "diskType": self.kind.as_ref().map(|kind| zone.refer("diskTypes", kind)),
            "labels": self.labels,
            "architecture": self.architecture,
            "provisionedIops": self.provisioned_iops,
            "provisionedThroughput": self.provisioned_throughput,
        }))
    }

    fn read(disk: &Json) -> Contents {
        Contents {
            image: disk.optional("sourceImage"),
            snapshot: disk.optional("sourceSnapshot"),
            size: disk.number("sizeGb"),
            kind: disk.optional("type").map(|link| links::name(&link).into()),
            labels: disk.map("labels"),
            architecture: disk.optional("architecture"),
            provisioned_iops: disk.number("provisionedIops"),
            provisioned_throughput: disk.number("provisionedThroughput"),
        }
    }
}

#[derive(Schema)]
pub struct AttachedDisk {
    /// The name or link of the disk.
    #[tf(equivalence = "reference")]
    source: String,
    /// Its name under `/dev/disk/by-id/google-`.
    #[tf(optional, computed, filled, changes_with = "attached_disk")]
    device_name: Option<String>,
    /// Whether the instance may write to it.
    #[tf(default = "READ_WRITE", one_of = "READ_WRITE, READ_ONLY")]
    mode: String,
}

impl AttachedDisk {
    pub fn validate(&self, index: usize, report: &Report) {
        if self.source.is_empty() {
            report.error(&format!("attached_disk.{index}.source"), "It is blank. Name a disk, or leave the block out.");
        }
    }

    pub fn body(&self, zone: &Place) -> Json {
        json!({ "source": zone.refer(DISKS, &self.source), "deviceName": self.device_name, "mode": self.mode })
    }

    /// In the order of `prior`, and then the API's.
    pub fn read(instance: &Json, prior: &[AttachedDisk]) -> Vec<AttachedDisk> {
        let attached = instance.items("disks").iter().filter(|item| !item.flag("boot") && !is_scratch(item));
        let one = |item: &Json| AttachedDisk {
            source: item.text("source"),
            device_name: item.optional("deviceName"),
            mode: item.text("mode"),
        };
        let mut found: Vec<_> = attached.map(one).collect();
        found.sort_by_key(|disk| {
            prior.iter().position(|old| links::same(&old.source, &disk.source)).unwrap_or(usize::MAX)
        });
        found
    }

    fn is_met_by(&self, live: &AttachedDisk) -> bool {
        let has_its_name = self.device_name.is_none() || self.device_name == live.device_name;
        links::same(&self.source, &live.source) && self.mode == live.mode && has_its_name
    }

    /// Whether a new disk has taken the name of this one, which the state holds as attached.
    pub fn is_replaced(&self, zone: &Place) -> Result<bool> {
        let disk = Object::at(&zone.refer(DISKS, &self.source))?.find()?;
        Ok(disk.is_some_and(|disk| disk.optional("lastAttachTimestamp").is_none() && disk.items("users").is_empty()))
    }

    /// Leaves alone each disk that is attached as planned, wherever it now stands in the list, and each that others
    /// have attached or detached since the plan.
    pub fn update(prior: &[AttachedDisk], planned: &[AttachedDisk], instance: &Object) -> Result<()> {
        let attached = AttachedDisk::read(&instance.get()?, &[]);
        let is_ours = |live: &AttachedDisk| prior.iter().any(|old| links::same(&old.source, &live.source));
        for old in attached.iter().filter(|live| is_ours(live) && !planned.iter().any(|new| new.is_met_by(live))) {
            let device_name = old.device_name.as_deref().unwrap_or_default();
            instance.run(instance.call("POST", "detachDisk").query("deviceName", device_name))?;
        }
        for new in planned.iter().filter(|new| !attached.iter().any(|live| new.is_met_by(live))) {
            if !prior.iter().any(|old| new.is_met_by(old)) || new.is_replaced(&instance.place)? {
                instance.run(instance.post("attachDisk", new.body(&instance.place)))?;
            }
        }
        Ok(())
    }
}

#[derive(Schema)]
pub struct ScratchDisk {
    /// How the operating system reaches it.
    #[tf(one_of = "SCSI, NVME")]
    interface: String,
    /// Its name under `/dev/disk/by-id/google-`.
    #[tf(optional, computed, filled)]
    device_name: Option<String>,
    /// In GB.
    #[tf(default = 375, min = 375)]
    size: i64,
}

impl ScratchDisk {
    pub fn body(&self, zone: &Place) -> Json {
        json!({
            "type": "SCRATCH",
            "autoDelete": true,
            "interface": self.interface,
            "deviceName": self.device_name,
            "diskSizeGb": self.size,
            "initializeParams": { "diskType": zone.refer("diskTypes", "local-ssd") },
        })
    }

    /// Whether the configuration says nothing that `own`, which came with the machine type, contradicts.
    pub fn allows(&self, own: &ScratchDisk) -> bool {
        self.interface == own.interface && (self.device_name.is_none() || self.device_name == own.device_name)
    }

    /// Local SSDs cannot be added later, so any past the first `asked` came with the machine type.
    pub fn read(instance: &Json, asked: usize) -> Vec<ScratchDisk> {
        let one = |item: &Json| ScratchDisk {
            interface: item.text("interface"),
            device_name: item.optional("deviceName"),
            size: item.number("diskSizeGb").unwrap_or_default(),
        };
        instance.items("disks").iter().filter(|item| is_scratch(item)).take(asked).map(one).collect()
    }
}
