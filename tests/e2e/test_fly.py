"""The Fly provider against our fake of Fly: the reports, and what goes wrong around it."""

import json

import pytest

from clouds.fly import StandIn
from clouds.fly.state import Address, Lease
from clouds.kit import Response, reply
from e2e.fly_kit import APP, CERT, EVERYTHING, HEADER, IP, MOUNT, app, machine, volume
from tasks.terraform import ROOT

REPORT = (ROOT / "tests/released/0.1.0/providers/fly/main.tf").read_text()


@pytest.fixture
def fly():
    with StandIn() as cloud:
        cloud.limited = False
        yield cloud


def rewrite_state(work, change):
    """Calls `change(type, attributes)` for each instance."""
    state = json.loads(work.state.read_text())
    for resource in state["resources"]:
        for instance in resource["instances"]:
            change(resource["type"], instance["attributes"])
    work.state.write_text(json.dumps(state))


def lose_address(kind, attributes):
    if kind == "fly_ip":
        attributes["address"] = ""


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_fly_3_the_address_is_stored_and_a_targeted_destroy_releases_it(workspace, fly, cli):
    fly.token = "example-token"
    work = workspace("fly", fly, REPORT, cli)
    work.converge()
    assert [work.instances()["fly_ip.this"]["address"]] == list(app(fly).addresses)
    log = work.destroy("-target", "fly_ip.this", TF_LOG="DEBUG").ok().text
    assert fly.objects() == ["app example-app"]
    assert "releaseIpAddress" in log and "hasNextPage" in log and "example-token" not in log


def test_fly_3_an_empty_address_is_mended_by_its_id_and_never_taken_for_gone(workspace, fly):
    work = workspace("fly", fly, REPORT)
    work.apply().ok()
    # Look-alikes push ours to the second page.
    others = {f"192.0.2.{n}": Address(f"ip_other{n}", f"192.0.2.{n}", "v4", "global") for n in range(3)}
    [ours] = app(fly).addresses
    app(fly).addresses = {**others, **app(fly).addresses}
    fly.address_regions = False
    rewrite_state(work, lose_address)
    broken, before = work.state.read_text(), fly.snapshot()

    assert "0 added, 0 changed, 0 destroyed" in work.apply().ok().text
    assert work.instances()["fly_ip.this"]["address"] == ours
    for refresh in "true", "false":
        work.state.write_text(broken)
        fly.restore(before)
        work.destroy("-target", "fly_ip.this", f"-refresh={refresh}").ok()
        assert app(fly).addresses == others


def test_state_of_0_1_11_and_of_the_fly_apps_provider_opens_and_plans_nothing(workspace, fly):
    services = 'services = [{ protocol = "tcp", internal_port = 80, ports = [{ port = 443, handlers = ["tls"] }] }]'
    work = workspace("fly", fly, APP + IP + CERT + volume() + machine(f"{MOUNT}\n{services}"))
    work.apply().ok()
    work.apply("-refresh-only").ok()
    today = work.instances()
    old_names = {"org_id": "orgid", "app_url": "appurl", "cpu_type": "cputype", "memory": "memorymb"}
    squashed = ["private_ip", "dns_validation_hostname", "dns_validation_target", "dns_validation_instructions"]
    old_names |= {name: name.replace("_", "") for name in squashed}

    def drop(attributes, names):
        for name in names.split():
            attributes.pop(name, None)

    def as_in_0_1_11(kind, attributes):
        lose_address(kind, attributes)
        drop(attributes, "network min_secrets_version placed_region attached_machine_id snapshot_retention")
        drop(attributes, "imported_settings previous_volumes volume_just_moved")
        for service in attributes.get("services", []):
            drop(service, "autostart autostop")
            drop(service["ports"][0], "start_port end_port")

    def as_in_0_0_23(kind, attributes):
        if kind != "fly_ip":
            as_in_0_1_11(kind, attributes)
        drop(attributes, "assign_shared_ip_address shared_ip_address encrypted auto_destroy")
        for name in old_names.keys() & attributes.keys():
            attributes[old_names[name]] = attributes.pop(name)
        if kind == "fly_machine":
            attributes["mounts"][0] |= {"encrypted": True, "size_gb": 1}
            drop(attributes["services"][0]["ports"][0], "force_https")

    for release in as_in_0_1_11, as_in_0_0_23:
        rewrite_state(work, release)
        assert "0 added, 0 changed, 0 destroyed" in work.apply().ok().text
        assert work.instances() == today


