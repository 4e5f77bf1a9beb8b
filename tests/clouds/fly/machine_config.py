"""A machine's `config`: its shape, what Fly refuses, and the form in which it comes back."""

import re
from typing import Any

from clouds.fly.account import Refusal
from clouds.fly.state import Json

COMMAND = dict.fromkeys(["cmd", "entrypoint", "exec"], [str])
STOP = {"signal": ("SIGHUP", "SIGINT", "SIGQUIT", "SIGKILL", "SIGUSR1", "SIGUSR2", "SIGTERM"), "timeout": str}
GUEST = {
    **dict.fromkeys(["cpu_kind", "gpu_kind", "host_dedication_id", "persist_rootfs"], str),
    **dict.fromkeys(["cpus", "gpus", "memory_mb", "max_memory_mb"], int),
    "kernel_args": [str],
}
CHECK = {
    **dict.fromkeys(["grace_period", "interval", "method", "path", "protocol", "timeout", "tls_server_name"], str),
    "type": ("tcp", "http"),
    "port": int,
    "tls_skip_verify": bool,
    "headers": [{"name": str, "values": [str]}],
}
PORT = {
    **dict.fromkeys(["port", "start_port", "end_port"], int),
    **dict.fromkeys(["http_options", "proxy_proto_options", "tls_options"], dict),
    "handlers": [str],
    "force_https": bool,
}
SERVICE = {
    **dict.fromkeys(["protocol", "force_instance_key", "force_instance_description"], str),
    **dict.fromkeys(["internal_port", "min_machines_running"], int),
    "autostart": bool,
    "autostop": (False, True, "off", "stop", "suspend"),
    "ports": [PORT],
    "checks": [CHECK],
    "concurrency": {"type": str, "hard_limit": int, "soft_limit": int},
}
MOUNT = {
    **dict.fromkeys(["volume", "path", "name"], str),
    **dict.fromkeys(["size_gb", "add_size_gb", "size_gb_limit", "extend_threshold_percent"], int),
    "encrypted": bool,
}
CONFIG = {
    **dict.fromkeys(["image", "size"], str),
    "schedule": ("", "hourly", "daily", "weekly", "monthly"),
    **dict.fromkeys(["auto_destroy", "disable_machine_autostart"], bool),
    **dict.fromkeys(["env", "metadata"], {str: str}),
    **dict.fromkeys(["cache_drive", "dns", "rootfs"], dict),
    **dict.fromkeys(["containers", "processes", "statics"], [dict]),
    "files": [{**dict.fromkeys(["guest_path", "raw_value", "secret_name", "image_config"], str), "mode": int}],
    "init": {**COMMAND, "kernel_args": [str], "swap_size_mb": int, "tty": bool},
    "guest": GUEST,
    "mounts": [MOUNT],
    "services": [SERVICE],
    "checks": {str: {**CHECK, "kind": ("informational", "readiness")}},
    "metrics": {"port": int, "path": str, "https": bool},
    "restart": {"policy": ("", "no", "always", "on-failure", "spot-price"), "max_retries": int, "gpu_bid_price": float},
    "standbys": [str],
    "stop_config": STOP,
}
# Optional in Fly's own types, so that false and 0 survive.
KEPT_WHEN_EMPTY = {"autostart", "autostop", "min_machines_running", "port", "start_port", "end_port", "tls_skip_verify"}
# fly-go, machine_types.go, and flyctl, internal/machine/update.go: the step, least and most megabytes for one CPU.
MEMORY = {"shared": (256, 256, 2048), "performance": (1024, 2048, 8192)}
MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000}


