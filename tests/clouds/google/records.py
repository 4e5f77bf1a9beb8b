"""Record sets: their rules, their stored forms, and atomic changes to them."""

import ipaddress
import re

from clouds.google.errors import Refusal, dns_exists, dns_invalid, dns_not_found, dns_required
from clouds.google.model import Json, Zone, put

DOMAIN = r"(?:[A-Za-z0-9_-]{1,63}\.)+"
_STRING = r'"(?:[^"\\]|\\.)*"|[^\s"]+'
_FORMS = {
    **dict.fromkeys(("CNAME", "NS", "PTR", "ALIAS"), DOMAIN),
    **dict.fromkeys(("TXT", "SPF"), rf"(?:{_STRING})(?:\s+(?:{_STRING}))*"),
    **dict.fromkeys(("DNSKEY", "HTTPS", "IPSECKEY", "NAPTR", "SSHFP", "SVCB", "TLSA"), r"\d+ .+"),
    "MX": rf"\d+ (?:{DOMAIN}|\.)",
    "SRV": rf"\d+ \d+ \d+ (?:{DOMAIN}|\.)",
    "CAA": r"\d+ \w+ .+",
    "DS": r"\d+ \d+ \d+ [0-9A-Fa-f]+",
    "SOA": rf"{DOMAIN} {DOMAIN}(?: \d+){{5}}",
}


def defaults(zone: Zone) -> list[tuple[str, str]]:
    """The sets that a zone is born with."""
    return [(zone.shown["dnsName"], "NS"), (zone.shown["dnsName"], "SOA")]


def _datum(field: str, kind: str, text: str) -> str:
    if kind in ("A", "AAAA"):
        try:
            return str(ipaddress.IPv4Address(text) if kind == "A" else ipaddress.IPv6Address(text))
        except ValueError as error:
            raise dns_invalid(field, text) from error
    if not re.fullmatch(_FORMS[kind], text):
        raise dns_invalid(field, text)
    if kind in ("TXT", "SPF"):
        strings = [part if part.startswith('"') else f'"{part}"' for part in re.findall(_STRING, text)]
        if any(len(re.sub(r"\\(\d{3}|.)", "x", part).encode()) > 255 + 2 for part in strings):
            raise dns_invalid(field, text)
        return " ".join(strings)
    # Source: octodns/octodns issue 322, which shows MX and says that most types are alike. The others are assumed.
    if kind in ("MX", "CNAME", "NS", "PTR", "SRV", "SOA"):
        return text.lower()
    return text.upper() if kind == "DS" else text


def _stored(zone: Zone, field: str, given: Json) -> Json:
    name, kind, ttl = given.get("name", "").lower(), given.get("type", ""), given.get("ttl", 0)
    inside = f".{name}".endswith(f".{zone.shown['dnsName']}")
    if not inside or len(name) > 254 or not re.fullmatch(rf"(?:\*\.)?{DOMAIN}", name):
        raise dns_invalid(f"{field}.name", given.get("name", ""))
    if kind not in ("A", "AAAA", *_FORMS):
        raise dns_invalid(f"{field}.type", kind)
    if not 0 <= ttl < 2**31:
        raise dns_invalid(f"{field}.ttl", ttl)
    data = [_datum(f"{field}.rrdata[{at}]", kind, text) for at, text in enumerate(given.get("rrdatas", []))]
    if not data and not given.get("routingPolicy"):
        raise dns_required(f"{field}.rrdata")
    if len(set(data)) < len(data) or (data and given.get("routingPolicy")):
        raise dns_invalid(f"{field}.rrdata", " ".join(data))
    if kind in ("CNAME", "SOA") and len(data) > 1:
        raise Refusal(400, "wrongCardinality", f"The resource record set '{field}' may have only one {kind} record.")
    record = {"kind": "dns#resourceRecordSet", "name": name, "type": kind, "ttl": ttl, "rrdatas": data}
    put(record, "routingPolicy", given.get("routingPolicy"))
    return {**record, "signatureRrdatas": []}


def _content(record: Json) -> object:
    return record["ttl"], sorted(record["rrdatas"]), record.get("routingPolicy")


def change(zone: Zone, deletions: list[Json], additions: list[Json]) -> Json:
    """Applies all or nothing, and returns both lists as they are stored."""
    if not deletions and not additions:
        raise dns_required("entity.change")
    records = dict(zone.records)
    done: Json = {}
    for side, sets in (("deletions", deletions), ("additions", additions)):
        for index, given in enumerate(sets):
            field = f"entity.change.{side}[{index}]"
            record = _stored(zone, field, given)
            key, label = (record["name"], record["type"]), f"{record['name']} ({record['type']})"
            if side == "additions":
                if key in records:
                    raise dns_exists(field, label)
                records[key] = record
            elif key not in records:
                raise dns_not_found(field, label)
            elif _content(records.pop(key)) != _content(record):
                raise Refusal(412, "conditionNotMet", f"Precondition not met for '{field}'")
            done.setdefault(side, []).append(record)
    for name, kind in defaults(zone):
        if (name, kind) not in records:
            raise Refusal(400, "invalidZoneApex", f"A zone must have exactly one {kind} record set at its apex.")
    for name, kind in records:
        if kind != "CNAME" and (name, "CNAME") in records:
            message = f"The DNS name '{name}' may have either one CNAME record set or sets of other types, not both."
            raise Refusal(400, "cnameResourceRecordSetConflict", message)
    zone.records = records
    return done
