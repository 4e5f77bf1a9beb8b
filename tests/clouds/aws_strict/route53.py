"""Route 53's hosted zones and record sets. A function named after an action handles it.

Escapes, case and the limit on strings follow the developer guide's "DNS domain name format" and "Supported DNS record
types". Recorded: an alias's name comes back in lower case, and values in another order. The messages are assumed.
"""

import re

from clouds.aws_strict.errors import AwsError, require
from clouds.aws_strict.store import Call, Record, digest

ZONES = {"ZPUBLIC": "example.com.", "ZPRIVATE": "example.com.", "ZOTHER": "example.org."}
PRIVATE_VPC = "vpc-0123456789abcdef0"  # where ZPRIVATE answers
NAME_SERVERS = ["ns-1.awsdns-01.example", "ns-2.awsdns-02.example"]
BATCH = "InvalidChangeBatch"
POLICIES = {
    "Weight",
    "Region",
    "GeoLocation",
    "Failover",
    "MultiValueAnswer",
    "CidrRoutingConfig",
    "GeoProximityLocation",
}
STRING = r'"((?:\\[0-7]{3}|\\.|[ !#-\[\]-~])*)"'


def list_hosted_zones(call: Call, p: Record) -> Record:
    page, marker = call.page([_zone(call, key) for key in ZONES], p.get("Marker"), None)
    return {"HostedZones": page, "IsTruncated": bool(marker), "NextMarker": marker, "MaxItems": "100"}


def get_hosted_zone(call: Call, p: Record) -> Record:
    zone = _zone(call, p["Id"])
    if zone["Config"]["PrivateZone"]:
        return {"HostedZone": zone, "VPCs": [{"VPCRegion": "us-east-1", "VPCId": PRIVATE_VPC}]}
    return {"HostedZone": zone, "DelegationSet": {"NameServers": NAME_SERVERS}}


def list_tags_for_resource(call: Call, p: Record) -> Record:
    _zone(call, p["ResourceId"])
    return {"ResourceTagSet": {**p, "Tags": [{"Key": "zone", "Value": p["ResourceId"].lower()}]}}


def list_resource_record_sets(call: Call, p: Record) -> Record:
    start = {"Name": _spelled(p.get("StartRecordName", "")), "Type": p.get("StartRecordType", "")}
    start["SetIdentifier"] = p.get("StartRecordIdentifier", "")
    sets = sorted((each for each in _sets(call, p["HostedZoneId"]) if _order(each) >= _order(start)), key=_order)
    size = min(int(p.get("MaxItems", 300)), call.knobs.page_size)
    after = sets[size] if len(sets) > size else {}
    following = {"NextRecordName": after.get("Name"), "NextRecordType": after.get("Type")}
    following["NextRecordIdentifier"] = after.get("SetIdentifier")
    return {"ResourceRecordSets": sets[:size], "IsTruncated": bool(after), "MaxItems": str(size), **following}


def change_resource_record_sets(call: Call, p: Record) -> Record:
    zone, sets = p["HostedZoneId"], _sets(call, p["HostedZoneId"])
    for change in p["ChangeBatch"]["Changes"]:
        action, new = change["Action"], _stored(change["ResourceRecordSet"], ZONES[zone])
        old = next((each for each in sets if _order(each) == _order(new)), None)
        named = f"resource record set [name='{new['Name']}', type='{new['Type']}']"
        require(action != "CREATE" or not old, f"Tried to create {named} but it already exists", BATCH)
        if action == "DELETE":
            require(old, f"Tried to delete {named} but it was not found", BATCH)
            require(
                old == new, f"Tried to delete {named} but the values provided do not match the current values", BATCH
            )
            require(
                not _is_own(zone, new), "A HostedZone must contain an NS and an SOA record for the zone itself", BATCH
            )
        else:
            _check_neighbours(new, [each for each in sets if each["Name"] == new["Name"]])
        sets[:] = [each for each in sets if each is not old] + ([] if action == "DELETE" else [new])
    key = f"C{digest(p)[:20].upper()}"
    call.tables["change"][key] = {"Id": f"/change/{key}", "SubmittedAt": "2026-01-01T00:00:00Z"}
    call.delay("pending", key, call.knobs.provisioning_for)
    return {"ChangeInfo": {**call.tables["change"][key], "Status": "PENDING"}}


