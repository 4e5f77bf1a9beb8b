"""The configuration of aws#35010, on moto and with each CLI."""

import pytest

import clouds
from tasks.terraform import ROOT

VPC, GROUP = "aws_vpc.main", "aws_lb_target_group.http"


@pytest.mark.parametrize("cli", ["terraform", "terraform-1.5", "tofu"])
def test_aws_35010_an_ipv6_target_group_is_created_updated_imported_and_destroyed(workspace, cli):
    config = (ROOT / "examples/aws/main.tf").read_text()
    with clouds.load("aws") as moto:
        space = workspace("aws", moto, config, cli)
        space.converge()
        ids = {address: attributes["id"] for address, attributes in space.instances().items()}
        (group,) = moto.call("elbv2", "DescribeTargetGroups")["TargetGroups"]
        assert (group["IpAddressType"], group["TargetType"], group["VpcId"]) == ("ipv6", "instance", ids[VPC])

        config = config.replace('Name = "vpc"', 'Name = "renamed"')
        space.write(config.replace('port            = "80"', 'port = "80"\nderegistration_delay = 45'))
        assert space.plan() == {VPC: "update", GROUP: "update"}
        space.apply().ok()
        (vpc,) = moto.call("ec2", "DescribeVpcs", VpcIds=[ids[VPC]])["Vpcs"]
        assert vpc["Tags"] == [{"Key": "Name", "Value": "renamed"}]
        assert vpc["Ipv6CidrBlockAssociationSet"][0]["Ipv6CidrBlock"] == space.instances()[VPC]["ipv6_cidr_block"]
        attributes = moto.call("elbv2", "DescribeTargetGroupAttributes", TargetGroupArn=ids[GROUP])["Attributes"]
        assert {"Key": "deregistration_delay.timeout_seconds", "Value": "45"} in attributes

        space.state.unlink()
        for address, key in ids.items():
            space.run("import", address, key).ok()
        assert space.plan() == {}

        space.destroy().ok()
        assert moto.objects() == []
