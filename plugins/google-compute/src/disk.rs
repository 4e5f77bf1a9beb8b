use google_core::deletion::Deletion;
use google_core::json::Members;
use google_core::labels::{self, Labelled};
use google_core::unsupported::REASON;
use google_core::{NAME, links};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::{Object, Place};
use crate::{image, unsupported};

pub const DISKS: &str = "disks";

/// A persistent disk in one zone.
#[derive(Schema)]
#[tf(resource = "google_compute_disk", legacy, natural_key = "project, zone, name")]
#[tf(import = "projects/{project}/zones/{zone}/disks/{name}", import = "{project}/{zone}/{name}")]
#[tf(import = "{zone}/{name}", import = "{name}")]
#[tf(identity = "name, project?, zone?", identity_version = 1, timeouts = "create 20m, update 20m, delete 20m")]
pub struct Disk {
    /// `projects/PROJECT/zones/ZONE/disks/NAME`.
    #[tf(computed, key)]
    id: String,
    /// The project that owns the disk.
    #[tf(computed, keep_unset, replace, default_from = "project")]
    project: String,
    /// The zone whose instances can attach it.
    #[tf(computed, keep_unset, replace, default_from = "zone", equivalence = "reference")]
    zone: String,
    /// Its name within the zone.
    #[tf(replace, pattern = NAME)]
    name: String,
    /// A note for people.
    #[tf(replace)]
    description: Option<String>,
    /// The kind of storage, such as `pd-ssd`.
    #[tf(rename = "type", replace, default = "pd-standard", equivalence = "reference")]
    kind: String,
    /// In GB. The disk grows in place; a smaller size replaces it.
    #[tf(optional, computed, filled, min = 1)]
    size: Option<i64>,
    /// The image or image family to fill it from, such as `debian-cloud/debian-12`.
    #[tf(replace, resolved, conflicts_with = "snapshot")]
    image: Option<String>,
    /// The name or link of the snapshot to fill it from.
    #[tf(replace, equivalence = "reference")]
    snapshot: Option<String>,
    /// 4096 or 16384.
    #[tf(optional, computed, replace)]
    physical_block_size_bytes: Option<i64>,
    /// Operations a second, for the types that let you choose.
    #[tf(optional, computed)]
    provisioned_iops: Option<i64>,
    /// MB a second, for the types that let you choose.
    #[tf(optional, computed)]
    provisioned_throughput: Option<i64>,
    /// How many instances may attach a Hyperdisk, and whether they may write.
    #[tf(optional, computed, one_of = "READ_WRITE_SINGLE, READ_WRITE_MANY, READ_ONLY_MANY")]
    access_mode: Option<String>,
    #[tf(flatten)]
    labels: Labelled,
    #[tf(flatten)]
    deletion: Deletion,
    /// While a state holds `true`, the disk cannot be destroyed.
    #[tf(local, unsupported = REASON)]
    create_snapshot_before_destroy: Option<bool>,
    /// The licences that came with its image.
    #[tf(optional, computed, unsupported = REASON)]
    licenses: Vec<String>,
    /// What its operating system can do.
    #[tf(optional, computed, block, set, unsupported = REASON)]
    guest_os_features: Vec<Feature>,
    /// Google's number for the disk.
    #[tf(computed)]
    disk_id: String,
    /// When it was made, in RFC 3339 form.
    #[tf(computed)]
    creation_timestamp: String,
    /// When an instance last attached it.
    #[tf(computed)]
    last_attach_timestamp: Option<String>,
    /// When an instance last detached it.
    #[tf(computed)]
    last_detach_timestamp: Option<String>,
    /// Changes whenever the labels do.
    #[tf(computed, changes_with = "effective_labels")]
    label_fingerprint: String,
    /// The link by which other objects refer to it.
    #[tf(computed)]
    self_link: String,
    /// Google's number for the image that it was filled from.
    #[tf(computed)]
    source_image_id: Option<String>,
    /// Google's number for the snapshot that it was filled from.
    #[tf(computed)]
    source_snapshot_id: Option<String>,
    /// The links of the instances that have attached it.
    #[tf(computed, may_be_empty)]
    users: Vec<String>,
}

#[derive(Schema)]
struct Feature {
    /// Such as `UEFI_COMPATIBLE`.
    #[tf(rename = "type")]
    kind: String,
}

/// Replaces the resource if the disk size at `path` shrinks.
pub fn plan_size<R: Schema>(draft: &mut Draft<R>, path: &str) -> Result<()> {
    let size = |value: &Value| Option::<i64>::from_value(&value.at(&path.into()).with_unknowns_as_null());
    if size(&draft.plan_value)?.zip(size(&draft.prior_value)?).is_some_and(|(new, old)| new < old) {
        draft.replace(path);
    }
    Ok(())
}

pub fn grow(disk: &Object, size: Option<i64>) -> Result<()> {
    disk.revise(|live| (size > live.number("sizeGb")).then(|| disk.post("resize", json!({ "sizeGb": size }))))
}

