"""`./x demo`: the AWS example against moto, then its replay with moto stopped."""

import tempfile
from pathlib import Path

from clouds.aws import StandIn
from tasks.terraform import ROOT, Workspace, install


def say(step: str) -> None:
    print(f"\n== {step}", flush=True)


def main(scratch: Path) -> None:
    config, cassette = (ROOT / "examples/aws/main.tf").read_text(), scratch / "cassette"
    say("Installing tfwasm's aws provider as hashicorp/aws, in a temporary mirror")
    mirror = install("aws", scratch / "mirror", "hashicorp/aws", "6.46.0")

    say("Starting moto, an AWS emulator, on loopback")
    with StandIn() as moto:
        space = Workspace(scratch / "live", config, mirror, moto)
        say("terraform apply of examples/aws, recorded")
        print(space.apply("-compact-warnings", TFWASM_RECORD=str(cassette)).ok().out)
        (group,) = moto.call("elbv2", "DescribeTargetGroups")["TargetGroups"]
        print(f"moto holds {group['TargetGroupName']}, whose address type is {group['IpAddressType']}.")
        assert group["IpAddressType"] == "ipv6"
        applied = space.instances()

        say("terraform plan, which must be empty")
        print(space.run("plan", "-detailed-exitcode").ok().out)

        say("terraform destroy")
        print(space.destroy().ok().out.strip().splitlines()[-1])
        assert moto.objects() == []

    say("moto is stopped. Replaying the apply, with no API and no credentials")
    replay = Workspace(scratch / "replay", config, mirror, None)
    print(replay.apply(TFWASM_REPLAY=str(cassette)).ok().out.strip().splitlines()[-1])
    assert replay.instances() == applied
    print("The replay's state equals that of the real apply.")


with tempfile.TemporaryDirectory(prefix="tfwasm-demo-") as folder:
    main(Path(folder))
