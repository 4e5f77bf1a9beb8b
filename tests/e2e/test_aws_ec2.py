"""VPCs, subnets and security groups, where AWS differs from moto or a scenario cannot look."""

import json
from collections import Counter

import pytest

import clouds
from clouds.kit import Response

NETWORK = """
resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  assign_generated_ipv6_cidr_block = true
}
resource "aws_subnet" "zone" {
  count = 2
  vpc_id = aws_vpc.main.id
  availability_zone = "us-east-1${["a", "b"][count.index]}"
  cidr_block = "10.0.${count.index}.0/24"
  ipv6_cidr_block = cidrsubnet(aws_vpc.main.ipv6_cidr_block, 8, count.index)
  assign_ipv6_address_on_creation = true
  enable_dns64 = true
}
resource "aws_security_group" "web" {
  name = "web"
  vpc_id = aws_vpc.main.id
}
"""
GROUP = "aws_security_group.web"


@pytest.fixture
def cloud():
    with clouds.load("aws_strict") as cloud:
        yield cloud


def group_with(*rules, more=""):
    blocks = "".join(f"ingress {{\n{rule}\n}}\n" for rule in rules)
    return f'resource "aws_security_group" "web" {{\nname = "web"\n{blocks}{more}\n}}\n'


def rule(protocol, first, last, **peers):
    arguments = {"protocol": protocol, "from_port": first, "to_port": last, **peers}
    return "\n".join(f"{name} = {json.dumps(value)}" for name, value in arguments.items())


def held(cloud, space, side="IpPermissions"):
    """The group's rules as (protocol, first port, peer, description)."""
    (group,) = cloud.call("ec2", "DescribeSecurityGroups", GroupIds=[space.instances()[GROUP]["id"]])["SecurityGroups"]
    lists = {"IpRanges": "CidrIp", "Ipv6Ranges": "CidrIpv6", "PrefixListIds": "PrefixListId"}
    return {
        (permission["IpProtocol"], permission.get("FromPort"), peer[member], peer.get("Description", ""))
        for permission in group[side]
        for name, member in {**lists, "UserIdGroupPairs": "GroupId"}.items()
        for peer in permission.get(name, [])
    }


def open_port(cloud, group, port):
    permission = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "IpRanges": [{"CidrIp": "192.0.2.0/24"}]}
    cloud.call("ec2", "AuthorizeSecurityGroupIngress", GroupId=group, IpPermissions=[permission])


def refusal(code):
    return Response(400, f"<Response><Errors><Error><Code>{code}</Code></Error></Errors></Response>".encode())


def test_a_slow_dual_stack_network_is_waited_for_and_outlives_its_balancer(workspace, cloud):
    cloud.invisible_for, cloud.provisioning_for, cloud.interfaces_linger_for = 2, 2, 6
    space = workspace("aws", cloud, NETWORK)
    space.apply().ok()
    subnets = cloud.call("ec2", "DescribeSubnets")["Subnets"]
    assert [(each["EnableDns64"], each["AssignIpv6AddressOnCreation"]) for each in subnets] == [(True, True)] * 2
    blocks = {each["Ipv6CidrBlockAssociationSet"][0]["Ipv6CidrBlock"] for each in subnets}
    assert blocks == {space.instances()[f"aws_subnet.zone[{n}]"]["ipv6_cidr_block"] for n in range(2)}
    assert held(cloud, space, "IpPermissionsEgress") == set()

    cloud.requests.clear()
    assert space.plan() == {}
    assert len(cloud.requests) == 7 + 2 + 1  # as many as the official provider, less its GetCallerIdentity

    cloud.invisible_for = cloud.provisioning_for = 0
    placed = {"Subnets": [each["SubnetId"] for each in subnets], "SecurityGroups": [space.instances()[GROUP]["id"]]}
    (balancer,) = cloud.call("elbv2", "CreateLoadBalancer", Name="web", **placed)["LoadBalancers"]
    cloud.call("elbv2", "DeleteLoadBalancer", LoadBalancerArn=balancer["LoadBalancerArn"])
    space.destroy().ok()
    assert len(cloud.actions("DeleteSubnet", "DeleteSecurityGroup")) > 3
    assert cloud.objects() == []


def test_fifty_tags_with_any_text_arrive_unchanged_and_are_all_exchanged(workspace, cloud):
    def tags(step):
        return {"a b+c&d=<é>": f' "{step}" + & <日本>', "empty": "", **{f"{step}-{n}": "x" for n in range(48)}}

    space = workspace("aws", cloud, NETWORK)
    for step in (1, 2):
        space.write(f'resource "aws_vpc" "main" {{\ncidr_block = "10.0.0.0/16"\ntags = {json.dumps(tags(step))}\n}}')
        space.converge()
        assert {tag["Key"]: tag["Value"] for tag in cloud.call("ec2", "DescribeTags")["Tags"]} == tags(step)


