"""Internet gateways, route tables, routes and associations.

The error codes are those of EC2's list of errors, and those that hashicorp/aws tests for in internal/service/ec2.
"""

from clouds.aws_strict.ec2 import tags
from clouds.aws_strict.ec2.addresses import ipv4_blocks, ipv6_blocks, network
from clouds.aws_strict.ec2.listing import find, listed, new_id, tagged
from clouds.aws_strict.errors import AwsError, require
from clouds.aws_strict.store import Call, Record, pick

GATEWAY, TABLE = "internet-gateway", "route-table"
COMBINATION = "InvalidParameterCombination"
DESTINATIONS = ("DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId")
TARGETS = (
    "CarrierGatewayId",
    "CoreNetworkArn",
    "EgressOnlyInternetGatewayId",
    "GatewayId",
    "LocalGatewayId",
    "LocalTarget",
    "NatGatewayId",
    "NetworkInterfaceId",
    "TransitGatewayId",
    "VpcEndpointId",
    "VpcPeeringConnectionId",
)
FILTERS = {
    "vpc-id": "VpcId",
    "route-table-id": "RouteTableId",
    "association.main": "Associations.Main",
    "association.subnet-id": "Associations.SubnetId",
    "association.route-table-association-id": "Associations.RouteTableAssociationId",
}


def create_internet_gateway(call: Call, p: Record) -> Record:
    own_tags = tags.on_create(GATEWAY, p)
    key = new_id(call, GATEWAY, own_tags.get("Name"))
    gateway = {"InternetGatewayId": key, "OwnerId": call.account, "Attachments": [], "tags": own_tags}
    call.add(GATEWAY, key, gateway)
    return {"InternetGateway": tagged(gateway)}


def describe_internet_gateways(call: Call, p: Record) -> Record:
    return listed(call, p, GATEWAY, "InternetGateways", {"attachment.vpc-id": "Attachments.VpcId"})


def attach_internet_gateway(call: Call, p: Record) -> None:
    gateway, vpc = find(call, GATEWAY, p["InternetGatewayId"]), find(call, "vpc", p["VpcId"])["VpcId"]
    message = f"resource {p['InternetGatewayId']} is already attached to network {gateway.get('vpc')}"
    require(not gateway["Attachments"], message, "Resource.AlreadyAssociated")
    require(not call.where(GATEWAY, vpc=vpc), f"Network {vpc} already has an internet gateway attached")
    gateway.update(vpc=vpc, Attachments=[{"VpcId": vpc, "State": "available"}])


def detach_internet_gateway(call: Call, p: Record) -> None:
    gateway = find(call, GATEWAY, p["InternetGatewayId"])
    message = f"resource {p['InternetGatewayId']} is not attached to network {p['VpcId']}"
    require(gateway.get("vpc") == p["VpcId"], message, "Gateway.NotAttached")
    gateway.update(vpc=None, Attachments=[])


def delete_internet_gateway(call: Call, p: Record) -> None:
    key = p["InternetGatewayId"]
    message = f"The internetGateway '{key}' has dependencies and cannot be deleted."
    require(not find(call, GATEWAY, key)["Attachments"], message, "DependencyViolation")
    del call.tables[GATEWAY][key]


def create_route_table(call: Call, p: Record) -> Record:
    vpc, own_tags = find(call, "vpc", p["VpcId"]), tags.on_create(TABLE, p)
    for existing in call.where(TABLE, token=p["ClientToken"]) if "ClientToken" in p else []:
        return {"RouteTable": tagged(existing)}
    key = new_id(call, TABLE, p["VpcId"], own_tags.get("Name"))
    local = {"GatewayId": "local", "Origin": "CreateRouteTable", "State": "active"}
    routes = [{**local, DESTINATIONS[":" in block]: block} for block in ipv4_blocks(vpc) + ipv6_blocks(vpc)]
    table: Record = {"RouteTableId": key, "VpcId": p["VpcId"], "OwnerId": call.account, "Routes": routes}
    table.update(Associations=[], PropagatingVgws=[], tags=own_tags, token=p.get("ClientToken"))
    call.add(TABLE, key, table)
    return {"RouteTable": tagged(table)}


def describe_route_tables(call: Call, p: Record) -> Record:
    return listed(call, p, TABLE, "RouteTables", FILTERS)


def delete_route_table(call: Call, p: Record) -> None:
    message = f"The routeTable '{p['RouteTableId']}' has dependencies and cannot be deleted."
    require(not _table(call, p)["Associations"], message, "DependencyViolation")
    del call.tables[TABLE][p["RouteTableId"]]


def enable_vgw_route_propagation(call: Call, p: Record) -> None:
    disable_vgw_route_propagation(call, p)
    table = _table(call, p)
    table["PropagatingVgws"].append(pick(p, "GatewayId"))
    learnt = {"DestinationCidrBlock": "192.168.0.0/16", "Origin": "EnableVgwRoutePropagation", "State": "active"}
    table["Routes"].append({**learnt, **pick(p, "GatewayId"), "learnt_from": p["GatewayId"]})


