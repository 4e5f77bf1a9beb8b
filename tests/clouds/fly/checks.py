"""The results of a machine's health checks."""

from clouds.fly.account import Account
from clouds.fly.state import NOW, Json, Machine


def _names(config: Json) -> list[str]:
    # superfly/docs, reference/machines/_list_resp.erb, shows how a service's check is named.
    in_services = [
        (check.get("type"), check.get("port", service["internal_port"]))
        for service in config.get("services", [])
        for check in service.get("checks", [])
    ]
    numbered = [f"servicecheck-{number:02}-{kind}-{port}" for number, (kind, port) in enumerate(in_services)]
    return [*config.get("checks", {}), *numbered]


def results(fly: Account, machine: Machine) -> list[Json]:
    names = _names(machine.config)
    # flyctl, internal/machine/leasable_machine.go: a machine that was just launched has no results.
    if machine.unchecked_for or not names:
        return []
    if machine.state != "started":
        status, output = "warning", "the machine hasn't started"
    elif machine.config["image"] in fly.unhealthy_images:
        status, output = "critical", fly.unhealthy_images[machine.config["image"]]
    else:
        status, output = "passing", "Success"
    shown = [{"name": name, "status": status, "output": output, "updated_at": NOW} for name in names]
    # fly-go, RemoveCompatChecks: Fly adds made-up checks for old clients. Their status is assumed.
    return [*shown, {"name": "bg_deployments_compat-00", "status": "warning", "output": "", "updated_at": NOW}]
