"""Trust stores and their revocation lists."""

from clouds.aws_strict.elb import tags
from clouds.aws_strict.elb.common import find, new_arn, paged, select
from clouds.aws_strict.errors import AwsError, require
from clouds.aws_strict.store import Call, Record


def create_trust_store(call: Call, p: Record) -> Record:
    taken = call.where("trust-store", Name=p["Name"])
    require(not taken, f"A trust store with the name '{p['Name']}' already exists", "DuplicateTrustStoreName")
    arn = new_arn(call, f"truststore/{p['Name']}")
    store: Record = {"Name": p["Name"], "TrustStoreArn": arn, "NumberOfCaCertificates": _bundle_size(call, p)}
    store.update(revocations={}, last_revocation=0, tags=tags.on_create(call, p))
    call.add("trust-store", arn, store)
    call.delay("provisioning", arn, call.knobs.provisioning_for)
    return {"TrustStores": [{**store, "Status": "CREATING", "TotalRevokedEntries": 0}]}


def modify_trust_store(call: Call, p: Record) -> Record:
    store = _store(call, p)
    store["NumberOfCaCertificates"] = _bundle_size(call, p)
    return {"TrustStores": [_described(call, store)]}


def describe_trust_stores(call: Call, p: Record) -> Record:
    stores = select(call, "trust-store", p, "TrustStoreArns", "Name")
    return paged(call, p, "TrustStores", [_described(call, store) for store in stores])


def delete_trust_store(call: Call, p: Record) -> None:
    require(not _associations(call, _store(call, p)), "The trust store is currently in use", "TrustStoreInUse")
    del call.tables["trust-store"][p["TrustStoreArn"]]


def describe_trust_store_associations(call: Call, p: Record) -> Record:
    return paged(call, p, "TrustStoreAssociations", _associations(call, _store(call, p)))


def delete_shared_trust_store_association(call: Call, p: Record) -> None:
    associated = {"ResourceArn": p["ResourceArn"]} in _associations(call, _store(call, p))
    require(associated, "The association does not exist", "AssociationNotFound")
    raise AwsError("DeleteAssociationSameAccount", "An association within one account cannot be deleted")


def get_resource_policy(call: Call, p: Record) -> None:
    raise AwsError("ResourceNotFound", f"'{p['ResourceArn']}' is not shared, so it has no policy")


def get_trust_store_ca_certificates_bundle(call: Call, p: Record) -> Record:
    return {"Location": f"https://trust-stores.invalid/{_store(call, p)['Name']}/bundle.pem"}


def add_trust_store_revocations(call: Call, p: Record) -> Record:
    store, added = _store(call, p), []
    require(p.get("RevocationContents"), "Revocation content must be specified")
    for content in p["RevocationContents"]:
        require("S3Bucket" in content and "S3Key" in content, "A bucket and a key must be specified")
        entries = _entries(call, f"{content['S3Bucket']}/{content['S3Key']}", "RevocationContent")
        number = store["last_revocation"] = store["last_revocation"] + 1
        revocation = {"RevocationId": number, "RevocationType": "CRL", "NumberOfRevokedEntries": entries}
        store["revocations"][number] = {"TrustStoreArn": p["TrustStoreArn"], **revocation}
        added.append(store["revocations"][number])
    return {"TrustStoreRevocations": added}


def describe_trust_store_revocations(call: Call, p: Record) -> Record:
    store = _store(call, p)
    numbers = p.get("RevocationIds") or store["revocations"]
    return paged(call, p, "TrustStoreRevocations", [_revocation(store, number) for number in numbers])


def remove_trust_store_revocations(call: Call, p: Record) -> None:
    store = _store(call, p)
    for number in p["RevocationIds"]:
        _revocation(store, number)
        del store["revocations"][number]


def get_trust_store_revocation_content(call: Call, p: Record) -> Record:
    store = _store(call, p)
    _revocation(store, p["RevocationId"])
    return {"Location": f"https://trust-stores.invalid/{store['Name']}/{p['RevocationId']}.crl"}


def _store(call: Call, p: Record) -> Record:
    return find(call, "trust-store", p["TrustStoreArn"])


def _revocation(store: Record, number: int) -> Record:
    require(number in store["revocations"], f"Revocation ID '{number}' not found", "RevocationIdNotFound")
    return dict(store["revocations"][number])


def _described(call: Call, store: Record) -> Record:
    return {
        **store,
        "Status": "CREATING" if call.still("provisioning", store["TrustStoreArn"]) else "ACTIVE",
        "TotalRevokedEntries": sum(each["NumberOfRevokedEntries"] for each in store["revocations"].values()),
    }


def _associations(call: Call, store: Record) -> list[Record]:
    return [
        {"ResourceArn": listener["ListenerArn"]}
        for listener in call.where("listener")
        if listener.get("MutualAuthentication", {}).get("TrustStoreArn") == store["TrustStoreArn"]
    ]


def _bundle_size(call: Call, p: Record) -> int:
    return _entries(
        call, f"{p['CaCertificatesBundleS3Bucket']}/{p['CaCertificatesBundleS3Key']}", "CaCertificatesBundle"
    )


def _entries(call: Call, location: str, content: str) -> int:
    require(location not in call.knobs.missing, f"The object '{location}' does not exist", f"{content}NotFound")
    entries = call.knobs.s3_entries.get(location, 1)
    require(entries, f"The content of '{location}' is not valid", f"Invalid{content}")
    return entries
