"""What becomes of each report's mistake when a plugin repeats it."""

import pytest

from e2e.host.reports import CONFIGS
from e2e.host.support import assert_said, assert_tracked, diagnostics, tainted

RECORD = 'resource "probe_thing" "record" { parent = probe_instance.google.network_interface[0].network_ip }\n'


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_a_harmful_mistake_ends_in_an_error_that_names_the_attribute(api, probe, cli):
    space = probe("".join(CONFIGS[name] for name in ("aws", "google", "openstack", "fastly")) + RECORD, cli)

    errors = diagnostics(space.apply("-json"))

    named = {
        "aws": ['`ip_address_type` was planned as "ipv6", but reads back as "ipv4"'],
        "google": ["`network_interface[0].network_ip`", "`network_interface[0].access_config[0].nat_ip`"],
        "openstack": ["`rule` has an element that was not planned"],
        "fastly": ["`s3logging", "s3_secret_key`"],
    }
    advice = ["or the API is at fault", "terraform untaint", "TFWASM_RECORD"]
    assert_said(errors, {name: phrases + advice for name, phrases in named.items()})
    assert "example/secret+key" not in errors["fastly"]
    assert_tracked(api, space)
    assert tainted(space) == set(named)
    assert space.instances()["probe_target_group.aws"]["ip_address_type"] == "ipv4"
    assert api.stored("thing") == {}, "the blank address reached the resource that depends on it"
    # The plugin added one rule to what it was given, so the declared normal form had invented none.
    assert [len(group["rule"]) for group in api.stored("secgroup").values()] == [4]


def test_fly_3_a_value_that_create_leaves_blank_comes_from_read(api, probe):
    space = probe(CONFIGS["fly"])

    space.converge()

    assert space.instances()["probe_ip.fly"]["address"] == "192.0.2.1"
    space.destroy().ok()
    assert api.objects() == []


def test_stackit_265_a_null_has_no_type_to_get_wrong(api, probe):
    space = probe(CONFIGS["stackit"])

    space.converge()

    pools = space.instances()["probe_balancer.stackit"]["target_pools"]
    assert [pool["session_persistence"] for pool in pools] == [None, {"use_source_ip_address": True}]
    assert_tracked(api, space)
