"""Managed zones: their rules and what the server fills in."""

import re

from clouds.google import records
from clouds.google.errors import dns_invalid, dns_required
from clouds.google.fingerprints import checked_labels
from clouds.google.links import LINK, NAME, last
from clouds.google.model import Google, Json, Zone, moment, numeric_id, put

_PRIVATE_ONLY = ("privateVisibilityConfig", "forwardingConfig", "peeringConfig", "reverseLookupConfig")
_FIELD = "entity.managedZone"
_KEY_SPECS = [
    {"kind": "dns#dnsKeySpec", "keyType": kind, "algorithm": "rsasha256", "keyLength": length}
    for kind, length in (("keySigning", 2048), ("zoneSigning", 1024))
]


def create(cloud: Google, body: Json) -> Zone:
    for key, pattern in (("name", NAME), ("dnsName", records.DOMAIN)):
        if not re.fullmatch(pattern, body.get(key, "")):
            raise dns_invalid(f"{_FIELD}.{key}", body.get(key, ""))
    serial, visibility = cloud.state.next_serial(), body.get("visibility", "public")
    servers = [f"ns-cloud-{'abcde'[serial % 5]}{number}.googledomains.com." for number in range(1, 5)]
    if visibility == "private":
        servers = ["ns-gcp-private.googledomains.com."]
    fixed = {
        "kind": "dns#managedZone",
        "id": numeric_id(serial),
        "name": body["name"],
        "dnsName": body["dnsName"].lower(),
        "visibility": visibility,
        "nameServers": servers,
        "creationTime": moment(serial, "Z"),
    }
    zone = Zone(_configured(cloud, fixed, body), {})
    soa = f"{servers[0]} cloud-dns-hostmaster.google.com. 1 21600 3600 259200 300"
    apex = {"name": fixed["dnsName"], "ttl": 21600}
    records.change(zone, [], [{**apex, "type": "NS", "rrdatas": servers}, {**apex, "type": "SOA", "rrdatas": [soa]}])
    return zone


def replaced(cloud: Google, old: Json, body: Json) -> Json:
    body = {"visibility": "public", **body}
    for key in ("name", "dnsName", "visibility", "id", "creationTime", "nameServers"):
        if key not in body:
            raise dns_required(f"{_FIELD}.{key}")
        if body[key] != old[key]:
            raise dns_invalid(f"{_FIELD}.{key}", body[key])
    return _configured(cloud, old, body)


def _configured(cloud: Google, fixed: Json, body: Json) -> Json:
    if "description" not in body:
        raise dns_required(f"{_FIELD}.description")
    if len(body["description"]) > 1024:
        raise dns_invalid(f"{_FIELD}.description", body["description"])
    zone = {**fixed, "description": body["description"]}
    zone["cloudLoggingConfig"] = {**body.get("cloudLoggingConfig", {}), "kind": "dns#managedZoneCloudLoggingConfig"}
    put(zone, "labels", checked_labels(body))
    for key in (*_PRIVATE_ONLY, "serviceDirectoryConfig"):
        config = {name: value for name, value in body.get(key, {}).items() if value and name != "kind"}
        if config and zone["visibility"] == "public" and key in _PRIVATE_ONLY:
            raise dns_invalid(f"{_FIELD}.{key}", "only a private zone can have this")
        put(zone, key, config and {**config, "kind": f"dns#managedZone{key[0].upper()}{key[1:]}"})
    for network in zone.get("privateVisibilityConfig", {}).get("networks", []):
        url = network.get("networkUrl", "")
        if not url.startswith(f"{LINK}projects/") or last(url) not in cloud.networks:
            raise dns_invalid(f"{_FIELD}.privateVisibilityConfig.networks.networkUrl", url)
        network["kind"] = "dns#managedZonePrivateVisibilityConfigNetwork"
    dnssec = {key: value for key, value in body.get("dnssecConfig", {}).items() if value}
    if dnssec.get("state", "off") != "off" and zone["visibility"] == "private":
        raise dns_invalid(f"{_FIELD}.dnssecConfig.state", dnssec["state"])
    filled = {"kind": "dns#managedZoneDnsSecConfig", "state": "off", "nonExistence": "nsec3"}
    put(zone, "dnssecConfig", dnssec and {**filled, "defaultKeySpecs": _KEY_SPECS, **dnssec})
    return zone
