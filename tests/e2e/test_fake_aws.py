"""The AWS stand-ins themselves: the strict one must answer as AWS does where moto does not."""

from types import SimpleNamespace

import botocore.config
import botocore.session
import pytest
from botocore.exceptions import ClientError

import clouds
from clouds.aws.base import ACCESS_KEY, SECRET_KEY

CERTIFICATE = "arn:aws:iam::123456789012:server-certificate/shop"
HTTPS = {"Protocol": "HTTPS", "Port": 443, "Certificates": [{"CertificateArn": CERTIFICATE}]}
NOT_FOUND = [{"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "404", "MessageBody": "é <a> & b+c"}}]
PATH = [{"Field": "path-pattern", "Values": ["/a"]}]


class Stack:
    """A VPC with two subnets, and short ways to build in it."""

    def __init__(self, cloud, region="us-east-1"):
        self.cloud, self.region = cloud, region
        self.vpc = self.ec2("CreateVpc", CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        self.subnets = [
            self.ec2("CreateSubnet", VpcId=self.vpc, CidrBlock=f"10.0.{n}.0/24", AvailabilityZone=region + zone)[
                "Subnet"
            ]["SubnetId"]
            for n, zone in enumerate("ab")
        ]

    def ec2(self, action, **params):
        return self.cloud.call("ec2", action, region=self.region, **params)

    def elb(self, action, **params):
        return self.cloud.call("elbv2", action, region=self.region, **params)

    def balancer(self, **params):
        params = {"Name": "shop", "Subnets": self.subnets, **params}
        return self.elb("CreateLoadBalancer", **params)["LoadBalancers"][0]["LoadBalancerArn"]

    def group(self, **params):
        params = {"Name": "web", "VpcId": self.vpc, "Protocol": "HTTP", "Port": 80, "TargetType": "ip", **params}
        return self.elb("CreateTargetGroup", **params)["TargetGroups"][0]["TargetGroupArn"]

    def listener(self, **params):
        params = {"Protocol": "HTTP", "Port": 80, "DefaultActions": NOT_FOUND, **params}
        params["LoadBalancerArn"] = params.get("LoadBalancerArn") or self.balancer()
        return SimpleNamespace(**self.elb("CreateListener", **params)["Listeners"][0])


@pytest.fixture
def cloud():
    with clouds.load("aws_strict") as cloud:
        yield cloud


@pytest.fixture
def stack(cloud):
    return Stack(cloud)


def refusal(function, *args, **params):
    with pytest.raises(ClientError) as caught:
        function(*args, **params)
    assert caught.value.response["ResponseMetadata"]["RequestId"]
    return caught.value.response["Error"]["Code"]


def client(cloud, service, key=ACCESS_KEY, secret=SECRET_KEY, token=None):
    return botocore.session.get_session().create_client(
        service,
        "us-east-1",
        endpoint_url=cloud.url,
        aws_access_key_id=key,
        aws_secret_access_key=secret,
        aws_session_token=token,
        config=botocore.config.Config(retries={"total_max_attempts": 1}, proxies={}),
    )


@pytest.mark.parametrize("name", ["aws", "aws_strict"])
def test_objects_and_actions_are_listed_and_a_new_stand_in_is_empty(name):
    with clouds.load(name) as cloud:
        stack = Stack(cloud)
        listener, group = stack.listener(**HTTPS).ListenerArn, stack.group()
        stack.ec2("CreateSecurityGroup", VpcId=stack.vpc, GroupName="edge", Description="edge")
        stack.elb("CreateRule", ListenerArn=listener, Priority=1, Conditions=PATH, Actions=NOT_FOUND)
        stack.elb("RegisterTargets", TargetGroupArn=group, Targets=[{"Id": "10.0.0.9"}])
        stack.elb("AddListenerCertificates", ListenerArn=listener, Certificates=[{"CertificateArn": CERTIFICATE + "2"}])
        kinds = "listener listener-certificate load-balancer rule security-group subnet subnet target target-group vpc"
        assert sorted(each.split()[0] for each in cloud.objects()) == kinds.split()
        client(cloud, "elbv2").describe_target_groups(Names=["web"])
        assert cloud.actions() == [("DescribeTargetGroups", {"Names.member.1": "web"})]
    with clouds.load(name) as cloud:
        assert cloud.objects() == []


def test_signatures_are_verified_for_static_and_issued_credentials(cloud):
    assert refusal(client(cloud, "sts", secret="wrong").get_caller_identity) == "SignatureDoesNotMatch"
    cloud.session_lasts_for = 1
    role = client(cloud, "sts").assume_role(RoleArn="arn:aws:iam::210987654321:role/ops", RoleSessionName="me")
    keys = [role["Credentials"][name] for name in ("AccessKeyId", "SecretAccessKey", "SessionToken")]
    assert refusal(client(cloud, "sts", *keys[:2]).get_caller_identity) == "InvalidClientTokenId"
    assumed = client(cloud, "sts", *keys)
    assert assumed.get_caller_identity()["Arn"] == "arn:aws:sts::210987654321:assumed-role/ops/me"
    assert refusal(assumed.get_caller_identity) == "ExpiredToken"


@pytest.mark.parametrize(
    "change",
    [
        {"Port": 0},
        {"Protocol": "http"},
        {"Name": "-web"},
        {"HealthCheckTimeoutSeconds": 30},
        {"HealthCheckEnabled": False},
        {"Protocol": "TCP", "HealthCheckPath": "/"},
        {"Tags": [{"Value": "no key"}]},
        {"Tags": [{"Key": "a<b"}]},
    ],
)
def test_bad_target_groups_are_refused(stack, change):
    assert refusal(stack.group, **change) == "ValidationError"


def test_unknown_parameters_are_refused(cloud):
    elb = client(cloud, "elbv2")
    elb.meta.events.register("before-call", lambda params, **_: params["body"].update({"Name.member.1": "web"}))
    assert refusal(elb.describe_target_groups) == "ValidationError"


def test_duplicates(stack):
    assert stack.group() == stack.group()
    assert refusal(stack.group, Port=81) == "DuplicateTargetGroupName"
    stack.listener()
    assert refusal(stack.listener, **{**HTTPS, "Port": 80}) == "DuplicateListener"
    assert refusal(stack.balancer, Scheme="internal") == "DuplicateLoadBalancerName"


def test_ids_repeat_after_a_restore_but_not_after_a_delete(cloud, stack):
    before = cloud.snapshot()
    first = stack.group()
    cloud.restore(before)
    assert f"target-group {first}" not in cloud.objects()
    assert stack.group() == first
    stack.elb("DeleteTargetGroup", TargetGroupArn=first)
    assert stack.group() != first


def test_lists_come_in_pages(cloud, stack):
    arns = [stack.group(Name=f"g{n}") for n in range(5)]
    cloud.page_size = 2
    pages = list(client(cloud, "elbv2").get_paginator("describe_target_groups").paginate())
    assert [[each["TargetGroupArn"] for each in page["TargetGroups"]] for page in pages] == [
        arns[:2],
        arns[2:4],
        arns[4:],
    ]
    cloud.page_size = 1
    assert len(list(client(cloud, "ec2").get_paginator("describe_subnets").paginate())) == 2


def test_delays_advance_by_requests(cloud, stack):
    cloud.invisible_for, cloud.provisioning_for, cloud.provisioning_fails = 1, 2, "no room"
    arn = stack.balancer()

    def state():
        return stack.elb("DescribeLoadBalancers", LoadBalancerArns=[arn])["LoadBalancers"][0]["State"]["Code"]

    assert refusal(state) == "LoadBalancerNotFound"
    cloud.throttle_next = 1
    assert refusal(state) == "Throttling"
    assert [state(), state(), state()] == ["provisioning", "provisioning", "failed"]


def test_a_target_drains_and_is_then_unused(cloud, stack):
    cloud.draining_for = 1
    target = {"TargetGroupArn": stack.group(), "Targets": [{"Id": "10.0.0.9", "Port": 81}]}
    stack.elb("RegisterTargets", **target)
    stack.elb("DeregisterTargets", **target)
    answers = [stack.elb("DescribeTargetHealth", **target)["TargetHealthDescriptions"][0] for _ in range(2)]
    assert [each["TargetHealth"]["State"] for each in answers] == ["draining", "unused"]
    assert answers[1]["TargetHealth"]["Reason"] == "Target.NotRegistered"


def test_attributes_depend_on_type_and_partition(cloud, stack):
    policy = [{"Key": "dns_record.client_routing_policy", "Value": "any_availability_zone"}]
    network, government = stack.balancer(Type="network"), Stack(cloud, "us-gov-west-1")
    assert ":loadbalancer/net/" in network
    assert policy[0] in stack.elb("DescribeLoadBalancerAttributes", LoadBalancerArn=network)["Attributes"]
    for where, arn, attributes in [
        (stack, network, []),
        (stack, stack.balancer(Name="web"), policy),
        (government, government.balancer(Type="network"), policy),
    ]:
        code = refusal(where.elb, "ModifyLoadBalancerAttributes", LoadBalancerArn=arn, Attributes=attributes)
        assert code == "ValidationError"


def test_actions_gain_a_forward_config_and_lose_their_secret(stack):
    urls = dict.fromkeys(["Issuer", "AuthorizationEndpoint", "TokenEndpoint", "UserInfoEndpoint"], "https://a.invalid")
    oidc, group = {**urls, "ClientId": "id", "ClientSecret": "secret"}, stack.group()
    actions = [
        {"Type": "authenticate-oidc", "Order": 1, "AuthenticateOidcConfig": oidc},
        {"Type": "forward", "Order": 2, "TargetGroupArn": group},
    ]
    login, forward = stack.listener(**HTTPS, DefaultActions=actions).DefaultActions
    assert "ClientSecret" not in login["AuthenticateOidcConfig"]
    assert forward["ForwardConfig"]["TargetGroups"] == [{"TargetGroupArn": group, "Weight": 1}]
    assert refusal(stack.elb, "DeleteTargetGroup", TargetGroupArn=group) == "ResourceInUse"


def test_a_refused_change_leaves_the_listener_as_it_was(stack):
    secure = stack.listener(**HTTPS)
    change = {"ListenerArn": secure.ListenerArn, "Protocol": "HTTP"}
    assert refusal(stack.elb, "ModifyListener", **change, SslPolicy=secure.SslPolicy) == "ValidationError"
    assert stack.elb("DescribeListeners", ListenerArns=[secure.ListenerArn])["Listeners"] == [vars(secure)]
    (plain,) = stack.elb("ModifyListener", **change)["Listeners"]
    assert "SslPolicy" not in plain
    assert plain["DefaultActions"] == NOT_FOUND


def test_a_trust_store_in_use_stays(cloud, stack):
    cloud.s3_entries["pki/crl"] = 3
    bundle = {"CaCertificatesBundleS3Bucket": "pki", "CaCertificatesBundleS3Key": "ca"}
    arn = stack.elb("CreateTrustStore", Name="ca", **bundle)["TrustStores"][0]["TrustStoreArn"]
    stack.elb("AddTrustStoreRevocations", TrustStoreArn=arn, RevocationContents=[{"S3Bucket": "pki", "S3Key": "crl"}])
    assert stack.elb("DescribeTrustStores")["TrustStores"][0]["TotalRevokedEntries"] == 3
    assert f"revocation {arn},1" in cloud.objects()
    stack.listener(**HTTPS, MutualAuthentication={"Mode": "verify", "TrustStoreArn": arn})
    assert refusal(stack.elb, "DeleteTrustStore", TrustStoreArn=arn) == "TrustStoreInUse"


def test_fifty_tags(stack):
    arns = [stack.group()]
    stack.elb("AddTags", ResourceArns=arns, Tags=[{"Key": f"clé {n}"} for n in range(50)])
    assert refusal(stack.elb, "AddTags", ResourceArns=arns, Tags=[{"Key": "more"}]) == "TooManyTags"


def test_a_load_balancer_holds_its_subnets_and_groups(cloud, stack):
    cloud.interfaces_linger_for = 1
    group = stack.ec2("CreateSecurityGroup", VpcId=stack.vpc, GroupName="edge", Description="edge")["GroupId"]
    balancer = {"LoadBalancerArn": stack.balancer(SecurityGroups=[group])}

    def protect(value):
        attributes = [{"Key": "deletion_protection.enabled", "Value": value}]
        stack.elb("ModifyLoadBalancerAttributes", **balancer, Attributes=attributes)

    protect("true")
    assert refusal(stack.elb, "DeleteLoadBalancer", **balancer) == "OperationNotPermitted"
    assert refusal(stack.ec2, "DeleteSecurityGroup", GroupId=group) == "DependencyViolation"
    protect("false")
    stack.elb("DeleteLoadBalancer", **balancer)
    assert refusal(stack.ec2, "DeleteSubnet", SubnetId=stack.subnets[0]) == "DependencyViolation"
    stack.ec2("DeleteSubnet", SubnetId=stack.subnets[0])


def test_ipv6_needs_associated_blocks(stack):
    assert refusal(stack.group, IpAddressType="ipv6") == "InvalidConfigurationRequest"
    association = stack.ec2("AssociateVpcCidrBlock", VpcId=stack.vpc, AmazonProvidedIpv6CidrBlock=True)
    block = association["Ipv6CidrBlockAssociation"]["Ipv6CidrBlock"].replace("/56", "/64")
    stack.group(IpAddressType="ipv6")
    stack.ec2("AssociateSubnetCidrBlock", SubnetId=stack.subnets[0], Ipv6CidrBlock=block)
    stack.ec2("ModifySubnetAttribute", SubnetId=stack.subnets[0], EnableDns64={"Value": True})
    filters = [{"Name": "ipv6-cidr-block-association.ipv6-cidr-block", "Values": [block]}]
    assert [each["EnableDns64"] for each in stack.ec2("DescribeSubnets", Filters=filters)["Subnets"]] == [True]


def test_rules_are_respelt_and_merged(stack):
    group = stack.ec2("CreateSecurityGroup", VpcId=stack.vpc, GroupName="edge", Description="edge")["GroupId"]
    for protocol, block in [("6", "10.0.0.1/8"), ("tcp", "192.168.0.0/16")]:
        permission = {"IpProtocol": protocol, "FromPort": 80, "ToPort": 80, "IpRanges": [{"CidrIp": block}]}
        stack.ec2("AuthorizeSecurityGroupIngress", GroupId=group, IpPermissions=[permission])
    (merged,) = stack.ec2("DescribeSecurityGroups", GroupIds=[group])["SecurityGroups"][0]["IpPermissions"]
    assert merged["IpRanges"] == [{"CidrIp": "10.0.0.0/8"}, {"CidrIp": "192.168.0.0/16"}]
    code = refusal(stack.ec2, "AuthorizeSecurityGroupIngress", GroupId=group, IpPermissions=[permission])
    assert code == "InvalidPermission.Duplicate"
