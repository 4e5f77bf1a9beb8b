import json

import pytest

from clouds.kit import reply
from clouds.stackit import StandIn
from tasks.terraform import ROOT

REPORT = (ROOT / "examples/stackit/main.tf").read_text()
PROJECT = "00000000-0000-4000-8000-000000000001"
NETWORK = {"network_id": "00000000-0000-4000-8000-000000000002", "role": "ROLE_LISTENERS_AND_TARGETS"}
HEADER = 'terraform {\n  required_providers {\n    stackit = { source = "stackitcloud/stackit" }\n  }\n}\n'
WEB = "stackit_loadbalancer.web"
CREDENTIAL = "stackit_loadbalancer_observability_credential"


@pytest.fixture
def cloud():
    with StandIn() as cloud:
        yield cloud


def listener(port=80, protocol="TCP", **more):
    return {"port": port, "protocol": f"PROTOCOL_{protocol}", "target_pool": "pool", **more}


def pool(*addresses, name="pool", **more):
    targets = [{"display_name": "server", "ip": ip} for ip in addresses or ["10.1.0.1"]]
    return {"name": name, "target_port": 8080, "targets": targets, **more}


def resource(kind, label, arguments):
    lines = "".join(f"  {name} = {json.dumps(value)}\n" for name, value in arguments.items())
    return f'resource "{kind}" "{label}" {{\n{lines}}}\n'


def balancer(label="web", **changes):
    arguments = {"project_id": PROJECT, "name": label, "external_address": "203.0.113.7", "networks": [NETWORK]}
    parts = {"listeners": [listener()], "target_pools": [pool()]}
    return resource("stackit_loadbalancer", label, arguments | parts | changes)


def credential(kind=CREDENTIAL, password="first-password"):
    arguments = {"project_id": PROJECT, "display_name": "push", "username": "pusher", "password": password}
    return resource(kind, "push", arguments)


def held(cloud, name="web", region="eu01"):
    return cloud.state.project(PROJECT, region).balancers[name].value


def sent(cloud, method):
    return [request for request in cloud.requests if request.method == method and request.path.startswith("/v2/")]


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_stackit_265_a_pool_without_session_persistence_applies(cloud, workspace, cli):
    space = workspace("stackit", cloud, REPORT, cli)
    space.converge()
    live = held(cloud, "example-lb")
    assert live["status"] == "STATUS_READY"
    assert [pool["targetPort"] for pool in live["targetPools"]] == [6443, 9999, 30081]
    assert {pool["activeHealthCheck"]["intervalJitter"] for pool in live["targetPools"]} == {"3s"}
    stored = space.instances()["stackit_loadbalancer.example"]
    assert stored["id"] == f"{PROJECT},eu01,example-lb"
    assert stored["listeners"][0]["display_name"] == "tcp-6443"
    assert stored["target_pools"][0]["session_persistence"] == {"use_source_ip_address": False}
    assert stored["security_group_id"] == live["targetSecurityGroup"]["id"]
    space.destroy().ok()
    assert cloud.objects() == []


def test_stackit_265_a_balancer_in_error_is_in_the_state_with_the_reasons(cloud, workspace):
    cloud.bad_addresses = {"203.0.113.7", "192.0.2.11"}
    space = workspace("stackit", cloud, REPORT)
    reasons = "No active target server(s) with IP(s): 192.0.2.11", 'Floating IP "203.0.113.7" could not be found'
    space.apply().fails("STATUS_ERROR", "TYPE_FIP_NOT_CONFIGURED", *reasons)
    assert space.instances()["stackit_loadbalancer.example"]["name"] == "example-lb"
    cloud.bad_addresses = set()
    assert "STATUS_ERROR" in space.apply().ok().text  # the refresh warns, and the tainted balancer is replaced
    assert held(cloud, "example-lb")["status"] == "STATUS_READY"


