"""The life of a project's load balancers."""

import copy
import re
from dataclasses import dataclass

from clouds.stackit import messages, validation
from clouds.stackit.errors import ABORTED, Refusal, require
from clouds.stackit.state import Balancer, Json, Knobs, Project, State

_GROUPS = {"targetSecurityGroup": "backend", "loadBalancerSecurityGroup": "frontend"}
_OUTPUTS = ("status", "errors", "region", "privateAddress", *_GROUPS)
_DEFAULT_IDLE = {"tcp": "300s", "udp": "60s"}


def plans(region: str) -> Json:
    return {
        "validPlans": [
            {
                "planId": plan,
                "name": f"Network-Load-Balancer-{plan[1:]}-{region.upper()}",
                "description": f"Plan {plan}",
                "flavorName": "t1.2",
                "maxConnections": int(plan[1:]) * 1000,
                "region": region,
            }
            for plan in validation.PLANS
        ]
    }


@dataclass
class Balancers:
    state: State
    project: Project
    knobs: Knobs

    def create(self, wanted: Json) -> Json:
        require("version" not in wanted, "version", "must be empty when creating")
        validation.check_balancer(wanted, self.project.credentials)
        if wanted["name"] in self.project.balancers:
            raise Refusal(409, "load balancer already exists")
        if len(self.project.balancers) >= self.knobs.max_balancers:
            raise Refusal(429, "maximum number of load balancing servers reached")
        balancer = Balancer(self.state.next_number(), {"region": self.project.region})
        if self.knobs.exclusive_addresses:
            others = [other.value for other in self.project.balancers.values()]
            balancer.taken_addresses = {other["externalAddress"] for other in others if "externalAddress" in other}
        self.project.balancers[wanted["name"]] = balancer
        return self._write(balancer, wanted)

    def get(self, name: str) -> Json:
        if name in self.project.balancers:
            self._advance(name)
        return self._render(self._find(name))

    def page(self, query: dict[str, str]) -> Json:
        size = query.get("pageSize", str(self.knobs.page_size))
        require(re.fullmatch(r"[1-9][0-9]{0,2}|1000", size), "pageSize", "must be from 1 to 1000")
        for name in list(self.project.balancers):
            self._advance(name)
        balancers = list(self.project.balancers.values())
        page_ids = [f"page-{balancer.number}" for balancer in balancers]
        start = 0
        if page_id := query.get("pageId"):
            if page_id not in page_ids:
                raise Refusal(410, "page_id is expired")
            start = page_ids.index(page_id)
        end = start + int(size)
        shown = [self._render(balancer) for balancer in balancers[start:end]]
        page = messages.listing("loadBalancers", shown, self.knobs.empty_form)
        return page | ({"nextPageId": page_ids[end]} if end < len(balancers) else {})

    def update(self, name: str, wanted: Json) -> Json:
        balancer = self._find_writable(name)
        require("version" in wanted, "version", "must be set when updating")
        if wanted["version"] != balancer.value["version"]:
            raise Refusal(409, f"version {wanted['version']} is not the current version", ABORTED)
        validation.check_balancer(wanted, self.project.credentials)
        before, after = _fixed(balancer.value), _fixed(wanted)
        for member in before:
            require(before[member] == after[member], member, "cannot be changed after creation")
        return self._write(balancer, wanted)

    def replace_pool(self, name: str, pool_name: str, pool: Json) -> Json:
        balancer = self._find_writable(name)
        pools = balancer.value["targetPools"]
        names = [known["name"] for known in pools]
        require(pool_name in names, "targetPoolName", "must name a target pool of this load balancer")
        require(pool.get("name") == pool_name, "name", "a target pool cannot be renamed")
        validation.check_pool(pool, "targetPool")
        pools[names.index(pool_name)] = pool
        self._start_change(balancer)
        rendered: Json = messages.render(pool, messages.POOL, self.knobs.empty_form)
        return rendered

    def delete(self, name: str) -> Json:
        """Succeeds for a missing balancer too: the document declares no 404."""
        balancer = self.project.balancers.get(name)
        if balancer and balancer.value["status"] != "STATUS_TERMINATING":
            balancer.value["status"], balancer.reads_left = "STATUS_TERMINATING", self.knobs.terminating_reads
            if not balancer.reads_left:
                del self.project.balancers[name]
        return {}

    def _find(self, name: str) -> Balancer:
        validation.check_name(name)
        if name not in self.project.balancers:
            raise Refusal(404, "load balancer not found")
        return self.project.balancers[name]

    def _find_writable(self, name: str) -> Balancer:
        balancer = self._find(name)
        if balancer.value["status"] == "STATUS_TERMINATING":
            raise Refusal(409, "the load balancer is being deleted", ABORTED)
        return balancer

    def _write(self, balancer: Balancer, wanted: Json) -> Json:
        """Replaces the whole object: what `wanted` leaves out is erased."""
        inputs = {member: value for member, value in wanted.items() if member not in _OUTPUTS}
        outputs = {member: value for member, value in balancer.value.items() if member in _OUTPUTS}
        balancer.value = {"planId": "p10", "options": {}, **inputs, **outputs}
        if balancer.value["options"].get("ephemeralAddress"):
            balancer.value["externalAddress"] = f"198.51.100.{balancer.number % 254 + 1}"
        for listener in balancer.value["listeners"]:
            protocol = listener["protocol"].removeprefix("PROTOCOL_").lower().replace("_", "-")
            listener["name"] = listener.setdefault("displayName", f"{protocol}-{listener['port']}")
        self._start_change(balancer)
        return self._render(balancer)

    def _start_change(self, balancer: Balancer) -> None:
        errors = balancer.value.get("errors", []) if self.knobs.keeps_errors else []
        balancer.value |= {"version": self.state.next_version(), "status": "STATUS_PENDING", "errors": errors}
        balancer.reads_left = self.knobs.pending_reads

    def _advance(self, name: str) -> None:
        balancer = self.project.balancers[name]
        if balancer.reads_left:
            balancer.reads_left -= 1
        elif balancer.value["status"] == "STATUS_TERMINATING":
            del self.project.balancers[name]
        elif balancer.value["status"] == "STATUS_PENDING":
            self.settle(balancer)

    def settle(self, balancer: Balancer) -> None:
        value = balancer.value
        value["errors"] = _late_errors(value, self.knobs.bad_addresses | balancer.taken_addresses)
        value["status"] = "STATUS_ERROR" if value["errors"] else "STATUS_READY"
        if value["options"].get("privateNetworkOnly"):
            value["privateAddress"] = f"10.0.0.{balancer.number % 254 + 1}"
        for index, (member, side) in enumerate(_GROUPS.items()):
            group_id = f"0000000{index + 1}-0000-4000-8000-{balancer.number:012x}"
            value[member] = {"id": group_id, "name": f"loadbalancer/{value['name']}/{side}"}

    def _render(self, balancer: Balancer) -> Json:
        value = copy.deepcopy(balancer.value)
        if self.knobs.fills_idle_timeouts:
            for listener in value["listeners"]:
                kind = validation.transport(listener)
                listener.setdefault(kind, {}).setdefault("idleTimeout", _DEFAULT_IDLE[kind])
        rendered: Json = messages.render(value, messages.BALANCER, self.knobs.empty_form)
        return rendered


def _fixed(balancer: Json) -> Json:
    """What an update must repeat."""
    options = balancer.get("options", {})
    return {
        "name": balancer["name"],
        "networks": balancer["networks"],
        "options.privateNetworkOnly": options.get("privateNetworkOnly"),
        "externalAddress": None if options.get("ephemeralAddress") else balancer.get("externalAddress"),
        "disableTargetSecurityGroupAssignment": balancer.get("disableTargetSecurityGroupAssignment"),
    }


def _late_errors(balancer: Json, bad_addresses: set[str]) -> list[Json]:
    errors = []
    if inactive := bad_addresses & {target["ip"] for pool in balancer["targetPools"] for target in pool["targets"]}:
        description = f"No active target server(s) with IP(s): {' '.join(sorted(inactive))}"
        errors.append({"type": "TYPE_TARGET_NOT_ACTIVE", "description": description})
    if (address := balancer.get("externalAddress")) in bad_addresses:
        errors.append(
            {"type": "TYPE_FIP_NOT_CONFIGURED", "description": f'Floating IP "{address}" could not be found.'}
        )
    return errors
