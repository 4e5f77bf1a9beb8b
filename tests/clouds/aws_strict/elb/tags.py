"""Tags on any ELBv2 object."""

import unicodedata

from clouds.aws_strict.elb.common import RESOURCES, is_arn
from clouds.aws_strict.errors import AwsError, require
from clouds.aws_strict.store import Call, Record


def merged(call: Call, old: dict[str, str], p: Record) -> dict[str, str]:
    require(p.get("Tags") != [], "Value at 'Tags' failed to satisfy constraint: Member must not be empty")
    new = {tag["Key"]: tag.get("Value", "") for tag in p.get("Tags", [])}
    require(len(new) == len(p.get("Tags", [])), "A tag key was specified more than once", "DuplicateTagKeys")
    require(not any(key.lower().startswith("aws:") for key in new), "Tag keys starting with 'aws:' are reserved")
    for text in [*new, *new.values()]:
        require(
            call.knobs.any_text or all(unicodedata.category(c)[0] in "LZN" or c in "_.:/=+-@" for c in text),
            f"Value '{text}' at 'Tags' failed to satisfy constraint: Member must satisfy regular expression pattern: "
            r"^([\p{L}\p{Z}\p{N}_.:/=+\-@]*)$",
        )
    require(len(old | new) <= 50, "A resource cannot have more than 50 tags", "TooManyTags")
    return old | new


def on_create(call: Call, p: Record) -> dict[str, str]:
    # Assumed wording: hashicorp/aws expects one of several refusals in the isolated partitions.
    takes_tags = "Tags" not in p or not call.partition.startswith("aws-iso")
    require(takes_tags, "This operation does not support tagging")
    return merged(call, call.knobs.account_tags, p)


def add_tags(call: Call, p: Record) -> None:
    for record in _tagged(call, p).values():
        record["tags"] = merged(call, record["tags"], p)


def remove_tags(call: Call, p: Record) -> None:
    require(p["TagKeys"], "At least one tag key must be specified")
    for record in _tagged(call, p).values():
        record["tags"] = {key: value for key, value in record["tags"].items() if key not in p["TagKeys"]}


def describe_tags(call: Call, p: Record) -> Record:
    return {
        "TagDescriptions": [
            {"ResourceArn": arn, "Tags": [{"Key": key, "Value": value} for key, value in record["tags"].items()]}
            for arn, record in _tagged(call, p).items()
        ]
    }


def _tagged(call: Call, p: Record) -> dict[str, Record]:
    require(1 <= len(p["ResourceArns"]) <= 20, "Between 1 and 20 resources must be specified")
    return {arn: call.find(_kind(call, arn), arn) for arn in p["ResourceArns"]}


def _kind(call: Call, arn: str) -> str:
    for kind in RESOURCES:
        if is_arn(call, kind, arn):
            return kind
    raise AwsError("ValidationError", f"'{arn}' is not a valid resource ARN")
