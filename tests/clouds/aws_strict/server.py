"""Takes a request through authentication, throttling and validation to its handler."""

import pickle
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from botocore import xform_name

from clouds.aws.base import service_model
from clouds.aws_strict import permissions, rest, route53, sts, waf, wire
from clouds.aws_strict.ec2 import interfaces, routing, security_groups, subnets, vpcs
from clouds.aws_strict.ec2 import tags as ec2_tags
from clouds.aws_strict.elb import attributes, balancers, listeners, rules, tags, target_groups, targets, trust_stores
from clouds.aws_strict.errors import INVALID, AwsError, require
from clouds.aws_strict.knobs import Knobs
from clouds.aws_strict.signature import ANONYMOUS, authenticate
from clouds.aws_strict.store import Call, Record, State, Tables, digest
from clouds.kit import Request, Response

SERVICES = {"2015-12-01": "elbv2", "2016-11-15": "ec2", "2011-06-15": "sts"}
HANDLERS = {
    "elbv2": [attributes, balancers, listeners, rules, tags, target_groups, targets, trust_stores],
    "ec2": [ec2_tags, interfaces, routing, security_groups, subnets, vpcs],
    "sts": [sts],
    "route53": [route53],
    "lambda": [permissions],
    "wafv2": [waf],
}
GLOBAL_REGIONS = ("us-east-1", "cn-northwest-1", "us-gov-west-1")
THROTTLED = {
    "ec2": ("RequestLimitExceeded", 503),
    "lambda": ("TooManyRequestsException", 429),
    "wafv2": ("ThrottlingException", 400),
}
KINDS = (
    *("vpc", "subnet", "security-group", "internet-gateway", "route-table"),
    *("load-balancer", "target-group", "listener", "rule", "trust-store", "permission", "web-acl-association"),
)


class StandIn(Knobs):
    state: State

    def __init__(self) -> None:
        super().__init__()
        self.state = State()
        self._served = 0

    def snapshot(self) -> bytes:
        return pickle.dumps(self.state)

    def restore(self, snapshot: bytes) -> None:
        self.state = pickle.loads(snapshot)

    def objects(self) -> list[str]:
        return [name for tables in self.state.regions.values() for name in _objects(tables)]

    def parts(self) -> list[str]:
        return [
            f"group-rule {key}"
            for tables in self.state.regions.values()
            for key, rule in tables["security-group-rule"].items()
            if tables["security-group"][rule["GroupId"]]["GroupName"] != "default"
        ]

    def handle(self, request: Request) -> Response:
        self._served += 1
        request_id = str(uuid.UUID(digest(self._served)[:32]))
        service = rest.service_of(request)
        return self._handle_rest(service, request, request_id) if service else self._handle_query(request, request_id)

    def _handle_rest(self, service: str, request: Request, request_id: str) -> Response:
        try:
            action, in_path = rest.route(service, request)
            operation, handler = _look_up(service, action)
            caller = authenticate(self, self.state, service, request)
            require(
                service != "route53" or caller.region in GLOBAL_REGIONS,
                "Credential should be scoped to a valid region.",
                "SignatureDoesNotMatch",
            )
            self._throttle(service)
            result = _run(Call(self, self.state, caller), operation, handler, rest.read(operation, request, in_path))
        except AwsError as error:
            return rest.write_error(service, error, request_id)
        return rest.write(operation, result, request_id)

    def _handle_query(self, request: Request, request_id: str) -> Response:
        headers = {"Content-Type": "text/xml", "x-amzn-RequestId": request_id}
        is_form = request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
        form = {**request.query, **(request.form if is_form else {})}
        service, action = SERVICES.get(form.pop("Version", ""), ""), form.pop("Action", "")
        try:
            operation, handler = _look_up(service, action)
            is_open = action == "AssumeRoleWithWebIdentity"
            caller = ANONYMOUS if is_open else authenticate(self, self.state, service, request)
            self._throttle(service)
            if action in self.unavailable:
                self.unavailable.remove(action)
                code = "Unavailable" if service == "ec2" else "ServiceUnavailable"
                raise AwsError(code, "The service is unavailable. Please try again shortly.", 503)
            result = _run(Call(self, self.state, caller), operation, handler, wire.read(operation, form))
        except AwsError as error:
            if service == "ec2" and error.code == INVALID:
                error.code = "InvalidParameterValue"
            return Response(error.status, wire.write_error(service, error, request_id), headers)
        return Response(200, wire.write(operation, result, request_id), headers)

    def _throttle(self, service: str) -> None:
        if self.throttle_next:
            self.throttle_next -= 1
        elif not (self.limited and self.throttle_every and self._served % self.throttle_every == 0):
            return
        code, status = THROTTLED.get(service, ("Throttling", 400))
        raise AwsError(code, "Rate exceeded", status)


Handler = Callable[[Call, Record], Record | None]


def _look_up(service: str, action: str) -> tuple[Any, Handler]:
    known = service and action in service_model(service).operation_names
    require(known, f"The action '{action}' is not valid for this web service and version", "InvalidAction")
    for module in HANDLERS[service]:
        if handler := getattr(module, xform_name(action), None):
            return service_model(service).operation_model(action), handler
    raise AwsError("InvalidAction", f"AWS has the action {action}, but this fake does not")


def _run(call: Call, operation: Any, handler: Handler, parameters: Record) -> Record:
    service = operation.service_model.service_name
    if parameters.get("DryRun"):
        raise AwsError("DryRunOperation", "Request would have succeeded, but DryRun flag is set.", 412)
    if service in ("ec2", "elbv2"):
        vpcs.ensure_default_vpc(call)
    before = None if operation.name.startswith(("Describe", "Get", "List")) else pickle.dumps(call.tables)
    place = call.account, call.region
    if not before and _is_stale(call, parameters):
        call.tables = pickle.loads(call.state.before_write[place])
    try:
        result = handler(call, parameters) or {}
    except AwsError as error:
        # A refused request changes nothing, however far its handler got.
        if before:
            call.state.regions[place] = pickle.loads(before)
        # Operations share checks, but each may use only the codes that the model gives it.
        if service == "elbv2" and error.code not in {shape.error_code for shape in operation.error_shapes}:
            error.code = INVALID
        raise
    if before and (call.knobs.stale_for or call.knobs.listings_stale_for):
        call.state.before_write[place] = before
        call.delay("stale", call.region, call.knobs.stale_for)
        call.delay("stale listing", call.region, call.knobs.listings_stale_for)
    return result


def _is_stale(call: Call, parameters: Record) -> bool:
    is_listing = not any(name.endswith(("Arns", "Ids")) for name in parameters)
    return call.still("stale", call.region) or is_listing and call.still("stale listing", call.region)


def _objects(tables: Tables) -> Iterator[str]:
    yield from route53.objects(tables["record"])
    for kind in KINDS:
        for key, record in tables[kind].items():
            if not record.get("IsDefault") and record.get("GroupName") != "default":
                yield f"{kind} {key}"
            for target, registration in record.get("targets", {}).items():
                if not registration["deregistered"]:
                    yield f"target {key},{target}"
            yield from (f"listener-certificate {key}_{arn}" for arn in record.get("extra_certificates", []))
            yield from (f"revocation {key},{number}" for number in record.get("revocations", {}))
            for route in (each for each in record.get("Routes", []) if each["Origin"] == "CreateRoute"):
                yield f"route {key},{next(route[name] for name in routing.DESTINATIONS if name in route)}"
            for association in (each for each in record.get("Associations", []) if not each["Main"]):
                yield f"route-table-association {association.get('SubnetId') or association['GatewayId']}"
