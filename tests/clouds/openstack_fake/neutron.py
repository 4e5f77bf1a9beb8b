"""Neutron's routes for groups, rules and tags."""

import urllib.parse
from collections.abc import Collection

from clouds.kit import Request, Response, reply
from clouds.openstack_fake import rules
from clouds.openstack_fake.errors import NeutronError, bad_request, member
from clouds.openstack_fake.keystone import Token
from clouds.openstack_fake.state import PROJECT_ID, Json
from clouds.openstack_fake.store import Store

_GROUP_FIELDS = ("name", "description", "stateful")
_RULE_FIELDS = (*rules.FIELDS, "description")
_OWNERS = ("project_id", "tenant_id")
_LONGEST_TEXT = 255


def versions(base: str) -> Response:
    links = [{"rel": "self", "href": f"{base}/v2.0/"}]
    return reply(200, {"versions": [{"id": "v2.0", "status": "CURRENT", "links": links}]})


def handle(request: Request, route: list[str], store: Store, token: Token, origin: str) -> Response:
    if not token.scoped and (request.method != "GET" or len(route) != 1):
        raise NeutronError(403, "PolicyNotAuthorized", "The token has no project.")
    match request.method, route:
        case "GET", ["security-groups"]:
            groups = [_with_rules(group, store) for group in store.groups() if token.scoped]
            return _page(request, "security_groups", groups, (*_GROUP_FIELDS, "tags"), store, origin)
        case "POST", ["security-groups"]:
            group = store.add_group(_fields(request, "security_group", _GROUP_FIELDS))
            return reply(201, {"security_group": _with_rules(group, store)})
        case "GET", ["security-groups", group_id]:
            return reply(200, {"security_group": _chosen(request, _with_rules(store.group(group_id), store))})
        case "PUT", ["security-groups", group_id]:
            fields = _fields(request, "security_group", _GROUP_FIELDS)
            if fields:
                _check_revision(request, store.group(group_id))
            return reply(200, {"security_group": _with_rules(store.update_group(group_id, fields), store)})
        case "DELETE", ["security-groups", group_id]:
            _check_revision(request, store.group(group_id))
            store.delete_group(group_id)
            return Response(204)
        case _, ["security-groups", group_id, "tags", *tag]:
            return _tags(request, store, group_id, tag)
        case "GET", ["security-group-rules"]:
            found = store.rules() if token.scoped else []
            return _page(request, "security_group_rules", found, _RULE_FIELDS, store, origin)
        case "POST", ["security-group-rules"]:
            fields = _fields(request, "security_group_rule", _RULE_FIELDS, required=("security_group_id", "direction"))
            return reply(201, {"security_group_rule": store.add_rule(fields)})
        case "GET", ["security-group-rules", rule_id]:
            return reply(200, {"security_group_rule": _chosen(request, store.rule(rule_id))})
        case "DELETE", ["security-group-rules", rule_id]:
            store.delete_rule(rule_id)
            return Response(204)
    raise _no_route()


def _no_route() -> NeutronError:
    return NeutronError(404, "HTTPNotFound", "The resource could not be found.")


def _with_rules(group: Json, store: Store) -> Json:
    return group | {"security_group_rules": [rule | {"tags": []} for rule in store.rules(group["id"])]}


def _fields(request: Request, wrapper: str, allowed: Collection[str], required: Collection[str] = ()) -> Json:
    fields = member(request, wrapper)
    if not isinstance(fields, dict):
        raise bad_request(f"Unable to find '{wrapper}' in request body")
    if any(fields.pop(owner, PROJECT_ID) != PROJECT_ID for owner in _OWNERS):
        refused = "Specifying 'project_id' other than the authenticated project in request"
        raise bad_request(f"{refused} is not allowed for the current user.")
    if unknown := sorted(fields.keys() - set(allowed)):
        raise bad_request(f"Unrecognized attribute(s) '{', '.join(unknown)}'")
    for name in required:
        if name not in fields:
            raise bad_request(f"Failed to parse request. Required attribute '{name}' not specified")
    for name in ("name", "description"):
        if fault := _text_fault(fields.get(name, "")):
            raise bad_request(f"Invalid input for {name}. Reason: {fault}.")
    if not isinstance(fields.get("stateful", True), bool):
        raise _invalid_input(f"'{fields['stateful']}' cannot be converted to boolean")
    return fields


