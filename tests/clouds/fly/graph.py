"""The GraphQL endpoint, which answers 200 whatever goes wrong."""

import pathlib
import re

import graphql

from clouds.fly import addresses, apps, shapes
from clouds.fly import graph_nodes as nodes
from clouds.fly.account import Account, Refusal
from clouds.fly.state import App, Certificate, Json
from clouds.kit import Request, Response, reply

SCHEMA = graphql.build_schema(pathlib.Path(__file__).with_name("schema.graphql").read_text())
HOSTNAME = re.compile(r"(\*\.)?([a-z0-9-]+\.)+[a-z0-9-]+", re.IGNORECASE)


def answer(fly: Account, request: Request) -> Response:
    try:
        if not request.headers.get("content-type", "").startswith("application/json"):
            raise Refusal(400, "No query string was present")
        sent = shapes.body(request, {"query": str, "variables": dict, "operationName": str})
    except Refusal as refusal:
        return reply(400, {"errors": [{"message": str(refusal)}]})
    result = graphql.graphql_sync(
        SCHEMA,
        sent.get("query", ""),
        Root(fly),
        variable_values=sent.get("variables"),
        operation_name=sent.get("operationName") or None,
    )
    body: Json = {} if result.data is None else {"data": result.data}
    if result.errors:
        body["errors"] = [_shown(error) for error in result.errors]
    return reply(200, body)


def _shown(error: graphql.GraphQLError) -> Json:
    if isinstance(error.original_error, Refusal):
        code = "NOT_FOUND" if error.original_error.status == 404 else "UNPROCESSABLE"
        return {**error.formatted, "extensions": {"code": code}}
    return dict(error.formatted)


class Root:
    """The fields of `Queries` and `Mutations`, under their GraphQL names."""

    def __init__(self, fly: Account) -> None:
        self.fly = fly

    def _app(self, name: str | None) -> App:
        try:
            return apps.find(self.fly, name or "")
        except Refusal as refusal:
            raise Refusal(404, f'Could not find App "{name}"') from refusal

    def _organizations(self) -> list[Json]:
        return [nodes.organization(self.fly, slug) for slug in self.fly.organizations]

    def app(self, _: object, name: str | None = None) -> Json:
        return nodes.app(self.fly, self._app(name))

    def organization(self, _: object, id: str | None = None, slug: str | None = None) -> Json:
        return nodes.found(self._organizations(), "id" if id else "slug", id or slug, "")

    def organizations(self, info: object, first: int | None = None, after: str | None = None) -> Json:
        return nodes.connection(self.fly, self._organizations())(info, first, after)

    def ipAddress(self, _: object, id: str) -> Json:
        held = [
            {**nodes.address(self.fly, address), "app": app.name}
            for app in self.fly.state.apps.values()
            for address in app.addresses.values()
        ]
        return nodes.found(held, "id", id, "IPAssignment")

    def certificate(self, _: object, id: str) -> Json:
        owners = self.fly.state.apps.values()
        held = [nodes.certificate(app, each) for app in owners for each in app.certificates.values()]
        return nodes.found(held, "id", id, "AppCertificate")

    def createApp(self, _: object, input: Json) -> Json:
        slug = nodes.found(self._organizations(), "id", input["organizationId"], "Organization")["slug"]
        return {"app": nodes.app(self.fly, apps.create(self.fly, input.get("name"), slug, input.get("network")))}

    def deleteApp(self, _: object, appId: str) -> Json:
        app = self.fly.state.apps.pop(self._app(appId).name)
        return {"organization": nodes.organization(self.fly, app.organization)}

    def allocateIpAddress(self, _: object, input: Json) -> Json:
        app = self._app(input["appId"])
        address = addresses.allocate(
            self.fly, app, input["type"], *map(input.get, ["region", "serviceName", "network"])
        )
        dedicated = app.addresses.get(address)
        return {"app": nodes.app(self.fly, app), "ipAddress": dedicated and nodes.address(self.fly, dedicated)}

    def releaseIpAddress(self, info: object, input: Json) -> Json:
        if input.get("ipAddressId"):
            held = self.ipAddress(info, input["ipAddressId"])
            input = {"appId": input.get("appId") or held["app"], "ip": held["address"]}
        app = self._app(input.get("appId"))
        addresses.release(app, input.get("ip") or "")
        return {"app": nodes.app(self.fly, app)}

    def addCertificate(self, _: object, appId: str, hostname: str) -> Json:
        app = self._app(appId)
        if not HOSTNAME.fullmatch(hostname):
            raise Refusal(422, "Validation failed: Hostname is invalid")
        if hostname in app.certificates:
            raise Refusal(422, "Hostname already exists on app")
        added = Certificate(f"ExampleCertId{self.fly.state.next('certificate'):017}", hostname)
        app.certificates[hostname] = added
        return {"app": nodes.app(self.fly, app), "certificate": nodes.certificate(app, added)}

    def deleteCertificate(self, _: object, appId: str, hostname: str) -> Json:
        app = self._app(appId)
        deleted = app.certificates.pop(hostname, None)
        if not deleted:
            raise Refusal(404, "Could not find AppCertificate")
        return {"app": nodes.app(self.fly, app), "certificate": nodes.certificate(app, deleted)}