def disable_vgw_route_propagation(call: Call, p: Record) -> None:
    table = _table(call, p)
    table["PropagatingVgws"] = [each for each in table["PropagatingVgws"] if each["GatewayId"] != p["GatewayId"]]
    table["Routes"] = [route for route in table["Routes"] if route.get("learnt_from") != p["GatewayId"]]


def create_route(call: Call, p: Record) -> Record:
    table, destination = _table(call, p), _destination(p)
    message = f"The route identified by {next(iter(destination.values()))} already exists."
    require(not _routes(table, destination), message, "RouteAlreadyExists")
    table["Routes"].append({**destination, **_target(call, table, p), "Origin": "CreateRoute", "State": "active"})
    return {"Return": True}


def replace_route(call: Call, p: Record) -> None:
    table, destination = _table(call, p), _destination(p)
    routes = _routes(table, destination)
    require(routes, "There is no route defined for this destination in the route table. Use CreateRoute instead.")
    require("LocalTarget" not in p or routes[0]["Origin"] == "CreateRouteTable", "Only a local route can be reset")
    changed = {**pick(routes[0], "Origin", "State"), **destination, **_target(call, table, p)}
    table["Routes"][table["Routes"].index(routes[0])] = changed


def delete_route(call: Call, p: Record) -> None:
    table = _table(call, p)
    routes = _routes(table, _destination(p))
    require(routes, f"no route with this destination in route table {p['RouteTableId']}", "InvalidRoute.NotFound")
    require(routes[0]["Origin"] != "CreateRouteTable", f"cannot remove local route in route table {p['RouteTableId']}")
    table["Routes"].remove(routes[0])


def associate_route_table(call: Call, p: Record) -> Record:
    table, user = _table(call, p), pick(p, "SubnetId", "GatewayId")
    require(len(user) == 1, "Specify either a subnet or a gateway", COMBINATION)
    if "SubnetId" in p:
        require(find(call, "subnet", p["SubnetId"])["VpcId"] == table["VpcId"], "They belong to different networks")
    for other in call.where(TABLE):
        for association in (each for each in other["Associations"] if user.items() <= each.items()):
            message = "the specified association conflicts with an existing association"
            require(other is table, message, "Resource.AlreadyAssociated")
            return {"AssociationId": association["RouteTableAssociationId"]}
    return {"AssociationId": _associate(call, table, user)}


def replace_route_table_association(call: Call, p: Record) -> Record:
    old = _end_association(call, p["AssociationId"])
    return {"NewAssociationId": _associate(call, _table(call, p), pick(old, "SubnetId", "GatewayId", "Main"))}


def disassociate_route_table(call: Call, p: Record) -> None:
    require(not _end_association(call, p["AssociationId"])["Main"], "cannot disassociate the main route table")


def _table(call: Call, p: Record) -> Record:
    return find(call, TABLE, p["RouteTableId"])


def _destination(p: Record) -> Record:
    given = pick(p, *DESTINATIONS)
    require(len(given) == 1, "Specify exactly one destination", COMBINATION)
    versions = {"DestinationCidrBlock": 4, "DestinationIpv6CidrBlock": 6}
    return {name: str(network(text, versions[name])) if name in versions else text for name, text in given.items()}


def _routes(table: Record, destination: Record) -> list[Record]:
    return [route for route in table["Routes"] if destination.items() <= route.items() and "learnt_from" not in route]


def _target(call: Call, table: Record, p: Record) -> Record:
    given = pick(p, *TARGETS)
    require(len(given) == 1, "Specify exactly one target", COMBINATION)
    require(p.get("GatewayId") != "local", "The gateway ID 'local' does not exist", "InvalidGatewayID.NotFound")
    if p.get("GatewayId", "").startswith("igw-"):
        gateway = call.find(GATEWAY, p["GatewayId"], "InvalidGatewayID.NotFound")
        require(gateway.get("vpc") == table["VpcId"], "The route table and the gateway belong to different networks")
    if "LocalTarget" in p or "VpcEndpointId" in p:
        return {"GatewayId": p.get("VpcEndpointId", "local")}
    if "NetworkInterfaceId" in p:
        return {**given, "InstanceId": "i-0123456789abcdef0", "InstanceOwnerId": call.account}
    return given


def _associate(call: Call, table: Record, user: Record) -> str:
    key = f"rtbassoc-0{call.new_hex(16, table['RouteTableId'], *user.values())}"
    association = {"RouteTableAssociationId": key, "RouteTableId": table["RouteTableId"], "Main": False}
    table["Associations"].append({**association, **user, "AssociationState": {"State": "associated"}})
    return key


def _end_association(call: Call, key: str) -> Record:
    for table in call.where(TABLE):
        for place, association in enumerate(table["Associations"]):
            if association["RouteTableAssociationId"] == key:
                return dict(table["Associations"].pop(place))
    raise AwsError("InvalidAssociationID.NotFound", f"The association ID '{key}' does not exist")
