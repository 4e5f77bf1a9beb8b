"""Subnets and availability zones."""

from clouds.aws_strict.ec2 import addresses, interfaces, tags
from clouds.aws_strict.ec2.addresses import IPV6_SET, ipv4_blocks, ipv6_blocks, network
from clouds.aws_strict.ec2.listing import find, listed, matching, new_id, tagged
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record, pick

COMBINATION = "InvalidParameterCombination"
DNS_OPTIONS = "PrivateDnsNameOptionsOnLaunch"
SWITCHES = ("AssignIpv6AddressOnCreation", "MapPublicIpOnLaunch", "MapCustomerOwnedIpOnLaunch", "EnableDns64")
FILTERS = {
    "subnet-id": "SubnetId",
    "subnet-arn": "SubnetArn",
    "vpc-id": "VpcId",
    "cidr-block": "CidrBlock",
    "availability-zone": "AvailabilityZone",
    "availability-zone-id": "AvailabilityZoneId",
    "default-for-az": "DefaultForAz",
    "owner-id": "OwnerId",
    "state": "State",
    "ipv6-cidr-block-association.association-id": f"{IPV6_SET}.AssociationId",
    "ipv6-cidr-block-association.ipv6-cidr-block": f"{IPV6_SET}.Ipv6CidrBlock",
}


def describe_availability_zones(call: Call, p: Record) -> Record:
    named = {"zone-name": p.get("ZoneNames"), "zone-id": p.get("ZoneIds")}
    wanted = p.get("Filters", []) + [{"Name": name, "Values": values} for name, values in named.items() if values]
    filters = {"zone-name": "ZoneName", "zone-id": "ZoneId", "state": "State", "opt-in-status": "OptInStatus"}
    return {"AvailabilityZones": matching(_zones(call), {"Filters": wanted}, filters)}


def create_subnet(call: Call, p: Record) -> Record:
    vpc, native, zone = find(call, "vpc", p["VpcId"]), p.get("Ipv6Native", False), _zone(call, p)
    ipv4, ipv6 = _block(call, vpc, p, 4), _block(call, vpc, p, 6)
    require(not (native and ipv4), "An IPv6-only subnet cannot have an IPv4 CIDR block", COMBINATION)
    require(ipv6 if native else ipv4, "The request must contain a CIDR block", "MissingParameter")
    key = new_id(call, "subnet", p["VpcId"], ipv4 or ipv6)
    subnet: Record = {
        **dict.fromkeys(SWITCHES, False),
        **pick(p, "VpcId", "OutpostArn"),
        "id": key,
        "SubnetId": key,
        "SubnetArn": call.arn("ec2", f"subnet/{key}"),
        "OwnerId": call.account,
        "State": "available",
        "CidrBlock": ipv4,
        "AvailableIpAddressCount": network(ipv4).num_addresses - 5 if ipv4 else 0,
        "AvailabilityZone": zone["ZoneName"],
        "AvailabilityZoneId": zone["ZoneId"],
        "DefaultForAz": False,
        "Ipv6Native": native,
        "AssignIpv6AddressOnCreation": native,
        IPV6_SET: [],
        DNS_OPTIONS: {
            "HostnameType": "resource-name" if native else "ip-name",
            "EnableResourceNameDnsARecord": False,
            "EnableResourceNameDnsAAAARecord": native,
        },
        "tags": tags.on_create("subnet", p),
        "pools": {p.get("Ipv4IpamPoolId"): ipv4, p.get("Ipv6IpamPoolId"): ipv6},
    }
    associations = [addresses.associate_ipv6(call, "subnet", subnet, ipv6)] if ipv6 else []
    call.add("subnet", key, subnet)
    call.delay("provisioning", key, call.knobs.provisioning_for)
    state = "pending" if call.knobs.provisioning_for else "available"
    return {"Subnet": {**tagged(subnet), "State": state, IPV6_SET: associations}}


def describe_subnets(call: Call, p: Record) -> Record:
    return listed(call, p, "subnet", "Subnets", FILTERS, addresses.with_states)


def delete_subnet(call: Call, p: Record) -> None:
    key = find(call, "subnet", p["SubnetId"])["SubnetId"]
    used = interfaces.in_use(call, "subnet-id", key)
    require(not used, f"The subnet '{key}' has dependencies and cannot be deleted.", "DependencyViolation")
    del call.tables["subnet"][key]
    for table in call.where("route-table"):
        table["Associations"] = [each for each in table["Associations"] if each.get("SubnetId") != key]


