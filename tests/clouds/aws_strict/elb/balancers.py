"""Load balancers, their capacity reservations and their IP pools."""

from clouds.aws_strict.ec2 import interfaces
from clouds.aws_strict.elb import tags, zones
from clouds.aws_strict.elb.common import BAD_CONFIGURATION, TIME, check_arn, check_name, find, new_arn, paged, select
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record, digest, pick

KINDS = {"application": "app", "network": "net", "gateway": "gwy"}
HOSTED_ZONES = {("us-east-1", "application"): "Z35SXDOTRQ7X7K", ("us-east-1", "network"): "Z26RNL4JYFTOTI"}
ENFORCE = "EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic"
SOURCE_NAT = "EnablePrefixForIpv6SourceNat"


def create_load_balancer(call: Call, p: Record) -> Record:
    name, kind = p["Name"], p.get("Type", "application")
    check_name(name)
    require(not name.startswith("internal-"), f"The load balancer name '{name}' cannot begin with 'internal-'")
    request = {key: value for key, value in p.items() if key != "Tags"}
    for existing in call.where("load-balancer", LoadBalancerName=name):
        message = "A load balancer with the same name exists, but with different settings"
        require(existing["request"] == request, message, "DuplicateLoadBalancerName")
        return {"LoadBalancers": [_described(call, existing)]}
    arn = new_arn(call, f"loadbalancer/{KINDS[kind]}/{name}")
    balancer: Record = {
        "LoadBalancerArn": arn,
        "LoadBalancerName": name,
        "Type": kind,
        "CreatedTime": TIME,
        "IpAddressType": p.get("IpAddressType", "ipv4"),
        **pick(p, "CustomerOwnedIpv4Pool", SOURCE_NAT),
        "request": request,
        "failure": call.knobs.provisioning_fails,
        "attributes": {},
        "capacity": {"DecreaseRequestsRemaining": 2},
        "tags": tags.on_create(call, p),
    }
    if kind == "gateway":
        require("Scheme" not in p, "You cannot specify a scheme for a Gateway Load Balancer")
        balancer["Scheme"] = None
    else:
        balancer["Scheme"] = p.get("Scheme", "internet-facing")
        balancer["DNSName"] = _dns_name(call, balancer)
        made_up = "Z" + digest(call.region, kind)[:13].upper()
        balancer["CanonicalHostedZoneId"] = HOSTED_ZONES.get((call.region, kind), made_up)
    if kind == "network":
        balancer.setdefault(SOURCE_NAT, "off")
    require(kind == "application" or "CustomerOwnedIpv4Pool" not in p, "Only Application Load Balancers take a pool")
    zones.place(call, balancer, p)
    zones.check_addressing(call, balancer)
    if p.get("SecurityGroups"):
        _guard(call, balancer, p["SecurityGroups"])
    elif kind == "application":
        default = call.where("security-group", VpcId=balancer["VpcId"], GroupName="default")
        balancer["SecurityGroups"] = [default[0]["GroupId"]]
    if "IpamPools" in p:
        _use_pools(call, balancer, p["IpamPools"])
    call.add("load-balancer", arn, balancer)
    call.delay("provisioning", arn, call.knobs.provisioning_for)
    return {"LoadBalancers": [{**balancer, "State": {"Code": "provisioning"}}]}


def describe_load_balancers(call: Call, p: Record) -> Record:
    page = paged(call, p, "LoadBalancers", select(call, "load-balancer", p, "LoadBalancerArns", "LoadBalancerName"))
    return {**page, "LoadBalancers": [_described(call, each) for each in page["LoadBalancers"]]}


def delete_load_balancer(call: Call, p: Record) -> None:
    arn = p["LoadBalancerArn"]
    check_arn(call, "load-balancer", arn)
    if not (balancer := call.tables["load-balancer"].pop(arn, None)):
        return  # documented to succeed
    protected = balancer["attributes"].get("deletion_protection.enabled") == "true"
    message = f"Load balancer '{arn}' cannot be deleted because deletion protection is enabled"
    require(not protected, message, "OperationNotPermitted")
    for group in call.where("target-group", TargetType="alb"):
        registered = any(each["Id"] == arn and not each["deregistered"] for each in group["targets"].values())
        require(not registered, f"Load balancer '{arn}' is registered as a target", "ResourceInUse")
    call.drop("listener", LoadBalancerArn=arn)
    call.drop("rule", balancer=arn)
    interfaces.linger(call, balancer)


def set_subnets(call: Call, p: Record) -> Record:
    balancer = find(call, "load-balancer", p["LoadBalancerArn"])
    balancer.update(pick(p, "IpAddressType", SOURCE_NAT))
    zones.place(call, balancer, p)
    zones.check_addressing(call, balancer)
    return balancer


def set_ip_address_type(call: Call, p: Record) -> Record:
    balancer = find(call, "load-balancer", p["LoadBalancerArn"])
    balancer["IpAddressType"] = p["IpAddressType"]
    zones.check_addressing(call, balancer)
    return balancer


