"""The network interfaces by which load balancers and Lambda hold their subnets and security groups."""

from clouds.aws_strict.ec2.listing import matching, paged
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record, digest

FILTERS = {
    "network-interface-id": "NetworkInterfaceId",
    "subnet-id": "SubnetId",
    "vpc-id": "VpcId",
    "group-id": "Groups.GroupId",
    "description": "Description",
    "status": "Status",
    "interface-type": "InterfaceType",
    "requester-id": "RequesterId",
    "attachment.instance-owner-id": "Attachment.InstanceOwnerId",
}


def linger(call: Call, balancer: Record) -> None:
    call.tables["deleted-balancer"][balancer["LoadBalancerArn"]] = balancer
    call.delay("lingering", balancer["LoadBalancerArn"], call.knobs.interfaces_linger_for)


def describe_network_interfaces(call: Call, p: Record) -> Record:
    found = {each["NetworkInterfaceId"]: each for each in _interfaces(call)}
    ids = p.get("NetworkInterfaceIds") or list(found)
    for key in ids:
        require(key in found, f"The networkInterface ID '{key}' does not exist", "InvalidNetworkInterfaceID.NotFound")
    return paged(call, p, "NetworkInterfaces", matching([found[key] for key in ids], p, FILTERS))


def delete_network_interface(call: Call, p: Record) -> None:
    key = p["NetworkInterfaceId"]
    found = [each for each in _interfaces(call) if each["NetworkInterfaceId"] == key]
    require(found, f"The networkInterface ID '{key}' does not exist", "InvalidNetworkInterfaceID.NotFound")
    require(found[0]["Status"] == "available", f"Network interface '{key}' is currently in use.")
    call.tables["deleted-interface"][key] = {}


def describe_vpc_endpoints(call: Call, p: Record) -> Record:
    """None can be made here. The official provider looks for them when a subnet or VPC is in use."""
    require(not p.get("VpcEndpointIds"), "The VPC endpoint does not exist", "InvalidVpcEndpointId.NotFound")
    return {"VpcEndpoints": []}


def in_use(call: Call, filter_name: str, key: str) -> bool:
    return bool(matching(_interfaces(call), {"Filters": [{"Name": filter_name, "Values": [key]}]}, FILTERS))


def _interfaces(call: Call) -> list[Record]:
    return _of_balancers(call) + _of_lambda(call)


def _of_lambda(call: Call) -> list[Record]:
    return [
        {
            "NetworkInterfaceId": key,
            "Description": "AWS Lambda VPC ENI-function",
            "InterfaceType": "lambda",
            "SubnetId": used,
            "Groups": [{"GroupId": used}],
            "Status": "in-use" if call.at_first("attached", key, requests) else "available",
        }
        for used, requests in call.knobs.lambda_interfaces.items()
        if (key := f"eni-0{digest(used)[:16]}") not in call.tables["deleted-interface"]
    ]


def _of_balancers(call: Call) -> list[Record]:
    deleted = [each for arn, each in call.tables["deleted-balancer"].items() if call.still("lingering", arn)]
    return [
        {
            "NetworkInterfaceId": f"eni-0{digest(balancer['LoadBalancerArn'], zone['SubnetId'])[:16]}",
            "Description": f"ELB {balancer['LoadBalancerArn'].partition('/')[2]}",
            "InterfaceType": "interface" if balancer["Type"] == "application" else f"{balancer['Type']}_load_balancer",
            "SubnetId": zone["SubnetId"],
            "AvailabilityZone": zone["ZoneName"],
            "VpcId": balancer["VpcId"],
            "Groups": [{"GroupId": group} for group in balancer.get("SecurityGroups", [])],
            "OwnerId": call.account,
            "RequesterId": "amazon-elb",
            "RequesterManaged": True,
            "Status": "in-use",
            "Attachment": {"InstanceOwnerId": "amazon-elb", "Status": "attached"},
        }
        for balancer in call.where("load-balancer") + deleted
        for zone in balancer["AvailabilityZones"]
    ]
