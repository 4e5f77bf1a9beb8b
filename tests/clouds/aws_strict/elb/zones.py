"""Checks a load balancer's subnets and addresses, and describes them as availability zones."""

import ipaddress

from clouds.aws_strict.ec2.addresses import contains, ipv6_blocks
from clouds.aws_strict.elb.common import BAD_CONFIGURATION, at_most_one
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record, pick


def place(call: Call, balancer: Record, p: Record) -> None:
    at_most_one(p, "Subnets", "SubnetMappings")
    mappings = p.get("SubnetMappings") or [{"SubnetId": subnet} for subnet in p.get("Subnets", [])]
    require(mappings, "At least one subnet must be specified")
    subnets = [call.find("subnet", mapping.get("SubnetId", ""), "SubnetNotFound") for mapping in mappings]
    vpc = balancer.setdefault("VpcId", subnets[0]["VpcId"])
    require(all(each["VpcId"] == vpc for each in subnets), "The subnets must all be in one VPC", "InvalidSubnet")
    require(
        len({each["AvailabilityZone"] for each in subnets}) == len(subnets),
        "A load balancer cannot be attached to multiple subnets in the same Availability Zone",
        BAD_CONFIGURATION,
    )
    require(
        balancer["Type"] != "application" or len(subnets) >= 2 or "OutpostArn" in subnets[0],
        "At least two subnets in two different Availability Zones must be specified",
    )
    old = {zone["ZoneName"]: zone for zone in balancer.get("AvailabilityZones", [])}
    new = {s["AvailabilityZone"]: _zone(call, balancer, s, m) for s, m in zip(subnets, mappings, strict=True)}
    if balancer["Type"] == "gateway":
        require(old.keys() <= new.keys(), "Subnet removal is not supported for Gateway Load Balancers")
    if balancer["Type"] != "application":
        for name in old.keys() & new.keys():
            require(_fixed(old[name]) == _fixed(new[name]), f"The subnet and IPv4 address in {name} cannot be changed")
    balancer["AvailabilityZones"] = [new[name] for name in sorted(new)]


def check_addressing(call: Call, balancer: Record) -> None:
    addressing = balancer["IpAddressType"]
    require(
        addressing != "dualstack-without-public-ipv4"
        or (balancer["Type"], balancer["Scheme"]) == ("application", "internet-facing"),
        f"'{addressing}' is supported only by internet-facing Application Load Balancers",
        BAD_CONFIGURATION,
    )
    require(
        balancer.get("EnablePrefixForIpv6SourceNat") != "on"
        or (balancer["Type"], addressing) == ("network", "dualstack"),
        "A prefix for IPv6 source NAT is supported only by dualstack Network Load Balancers",
    )
    for zone in balancer["AvailabilityZones"]:
        has_ipv6 = ipv6_blocks(call.tables["subnet"][zone["SubnetId"]])
        require(addressing == "ipv4" or has_ipv6, "You must specify subnets with an associated IPv6 CIDR block.")


def _fixed(zone: Record) -> tuple[str, list[str]]:
    addresses = (pick(each, "AllocationId", "PrivateIPv4Address") for each in zone["LoadBalancerAddresses"])
    return zone["SubnetId"], [value for each in addresses for value in each.values()]


def _zone(call: Call, balancer: Record, subnet: Record, mapping: Record) -> Record:
    address = pick(mapping, "AllocationId", "PrivateIPv4Address", "IPv6Address")
    internal = balancer.get("Scheme") != "internet-facing"
    require(not address or balancer["Type"] == "network", "Only Network Load Balancers take addresses in a mapping")
    if (allocation := address.get("AllocationId")) is not None:
        require(not internal, "Elastic IP addresses are not supported for internal load balancers")
        exists = allocation.startswith("eipalloc-") and allocation not in call.knobs.missing
        require(exists, f"The allocation ID '{allocation}' does not exist", "AllocationIdNotFound")
        for other in call.where("load-balancer"):
            taken = other is not balancer and any(allocation in _fixed(z)[1] for z in other["AvailabilityZones"])
            require(not taken, f"The allocation ID '{allocation}' is not available for use", "ResourceInUse")
        address["IpAddress"] = f"203.0.113.{sum(allocation.encode()) % 254 + 1}"
    if (private := address.get("PrivateIPv4Address")) is not None:
        require(internal, "A private IPv4 address can be specified only for an internal load balancer")
        require(contains([subnet.get("CidrBlock")], private), f"The address '{private}' is not in the subnet")
    if (ipv6 := address.get("IPv6Address")) is not None:
        require(balancer["IpAddressType"] != "ipv4", "An IPv6 address needs a dualstack load balancer")
        require(contains(ipv6_blocks(subnet), ipv6), f"The address '{ipv6}' is not in the subnet")
        address["IPv6Address"] = str(ipaddress.ip_address(ipv6))
    zone = {
        "ZoneName": subnet["AvailabilityZone"],
        "SubnetId": subnet["SubnetId"],
        "OutpostId": subnet.get("OutpostArn", "").rpartition("/")[2] or None,
        "LoadBalancerAddresses": [address] if address else [],
    }
    prefix = mapping.get("SourceNatIpv6Prefix")
    if balancer.get("EnablePrefixForIpv6SourceNat") != "on":
        require(prefix is None, "A source NAT prefix needs EnablePrefixForIpv6SourceNat")
    elif prefix not in (None, "auto_assigned"):
        zone["SourceNatIpv6Prefixes"] = [prefix]
    else:
        zone["SourceNatIpv6Prefixes"] = [f"{ipaddress.ip_network(b)[1 << 48]}/80" for b in ipv6_blocks(subnet)]
    return zone