def modify_subnet_attribute(call: Call, p: Record) -> None:
    subnet = find(call, "subnet", p["SubnetId"])
    names = p.keys() - {"SubnetId", "CustomerOwnedIpv4Pool"}
    require(len(names) == 1, "Exactly one attribute must be specified", COMBINATION)
    (name,) = names
    value = p[name]["Value"] if isinstance(p[name], dict) else p[name]
    if name in SWITCHES:
        subnet[name] = value
    elif name == "PrivateDnsHostnameTypeOnLaunch":
        subnet[DNS_OPTIONS]["HostnameType"] = value
    elif name.endswith("RecordOnLaunch"):
        subnet[DNS_OPTIONS][name.removesuffix("OnLaunch")] = value
    else:
        subnet["EnableLniAtDeviceIndex"] = value if name == "EnableLniAtDeviceIndex" else None
    if name == "MapCustomerOwnedIpOnLaunch":
        require(not value or p.get("CustomerOwnedIpv4Pool"), "CustomerOwnedIpv4Pool is required", "MissingParameter")
        subnet["CustomerOwnedIpv4Pool"] = p["CustomerOwnedIpv4Pool"] if value else None
    _check_families(subnet)


def associate_subnet_cidr_block(call: Call, p: Record) -> Record:
    subnet = find(call, "subnet", p["SubnetId"])
    require(not ipv6_blocks(subnet), "A subnet can have one IPv6 CIDR block", "CidrLimitExceeded")
    block = _block(call, call.tables["vpc"][subnet["VpcId"]], p, 6)
    require(block, "The request must contain a CIDR block", "MissingParameter")
    association = addresses.associate_ipv6(call, "subnet", subnet, str(block))
    return {"SubnetId": p["SubnetId"], "Ipv6CidrBlockAssociation": association}


def disassociate_subnet_cidr_block(call: Call, p: Record) -> Record:
    subnet, association = addresses.disassociate_ipv6(call, "subnet", p["AssociationId"])
    needed = subnet["Ipv6Native"] or subnet["AssignIpv6AddressOnCreation"]
    require(not needed, "The subnet assigns IPv6 addresses on creation", "InvalidCidrBlock.InUse")
    return {"SubnetId": subnet["SubnetId"], "Ipv6CidrBlockAssociation": association}


def _check_families(subnet: Record) -> None:
    options = subnet[DNS_OPTIONS]
    needs_ipv6 = subnet["AssignIpv6AddressOnCreation"] or options["EnableResourceNameDnsAAAARecord"]
    require(not needs_ipv6 or ipv6_blocks(subnet), "The subnet must have an IPv6 CIDR block for this attribute")
    needs_ipv4 = subnet["MapPublicIpOnLaunch"] or options["EnableResourceNameDnsARecord"]
    needs_ipv4 = needs_ipv4 or options["HostnameType"] == "ip-name"
    require(not (needs_ipv4 and subnet["Ipv6Native"]), "The subnet must have an IPv4 CIDR block for this attribute")


def _zones(call: Call) -> list[Record]:
    area, *words, number = call.region.split("-")
    short = area + "".join(word[0] for word in words) + number
    common = {"State": "available", "RegionName": call.region, "OptInStatus": "opt-in-not-required"}
    common["GroupName"] = f"{call.region}-zg-1"
    return [
        {**common, "ZoneName": call.region + letter, "ZoneId": f"{short}-az{n}", "ZoneType": "availability-zone"}
        for n, letter in enumerate("abcdef" if call.region == "us-east-1" else "abc", 1)
    ]


def _zone(call: Call, p: Record) -> Record:
    name, key = p.get("AvailabilityZone"), p.get("AvailabilityZoneId")
    require(name is None or key is None, "Specify a zone by its name or by its ID, not both", COMBINATION)
    zones = [zone for zone in _zones(call) if name in (None, zone["ZoneName"]) and key in (None, zone["ZoneId"])]
    require(zones, f"Value ({name or key}) for parameter availabilityZone is invalid.")
    return zones[0]


def _block(call: Call, vpc: Record, p: Record, version: int) -> str | None:
    text = p.get("CidrBlock" if version == 4 else "Ipv6CidrBlock")
    pool, length = p.get(f"Ipv{version}IpamPoolId"), p.get(f"Ipv{version}NetmaskLength")
    spaces = ipv4_blocks(vpc) if version == 4 else ipv6_blocks(vpc)
    taken = [b for s in call.where("subnet", VpcId=vpc["VpcId"]) for b in (s["CidrBlock"], *ipv6_blocks(s)) if b]
    require(length is None or (pool and text is None), "A netmask length needs a pool and no CIDR block", COMBINATION)
    if pool:
        addresses.check_pool(call, pool)
        text = text or addresses.first_free(spaces, length or (24 if version == 4 else 64), taken)
    if text is None:
        return None
    block = network(text, version)
    inside = any(network(space).prefixlen <= block.prefixlen and block.overlaps(network(space)) for space in spaces)
    sized = block.prefixlen in (range(16, 29) if version == 4 else range(44, 65, 4))
    require(inside and sized, f"The CIDR '{text}' is invalid.", "InvalidSubnet.Range")
    message = f"The CIDR '{text}' conflicts with another subnet"
    require(not addresses.overlaps(text, taken), message, "InvalidSubnet.Conflict")
    return str(block)
