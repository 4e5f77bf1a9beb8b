"""Which web ACL protects a resource. A function named after an action handles it.

The errors are those that internal/service/wafv2/web_acl_association.go of hashicorp/aws expects.
"""

from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record


def associate_web_acl(call: Call, p: Record) -> None:
    _require_existing(call, p["WebACLArn"], p["ResourceArn"])
    is_new = call.at_first("unavailable", p["WebACLArn"], call.knobs.provisioning_for)
    require(not is_new, "AWS WAF couldn't retrieve the resource that you requested.", "WAFUnavailableEntityException")
    *_, name, key = p["WebACLArn"].split("/")
    metrics = {"SampledRequestsEnabled": False, "CloudWatchMetricsEnabled": False, "MetricName": name}
    acl = {"ARN": p["WebACLArn"], "Name": name, "Id": key, "DefaultAction": {"Allow": {}}, "VisibilityConfig": metrics}
    call.tables["web-acl-association"][p["ResourceArn"]] = acl


def get_web_acl_for_resource(call: Call, p: Record) -> Record:
    _require_existing(call, p["ResourceArn"])
    found = call.tables["web-acl-association"].get(p["ResourceArn"])
    return {"WebACL": found} if found else {}


def list_resources_for_web_acl(call: Call, p: Record) -> Record:
    """Assumed: every resource is taken to be of the type that is asked for."""
    _require_existing(call, p["WebACLArn"])
    return {
        "ResourceArns": [arn for arn, acl in call.tables["web-acl-association"].items() if acl["ARN"] == p["WebACLArn"]]
    }


def disassociate_web_acl(call: Call, p: Record) -> None:
    _require_existing(call, p["ResourceArn"])
    call.tables["web-acl-association"].pop(p["ResourceArn"], None)


def _require_existing(call: Call, *arns: str) -> None:
    require(call.knobs.missing.isdisjoint(arns), "Your resource doesn't exist.", "WAFNonexistentItemException")