def _text_fault(value: object) -> str | None:
    if not isinstance(value, str):
        return f"'{value}' is not a valid string"
    return f"'{value}' exceeds maximum length of {_LONGEST_TEXT}" if len(value) > _LONGEST_TEXT else None


def _invalid_input(fault: str) -> NeutronError:
    return NeutronError(400, "InvalidInput", f"Invalid input for operation: {fault}.")


def _check_revision(request: Request, group: Json) -> None:
    current = str(group["revision_number"])
    wanted = request.headers.get("if-match", current).removeprefix("revision_number=")
    if wanted != current:
        message = f"Constrained to {wanted}, but current revision is {current}"
        raise NeutronError(412, "RevisionNumberConstraintFailed", message)


def _tags(request: Request, store: Store, group_id: str, route: list[str]) -> Response:
    held = store.group(group_id)["tags"]

    def save(tags: object) -> None:
        if not isinstance(tags, list):
            raise _invalid_input("Invalid tags body")
        for tag in tags:
            if fault := _text_fault(tag) or (tags.count(tag) > 1 and f"Duplicate items in the list: '{tag}'"):
                raise _invalid_input(fault)
        store.update_group(group_id, {"tags": sorted(tags)})

    match request.method, route:
        case "GET", []:
            return reply(200, {"tags": held})
        case "PUT", []:
            save(member(request, "tags"))
            return reply(200, {"tags": member(request, "tags")})
        case "PUT", [tag]:
            save(list({*held, tag}))
            return reply(201, None)
        case "GET" | "DELETE", [tag] if tag not in held:
            raise NeutronError(404, "TagNotFound", f"Tag {tag} could not be found.")
        case "GET", [_]:
            return Response(204)
        case "DELETE", [] | [_]:
            save([tag for tag in held if route and tag not in route])
            return Response(204)
    raise _no_route()


def _query(request: Request) -> dict[str, list[str]]:
    return urllib.parse.parse_qs(request.target.partition("?")[2], keep_blank_values=True)


def _chosen(request: Request, item: Json) -> Json:
    return {name: item[name] for name in _query(request).get("fields", item) if name in item}


def _page(
    request: Request, name: str, items: list[Json], filters: Collection[str], store: Store, origin: str
) -> Response:
    query = _query(request)
    marker, backwards = query.pop("marker", [""])[0], query.pop("page_reverse", [""])[0].lower() == "true"
    for key in query.keys() - {"fields", "limit"}:
        if key not in ("id", *_OWNERS, *filters):
            raise bad_request(f"['{key}'] is invalid attribute for filtering")
        items = [item for item in items if _matches(item[key], query[key])]
    asked = request.query.get("limit", "0")
    if not asked.isdecimal():
        raise bad_request(f"Limit must be an integer 0 or greater and not '{asked}'")
    limit = min(filter(None, (int(asked), store.knobs.page_size)), default=None)
    if limit is None:
        return reply(200, {name: [_chosen(request, item) for item in items]})

    if backwards:
        items = [item for item in items if not marker or item["id"] < marker][-limit:]
    else:
        items = [item for item in items if item["id"] > marker][:limit]

    def link(relation: str, edge: list[Json], **more: str) -> Json:
        parameters = {**query, "marker": [item["id"] for item in edge], **more}
        return {"rel": relation, "href": f"{origin}{request.path}?{urllib.parse.urlencode(parameters, doseq=True)}"}

    # A full page has a next one, even if that turns out empty.
    links = [link("next", items[-1:])] if backwards or len(items) == limit else []
    links.append(link("previous", items[:1], page_reverse="True"))
    return reply(200, {name: [_chosen(request, item) for item in items], f"{name}_links": links})


def _matches(value: object, wanted: list[str]) -> bool:
    if isinstance(value, list):
        return set(",".join(wanted).split(",")) <= set(value)
    return str(value).lower() in map(str.lower, wanted) if isinstance(value, bool) else str(value) in wanted
