"""The servers' configuration: SQLite, and no message queue, agent or hypervisor."""

import configparser
from pathlib import Path

from clouds.openstack import accounts

Sections = dict[str, dict[str, str]]


def environment(venv: Path, folder: Path) -> dict[str, str]:
    """Nothing is inherited, so no proxy or real account reaches the servers."""
    return {
        "PATH": f"{venv}/bin:/usr/bin:/bin",
        "HOME": str(folder),
        "OS_KEYSTONE_CONFIG_DIR": str(folder),
        "OS_NEUTRON_CONFIG_DIR": str(folder),
        "OS_NEUTRON_CONFIG_FILES": "neutron.conf",
        "OS_NOVA_CONFIG_DIR": str(folder),
    }


def write(venv: Path, folder: Path, *, public_url: str, identity_url: str, network_url: str) -> None:
    """The services call each other directly, because the stand-in at `public_url` takes one request at a time."""
    login = {
        "auth_type": "password",
        "auth_url": identity_url,
        "username": "admin",
        "password": accounts.ADMIN_PASSWORD,
        "project_name": "admin",
        "user_domain_id": "default",
        "project_domain_id": "default",
    }
    alone = {"transport_url": "fake:/", "state_path": str(folder)}
    behind_keystone: Sections = {
        "oslo_concurrency": {"lock_path": f"{folder}/lock"},
        "keystone_authtoken": {"www_authenticate_uri": f"{public_url}/identity/v3", "interface": "internal", **login},
    }
    files: dict[str, Sections] = {
        "keystone": {
            "fernet_tokens": {"key_repository": f"{folder}/fernet"},
            "fernet_receipts": {"key_repository": f"{folder}/fernet"},
            "credential": {"key_repository": f"{folder}/credential-keys"},
            "identity": {"password_hash_rounds": "4"},
        },
        "neutron": {
            "DEFAULT": {
                **alone,
                "core_plugin": "ml2",
                "api_paste_config": f"{venv}/etc/neutron/api-paste.ini",
                "rpc_workers": "0",
                "notify_nova_on_port_status_changes": "false",
                "notify_nova_on_port_data_changes": "false",
            },
            "ml2": {"type_drivers": "local", "tenant_network_types": "local"},
            **behind_keystone,
        },
        "nova": {
            "DEFAULT": {**alone, "my_ip": "127.0.0.1"},
            "api_database": {"connection": f"sqlite:///{folder}/nova_api.db"},
            "neutron": {**login, "endpoint_override": network_url},
            "placement": login,
            **behind_keystone,
        },
    }
    for name, sections in files.items():
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_dict({**sections, "database": {"connection": f"sqlite:///{folder}/{name}.db"}})
        with (folder / f"{name}.conf").open("w") as file:
            parser.write(file)
    (folder / "api-paste.ini").write_bytes((venv / "etc/nova/api-paste.ini").read_bytes())
