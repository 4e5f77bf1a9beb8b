"""The Security Token Service. A function named after an action handles it."""

import datetime
import re

from clouds.aws_strict.errors import AwsError, require
from clouds.aws_strict.store import Call, Record, digest, pick


def get_caller_identity(call: Call, _: Record) -> Record:
    service = "sts" if _is_role(call) else "iam"
    arn = f"arn:{call.partition}:{service}::{call.account}:{call.caller.principal}"
    return {"Account": call.account, "UserId": call.caller.user_id, "Arn": arn}


def assume_role(call: Call, p: Record) -> Record:
    if call.knobs.external_ids.get(p["RoleArn"]) not in (None, p.get("ExternalId")):
        raise _denied(p)
    require(
        not _is_role(call) or p.get("DurationSeconds", 0) <= 3600,
        "The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining.",
    )
    return {**_issue(call, p), **pick(p, "SourceIdentity")}


def assume_role_with_web_identity(call: Call, p: Record) -> Record:
    token = p["WebIdentityToken"]
    require("RoleSessionName" in p, "The request must contain the parameter RoleSessionName")
    require(token not in call.knobs.missing, "The web identity token could not be validated", "InvalidIdentityToken")
    return {**_issue(call, p), "SubjectFromWebIdentityToken": "tester", "Audience": "sts.amazonaws.com"}


def _is_role(call: Call) -> bool:
    return call.caller.principal.startswith("assumed-role/")


def _denied(p: Record) -> AwsError:
    return AwsError("AccessDenied", f"Not authorized to perform: sts:AssumeRole on resource: {p['RoleArn']}", 403)


def _issue(call: Call, p: Record) -> Record:
    role = re.fullmatch(r"arn:([a-z-]+):iam::(\d{12}):role/(?:.*/)?([^/]+)", p["RoleArn"])
    if not role or p["RoleArn"] in call.knobs.missing:
        raise _denied(p)
    partition, account, name = role.groups()
    seed = call.new_hex(64, p["RoleArn"], p["RoleSessionName"])
    expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=p.get("DurationSeconds", 3600))
    session: Record = {
        "AccessKeyId": f"ASIA{seed[:16].upper()}",
        "SecretAccessKey": digest(seed, "secret")[:40],
        "SessionToken": f"IQoJ/{digest(seed, 'token')}+{digest(seed)}==",
        "Expiration": expiry.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "account": account,
        "principal": f"assumed-role/{name}/{p['RoleSessionName']}",
        "user_id": f"AROA{digest(p['RoleArn'])[:17].upper()}:{p['RoleSessionName']}",
        "requests_left": call.knobs.session_lasts_for,
    }
    call.state.sessions[session["AccessKeyId"]] = session
    user = {"Arn": f"arn:{partition}:sts::{account}:{session['principal']}", "AssumedRoleId": session["user_id"]}
    return {"Credentials": session, "AssumedRoleUser": user}