def stored(sent: Json) -> Json:
    """The config as Fly keeps it: with no empty values, and with its own additions."""
    config = {
        "init": {},
        "guest": {"cpu_kind": "shared", "cpus": 1, "memory_mb": 256},
        "restart": {"policy": "on-failure", "max_retries": 10},
        "dns": {},
        **_without_empty(sent, CONFIG),
    }
    _require("image" in config, "image", "is required")
    _check_guest(config["guest"])
    # superfly/docs, machines/api/machines-resource, gives these defaults. That a reply shows them is assumed.
    if "gpu_kind" in config["guest"]:
        config["guest"].setdefault("gpus", 1)
    if config["restart"].get("policy") == "on-failure":
        config["restart"].setdefault("max_retries", 10)
    for file in config.get("files", []):
        _require(file.get("guest_path", "").startswith("/"), "files.guest_path", "must be an absolute path")
        _require(len(file.keys() & {"raw_value", "secret_name", "image_config"}) == 1, "files", "need one source")
    for check in config.get("checks", {}).values():
        _require("port" in check, "checks.port", "is required")
    in_services = [check for service in config.get("services", []) for check in service.get("checks", [])]
    for timed in *config.get("checks", {}).values(), *in_services, config.get("stop_config", {}):
        timed.update(
            {name: _as_go_prints(timed[name]) for name in timed.keys() & {"interval", "timeout", "grace_period"}}
        )
    _require(len(config.get("mounts", [])) <= 1, "mounts", "only 1 volume is supported")
    for mount in config.get("mounts", []):
        _require("volume" in mount and mount.get("path", "").startswith("/"), "mounts", "need a volume and a full path")
    for service in config.get("services", []):
        _check_service(service)
        service.setdefault("force_instance_key", None)
        if service.get("autostop") in ("off", "stop"):
            service["autostop"] = service["autostop"] == "stop"
    return config


def _as_go_prints(duration: str) -> str:
    """fly-go's Duration is parsed and printed again, so "60s" comes back as "1m0s"."""
    part = r"(\d+(?:\.\d+)?)(ms|s|m|h)"
    if not re.fullmatch(f"({part})+", duration):
        raise Refusal(400, f'time: invalid duration "{duration}"')
    total = round(sum(float(number) * MILLISECONDS[unit] for number, unit in re.findall(part, duration)))
    if 0 < total < 1000:
        return f"{total}ms"
    hours, minutes, seconds = total // 3_600_000, total // 60_000 % 60, total % 60_000 / 1000
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if hours or minutes else "") + f"{seconds:g}s"


def _without_empty(value: Any, shape: Any) -> Any:
    if isinstance(shape, list):
        return [_without_empty(item, shape[0]) for item in value]
    if not isinstance(shape, dict):
        return value
    if str in shape:
        return {key: "" if item is None else _without_empty(item, shape[str]) for key, item in value.items()}
    fields = {key: _without_empty(item, shape[key]) for key, item in value.items()}
    return {key: item for key, item in fields.items() if item or key in KEPT_WHEN_EMPTY}


def _require(holds: bool, field: str, rule: str) -> None:
    if not holds:
        raise Refusal(400, f"invalid_argument: invalid config.{field}, {rule}")


def _check_guest(guest: Json) -> None:
    _require(guest.get("cpu_kind") in ("shared", "performance"), "guest.cpu_kind", "must be shared or performance")
    _require(guest.get("cpus", 0) >= 1, "guest.cpus", "must be at least 1")
    memory = guest.get("memory_mb", 0)
    step, least, most = MEMORY[guest["cpu_kind"]]
    _require(memory % step == 0, "guest.memory_mb", f"must be in {step} MiB increments")
    _require(memory >= least * guest["cpus"], "guest.memory_mb", f"minimum required {least * guest['cpus']} MiB")
    _require(memory <= most * guest["cpus"], "guest.memory_mb", f"cannot exceed {most * guest['cpus']} MiB")


def _check_service(service: Json) -> None:
    _require(service.get("protocol") in ("tcp", "udp"), "services.protocol", "must be tcp or udp")
    _require(1 <= service.get("internal_port", 0) <= 65535, "services.internal_port", "must be from 1 to 65535")
    for port in service.get("ports", []):
        names = [name for name in ("port", "start_port", "end_port") if name in port]
        numbers = [port[name] for name in names]
        _require(names in (["port"], ["start_port", "end_port"]), "services.ports", "need one port or one range")
        _require(1 <= numbers[0] <= numbers[-1] <= 65535, "services.ports", "must run upwards, from 1 to 65535")
