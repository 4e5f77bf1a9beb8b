"""Compute's operations: a write is tried when it arrives, and done some requests later."""

import copy
import http
import re
from collections.abc import Callable

from clouds.google.errors import LateRefusal, Refusal, invalid, not_found
from clouds.google.links import LINK
from clouds.google.model import Google, Json, Operation, State, Write, moment, numeric_id, uuid_of

_UNWATCHED_REQUESTS = 100
_CODES = {
    "notFound": "RESOURCE_NOT_FOUND",
    "alreadyExists": "RESOURCE_ALREADY_EXISTS",
    "conditionNotMet": "CONDITION_NOT_MET",
    "resourceNotReady": "RESOURCE_NOT_READY",
    "resourceInUseByAnotherResource": "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE",
    "invalid": "INVALID_FIELD_VALUE",
}
_FAILURE_STATUS = {"QUOTA_EXCEEDED": 403, "RESOURCE_ALREADY_EXISTS": 409, "RESOURCE_NOT_FOUND": 404}


def unfinished(cloud: Google) -> list[Operation]:
    return [operation for operation in cloud.state.operations.values() if operation.shown["status"] != "DONE"]


def advance(cloud: Google, path: str) -> None:
    """Counts a request for `path`, and finishes the operations whose time has come."""
    cloud.state.compute_requests += 1
    for operation in unfinished(cloud):
        if LINK + path == operation.shown["selfLink"] or f"{path}/".startswith(f"{operation.path}/"):
            operation.polls_left -= 1
            operation.shown.update(status="RUNNING", startTime=moment(operation.serial))
        if operation.polls_left < 0 or cloud.state.compute_requests >= operation.deadline:
            finish(cloud, operation)


def repeated(cloud: Google, path: str, query: dict[str, str]) -> Json | None:
    """The operation that an earlier request with this `requestId` started."""
    if (given := query.get("requestId")) is None:
        return None
    if not re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", given.lower()) or not given.strip("0-"):
        raise invalid("requestId", given, "Must be a valid UUID that is not zero.")
    name = cloud.state.request_ids.get((path.split("/")[1], given))
    return cloud.state.operations[name].shown if name else None


def start(write: Write, verb: str, action: Callable[[Write], None], passing_status: str | None, user: str) -> Json:
    cloud, path = write.cloud, write.path
    trial = _copied(write)
    try:
        action(trial)
    except Refusal as refusal:
        is_late_conflict = cloud.late_conflicts and refusal.reason == "resourceInUseByAnotherResource"
        if not isinstance(refusal, LateRefusal) and not is_late_conflict:
            raise
    scope, collection, _ = path.rsplit("/", 2)
    name = f"operation-{1782864000000 + write.serial}-{uuid_of(write.serial)[:18]}"
    shown = {
        "kind": "compute#operation",
        "id": numeric_id(name),
        "name": name,
        scope.split("/")[2].removesuffix("s"): LINK + scope,
        "operationType": verb,
        "targetLink": LINK + path,
        "targetId": cloud.state.resources.get(path, {}).get("id", numeric_id((write.serial, path))),
        "status": "PENDING",
        "user": user,
        "progress": 0,
        "insertTime": write.now,
        "selfLink": f"{LINK}{scope}/operations/{name}",
    }
    passing = _unprovisioned(trial.state.resources.get(path, {})) if verb == "insert" else {}
    if passing_status and (passing or verb != "insert"):
        passing["status"] = passing_status
    cloud.state.operations[name] = Operation(
        shown,
        action,
        path,
        write.body,
        write.query,
        write.serial,
        passing,
        failure=cloud.failures.pop(f"{collection}.{verb}", None),
        polls_left=cloud.operation_polls,
        waits_left=cloud.early_waits,
        deadline=cloud.state.compute_requests + cloud.operation_polls + _UNWATCHED_REQUESTS,
    )
    if request_id := write.query.get("requestId"):
        shown["clientOperationId"] = request_id
        cloud.state.request_ids[write.project, request_id] = name
    # Observed: the labels of disks and addresses are set before the answer.
    if verb == "setLabels" and collection != "instances":
        finish(cloud, cloud.state.operations[name])
    return shown


def _copied(write: Write) -> Write:
    """The same write on a copy of the state, so that one that fails half way leaves nothing behind."""
    state = State(resources=copy.deepcopy(write.state.resources), public_addresses=write.state.public_addresses)
    return Write(write.cloud, state, write.path, copy.deepcopy(write.body), write.query, write.serial)


def _unprovisioned(resource: Json) -> Json:
    resource.pop("address", None)
    for interface in resource.get("networkInterfaces", []):
        del interface["networkIP"]
        for config in interface.get("accessConfigs", []):
            config.pop("natIP", None)
    return resource


def finish(cloud: Google, operation: Operation) -> None:
    """Finishes it, after those that came earlier for the same target."""
    for other in unfinished(cloud):
        if other.path == operation.path and other.serial <= operation.serial:
            _run(cloud, other)


def _run(cloud: Google, operation: Operation) -> None:
    write = _copied(Write(cloud, cloud.state, operation.path, operation.body, operation.query, operation.serial))
    try:
        if code := operation.failure:
            raise LateRefusal(_FAILURE_STATUS.get(code, 503), code, f"The operation on '{write.path}' failed: {code}.")
        if operation.shown["operationType"] != "insert" and write.path not in write.state.resources:
            raise not_found(write.path)
        operation.action(write)
        cloud.state.resources, cloud.state.public_addresses = write.state.resources, write.state.public_addresses
    except Refusal as refusal:
        operation.shown.update(
            error={"errors": [{"code": _CODES.get(refusal.reason, refusal.reason), "message": refusal.message}]},
            httpErrorStatusCode=refusal.status,
            httpErrorMessage=http.HTTPStatus(refusal.status).phrase.upper(),
        )
    operation.shown.update(status="DONE", progress=100, startTime=write.now, endTime=write.now)


def get(cloud: Google, path: str) -> Operation:
    operation = cloud.state.operations.get(path.rpartition("/")[2])
    if not operation or operation.shown["selfLink"] != LINK + path:
        raise not_found(path)
    return operation


def wait(cloud: Google, path: str) -> Json:
    operation = get(cloud, path)
    operation.waits_left -= 1
    if operation.waits_left < 0:
        finish(cloud, operation)
    return operation.shown
