"""The fields that each request body may have. Those of type `object` are stored, or skipped, unexamined."""

from clouds.google.bodies import Int64, fields
from clouds.google.model import Json

_RESOURCE = {**fields(str, "kind name description selfLink creationTimestamp status"), "id": Int64}
_TIER = {"PREMIUM", "STANDARD"}

LABELS: Json = {"labels": dict, "labelFingerprint": str}
TAGS: Json = {"items": [str], "fingerprint": str}
METADATA: Json = {"items": [fields(str, "key value")], **fields(str, "fingerprint kind")}
SERVICE_ACCOUNT: Json = {"email": str, "scopes": [str]}
DISPLAY: Json = {"enableDisplay": bool}
SHIELDED = fields(bool, "enableSecureBoot enableVtpm enableIntegrityMonitoring")
SCHEDULING: Json = {
    **fields(bool, "automaticRestart preemptible skipGuestOsShutdown exposeHostTopology"),
    **fields(int, "availabilityDomain hostErrorTimeoutSeconds minNodeCpus"),
    **fields(str, "locationHint terminationTime protectionTier"),
    **fields(dict, "gracefulShutdown onInstanceStopAction"),
    **fields({"seconds": Int64, "nanos": int}, "maxRunDuration localSsdRecoveryTimeout preemptionNoticeDuration"),
    "nodeAffinities": [dict],
    "onHostMaintenance": {"MIGRATE", "TERMINATE"},
    "provisioningModel": {"STANDARD", "SPOT", "FLEX_START", "RESERVATION_BOUND"},
    "instanceTerminationAction": {"STOP", "DELETE"},
}
ACCESS_CONFIG: Json = {
    **fields(str, "kind name natIP publicPtrDomainName securityPolicy"),
    "type": {"ONE_TO_ONE_NAT"},
    "networkTier": _TIER,
    "setPublicPtr": bool,
}
INTERFACE: Json = {
    **fields(str, "kind name fingerprint network subnetwork networkIP networkAttachment ipv6Address parentNicName"),
    **fields(int, "queueCount vlan internalIpv6PrefixLength"),
    **fields(object, "ipv6AccessConfigs ipv6AccessType aliasIpv6Ranges igmpQuery enableVpcScopedDns serviceClassId"),
    "accessConfigs": [ACCESS_CONFIG],
    "aliasIpRanges": [fields(str, "ipCidrRange subnetworkRangeName")],
    "nicType": {"GVNIC", "VIRTIO_NET", "IDPF", "IRDMA", "MRDMA"},
    "stackType": {"IPV4_ONLY", "IPV4_IPV6", "IPV6_ONLY"},
}
_DISK_CONTENT = {
    **fields(str, "description sourceImage sourceSnapshot storagePool"),
    **fields(Int64, "provisionedIops provisionedThroughput"),
    **fields([str], "licenses replicaZones resourcePolicies"),
    **fields(dict, "labels sourceImageEncryptionKey sourceSnapshotEncryptionKey"),
    "architecture": {"X86_64", "ARM64"},
    "enableConfidentialCompute": bool,
}
ATTACHED_DISK: Json = {
    **fields(str, "kind source deviceName architecture savedState"),
    **fields(bool, "boot autoDelete forceAttach"),
    **fields(object, "diskEncryptionKey guestOsFeatures licenses shieldedInstanceInitialState"),
    "index": int,
    "diskSizeGb": Int64,
    "mode": {"READ_WRITE", "READ_ONLY"},
    "type": {"PERSISTENT", "SCRATCH"},
    "interface": {"SCSI", "NVME"},
    "initializeParams": {
        **_DISK_CONTENT,
        **fields(str, "diskName diskType onUpdateAction"),
        "diskSizeGb": Int64,
        "resourceManagerTags": dict,
    },
}
INSTANCE: Json = {
    **_RESOURCE,
    **LABELS,
    **fields(str, "zone machineType hostname minCpuPlatform cpuPlatform fingerprint keyRevocationActionType"),
    **fields(str, "lastStartTimestamp lastStopTimestamp lastSuspendedTimestamp privateIpv6GoogleAccess"),
    **fields(bool, "canIpForward deletionProtection startRestricted satisfiesPzi satisfiesPzs"),
    **fields(dict, "confidentialInstanceConfig instanceEncryptionKey networkPerformanceConfig params resourceStatus"),
    **fields(dict, "reservationAffinity shieldedInstanceIntegrityPolicy workloadIdentityConfig"),
    "advancedMachineFeatures": {
        **fields(bool, "enableNestedVirtualization enableUefiNetworking"),
        **fields(int, "threadsPerCore visibleCoreCount"),
        **fields(str, "performanceMonitoringUnit turboMode"),
    },
    "disks": [ATTACHED_DISK],
    "displayDevice": DISPLAY,
    "guestAccelerators": [{"acceleratorCount": int, "acceleratorType": str}],
    "metadata": METADATA,
    "networkInterfaces": [INTERFACE],
    "resourcePolicies": [str],
    "scheduling": SCHEDULING,
    "serviceAccounts": [SERVICE_ACCOUNT],
    "shieldedInstanceConfig": SHIELDED,
    "tags": TAGS,
}
DISK: Json = {
    **_RESOURCE,
    **LABELS,
    **_DISK_CONTENT,
    **fields(str, "zone type sourceDisk sourceImageId sourceSnapshotId sourceInstantSnapshot sourceStorageObject"),
    **fields(str, "sourceDiskId lastAttachTimestamp lastDetachTimestamp"),
    **fields(Int64, "sizeGb physicalBlockSizeBytes"),
    **fields(object, "asyncPrimaryDisk diskEncryptionKey guestOsFeatures licenseCodes params users"),
    "accessMode": {"READ_WRITE_SINGLE", "READ_WRITE_MANY", "READ_ONLY_MANY"},
}
ADDRESS: Json = {
    **_RESOURCE,
    **LABELS,
    **fields(str, "region address network subnetwork purpose ipCollection ipv6EndpointType"),
    "addressType": {"EXTERNAL", "INTERNAL"},
    "ipVersion": {"IPV4", "IPV6"},
    "networkTier": _TIER,
    "prefixLength": int,
    "users": [str],
}

ZONE: Json = {
    **fields(str, "kind name dnsName description creationTime nameServerSet"),
    **fields(dict, "labels forwardingConfig peeringConfig reverseLookupConfig serviceDirectoryConfig"),
    "id": Int64,
    "nameServers": [str],
    "visibility": {"public", "private"},
    "cloudLoggingConfig": {"kind": str, "enableLogging": bool},
    "dnssecConfig": {
        "kind": str,
        "state": {"on", "off", "transfer"},
        "nonExistence": {"nsec", "nsec3"},
        "defaultKeySpecs": [{**fields(str, "kind algorithm keyType"), "keyLength": int}],
    },
    "privateVisibilityConfig": {"kind": str, "networks": [fields(str, "kind networkUrl")], "gkeClusters": [dict]},
}
RECORD_SET: Json = {
    **fields(str, "kind name type"),
    **fields([str], "rrdatas signatureRrdatas"),
    "ttl": int,
    "routingPolicy": {**fields(dict, "geo wrr primaryBackup"), **fields(str, "kind healthCheck")},
}
CHANGE: Json = {**fields([RECORD_SET], "additions deletions"), "kind": str}