def set_security_groups(call: Call, p: Record) -> Record:
    balancer = find(call, "load-balancer", p["LoadBalancerArn"])
    message = "You cannot set security groups on a load balancer that was created without any"
    require("SecurityGroups" in balancer, message, BAD_CONFIGURATION)
    require(p["SecurityGroups"], "At least one security group must be specified")
    require(ENFORCE not in p or balancer["Type"] == "network", f"{ENFORCE} applies only to Network Load Balancers")
    _guard(call, balancer, p["SecurityGroups"])
    balancer.update(pick(p, ENFORCE))
    return {"SecurityGroupIds": balancer["SecurityGroups"], **pick(balancer, ENFORCE)}


def modify_ip_pools(call: Call, p: Record) -> Record:
    balancer = find(call, "load-balancer", p["LoadBalancerArn"])
    require(("IpamPools" in p) != bool(p.get("RemoveIpamPools")), "Specify either IpamPools or RemoveIpamPools")
    if "IpamPools" in p:
        _use_pools(call, balancer, p["IpamPools"])
    else:
        balancer.pop("IpamPools", None)
    return balancer


def describe_capacity_reservation(call: Call, p: Record) -> Record:
    balancer = find(call, "load-balancer", p["LoadBalancerArn"])
    return _reservation(balancer, "pending" if call.still("reserving", p["LoadBalancerArn"]) else "provisioned")


def modify_capacity_reservation(call: Call, p: Record) -> Record:
    balancer = find(call, "load-balancer", p["LoadBalancerArn"])
    capacity, units = balancer["capacity"], _units(p)
    require(bool(units) != bool(p.get("ResetCapacityReservation")), "Specify either a minimum capacity or a reset")
    require(units >= 0, "The minimum capacity cannot be negative")
    pending = call.still("reserving", p["LoadBalancerArn"])
    require(not pending, "There is a pending capacity reservation", "CapacityReservationPending")
    if units < _units(capacity):
        message = "You've exceeded the daily capacity decrease limit for this reservation"
        require(capacity["DecreaseRequestsRemaining"], message, "CapacityDecreaseRequestLimitExceeded")
        capacity["DecreaseRequestsRemaining"] -= 1
    capacity.update(LastModifiedTime=TIME, MinimumLoadBalancerCapacity={"CapacityUnits": units})
    call.delay("reserving", p["LoadBalancerArn"], call.knobs.provisioning_for if units else 0)
    return _reservation(balancer, "pending")


def _units(holder: Record) -> int:
    return int(holder.get("MinimumLoadBalancerCapacity", {}).get("CapacityUnits", 0))


def _reservation(balancer: Record, code: str) -> Record:
    units, places = _units(balancer["capacity"]), balancer["AvailabilityZones"]
    share = units / len(places) if code == "provisioned" else None
    states = [
        {"AvailabilityZone": zone["ZoneName"], "State": {"Code": code}, "EffectiveCapacityUnits": share}
        for zone in places
    ]
    return {**balancer["capacity"], "CapacityReservationState": states if units else []}


def _described(call: Call, balancer: Record) -> Record:
    if call.still("provisioning", balancer["LoadBalancerArn"]):
        return {**balancer, "State": {"Code": "provisioning"}}
    failure = balancer["failure"]
    return {**balancer, "State": {"Code": "failed", "Reason": failure} if failure else {"Code": "active"}}


def _dns_name(call: Call, balancer: Record) -> str:
    name, suffix = balancer["LoadBalancerName"], balancer["LoadBalancerArn"][-16:]
    domain = "amazonaws.com.cn" if call.partition == "aws-cn" else "amazonaws.com"
    if balancer["Type"] == "network":
        return f"{name}-{suffix}.elb.{call.region}.{domain}"
    prefix = "internal-" if balancer["Scheme"] == "internal" else ""
    return f"{prefix}{name}-{int(suffix[:7], 16)}.{call.region}.elb.{domain}"


def _guard(call: Call, balancer: Record, groups: list[str]) -> None:
    require(balancer["Type"] != "gateway", "Gateway Load Balancers take no security groups", BAD_CONFIGURATION)
    for group in groups:
        same_vpc = call.find("security-group", group, "InvalidSecurityGroup")["VpcId"] == balancer["VpcId"]
        require(same_vpc, "One or more security groups are invalid", BAD_CONFIGURATION)
    balancer["SecurityGroups"] = sorted(set(groups))


def _use_pools(call: Call, balancer: Record, pools: Record) -> None:
    public = (balancer["Type"], balancer["Scheme"]) == ("application", "internet-facing")
    require(public, "IPAM pools are supported only by internet-facing Application Load Balancers")
    require(pools["Ipv4IpamPoolId"] not in call.knobs.missing, "The IPAM pool does not exist")
    balancer["IpamPools"] = pools