def test_stackit_1150_empty_values_in_any_form_and_lists_in_any_order_are_no_change(cloud, workspace):
    spelled = balancer(
        "spelled",
        options={"acl": [], "private_network_only": False, "observability": {}},
        listeners=[listener(tcp={}, server_name_indicators=[]), listener(81, tcp={"idle_timeout": "300s"})],
        target_pools=[pool(session_persistence={}, active_health_check={})],
    )
    pools = [pool("10.1.0.1", "10.1.0.2"), pool(name="other")]
    cloud.empty_form, cloud.fills_idle_timeouts = "zero", True
    config = HEADER + spelled + balancer(listeners=[listener(), listener(80, "UDP")], target_pools=pools)
    space = workspace("stackit", cloud, config)
    space.converge()
    for items in held(cloud)["targetPools"][0]["targets"], held(cloud)["targetPools"], held(cloud)["listeners"]:
        items.reverse()
    for cloud.empty_form in ("observed", "absent", "null"):
        assert space.plan() == {}
    held(cloud)["listeners"][0]["udp"] = {"idleTimeout": "5s"}
    assert space.plan() == {WEB: "update"}


def test_stackit_464_every_documented_protocol_is_valid_and_certain_refusals_come_at_plan(cloud, workspace):
    protocols = ["TCP", "UDP", "TCP_PROXY", "TLS_PASSTHROUGH"]
    listeners = [listener(port, name) for port, name in enumerate(protocols, 1)]
    listeners.append(listener(4, "TLS_PASSTHROUGH", server_name_indicators=[{"name": "example.com"}]))
    later = 'resource "terraform_data" "later" { input = "10.1.0.9" }\n'
    unknown = "${terraform_data.later.output}"
    good = balancer(listeners=listeners, external_address=unknown, target_pools=[pool(unknown, name=unknown)])
    space = workspace("stackit", cloud, HEADER + later + good)
    assert space.plan()[WEB] == "create"

    faults = [
        ({"name": "Web_1"}, "Web_1"),
        ({"project_id": "my-project"}, "my-project"),
        ({"external_address": None}, "exactly one of"),
        ({"networks": [NETWORK | {"role": "ROLE_TARGETS"}]}, "ROLE_LISTENERS_AND_TARGETS"),
        ({"options": {"acl": ["192.0.2.300/24"]}}, "192.0.2.300/24"),
        ({"listeners": [listener(protocol="HTTP")]}, "PROTOCOL_TCP_PROXY"),
        ({"listeners": [listener(target_pool="absent")]}, 'no pool named "absent"'),
        ({"listeners": [listener(), listener(protocol="TCP_PROXY")]}, "another listener has port 80"),
        ({"listeners": [listener(udp={"idle_timeout": "9s"})]}, "`udp` does not apply to PROTOCOL_TCP"),
        ({"listeners": [listener(tcp={"idle_timeout": "3601s"})]}, "at most 3600s"),
        ({"listeners": [listener(tcp={"idle_timeout": "5m"})]}, "5m"),
        ({"target_pools": [pool(), pool()]}, 'another pool is named "pool"'),
        ({"target_pools": [pool("10.1.0.1", "10.1.0.1")]}, "lists 10.1.0.1 twice"),
    ]
    space.write(HEADER + "".join(balancer(f"bad-{number}", **fault) for number, (fault, _) in enumerate(faults)))
    errors = json.loads(space.run("validate", "-json").out)["diagnostics"]
    for number, (_, phrase) in enumerate(faults):
        own = [error for error in errors if f'"bad-{number}"' in error["snippet"]["context"]]
        assert any(phrase in error["summary"] + error["detail"] for error in own), (phrase, own)
    assert cloud.requests == []


