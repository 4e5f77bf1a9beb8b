"""CIDR blocks, and their associations with VPCs and subnets."""

import ipaddress
from collections.abc import Sequence

from clouds.aws_strict.errors import INVALID, AwsError, require
from clouds.aws_strict.store import Call, Record

IPV6_SET = "Ipv6CidrBlockAssociationSet"


def network(text: str, version: int | None = None) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    """With its host bits cleared, as EC2 stores it."""
    try:
        block = ipaddress.ip_network(text, strict=False)
    except ValueError:
        raise AwsError(INVALID, f"Value ({text}) is not a valid CIDR block.") from None
    require("/" in text and version in (None, block.version), f"Value ({text}) is not a valid CIDR block.")
    return block


def contains(blocks: Sequence[str | None], address: str) -> bool:
    try:
        return any(ipaddress.ip_address(address) in network(block) for block in blocks if block)
    except ValueError:
        return False


def overlaps(block: str, others: Sequence[str]) -> bool:
    return any(network(block).overlaps(network(other)) for other in others)


def first_free(spaces: Sequence[str], length: int, taken: Sequence[str]) -> str:
    for space in map(network, spaces):
        if space.prefixlen <= length <= space.max_prefixlen:
            for block in map(str, space.subnets(new_prefix=length)):
                if not overlaps(block, taken):
                    return block
    raise AwsError(INVALID, f"The pool has no free block with a netmask of {length}")


def check_pool(call: Call, pool: str) -> None:
    exists = pool.startswith("ipam-pool-") and pool not in call.knobs.missing
    require(exists, f"The pool ID '{pool}' does not exist", "InvalidIpamPoolId.NotFound")


def ipv4_blocks(vpc: Record) -> list[str]:
    return [each["CidrBlock"] for each in vpc.get("CidrBlockAssociationSet", [])]


def ipv6_associations(record: Record) -> list[Record]:
    return [each for each in record.get(IPV6_SET, []) if each["Ipv6CidrBlockState"]["State"] == "associated"]


def ipv6_blocks(record: Record) -> list[str]:
    return [each["Ipv6CidrBlock"] for each in ipv6_associations(record)]


def in_state(association: Record, state: str) -> Record:
    return {**association, "Ipv6CidrBlockState": {"State": state}}


def associate_ipv6(call: Call, kind: str, record: Record, block: str, **details: object) -> Record:
    key = f"{kind}-cidr-assoc-0{call.new_hex(16, kind, record['id'], block)}"
    association = {"AssociationId": key, "Ipv6CidrBlock": block, "Ipv6AddressAttribute": "public", **details}
    record[IPV6_SET].append(in_state(association, "associated"))
    call.delay("provisioning", key, call.knobs.provisioning_for)
    return in_state(association, "associating")


def disassociate_ipv6(call: Call, kind: str, key: str) -> tuple[Record, Record]:
    """The owner and the association, which stays listed as it does in EC2."""
    for record in call.where(kind):
        for association in ipv6_associations(record):
            if association["AssociationId"] == key:
                association.update(in_state(association, "disassociated"))
                return record, in_state(association, "disassociating")
    code = f"Invalid{kind.title()}CidrBlockAssociationID.NotFound"
    raise AwsError(code, f"The {kind} CIDR block association ID '{key}' does not exist")


def with_states(call: Call, record: Record) -> Record:
    """A VPC or subnet as it looks now."""
    associations = [
        in_state(each, "associating") if call.still("provisioning", each["AssociationId"]) else each
        for each in record[IPV6_SET]
    ]
    state = "pending" if call.still("provisioning", record["id"]) else "available"
    return {**record, "State": state, IPV6_SET: associations}