def test_terraform_20486_rules_stay_as_written_however_ec2_groups_and_spells_them(workspace, cloud):
    rules = [
        rule("TCP", 443, 443, cidr_blocks=["10.2.0.0/16", "10.1.0.0/16"]),
        rule("6", 443, 443, cidr_blocks=["10.3.0.0/16"], ipv6_cidr_blocks=["2001:DB8:0::/48"]),
        rule("all", 0, 0, self=True, description="peers"),
        rule("50", -1, -1, prefix_list_ids=["pl-1"], security_groups=["210987654321/sg-0abc"]),
    ]
    space = workspace("aws", cloud, group_with(*rules))
    space.converge()
    stored = space.instances()[GROUP]
    assert sorted((each["protocol"], each["cidr_blocks"]) for each in stored["ingress"]) == [
        ("-1", []),
        ("50", []),
        ("tcp", ["10.2.0.0/16", "10.1.0.0/16"]),
        ("tcp", ["10.3.0.0/16"]),
    ]
    https = {("tcp", 443, peer, "") for peer in ("10.1.0.0/16", "10.2.0.0/16", "10.3.0.0/16", "2001:db8::/48")}
    others = {("-1", None, stored["id"], "peers"), ("50", None, "pl-1", ""), ("50", None, "sg-0abc", "")}
    assert held(cloud, space) == https | others

    cloud.requests.clear()
    space.write(group_with(rule("tcp", 443, 443, cidr_blocks=["10.1.0.0/16", "10.9.0.0/16"])))
    space.converge()
    assert held(cloud, space) == {("tcp", 443, "10.1.0.0/16", ""), ("tcp", 443, "10.9.0.0/16", "")}
    writes = cloud.actions("AuthorizeSecurityGroupIngress", "RevokeSecurityGroupIngress")
    assert [action for action, _ in writes] == ["AuthorizeSecurityGroupIngress", "RevokeSecurityGroupIngress"]
    assert "10.1.0.0/16" not in str(writes)


def test_rules_of_other_resources_are_left_alone_until_the_group_states_its_own(workspace, cloud):
    space = workspace("aws", cloud, group_with())
    space.apply().ok()
    open_port(cloud, space.instances()[GROUP]["id"], 22)
    assert space.plan() == {}
    open_port(cloud, space.instances()[GROUP]["id"], 80)
    space.write(group_with(more='tags = { team = "web" }'))
    space.apply("-refresh=false").ok()
    assert len(held(cloud, space)) == 2
    space.write(group_with(more="ingress = []"))
    space.converge()
    assert held(cloud, space) == set()


def test_a_full_group_makes_room_before_it_takes_new_rules(workspace, cloud):
    space = workspace("aws", cloud, group_with(rule("tcp", 80, 80, self=True)))
    space.apply().ok()

    def one_rule_at_most(request, forward):
        is_full = request.form["Action"] == "AuthorizeSecurityGroupIngress" and held(cloud, space)
        return refusal("RulesPerSecurityGroupLimitExceeded") if is_full else forward(request)

    group = space.instances()
    space.instances = lambda: group  # Terraform is rewriting the state meanwhile
    cloud.fault = one_rule_at_most
    space.write(group_with(rule("tcp", 443, 443, self=True)))
    space.apply().ok()
    assert held(cloud, space) == {("tcp", 443, group[GROUP]["id"], "")}


def test_groups_that_name_each_other_are_deleted_with_revoke_rules_on_delete(workspace, cloud):
    space = workspace(
        "aws", cloud, 'resource "aws_security_group" "pair" {\ncount = 2\nrevoke_rules_on_delete = true\n}'
    )
    space.apply().ok()
    ids = [group["id"] for group in space.instances().values()]
    for action in ("AuthorizeSecurityGroupIngress", "AuthorizeSecurityGroupEgress"):
        for own, other in (ids, ids[::-1]):
            permission = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": other}]}
            cloud.call("ec2", action, GroupId=own, IpPermissions=[permission])
    space.destroy("-target=aws_security_group.pair[0]").ok()
    assert len(cloud.objects()) == 1


def test_what_exists_is_not_taken_over_and_a_lost_answer_makes_nothing_twice(workspace, cloud):
    def lose_answers(request, forward):
        answer = forward(request)
        return None if request.form["Action"] in ("CreateSubnet", "CreateSecurityGroup") else answer

    cloud.fault = lose_answers
    space = workspace("aws", cloud, NETWORK)
    space.apply()
    assert len(space.instances()) == len(cloud.objects()) == 4
    cloud.fault = None
    space.converge()
    space.run("state", "rm", GROUP, "aws_subnet.zone[0]").ok()
    assert space.apply().fails("already exists", "import").text.count("Error:") == 2
    assert Counter(name.split()[0] for name in cloud.objects()) == {"vpc": 1, "subnet": 2, "security-group": 1}