def test_an_update_waits_outlasts_a_stale_version_and_keeps_what_it_does_not_manage(cloud, workspace):
    sticky = pool(session_persistence={"use_source_ip_address": True}, active_health_check={"timeout": "4s"})
    space = workspace("stackit", cloud, HEADER + balancer(target_pools=[sticky], options={"acl": ["10.0.0.0/8"]}))
    space.apply().ok()
    held(cloud)["labels"] = {"team": "web", "stackit-owner": "system"}
    held(cloud)["targetPools"][0]["activeHealthCheck"] |= {"altPort": 81, "httpHealthChecks": {"path": "/up"}}

    def someone_else_writes_first(request, forward):
        if request.method == "PUT" and len(sent(cloud, "PUT")) == 1:
            cloud.touch("web")
        return forward(request)

    cloud.fault = someone_else_writes_first
    changes = {"listeners": [listener(443), listener()], "options": {"acl": []}}
    space.write(HEADER + balancer(target_pools=[pool(name="new"), pool()], **changes))
    space.apply().ok()
    live = held(cloud)
    assert (live["status"], len(sent(cloud, "POST")), len(sent(cloud, "PUT"))) == ("STATUS_READY", 1, 2)
    assert [listener["displayName"] for listener in live["listeners"]] == ["tcp-443", "tcp-80"]
    assert live["labels"] == {"team": "web"} and live["options"] == {}
    new, old = live["targetPools"]
    assert old["activeHealthCheck"] == {"altPort": 81, "httpHealthChecks": {"path": "/up"}}
    assert not {"activeHealthCheck", "sessionPersistence"} & new.keys() and "sessionPersistence" not in old
    assert space.instances()[WEB]["version"] == live["version"]

    space.write(HEADER + balancer(target_pools=[pool("192.0.2.66")], **changes))
    space.apply().fails("TYPE_TARGET_NOT_ACTIVE")
    assert space.instances()[WEB]["target_pools"][0]["targets"][0]["ip"] == "192.0.2.66"


def test_a_full_quota_is_final_and_an_existing_balancer_is_not_taken_over(cloud, workspace):
    cloud.max_balancers = 1
    space = workspace("stackit", cloud, HEADER + balancer())
    space.apply().ok()
    space.state.unlink()
    space.write(HEADER + balancer() + balancer("second"))
    space.apply().fails("quota of load balancers in eu01 is used up", "import")
    assert [request.json()["name"] for request in sent(cloud, "POST")] == ["web", "second"]
    assert space.instances() == {}


def test_only_a_404_means_gone_and_a_new_default_region_replaces(cloud, workspace):
    lookup = f'data "stackit_loadbalancer" "lost" {{\n project_id = "{PROJECT}"\n name = "lost"\n}}\n'
    space = workspace("stackit", cloud, HEADER + balancer())
    space.apply().ok()
    cloud.forbidden_projects = {PROJECT}
    refusal = space.run("plan").fails("403", "no access to project")
    assert f"{len(cloud.requests):032x}" in refusal.text  # the trace id
    cloud.forbidden_projects = set()
    space.destroy(STACKIT_LOADBALANCER_CUSTOM_ENDPOINT=f"{cloud.url}/v2").fails("404")
    assert WEB in space.instances()
    space.write(HEADER + 'provider "stackit" { default_region = "eu02" }\n' + balancer())
    assert space.plan() == {WEB: "replace"}
    cloud.state.projects.clear()
    assert space.plan() == {WEB: "create"}
    space.write(HEADER + lookup)
    space.run("plan").fails("data.stackit_loadbalancer.lost", "does not exist")


def test_a_credential_survives_a_lost_answer_and_rotates_in_place(cloud, workspace):
    stranger = {"displayName": "push", "username": "someone", "password": "else"}
    credentials = cloud.state.project(PROJECT, "eu01").credentials
    credentials["credentials-99999"] = dict(stranger)

    def lose_the_answer(request, forward):
        response = forward(request)
        return reply(502, {}) if request.method == "POST" and request.path.endswith("/credentials") else response

    cloud.fault = lose_the_answer
    space = workspace("stackit", cloud, HEADER + credential())
    assert "first-password" not in space.apply(TF_LOG_PROVIDER="DEBUG").ok().text
    space.write(HEADER + credential(password="second-password"))
    space.converge()
    reference = space.instances()[f"{CREDENTIAL}.push"]["credentials_ref"]
    ours = {"displayName": "push", "username": "pusher", "password": "second-password"}
    assert credentials == {"credentials-99999": stranger, reference: ours}
    assert len(sent(cloud, "POST")) == 1


