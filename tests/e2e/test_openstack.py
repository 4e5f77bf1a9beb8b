import json

import pytest

from clouds.openstack_fake import StandIn
from clouds.openstack_fake.store import Store
from tasks.terraform import ROOT

REPORT = (ROOT / "examples/openstack/main.tf").read_text()
HEADER = REPORT.partition('provider "')[0]
NOVA, GROUP = "openstack_compute_secgroup_v2", "openstack_networking_secgroup_v2"
RULE = "openstack_networking_secgroup_rule_v2"


@pytest.fixture
def cloud():
    with StandIn() as cloud:
        yield cloud


def block(opening, inner="", **arguments):
    lines = "".join(f"  {name} = {json.dumps(value)}\n" for name, value in arguments.items())
    return f"{opening} {{\n{lines}{inner}}}\n"


def group(label="web", **arguments):
    return block(f'resource "{GROUP}" "{label}"', **{"name": label} | arguments)


def rule(label, ports=(None, None), **arguments):
    usual = {"security_group_id": f"${{{GROUP}.web.id}}", "direction": "ingress", "ethertype": "IPv4"}
    return block(f'resource "{RULE}" "{label}"', port_range_min=ports[0], port_range_max=ports[1], **usual | arguments)


def nova(*rules, label="nova", name="nova"):
    blocks = [
        block("rule", ip_protocol=kind, from_port=low, to_port=high, **source) for kind, low, high, source in rules
    ]
    return block(f'resource "{NOVA}" "{label}"', "".join(blocks), name=name, description="through Nova")


def store(cloud, region="RegionOne"):
    return Store(cloud.state, region, cloud)


def inbound(cloud):
    fields = "protocol", "port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id"
    return {tuple(rule[name] for name in fields) for rule in store(cloud).rules() if rule["direction"] == "ingress"}


def sent(cloud, method, ending=""):
    return [request for request in cloud.requests if request.method == method and request.path.endswith(ending)]


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_terraform_20486_exactly_three_rules_are_created(cloud, workspace, cli):
    space = workspace("openstack", cloud, REPORT, cli)
    space.converge()
    assert len(sent(cloud, "POST", "/os-security-group-rules")) == 3
    anywhere = "0.0.0.0/0", None
    assert inbound(cloud) == {
        ("tcp", 22, 22, *anywhere),
        ("udp", None, None, *anywhere),
        ("icmp", None, None, *anywhere),
    }
    stored = space.instances()[f"{NOVA}.sg_1"]["rule"]
    assert [f"security-group-rule {rule['id']}" in cloud.objects() for rule in stored] == [True] * 3
    space.destroy().ok()
    assert cloud.objects() == []


def test_openstack_2023_every_port_and_other_respellings_are_no_change(cloud, workspace):
    cloud.address_groups = {"offices"}
    rules = {
        "every": {"protocol": "TCP", "ports": (1, 65535)},
        "zeros": {"protocol": "udp", "ports": (0, 0), "remote_ip_prefix": "192.0.2.7", "remote_group_id": ""},
        "number": {"protocol": "17", "ports": (53, 53), "remote_ip_prefix": "192.0.2.7/24"},
        "ping": {"protocol": "icmp", "ethertype": "IPv6", "ports": (128, 0), "remote_ip_prefix": "2001:DB8:0:0::/48"},
        "any": {"protocol": "any", "remote_address_group_id": "offices"},
    }
    config = HEADER + group() + "".join(rule(label, **arguments) for label, arguments in rules.items())
    space = workspace("openstack", cloud, config)
    space.converge()
    assert inbound(cloud) == {
        ("tcp", None, None, None, None),
        ("udp", None, None, "192.0.2.7/32", None),
        ("17", 53, 53, "192.0.2.7/24", None),
        ("ipv6-icmp", 128, 0, "2001:db8::/48", None),
        (None, None, None, None, None),
    }
    assert [rule["protocol"] for rule in store(cloud).rules() if rule["remote_address_group_id"] == "offices"] == [None]

    imports = [f'import {{\n to = {to}\n id = "{held["id"]}"\n}}\n' for to, held in space.instances().items()]
    space.state.unlink()
    space.write(config + "".join(imports))
    assert set(space.plan().values()) == {"import"}
    space.apply().ok()
    space.write(config.replace("65535", "65534").replace("192.0.2.7/24", "192.0.2.7/25"))
    assert space.plan() == {f"{RULE}.every": "replace", f"{RULE}.number": "replace"}