def test_import_takes_a_region_or_an_identity_and_learns_a_pool_without_losing_the_block(workspace, cloud):
    pooled = {"CidrBlock": "10.0.0.0/16", "Ipv6IpamPoolId": "ipam-pool-6", "Ipv6NetmaskLength": 56}
    vpc = cloud.call("ec2", "CreateVpc", region="eu-west-1", **pooled)["Vpc"]["VpcId"]
    subnet = cloud.call("ec2", "CreateSubnet", region="eu-west-1", VpcId=vpc, CidrBlock="10.0.1.0/24")["Subnet"]
    config = f"""
        import {{
          to = aws_vpc.main
          id = "{vpc}@eu-west-1"
        }}
        import {{
          to = aws_subnet.main
          identity = {{ id = "{subnet["SubnetId"]}", region = "eu-west-1" }}
        }}
        resource "aws_vpc" "main" {{
          region = "eu-west-1"
          cidr_block = "10.0.0.0/16"
          ipv6_ipam_pool_id = "ipam-pool-6"
          ipv6_netmask_length = 56
        }}
        resource "aws_subnet" "main" {{
          region = "eu-west-1"
          vpc_id = aws_vpc.main.id
          cidr_block = "10.0.1.0/24"
        }}\n"""
    space = workspace("aws", cloud, config)
    space.converge()
    assert [action for action, _ in cloud.actions() if not action.startswith(("Describe", "Get"))] == []
    space.write(config + group_with())
    space.run("import", GROUP, "web").fails("{id}")
    space.run("import", GROUP, "sg-0123").fails("non-existent")


def test_a_state_from_before_regions_and_identities_plans_nothing(workspace, cloud):
    space = workspace("aws", cloud, NETWORK)
    space.apply().ok()
    state = json.loads(space.state.read_text())
    for instance in (each for resource in state["resources"] for each in resource["instances"]):
        instance.update(schema_version=0, private="bnVsbA==")
        del instance["identity"], instance["identity_schema_version"], instance["attributes"]["region"]
        instance["attributes"]["enable_classiclink"] = False
    space.state.write_text(json.dumps(state))
    assert space.plan("-refresh=false") == space.plan() == {}
    space.write(NETWORK.replace('name = "web"', 'name = "web"\ntags = { team = "web" }'))
    assert "0 added, 1 changed, 0 destroyed" in space.apply("-refresh=false").ok().text
    assert space.instances()[GROUP]["region"] == "us-east-1"


def test_a_vpc_needs_no_more_permissions_than_with_the_official_provider(workspace, cloud):
    def deny(request, forward):
        is_optional = request.form["Action"] in ("DescribeNetworkAcls", "DescribeRouteTables", "DescribeSecurityGroups")
        return refusal("UnauthorizedOperation") if is_optional else forward(request)

    cloud.fault = deny
    space = workspace("aws", cloud, 'resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }')
    space.converge()
    assert not space.instances()["aws_vpc.main"]["main_route_table_id"]


def test_what_ec2_is_certain_to_refuse_is_refused_at_plan(workspace, cloud):
    subnet = 'vpc_id = "vpc-1"\n'
    twice = [f"ingress {{\n{rule('tcp', 1, 1, self=True, description=text)}\n}}" for text in "ab"]
    cases = [
        ("aws_vpc", "", "Set `cidr_block` or"),
        ("aws_vpc", 'cidr_block = "10.0.0.0/8"', "from /16 to /28"),
        ("aws_vpc", 'cidr_block = "10.0.0.1/16"', "bits set beyond its netmask"),
        ("aws_vpc", 'cidr_block = "10.0.0.0/16"\nipv6_netmask_length = 56', "needs `ipv6_ipam_pool_id`"),
        ("aws_subnet", subnet + 'cidr_block = "::/20"', "not an IPv4 block"),
        ("aws_subnet", subnet + "ipv6_native = true", "needs `ipv6_cidr_block`"),
        ("aws_security_group", 'name = "sg-web"', "keeps `sg-` for ids"),
        ("aws_security_group", f"egress {{\n{rule('-1', 0, 65535, self=True)}\n}}", "covers every port"),
        ("aws_security_group", f"egress {{\n{rule('tcp', 90, 80, self=True)}\n}}", "between 0 and `to_port`"),
        ("aws_security_group", f"egress {{\n{rule('http', 80, 80, self=True)}\n}}", "must be tcp, udp"),
        ("aws_security_group", f"egress {{\n{rule('tcp', 80, 80)}\n}}", "has no effect"),
        ("aws_security_group", "\n".join(twice), "another description"),
    ]
    config = "".join(f'resource "{kind}" "case{n}" {{\n{body}\n}}\n' for n, (kind, body, _) in enumerate(cases))
    workspace("aws", cloud, config).run("validate").fails(*(phrase for *_, phrase in cases))