def test_a_state_and_provider_block_from_v0_11_open(cloud, workspace):
    old_type = "stackit_loadbalancer_credential"
    config = HEADER + 'provider "stackit" { region = "eu02" }\n' + balancer()
    space = workspace("stackit", cloud, config + credential(old_type))
    space.apply().ok()
    reference = space.instances()[f"{old_type}.push"]["credentials_ref"]
    old = {
        "stackit_loadbalancer": {
            "id": f"{PROJECT},web",
            "project_id": PROJECT,
            "name": "web",
            "external_address": "203.0.113.7",
            "private_address": "",
            "networks": [NETWORK],
            "listeners": [listener(display_name="tcp-80", server_name_indicators=None)],
            "options": {"acl": None, "private_network_only": False},
            "target_pools": [pool(active_health_check=None, session_persistence=None)],
        },
        old_type: {
            "id": f"{PROJECT},{reference}",
            "project_id": PROJECT,
            "display_name": "push",
            "username": "pusher",
            "password": "first-password",
            "credentials_ref": reference,
        },
    }
    state = json.loads(space.state.read_text())
    for stored in state["resources"]:
        stored["instances"] = [{"schema_version": 0, "attributes": old[stored["type"]]}]
    space.state.write_text(json.dumps(state))
    assert "replace" not in space.plan("-refresh=false").values()
    assert space.plan() == {}

    space.write(config + credential() + f"moved {{\n from = {old_type}.push\n to = {CREDENTIAL}.push\n}}\n")
    space.converge()
    ids = {address: stored["id"] for address, stored in space.instances().items()}
    assert ids == {WEB: f"{PROJECT},eu02,web", f"{CREDENTIAL}.push": f"{PROJECT},eu02,{reference}"}
    assert (len(sent(cloud, "POST")), sent(cloud, "PUT"), sent(cloud, "DELETE")) == (2, [], [])


def test_an_inactive_target_fails_no_other_change_and_taints_no_balancer(cloud, workspace):
    def config(*addresses, acl="192.0.2.0/24"):
        return HEADER + balancer(target_pools=[pool(*addresses)], options={"acl": [acl]})

    cloud.keeps_errors = True
    space = workspace("stackit", cloud, config("10.1.0.1", "10.1.0.2", "192.0.2.66"))
    assert "TYPE_TARGET_NOT_ACTIVE" in space.apply().ok().text
    cloud.stop_target("10.1.0.2")
    space.write(config("10.1.0.1", "10.1.0.2", "192.0.2.66", acl="198.51.100.0/24"))
    assert "10.1.0.2" in space.apply().ok().text
    space.write(config("10.1.0.1"))
    space.apply().ok()
    assert (held(cloud)["status"], len(sent(cloud, "POST"))) == ("STATUS_READY", 1)


def test_an_update_keeps_the_targets_that_another_tool_set_after_the_plan(cloud, workspace):
    def config(port):
        ignored = "  lifecycle { ignore_changes = [target_pools[0].targets] }\n}\n"
        return HEADER + balancer(target_pools=[pool(target_port=port)]).removesuffix("}\n") + ignored

    space = workspace("stackit", cloud, config(80))
    space.apply().ok()
    space.write(config(81))
    space.run("plan", "-out=saved").ok()
    theirs = [{"displayName": "green", "ip": "10.1.0.7"}]
    held(cloud)["targetPools"][0]["targets"], held(cloud)["planId"] = theirs, "p50"
    space.apply("saved").ok()
    [live] = held(cloud)["targetPools"]
    assert (live["targetPort"], live["targets"], held(cloud)["planId"]) == (81, theirs, "p50")


def test_an_address_goes_from_one_balancer_to_another_in_one_apply(cloud, workspace):
    cloud.exclusive_addresses, cloud.terminating_reads = True, 12
    space = workspace("stackit", cloud, HEADER + balancer("blue"))
    space.apply().ok()
    space.write(HEADER + balancer("green"))
    space.apply().ok()
    assert held(cloud, "green")["status"] == "STATUS_READY"