def test_openstack_952_many_rules_of_one_group_are_made_in_one_apply(cloud, workspace):
    cloud.rule_conflicts = True
    rules = "".join(rule(f"port_{port}", (port, port), protocol="tcp") for port in range(1, 13))
    space = workspace("openstack", cloud, HEADER + group() + rules)
    space.apply().ok()
    assert len(inbound(cloud)) == len(sent(cloud, "POST", "/security-group-rules")) == 12
    space.destroy().ok()
    assert cloud.objects() == []


def test_nova_rules_keep_their_meaning_whatever_the_spelling_or_the_groups_names(cloud, workspace):
    namesake = group(name="nova")
    rules = [
        ("icmp", 8, -1, {"cidr": "2001:DB8:0::/48"}),
        ("tcp", 5432, 5432, {"from_group_id": f"${{{GROUP}.web.id}}"}),
        ("tcp", 5432, 5432, {"self": True}),
    ]
    space = workspace("openstack", cloud, HEADER + namesake + nova(("TCP", 80, 80, {}), *rules))
    space.converge()
    other, own = (space.instances()[address]["id"] for address in (f"{GROUP}.web", f"{NOVA}.nova"))
    expected = {("ipv6-icmp", 8, None, "2001:db8::/48", None), ("tcp", 80, 80, "0.0.0.0/0", None)}
    expected |= {("tcp", 5432, 5432, None, source) for source in (other, own)}
    assert inbound(cloud) == expected

    stray = store(cloud).add_rule({"security_group_id": own, "direction": "ingress"})
    cloud.requests.clear()
    space.write(HEADER + namesake + nova(("tcp", 80, 80, {"cidr": "0.0.0.0/0"}), *rules))
    space.converge()
    assert [request.segments[-1] for request in sent(cloud, "DELETE")] == [stray["id"]]
    assert sent(cloud, "POST", "-rules") == [] and inbound(cloud) == expected
    space.write(HEADER + namesake + nova())
    assert space.plan() == {}


def test_foreign_tags_stay_and_a_group_in_use_is_waited_for(cloud, workspace):
    space = workspace(
        "openstack", cloud, HEADER + group(tags=["a"], stateful=False, delete_default_rules=True) + nova()
    )
    space.apply().ok()
    web, other = (space.instances()[address]["id"] for address in (f"{GROUP}.web", f"{NOVA}.nova"))
    assert store(cloud).rules(web) == [] and store(cloud).group(web)["stateful"] is False
    store(cloud).update_group(web, {"tags": ["a", "foreign"]})
    assert space.plan() == {}
    space.write(HEADER + group(delete_default_rules=True) + nova())
    space.converge()
    assert store(cloud).group(web)["tags"] == space.instances()[f"{GROUP}.web"]["all_tags"] == ["foreign"]
    cloud.groups_in_use = {web: 3, other: 3}
    space.destroy().ok()
    assert cloud.objects() == []


def test_a_create_takes_over_nothing_and_loses_nothing(cloud, workspace):
    cloud.page_size = 1
    strangers = [store(cloud).add_group({"name": name})["id"] for name in ("web", "web", "nova")]
    twin = {"security_group_id": strangers[0], "direction": "ingress", "protocol": "6", "remote_ip_prefix": "0.0.0.0/0"}
    store(cloud).add_rule(twin)

    def lose_the_answer(request, forward):
        response = forward(request)
        return None if request.method == "POST" and request.path.endswith("security-groups") else response

    cloud.fault = lose_the_answer
    config = HEADER + group() + nova() + rule("twin", security_group_id=strangers[0], protocol="tcp")
    space = workspace("openstack", cloud, config)
    space.apply().fails(f"{RULE}.twin", "import")
    made = [held["id"] for held in space.instances().values()]
    assert len(made) == 2 and sent(cloud, "POST", "-rules") == []
    assert sorted(made + strangers) == [held["id"] for held in store(cloud).groups() if held["name"] != "default"]