def get_change(call: Call, p: Record) -> Record:
    if p["Id"] not in call.tables["change"]:
        raise AwsError("NoSuchChange", f"Could not find resource with ID: {p['Id']}", 404)
    return {
        "ChangeInfo": {
            **call.tables["change"][p["Id"]],
            "Status": "PENDING" if call.still("pending", p["Id"]) else "INSYNC",
        }
    }


def objects(records: dict[str, list[Record]]) -> list[str]:
    return [
        f"record {zone}_{each['Name']}_{each['Type']}_{each.get('SetIdentifier', '')}"
        for zone, sets in records.items()
        for each in sets
        if not _is_own(zone, each)
    ]


def _is_own(zone: str, record: Record) -> bool:
    return record["Name"] == ZONES[zone] and record["Type"] in ("NS", "SOA")


def _zone(call: Call, key: str) -> Record:
    count = len(_sets(call, key))
    zone = {
        "Id": f"/hostedzone/{key}",
        "Name": ZONES[key],
        "CallerReference": key.lower(),
        "ResourceRecordSetCount": count,
    }
    return {**zone, "Config": {"Comment": f"The zone {key}", "PrivateZone": key == "ZPRIVATE"}}


def _sets(call: Call, zone: str) -> list[Record]:
    if zone not in ZONES or zone in call.knobs.missing:
        raise AwsError("NoSuchHostedZone", f"No hosted zone found with ID: {zone}", 404)
    values = {
        "NS": [f"{server}." for server in NAME_SERVERS],
        "SOA": [f"{NAME_SERVERS[0]}. admin.example. 1 7200 900 1209600 86400"],
    }
    own = [
        {"Name": ZONES[zone], "Type": kind, "TTL": 900, "ResourceRecords": [{"Value": value} for value in listed]}
        for kind, listed in values.items()
    ]
    sets: list[Record] = call.tables["record"].setdefault(zone, own)
    return sets


def _spelled(name: str) -> str:
    escaped = re.sub(r"\\(?![0-7]{3})|[^\\a-z0-9_.-]", lambda found: f"\\{ord(found[0]):03o}", name.lower())
    return escaped.removesuffix(".") + "."


def _order(record: Record) -> tuple[list[str], str, str]:
    return record["Name"].split(".")[::-1], record["Type"], record.get("SetIdentifier", "")


def _stored(given: Record, zone: str) -> Record:
    record = {**given, "Name": _spelled(given["Name"])}
    require(
        f".{record['Name']}".endswith(f".{zone}"),
        f"RRSet with DNS name {record['Name']} is not permitted in zone {zone}",
        BATCH,
    )
    parts = record.keys() & {"AliasTarget", "TTL", "ResourceRecords"}
    require(
        parts in ({"AliasTarget"}, {"TTL", "ResourceRecords"}),
        "Expected AliasTarget, or TTL and ResourceRecords",
        "InvalidInput",
    )
    require(
        len(record.keys() & POLICIES) == ("SetIdentifier" in record),
        "Expected one policy with SetIdentifier",
        "InvalidInput",
    )
    if "AliasTarget" in record:
        return {
            **record,
            "AliasTarget": {**record["AliasTarget"], "DNSName": _spelled(record["AliasTarget"]["DNSName"])},
        }
    for value in (each["Value"] for each in record["ResourceRecords"] if record["Type"] in ("TXT", "SPF")):
        require(
            re.fullmatch(f"(?:{STRING} ?)+", value),
            "InvalidCharacterString (Value should be enclosed in quotation marks)",
            BATCH,
        )
        lengths = [len(re.sub(r"\\[0-7]{3}|\\.", "x", string)) for string in re.findall(STRING, value)]
        require(max(lengths) <= 255, "CharacterStringTooLong (Value is too long)", BATCH)
    return {**record, "ResourceRecords": sorted(record["ResourceRecords"], key=digest)}


def _check_neighbours(new: Record, of_same_name: list[Record]) -> None:
    for other in of_same_name:
        what = f"RRSet of type {new['Type']} with DNS name {new['Name']}"
        conflict = f"{what} is not permitted as it conflicts with other records"
        require((other["Type"] == "CNAME") == (new["Type"] == "CNAME"), conflict, BATCH)
        has_same_policy = other.keys() & POLICIES == new.keys() & POLICIES
        require(
            other["Type"] != new["Type"] or has_same_policy, "A record set with another routing policy exists", BATCH
        )
