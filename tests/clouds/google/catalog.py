"""What exists before any request: places, machine types, disk types, images, snapshots and networks."""

import ipaddress
import re

from clouds.google import fingerprints
from clouds.google.errors import invalid, not_found
from clouds.google.links import LINK, last, zonal
from clouds.google.model import Google, Json, Write, moment, numeric_id

# Each region's zones, and the second byte of its default subnetwork.
REGIONS = {
    "us-central1": ("abcf", 128),
    "europe-west1": ("bcd", 132),
    "us-west1": ("abc", 138),
    "asia-east1": ("abc", 140),
    "us-east1": ("bcd", 142),
    "europe-west2": ("abc", 154),
    "europe-west4": ("abc", 164),
}
ZONES = [f"{region}-{letter}" for region, (letters, _) in REGIONS.items() for letter in letters]
DISK_TYPES = {"pd-standard", "pd-balanced", "pd-ssd", "pd-extreme", "local-ssd"} | {
    f"hyperdisk-{kind}" for kind in ("balanced", "extreme", "throughput", "ml")
}
_MACHINE_TYPE = (
    r"f1-micro|g1-small|e2-(micro|small|medium)|c3-standard-(4|8)-lssd|z3-highmem-88|((e2|n2|n2d)-)?custom-\d+-\d+(-ext)?"
    r"|(e2|n1|n2|n2d|n4|c2|c3|c4|t2a|t2d)-(standard|highmem|highcpu)-(1|2|4|8|16|32|64)"
)
# The MB for each vCPU of the types that a custom one of that size turns into. Source: the note on `machine_type` in
# hashicorp/google's page on google_compute_instance; which sizes are converted is assumed.
_STANDARD_SIZES = {"n1-standard": 3840, "n2-standard": 4096, "n2-highmem": 8192, "e2-standard": 4096}
# The GB of each local SSD that a type brings unasked. Sources: hashicorp/terraform-provider-google issue 19648 and
# GoogleCloudPlatform/cloud-foundation-fabric issue 4148.
OWN_SSDS = {"c3-standard-4-lssd": [375], "c3-standard-8-lssd": [375] * 2, "z3-highmem-88": [3000] * 12}


def check_place(scope: str, place: str) -> None:
    if place not in (ZONES if scope == "zones" else REGIONS):
        kind = scope.removesuffix("s")
        raise invalid(kind, place, f"Unknown {kind}.")


def machine_type(write: Write) -> str:
    given = write.body.get("machineType", "")
    path = zonal(write, "resource.machineType", given, "machineTypes")
    if not re.fullmatch(_MACHINE_TYPE, last(path)):
        why = f"Machine type with name '{last(path)}' does not exist in zone '{write.place}'."
        raise invalid("resource.machineType", given, why)
    if custom := re.fullmatch(r"(?:(\w+)-)?custom-(\d+)-(\d+)", last(path)):
        for kind, memory in _STANDARD_SIZES.items():
            if kind.startswith(f"{custom[1] or 'n1'}-") and int(custom[2]) * memory == int(custom[3]):
                path = path.replace(custom[0], f"{kind}-{custom[2]}")
    return LINK + path


def subnet_range(cloud: Google, path: str) -> ipaddress.IPv4Network:
    _, _, _, region, _, name = path.split("/")
    if region not in REGIONS or name not in cloud.networks:
        raise not_found(path)
    return ipaddress.IPv4Network(f"10.{REGIONS[region][1]}.{16 * cloud.networks.index(name)}.0/20")


def get(cloud: Google, path: str) -> Json:
    _, project, *rest = path.split("/")
    home = f"{LINK}projects/{project}"
    match rest:
        case ["zones", zone] if zone in ZONES:
            return _entry("zone", path, status="UP", description=zone, region=f"{home}/regions/{zone[:-2]}")
        case ["regions", region] if region in REGIONS:
            zones = [f"{home}/zones/{zone}" for zone in ZONES if zone[:-2] == region]
            return _entry("region", path, status="UP", description=region, zones=zones)
        case ["zones", zone, "machineTypes", name] if zone in ZONES and re.fullmatch(_MACHINE_TYPE, name):
            return _entry("machineType", path, zone=zone)
        case ["zones", zone, "diskTypes", name] if zone in ZONES and name in DISK_TYPES:
            return _entry("diskType", path, zone=f"{home}/zones/{zone}")
        case ["global", "networks", name] if name in cloud.networks:
            subnetworks = [f"{home}/regions/{region}/subnetworks/{name}" for region in REGIONS]
            return _entry("network", path, autoCreateSubnetworks=True, subnetworks=subnetworks)
        case ["regions", region, "subnetworks", name]:
            network, block = f"{home}/global/networks/{name}", str(subnet_range(cloud, path))
            return _entry("subnetwork", path, network=network, ipCidrRange=block, region=f"{home}/regions/{region}")
        case ["global", "snapshots", name] if name in cloud.snapshots:
            return _entry("snapshot", path, status="READY", diskSizeGb=str(cloud.snapshots[name]))
        case ["global", "images", "family", family] if names := cloud.images.get(f"{project}/{family}"):
            return _image(project, family, names[-1])
        case ["global", "images", name]:
            for key, names in cloud.images.items():
                if key.startswith(f"{project}/") and name in names:
                    return _image(project, last(key), name)
    raise not_found(path)


def _entry(kind: str, path: str, **more: object) -> Json:
    identity = {"kind": f"compute#{kind}", "id": numeric_id(path), "name": last(path), "selfLink": LINK + path}
    return {**identity, "creationTimestamp": moment(0), **more}


def _image(project: str, family: str, name: str) -> Json:
    return _entry(
        "image",
        f"projects/{project}/global/images/{name}",
        family=family,
        status="READY",
        sourceType="RAW",
        diskSizeGb="10",
        architecture="ARM64" if "arm64" in name else "X86_64",
        licenses=[f"{LINK}projects/{project}/global/licenses/{family}"],
        guestOsFeatures=[{"type": feature} for feature in ("UEFI_COMPATIBLE", "VIRTIO_SCSI_MULTIQUEUE", "GVNIC")],
        labelFingerprint=fingerprints.of(None),
    )