def test_a_404_from_a_wrong_endpoint_does_not_mean_gone(cloud, workspace):
    config = group() + nova() + rule("all")
    space = workspace("openstack", cloud, HEADER + config)
    space.apply().ok()
    overrides = {"network": f"{cloud.url}/RegionOne/public/network/"}
    space.write(HEADER + block('provider "openstack"', endpoint_overrides=overrides) + config)
    space.run("plan").fails("404")
    for address in f"{GROUP}.web", f"{NOVA}.nova":
        store(cloud).delete_group(space.instances()[address]["id"])
    space.write(HEADER + config)
    assert list(space.plan().values()) == ["create"] * 3


def test_what_the_servers_would_refuse_is_refused_at_plan(cloud, workspace):
    faults = [
        (rule("bad_0", (80, 80)), "ports need a `protocol`"),
        (rule("bad_1", (90, 80), protocol="tcp"), "lower port first"),
        (rule("bad_2", (300, None), protocol="icmp"), "a type from 1 to 255"),
        (rule("bad_3", protocol="http"), 'no protocol "http"'),
        (rule("bad_4", remote_ip_prefix="::/0"), "change `ethertype`"),
        (rule("bad_5", remote_ip_prefix="192.0.2.0/33"), "not a CIDR"),
        (rule("bad_6", remote_ip_prefix="192.0.2.0/24", remote_group_id="other"), "remote_group_id"),
        (rule("bad_7", direction="in"), "ingress"),
        (nova(("tcp", 22, 22, {"cidr": "192.0.2.7"}), label="bad_8"), "192.0.2.7"),
        (nova(("tcp", 22, 22, {"cidr": "10.0.0.0/8", "self": True}), label="bad_9"), "several sources"),
        (nova(("tcp", -1, -1, {}), label="bad_10"), "ports from 1 to 65535"),
        (nova(("tcp", 22, 22, {}), ("TCP", 22, 22, {"cidr": "0.0.0.0/0"}), label="bad_11"), "is there twice"),
        (nova(("gre", 1, 1, {}), label="bad_12"), "icmp"),
        (group("bad_13", tags=["a", ""]), "tags"),
    ]
    space = workspace("openstack", cloud, HEADER + group() + "".join(config for config, _ in faults))
    errors = json.loads(space.run("validate", "-json").out)["diagnostics"]
    for number, (_, phrase) in enumerate(faults):
        own = [error for error in errors if f'"bad_{number}"' in error["snippet"]["context"]]
        assert any(phrase in error["summary"] + error["detail"] for error in own), (phrase, own)


def test_an_imported_group_without_default_rules_is_not_replaced(cloud, workspace):
    config = HEADER + group(delete_default_rules=True) + rule("out", direction="egress")
    space = workspace("openstack", cloud, config)
    space.apply().ok()
    web = space.instances()[f"{GROUP}.web"]["id"]
    space.run("state", "rm", f"{GROUP}.web").ok()
    space.write(config + f'import {{\n to = {GROUP}.web\n id = "{web}"\n}}\n')
    space.converge()
    assert space.instances()[f"{GROUP}.web"]["id"] == web and sent(cloud, "DELETE", web) == []


def test_a_rule_changes_hands_and_what_others_changed_after_the_plan_stays(cloud, workspace):
    def config(label, port):
        through_nova = nova(("tcp", port, port, {}), name=label)
        return HEADER + group() + rule(label, (22, 22), protocol="tcp") + through_nova

    space = workspace("openstack", cloud, config("old", 80))
    space.apply().ok()
    space.write(config("new", 81))
    space.run("plan", "-out=saved").ok()
    own = space.instances()[f"{NOVA}.nova"]["id"]
    store(cloud).add_rule({"security_group_id": own, "direction": "ingress", "protocol": "udp"})
    store(cloud).update_group(own, {"description": "theirs"})
    space.apply("saved").ok()
    assert {(protocol, port) for protocol, port, *_ in inbound(cloud)} == {("tcp", 22), ("tcp", 81), ("udp", None)}
    assert (store(cloud).group(own)["name"], store(cloud).group(own)["description"]) == ("new", "theirs")