def test_fly_74_127_8_size_is_sent_null_and_empty_stay_apart_and_a_new_region_replaces(workspace, fly):
    size = 'cpu_type = "performance"\n cpus = 8\n memory = 16384\n env = { A = "1" }\n'
    service = 'services = [{ protocol = "tcp", internal_port = 80, ports = [{ port = 80 }] }]'
    work = workspace("fly", fly, APP + machine(size + service))
    work.apply().ok()
    [live] = app(fly).live_machines
    assert live.config["guest"] == {"cpu_kind": "performance", "cpus": 8, "memory_mb": 16384}

    work.write(APP + machine("cmd = []"))
    work.converge()
    stored = work.instances()["fly_machine.m"]
    assert (stored["services"], stored["cmd"], stored["id"]) == (None, [], live.id)
    assert "services" not in live.config
    assert (live.config["guest"]["cpus"], live.config["env"]) == (8, {"A": "1"})

    work.write(APP + machine("services = []\n env = {}"))
    work.converge()
    assert work.instances()["fly_machine.m"]["services"] == []
    assert "env" not in live.config

    work.write(APP + machine("services = []", region="ams"))
    assert work.plan() == {"fly_machine.m": "replace"}
    work.write(APP + volume() + machine(MOUNT))
    assert work.plan() == {"fly_volume.v": "create", "fly_machine.m": "replace"}


def test_an_update_keeps_unmodelled_config_and_waits_for_a_lease_and_a_slow_start(workspace, fly):
    web = '{ protocol = "tcp", internal_port = 80, ports = [{ port = 443 }] }'
    work = workspace("fly", fly, APP + machine(f"services = [{web}]"))
    work.apply().ok()
    [live] = app(fly).live_machines
    live.config["metadata"] = {"team": "web"}
    live.config["services"][0] |= {"autostop": "suspend", "concurrency": {"hard_limit": 9}}
    live.config["services"][0]["ports"][0]["tls_options"] = {"alpn": ["h2"]}
    assert work.plan() == {}

    live.lease, fly.slow_waits, fly.late_images = Lease("theirs", "", 0, 5), 2, {"nginx:2": 2}
    dns = '{ protocol = "udp", internal_port = 53, ports = [{ port = 53 }] }'
    work.write(APP + machine(f"services = [{dns}, {web}]\n auto_destroy = true", image="nginx:2"))
    work.converge()
    assert (live.state, live.lease, live.config["image"], live.config["auto_destroy"]) == (
        "started",
        None,
        "nginx:2",
        True,
    )
    new, kept = live.config["services"]
    assert (live.config["metadata"], kept["concurrency"]) == ({"team": "web"}, {"hard_limit": 9})
    assert (kept["autostop"], kept["ports"][0]["tls_options"]) == ("suspend", {"alpn": ["h2"]})
    assert "autostop" not in new

    def someone_updates_first(request, forward):
        if request.method == "POST" and request.path.endswith(live.id):
            fly.fault, live.instance_id, live.config["metadata"] = None, "theirs", {"team": "edge"}
        return forward(request)

    fly.fault = someone_updates_first
    work.write(APP + machine(image="nginx:3"))
    work.apply().ok()
    assert (live.config["image"], live.config["metadata"]) == ("nginx:3", {"team": "edge"})


