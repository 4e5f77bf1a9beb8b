"""Passes each request to moto's WSGI application."""

import os
from collections.abc import Iterator
from typing import Any, NoReturn, Self

from clouds.aws.base import AwsCloud
from clouds.kit import Request, Response


class StandIn(AwsCloud):
    origin = "emulator"

    def __enter__(self) -> Self:
        # Imported here because aws_strict shares this package and should not wait for moto.
        os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"
        from moto.core.base_backend import BackendDict
        from moto.core.model_instances import reset_model_data
        from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
        from werkzeug.test import Client

        def create_app(service: Any) -> Any:
            app = create_backend_app(service)
            app.debug = False  # so that a crash is answered with a 500, as moto's own server does
            return app

        BackendDict.reset()
        reset_model_data()
        self._moto = Client(DomainDispatcherApplication(create_app), use_cookies=False)
        return super().__enter__()

    def handle(self, request: Request) -> Response:
        answer = self._moto.open(request.target, method=request.method, headers=request.headers, data=request.body)
        headers = {name: value for name, value in answer.headers if name.lower() != "content-length"}
        return Response(answer.status_code, answer.get_data(), headers)

    def snapshot(self) -> NoReturn:
        raise NotImplementedError("moto has no snapshots: use the aws_strict stand-in")

    def objects(self) -> list[str]:
        from moto.ec2.models import ec2_backends
        from moto.elbv2.models import elbv2_backends

        found = [name for backend in _in_use(ec2_backends) for name in _networks(backend)]
        return found + [name for backend in _in_use(elbv2_backends) for name in _load_balancing(backend)]


def _in_use(backends: Any) -> list[Any]:
    return [backend for regions in backends.values() for backend in regions.values()]


def _networks(ec2: Any) -> Iterator[str]:
    yield from (f"vpc {vpc.id}" for vpc in ec2.vpcs.values() if not vpc.is_default)
    yield from (f"subnet {subnet.id}" for subnet in ec2.describe_subnets() if not subnet.default_for_az)
    yield from (f"security-group {group.id}" for group in ec2.describe_security_groups() if group.name != "default")
    yield from (f"internet-gateway {key}" for key in ec2.internet_gateways)
    yield from (f"route-table {key}" for key, table in ec2.route_tables.items() if not table.main_association_id)


def _load_balancing(elb: Any) -> Iterator[str]:
    for group in elb.target_groups.values():
        yield f"target-group {group.arn}"
        yield from (f"target {group.arn},{target['Id']},{target['Port']}" for target in group.targets.values())
    for balancer in elb.load_balancers.values():
        yield f"load-balancer {balancer.arn}"
        for listener in balancer.listeners.values():
            yield f"listener {listener.arn}"
            yield from (f"rule {arn}" for arn in listener._non_default_rules)
            certificates = set(listener.certificates) - {listener.certificate}
            yield from (f"listener-certificate {listener.arn}_{arn}" for arn in sorted(certificates))
