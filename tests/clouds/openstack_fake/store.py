"""One region's groups and rules, as Neutron keeps them. Nova is a view of the same."""

from clouds.openstack_fake import rules
from clouds.openstack_fake.errors import NeutronError
from clouds.openstack_fake.state import PROJECT_ID, Json, Knobs, State

_MOMENT = "2026-01-01T00:00:00Z"
_COMMON = {"project_id": PROJECT_ID, "tenant_id": PROJECT_ID, "created_at": _MOMENT, "updated_at": _MOMENT}


class Store:
    def __init__(self, state: State, region: str, knobs: Knobs) -> None:
        self._state = state
        self._region = state.regions[region]
        self.knobs = knobs

    def groups(self) -> list[Json]:
        return [group for _, group in sorted(self._region.groups.items())]

    def rules(self, group_id: str | None = None) -> list[Json]:
        return [rule for _, rule in sorted(self._region.rules.items()) if group_id in (None, rule["security_group_id"])]

    def group(self, group_id: object) -> Json:
        if str(group_id) not in self._region.groups:
            raise NeutronError(404, "SecurityGroupNotFound", f"Security group {group_id} does not exist")
        return self._region.groups[str(group_id)]

    def rule(self, rule_id: str) -> Json:
        if rule_id not in self._region.rules:
            raise NeutronError(404, "SecurityGroupRuleNotFound", f"Security group rule {rule_id} does not exist")
        return self._region.rules[rule_id]

    def add_group(self, fields: Json) -> Json:
        if self._region.groups:
            _refuse_default_name(fields)
        _check_quota("security_group", len(self._region.groups), self.knobs.max_groups)
        blank = {"name": "", "description": "", "stateful": True, "shared": False, "tags": [], "revision_number": 1}
        group: Json = {"id": self._state.next_id(), **blank, **fields, **_COMMON}
        self._region.groups[group["id"]] = group
        for ethertype in ("IPv4", "IPv6"):
            egress = {"security_group_id": group["id"], "direction": "egress", "ethertype": ethertype}
            self._insert(rules.normalise(egress), description=None)
        return group

    def update_group(self, group_id: str, fields: Json) -> Json:
        group = self.group(group_id)
        _refuse_default_name(fields)
        if group["name"] == "default" and "name" in fields:
            raise NeutronError(409, "SecurityGroupCannotUpdateDefault", "Updating default security group not allowed.")
        if group | fields != group:
            group.update(fields, revision_number=group["revision_number"] + 1)
        return group

    def delete_group(self, group_id: str) -> None:
        if self.group(group_id)["name"] == "default":
            message = "Insufficient rights for removing default security group."
            raise NeutronError(409, "SecurityGroupCannotRemoveDefault", message)
        refused = self._region.refused_deletes.get(group_id, 0)
        if refused < self.knobs.groups_in_use.get(group_id, 0):
            self._region.refused_deletes[group_id] = refused + 1
            raise NeutronError(409, "SecurityGroupInUse", f"Security Group {group_id} in use.")
        for rule in self.rules():
            if group_id in (rule["security_group_id"], rule["remote_group_id"]):
                self.delete_rule(rule["id"])
        del self._region.groups[group_id]

    def add_rule(self, wanted: Json) -> Json:
        rule = rules.normalise(wanted)
        group = self.group(rule["security_group_id"])
        if "" in (rule["remote_group_id"], rule["remote_address_group_id"]):  # the real server trips over these
            raise NeutronError(500, "HTTPInternalServerError", "Request Failed: internal server error.")
        if rule["remote_group_id"]:
            self.group(rule["remote_group_id"])
        if (address_group := rule["remote_address_group_id"]) not in (None, *self.knobs.address_groups):
            raise NeutronError(404, "AddressGroupNotFound", f"Address group {address_group} could not be found.")
        _check_quota("security_group_rule", len(self._region.rules), self.knobs.max_rules)
        for other in self.rules(group["id"]):
            if rules.identity(other) == rules.identity(rule):
                message = f"Security group rule already exists. Rule id is {other['id']}."
                raise NeutronError(409, "SecurityGroupRuleExists", message)
        group["revision_number"] += 1
        return self._insert(rule, wanted.get("description", ""))

    def delete_rule(self, rule_id: str) -> None:
        self.group(self.rule(rule_id)["security_group_id"])["revision_number"] += 1
        del self._region.rules[rule_id]

    def _insert(self, rule: Json, description: str | None) -> Json:
        in_default = self.group(rule["security_group_id"])["name"] == "default"
        details = {"belongs_to_default_sg": in_default, "description": description, "revision_number": 0}
        stored: Json = {"id": self._state.next_id(), **rule, **details, **_COMMON}
        self._region.rules[stored["id"]] = stored
        return stored


def _refuse_default_name(fields: Json) -> None:
    if fields.get("name", "").lower() == "default":
        raise NeutronError(409, "SecurityGroupDefaultAlreadyExists", "Default security group already exists.")


def _check_quota(resource: str, used: int, limit: int) -> None:
    if used >= limit:
        raise NeutronError(409, "OverQuota", f"Quota exceeded for resources: ['{resource}'].")