def test_fly_98_163_what_has_gone_is_planned_again_and_deletes_succeed(workspace, fly):
    work = workspace("fly", fly, EVERYTHING)
    work.apply().ok()
    whole = fly.snapshot()
    app(fly).certificates.clear()
    app(fly).addresses.clear()
    app(fly).live_machines[0].state = "destroyed"
    app(fly).live_volumes[0].state = "pending_destroy"
    children = ["fly_cert.c", "fly_ip.i", "fly_machine.m", "fly_volume.v"]
    assert work.plan() == dict.fromkeys(children, "create")

    fly.restore(whole)
    work.write(EVERYTHING.replace("example-app", "renamed-app"))
    fly.volume_bound_for = 3
    work.converge()
    assert list(fly.state.apps) == ["renamed-app"] and len(fly.objects()) == 5

    fly.state.apps.clear()
    assert work.plan() == dict.fromkeys(["fly_app.a", *children], "create")
    work.destroy("-refresh=false").ok()
    assert work.instances() == {}


def test_a_refusal_or_a_proxys_page_is_never_taken_for_gone(workspace, fly):
    work = workspace("fly", fly, EVERYTHING)
    work.apply().ok()
    tracked = work.instances().keys()
    fly.foreign_apps = {"example-app"}
    work.run("plan").fails("403")
    work.destroy("-refresh=false").fails("403")
    fly.foreign_apps = set()
    fly.fault = lambda *_: Response(404, b"<h1>Not Found</h1>")
    work.destroy("-refresh=false").fails("Check the endpoint")
    fly.fault, fly.token = None, "fo1_another"
    work.run("plan").fails("You must be authenticated", "FLY_API_TOKEN")
    assert work.instances().keys() == tracked


def test_fly_7_a_volume_imports_and_cannot_shrink_or_lose_its_encryption(workspace, fly):
    work = workspace("fly", fly, APP + volume(size=3))
    work.apply().ok()
    work.run("state", "rm", "fly_volume.v").ok()
    work.run("import", "fly_volume.v", app(fly).live_volumes[0].id).fails("{app},{id}")
    work.run("import", "fly_volume.v", f"example-app,{app(fly).live_volumes[0].id}").ok()
    assert work.plan() == {}
    work.write(APP + volume(size=2))
    work.run("plan").fails("has 3 GB and cannot shrink")
    work.write(APP + volume("encrypted = false", size=3))
    work.run("plan").fails("the volume is encrypted")


def test_fly_9_errors_give_flys_reason_and_a_failed_machine_stays_tracked(workspace, fly):
    fly.failing_images = {"broken"}
    work = workspace("fly", fly, APP + volume(size=501) + machine() + machine(name="broken", image="broken"))
    work.apply().fails("size_gb must be between 1 and 500", "the machine failed to start")
    assert work.instances().keys() == {"fly_app.a", "fly_machine.m", "fly_machine.broken"}
    work.write(APP + machine("memory = 4096"))
    work.apply().fails("cannot exceed 2048 MiB")
    assert app(fly).live_machines[-1].lease is None
    assert work.instances()["fly_machine.m"]["memory"] == 256
    assert [live.state for live in app(fly).live_machines] == ["started"]


def test_apps_that_cannot_be_made_say_why(workspace, fly):
    fly.organizations["other-org"] = "Other Org"
    fly.foreign_apps = {"theirs"}
    apps = {"vague": "null", "by-title": '"Other Org"', "theirs": '"other-org"'}
    config = "".join(
        f'resource "fly_app" "{name}" {{\n name = "{name}"\n org = {org}\n}}\n' for name, org in apps.items()
    )
    workspace("fly", fly, HEADER + config).apply().fails(
        "the token sees 2 organizations", 'no organization with the slug "Other Org"', "names are unique across Fly"
    )
    assert fly.objects() == []


