"""Tags on any EC2 object."""

from clouds.aws_strict.ec2.listing import PREFIXES, find, matching, paged
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record


def on_create(kind: str, p: Record) -> dict[str, str]:
    tags: dict[str, str] = {}
    for specification in p.get("TagSpecifications", []):
        given = specification.get("ResourceType")
        require(given == kind, f"'{given}' is not a valid taggable resource type for this operation.")
        require(specification.get("Tags"), "Tag specification must have at least one tag")
        tags = _merged(tags, specification["Tags"])
    return tags


def create_tags(call: Call, p: Record) -> None:
    for record in _resources(call, p):
        record["tags"] = _merged(record["tags"], p["Tags"])


def delete_tags(call: Call, p: Record) -> None:
    for record in _resources(call, p):
        for tag in p.get("Tags", [{"Key": key} for key in record["tags"]]):
            # A value, even an empty one, must match for the tag to go.
            if tag.get("Value") in (None, record["tags"].get(tag.get("Key"))):
                record["tags"].pop(tag.get("Key"), None)


def describe_tags(call: Call, p: Record) -> Record:
    rows = [
        {"ResourceId": resource, "ResourceType": kind, "Key": key, "Value": value, "tags": {key: value}}
        for kind in PREFIXES
        for resource, record in call.tables[kind].items()
        for key, value in record["tags"].items()
    ]
    filters = {"resource-id": "ResourceId", "resource-type": "ResourceType", "key": "Key", "value": "Value"}
    return paged(call, p, "Tags", matching(rows, p, filters))


def _resources(call: Call, p: Record) -> list[Record]:
    kinds = {prefix: kind for kind, prefix in PREFIXES.items()}
    for key in p["Resources"]:
        require(key.partition("-")[0] in kinds, f"The ID '{key}' is not valid", "InvalidID")
    return [find(call, kinds[key.partition("-")[0]], key) for key in p["Resources"]]


def _merged(old: dict[str, str], tags: list[Record]) -> dict[str, str]:
    new = {tag.get("Key", ""): tag.get("Value", "") for tag in tags}
    require(len(new) == len(tags), "Duplicate tag key specified.")
    for key, value in new.items():
        require(1 <= len(key) <= 128 and len(value) <= 256, "A tag key has 1-128 characters, and a value up to 256")
        require(not key.lower().startswith("aws:"), "Tag keys starting with 'aws:' are reserved for internal use")
    require(len(old | new) <= 50, "The maximum number of Tags for a resource has been reached.", "TagLimitExceeded")
    return old | new
