"""A machine's `config`: its shape, what Fly refuses, and the form in which it comes back."""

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
    **dict.fromkeys(["image", "schedule", "size"], str),
    **dict.fromkeys(["auto_destroy", "disable_machine_autostart"], bool),
    **dict.fromkeys(["env", "metadata"], {str: str}),
    **dict.fromkeys(["cache_drive", "dns", "rootfs"], dict),
    **dict.fromkeys(["containers", "files", "processes", "statics"], [dict]),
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
KEPT_WHEN_EMPTY = {"autostart", "autostop", "min_machines_running", "port", "start_port", "end_port"}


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
    _require(len(config.get("mounts", [])) <= 1, "mounts", "only 1 volume is supported")
    for mount in config.get("mounts", []):
        _require("volume" in mount and mount.get("path", "").startswith("/"), "mounts", "need a volume and a full path")
    for service in config.get("services", []):
        _check_service(service)
        service.setdefault("force_instance_key", None)
        if service.get("autostop") in ("off", "stop"):
            service["autostop"] = service["autostop"] == "stop"
    return config


def _without_empty(value: Any, shape: Any) -> Any:
    if isinstance(shape, list):
        return [_without_empty(item, shape[0]) for item in value]
    if not isinstance(shape, dict):
        return value
    if str in shape:
        return {key: "" if item is None else item for key, item in value.items()}
    fields = {key: _without_empty(item, shape[key]) for key, item in value.items()}
    return {key: item for key, item in fields.items() if item or key in KEPT_WHEN_EMPTY}


def _require(holds: bool, field: str, rule: str) -> None:
    if not holds:
        raise Refusal(400, f"invalid_argument: invalid config.{field}, {rule}")


def _check_guest(guest: Json) -> None:
    _require(guest.get("cpu_kind") in ("shared", "performance"), "guest.cpu_kind", "must be shared or performance")
    _require(guest.get("cpus", 0) >= 1, "guest.cpus", "must be at least 1")
    memory = guest.get("memory_mb", 0)
    _require(memory > 0 and memory % 256 == 0, "guest.memory_mb", "must be in 256 MiB increments")


def _check_service(service: Json) -> None:
    _require(service.get("protocol") in ("tcp", "udp"), "services.protocol", "must be tcp or udp")
    _require(1 <= service.get("internal_port", 0) <= 65535, "services.internal_port", "must be from 1 to 65535")
    for port in service.get("ports", []):
        names = [name for name in ("port", "start_port", "end_port") if name in port]
        numbers = [port[name] for name in names]
        _require(names in (["port"], ["start_port", "end_port"]), "services.ports", "need one port or one range")
        _require(1 <= numbers[0] <= numbers[-1] <= 65535, "services.ports", "must run upwards, from 1 to 65535")