/// The API refuses to delete a disk that is attached.
fn detach_from_instances(disk: &Object) -> Result<()> {
    let Some(live) = disk.find()? else { return Ok(()) };
    for user in live.texts("users") {
        let instance = Object::at(&user)?;
        let attached = instance.find()?.unwrap_or_default();
        for attachment in attached.items("disks").iter().filter(|item| item["source"] == live["selfLink"]) {
            let request = instance.call("POST", "detachDisk").query("deviceName", attachment.text("deviceName"));
            match instance.run(request) {
                // The same apply has deleted the instance, or detached the disk, meanwhile.
                Err(_) if !disk.find()?.unwrap_or_default().texts("users").contains(&user) => continue,
                outcome => outcome?,
            }
            let mut message = format!("The disk was detached from the instance {} to be deleted.", instance.name);
            if host::is_replacement() {
                message += " The new disk is attached in this apply if the instance refers to its `self_link` or \
                            `id`, and otherwise in the next.";
            }
            host::warn("", &message);
        }
    }
    Ok(())
}

impl Resource for Disk {
    type Api = Place;

    fn amend(_: &str, schema: &mut schema::Schema) {
        unsupported::of_disk(schema);
    }

    fn plan(zone: &Place, draft: &mut Draft<Self>) -> Result<()> {
        labels::plan(draft);
        image::plan(draft, "image", &zone.project)?;
        plan_size(draft, "size")
    }

    fn create(zone: &Place, plan: &DiskPlan) -> Result<DiskKey> {
        let disk = zone.object(DISKS, &plan.name);
        disk.insert(json!({
            "name": plan.name,
            "description": plan.description,
            "type": zone.refer("diskTypes", &plan.kind),
            "sizeGb": plan.size,
            "sourceImage": plan.image.as_ref().map(|text| image::resolve(text, &zone.project, "image")).transpose()?,
            "sourceSnapshot": plan.snapshot.as_ref().map(|snapshot| zone.refer_globally("snapshots", snapshot)),
            "physicalBlockSizeBytes": plan.physical_block_size_bytes,
            "provisionedIops": plan.provisioned_iops,
            "provisionedThroughput": plan.provisioned_throughput,
            "accessMode": plan.access_mode,
            "labels": plan.labels.terraform_labels,
        }))?;
        Ok(DiskKey { id: disk.id() })
    }

    fn read(zone: &Place, prior: DiskPrior) -> Result<Option<Self>> {
        let disk = zone.object(DISKS, &prior.name);
        let Some(live) = disk.find()? else { return Ok(None) };
        Ok(Some(Disk {
            id: disk.id(),
            project: prior.project,
            zone: links::name(&live.text("zone")).into(),
            name: live.text("name"),
            description: live.optional("description"),
            kind: links::name(&live.text("type")).into(),
            size: live.number("sizeGb"),
            image: live.optional("sourceImage"),
            snapshot: live.optional("sourceSnapshot"),
            physical_block_size_bytes: live.number("physicalBlockSizeBytes"),
            provisioned_iops: live.number("provisionedIops"),
            provisioned_throughput: live.number("provisionedThroughput"),
            access_mode: live.optional("accessMode"),
            labels: Labelled::read(&live, &prior.labels),
            deletion: prior.deletion,
            create_snapshot_before_destroy: prior.create_snapshot_before_destroy,
            licenses: live.texts("licenses"),
            guest_os_features: live
                .items("guestOsFeatures")
                .iter()
                .map(|item| Feature { kind: item.text("type") })
                .collect(),
            disk_id: live.text("id"),
            creation_timestamp: live.text("creationTimestamp"),
            last_attach_timestamp: live.optional("lastAttachTimestamp"),
            last_detach_timestamp: live.optional("lastDetachTimestamp"),
            label_fingerprint: live.text("labelFingerprint"),
            self_link: live.text("selfLink"),
            source_image_id: live.optional("sourceImageId"),
            source_snapshot_id: live.optional("sourceSnapshotId"),
            users: live.texts("users"),
        }))
    }

    fn delete(zone: &Place, prior: DiskPrior) -> Result<()> {
        prior.deletion.permit(|| {
            if prior.create_snapshot_before_destroy == Some(true) {
                let message = "The state asks for a snapshot first, which tfwasm cannot take. Take it yourself, \
                               then delete the disk with gcloud.";
                return Err(Error::new(message).at("create_snapshot_before_destroy"));
            }
            let disk = zone.object(DISKS, &prior.name);
            detach_from_instances(&disk)?;
            disk.delete()
        })
    }
}

impl Update for Disk {
    fn update(zone: &Place, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        let disk = zone.object(DISKS, &plan.name);
        if changed.labels {
            disk.set_labels(|live| plan.labels.onto(live, &prior.labels))?;
        }
        if changed.size {
            grow(&disk, plan.size)?;
        }
        // A Hyperdisk can be tuned only once in some hours, so all changes go in one request.
        let tuning = [
            (changed.provisioned_iops, "provisionedIops", json!(plan.provisioned_iops)),
            (changed.provisioned_throughput, "provisionedThroughput", json!(plan.provisioned_throughput)),
            (changed.access_mode, "accessMode", json!(plan.access_mode)),
        ];
        let changes = tuning.into_iter().filter(|(is_changed, ..)| *is_changed);
        let mut body: BTreeMap<_, _> = changes.map(|(_, field, value)| (field, value)).collect();
        if body.is_empty() {
            return Ok(());
        }
        let mask = Vec::from_iter(body.keys().copied()).join(",");
        body.insert("name", json!(plan.name));
        disk.run(disk.request("PATCH").query("updateMask", mask).json(&body))
    }
}

impl LookUp for Disk {
    fn look_up(zone: &Place, plan: &DiskPlan) -> Result<Option<DiskKey>> {
        let disk = zone.object(DISKS, &plan.name);
        Ok(disk.find()?.map(|_| DiskKey { id: disk.id() }))
    }
}
