"""The policies of Lambda functions. A function named after an action handles it.

The shape of a statement is the one that internal/service/lambda/permission.go of hashicorp/aws reads.
"""

import json
import re

from clouds.aws_strict.errors import AwsError
from clouds.aws_strict.store import Call, Record

CONDITIONS = {
    "SourceArn": ("ArnLike", "AWS:SourceArn"),
    "SourceAccount": ("StringEquals", "AWS:SourceAccount"),
    "PrincipalOrgID": ("StringEquals", "aws:PrincipalOrgID"),
    "EventSourceToken": ("StringEquals", "lambda:EventSourceToken"),
    "FunctionUrlAuthType": ("StringEquals", "lambda:FunctionUrlAuthType"),
    "InvokedViaFunctionUrl": ("Bool", "lambda:InvokedViaFunctionUrl"),
}


def add_permission(call: Call, p: Record) -> Record:
    arn, key = _function(call, p), p["StatementId"]
    if f"{arn}/{key}" in call.tables["permission"]:
        raise AwsError("ResourceConflictException", f"The statement id ({key}) provided already exists.", 409)
    _begin_update(call, arn)
    statement = {
        "Sid": key,
        "Effect": "Allow",
        "Principal": _principal(call, p["Principal"]),
        "Action": p["Action"],
        "Resource": arn,
    }
    for name in p.keys() & CONDITIONS:
        test, subject = CONDITIONS[name]
        statement.setdefault("Condition", {}).setdefault(test, {})[subject] = "true" if p[name] is True else p[name]
    call.add("permission", f"{arn}/{key}", statement)
    return {"Statement": json.dumps(statement, sort_keys=True)}


def get_policy(call: Call, p: Record) -> Record:
    if not (statements := call.visible("permission", Resource=_function(call, p))):
        raise _not_found("The resource you requested does not exist.")
    return {"Policy": json.dumps({"Version": "2012-10-17", "Id": "default", "Statement": statements}, sort_keys=True)}


def remove_permission(call: Call, p: Record) -> None:
    arn, key = _function(call, p), p["StatementId"]
    if not call.where("permission", Resource=arn):
        raise _not_found("No policy is associated with the given resource.")
    _begin_update(call, arn)
    if not call.tables["permission"].pop(f"{arn}/{key}", None):
        raise _not_found(f"Statement {key} is not found in resource policy.")


def _not_found(message: str) -> AwsError:
    return AwsError("ResourceNotFoundException", message, 404)


def _function(call: Call, p: Record) -> str:
    name = p["FunctionName"].rpartition(":function:")[2]
    arn = call.arn("lambda", f"function:{name}" + (f":{p['Qualifier']}" if "Qualifier" in p else ""))
    if name in call.knobs.missing:
        raise _not_found(f"Function not found: {arn}")
    return arn


def _begin_update(call: Call, arn: str) -> None:
    if call.still("updating", arn):
        message = f"The operation cannot be performed at this time. An update is in progress for resource: {arn}"
        raise AwsError("ResourceConflictException", message, 409)
    call.delay("updating", arn, call.knobs.provisioning_for)


def _principal(call: Call, given: str) -> Record | str:
    if re.fullmatch(r"\d{12}", given):
        return {"AWS": f"arn:{call.partition}:iam::{given}:root"}
    return given if given == "*" else {"AWS" if given.startswith("arn:") else "Service": given}