def test_bad_arguments_are_refused_before_any_request(workspace, fly):
    def ports(name, port):
        return machine(f'services = [{{ protocol = "tcp", internal_port = 80, ports = [{port}] }}]', name)

    config = APP.replace("example-app", "Bad_Name") + IP.replace("v4", "v5")
    config += ports("both", "{ port = 1, start_port = 2, end_port = 3 }") + ports("open", "{ start_port = 2 }")
    config += ports("backwards", "{ start_port = 3, end_port = 2 }")
    work = workspace("fly", fly, config.replace("fly_app.a.name", '"app"'))
    work.run("validate").fails("Bad_Name", "private_v6", "below start_port", '"both"', '"open"')
    assert fly.requests == []


def test_lost_answers_double_nothing(workspace, fly):
    def lose_answers_to_creates(request, forward):
        response = forward(request)
        is_create = request.method == "POST" and (request.path != "/graphql" or b"mutation" in request.body)
        if not is_create or response.status >= 300:
            return response
        return reply(408, {"error": "upstream timeout"}) if request.path.endswith("/machines") else None

    fly.fault = lose_answers_to_creates
    work = workspace("fly", fly, EVERYTHING)
    work.apply()
    fly.fault = None
    work.converge()
    assert sorted(held.split()[0] for held in fly.objects()) == ["address", "app", "certificate", "machine", "volume"]


def test_parallel_creates_fit_the_rate_limit_and_a_late_app(workspace, fly):
    fly.limited, fly.app_hidden_for, fly.hidden_app_status = True, 3, 401
    work = workspace("fly", fly, APP + machine("count = 6"))
    work.apply(TFWASM_WAIT_SCALE="1").ok()
    assert len({live.name for live in app(fly).live_machines}) == 6

    fly.limited = False
    for live, state in zip(app(fly).live_machines, ["created", "suspended", "failed", "stopped"], strict=False):
        live.state = state
    work.destroy("-target", "fly_machine.m").ok()
    assert sum(request.path.endswith("/stop") for request in fly.requests) == 2
    assert fly.objects() == ["app example-app"]


def test_the_token_comes_from_flyctl_last_and_a_missing_one_is_named(workspace, fly):
    work = workspace("fly", fly, APP)
    del work.environment["FLY_API_TOKEN"]
    work.apply().fails("There is no Fly token", "fly_api_token", "FLY_API_TOKEN", ".fly/config.yml")
    assert fly.requests == []

    fly.token = "fm2_login"
    (work.folder / "home/.fly").mkdir(parents=True)
    (work.folder / "home/.fly/config.yml").write_text("\ufeffaccess_token: fm2_login\n", newline="\r\n")
    work.apply(FLY_ACCESS_TOKEN="fm2_other").fails("401")
    work.apply().ok()
    assert {request.headers["authorization"] for request in fly.requests} == {"FlyV1 fm2_other", "FlyV1 fm2_login"}


def test_a_secret_reaches_the_machine_and_nothing_else(workspace, fly, tmp_path):
    def config(revision):
        value = f'value_wo = "hunter/two+{revision}=&\\""\n value_wo_version = {revision}'
        secret = f'resource "fly_secret" "s" {{\n app = fly_app.a.name\n name = "KEY"\n {value}\n}}\n'
        return APP + secret + machine("min_secrets_version = fly_secret.s.version")

    fly.token = "FlyV1 fm2_root,fm2_discharge,fo1_user\n"
    work = workspace("fly", fly, config(1))
    work.apply().ok()
    work.write(config(2))
    log = work.apply(TF_LOG_PROVIDER="DEBUG", TFWASM_RECORD=str(tmp_path / "recording")).ok().text
    assert app(fly).live_machines[0].secrets == {"KEY": 'hunter/two+2=&"'}
    assert work.instances()["fly_machine.m"]["min_secrets_version"] == app(fly).secrets_version
    recorded = "".join(path.read_text() for path in (tmp_path / "recording").rglob("*") if path.is_file())
    assert "/secrets/KEY" in log and "/secrets/KEY" in recorded
    for secret in "hunter", "fm2_root", "fo1_user":
        assert secret not in log + recorded + work.state.read_text()
