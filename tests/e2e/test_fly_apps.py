"""Running real apps on Fly: health checks, leases, snapshots, and sharing a machine with flyctl."""

import copy
import json

import pytest

from clouds.fly import StandIn, lifecycle
from e2e.fly_kit import APP, MOUNT, app, launches, machine, volume
from tasks.terraform import ROOT

CHECK = 'checks = { web = { type = "http", port = 80, path = "/", interval = "60s" } }\n'
WEB = 'protocol = "tcp", internal_port = 80, ports = [{ port = 443 }]'
DNS = 'protocol = "udp", internal_port = 53, ports = [{ port = 53 }]'


@pytest.fixture
def fly():
    with StandIn() as cloud:
        cloud.limited = False
        yield cloud


def deploy_with_flyctl(live):
    live.config |= {
        "metadata": {**live.config.get("metadata", {}), "fly_platform_version": "v2", "fly_release_version": "7"},
        "checks": {**live.config.get("checks", {}), "theirs": {"type": "tcp", "port": 81}},
        "files": [*live.config.get("files", []), {"guest_path": "/theirs", "secret_name": "KEY"}],
        "restart": {"policy": "always"},
        "stop_config": {"signal": "SIGTERM"},
        "rootfs": {"fraction": 0.5},
    }
    live.config["services"][0] |= {"concurrency": {"hard_limit": 9}, "checks": [{"type": "tcp"}]}
    return copy.deepcopy(live.config)


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_the_example_runs_in_two_regions_and_shuts_down_as_it_asks(workspace, fly, cli):
    work = workspace("fly", fly, (ROOT / "examples/fly/main.tf").read_text(), cli)
    work.converge()
    running = {(live.region, live.state, live.secrets["SESSION_KEY"]) for live in app(fly).live_machines}
    assert running == {("ams", "started", "change-me"), ("ord", "started", "change-me")}
    work.destroy().ok()
    stops = [request.json() for request in fly.requests if request.path.endswith("/stop")]
    assert (stops, fly.objects()) == ([{"signal": "SIGQUIT", "timeout": "30s"}] * 2, [])


def test_a_machine_that_does_not_come_up_fails_with_its_checks_and_events(workspace, fly):
    brief = 'timeouts {\n create = "20s"\n update = "20s"\n}'
    fly.unhealthy_images, fly.crashing_images = {"sick": "503 no database"}, {"crashing"}
    fly.unchecked_for, fly.shows_old_run = 3, True
    service = f'services = [{{ {WEB}, checks = [{{ type = "tcp" }}] }}]\n'
    work = workspace("fly", fly, APP + machine(CHECK + brief) + machine(service + brief, "sick", image="sick"))
    work.apply().fails("Timed out after 20s", "servicecheck-00-tcp-80 is critical: 503 no database", "start (started)")

    [live] = [each for each in app(fly).live_machines if each.config["image"] == "nginx"]
    work.write(APP + machine(CHECK + brief, image="sick"))
    work.apply().fails("web is critical: 503 no database", f"--machine {live.id}")
    assert live.lease is None
    work.write(APP + machine(CHECK, image="crashing"))
    work.apply().fails("the machine crashed", "exit (stopped, exit code 1)")
    work.write(APP + machine(CHECK))
    work.apply().ok()
    assert (live.state, live.unchecked_for) == ("started", 0)


def test_an_update_holds_the_lease_and_sends_only_what_changed(workspace, fly):
    def config(arguments):
        return APP + machine(arguments + '\n lifecycle { ignore_changes = [image, env["COLOUR"]] }')

    work = workspace("fly", fly, config('env = { COLOUR = "blue", A = "1" }'))
    work.apply().ok()
    [live] = app(fly).live_machines
    work.write(config('env = { COLOUR = "blue", A = "" }\n cpus = 2'))
    work.run("plan", "-out=plan").ok()
    live.config |= {"image": "nginx:green", "env": {"COLOUR": "green", "A": "1"}}
    lifecycle.exit_run(live, 0, requested=True)
    fly.requests.clear()

    work.run("apply", "plan").ok()
    assert (live.config["image"], live.config["env"]) == ("nginx:green", {"COLOUR": "green", "A": ""})
    assert (live.config["guest"]["memory_mb"], live.state) == (512, "created")
    writes = [each for each in fly.requests if each.method != "GET" and "/machines" in each.path]
    steps = [(each.method, each.segments[-1], "fly-machine-lease-nonce" in each.headers) for each in writes]
    assert steps == [("POST", "lease", False), ("POST", live.id, True), ("DELETE", "lease", True)]


def test_what_flyctl_set_stays_while_ours_is_added_and_removed(workspace, fly):
    plain = APP + machine(f"services = [{{ {WEB} }}]")
    work = workspace("fly", fly, plain)
    work.apply().ok()
    [live] = app(fly).live_machines
    theirs = deploy_with_flyctl(live)
    assert work.plan() == {}

    ours = 'metadata = { team = "web" }\n files = [{ guest_path = "/ours", raw_value = "aGk=" }]\n'
    moved = WEB.replace("80", "8080")
    work.write(
        APP + machine(f"{CHECK}{ours}services = [{{ {DNS} }}, {{ {moved}, concurrency = {{ soft_limit = 5 }} }}]")
    )
    work.converge()
    assert live.config["metadata"] == {**theirs["metadata"], "team": "web"}
    assert (sorted(live.config["checks"]), len(live.config["files"])) == (["theirs", "web"], 2)
    assert live.config["services"][1]["concurrency"] == {"hard_limit": 9, "soft_limit": 5}

    live.config["checks"]["web"]["path"] = "/drift"
    assert work.plan() == {"fly_machine.m": "update"}
    work.write(plain)
    work.converge()
    assert live.config == theirs


def test_an_imported_machine_keeps_what_the_configuration_does_not_name(workspace, fly):
    def config(arguments="", services=f"{{ {WEB} }}", image="nginx"):
        return APP + machine(f'name = "web"\n services = [{services}]\n {arguments}', image=image)

    ours = CHECK + 'metadata = { team = "web" }'
    work = workspace("fly", fly, config(ours))
    work.apply().ok()
    [live] = app(fly).live_machines
    whole = deploy_with_flyctl(live)
    work.run("state", "rm", "fly_machine.m").ok()
    work.run("import", "fly_machine.m", f"example-app,{live.id}").ok()
    assert work.plan() == {}

    work.write(config('metadata = { team = "edge" }', f"{{ {DNS} }}, {{ {WEB} }}", "nginx:2"))
    work.converge()
    changed = {"image": "nginx:2", "metadata": {**whole["metadata"], "team": "edge"}}
    assert live.config == whole | changed | {"services": [live.config["services"][0], *whole["services"]]}
    work.write(config())
    work.converge()
    assert live.config == whole | {"metadata": {"fly_platform_version": "v2", "fly_release_version": "7"}}


def test_a_state_of_0_1_0_plans_nothing_and_naming_what_is_there_restarts_nothing(workspace, fly):
    work = workspace("fly", fly, APP + volume() + machine(f"{MOUNT}\n services = [{{ {WEB} }}]"))
    work.apply().ok()
    deploy_with_flyctl(app(fly).live_machines[0])
    released = {line.split()[0] for line in (ROOT / "tests/released/0.1.0/providers/fly/schema.txt").open()}

    def as_released(path, value):
        if isinstance(value, list):
            return [as_released(path, item) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            name: as_released(f"{path}.{name}", item) for name, item in value.items() if f"{path}.{name}" in released
        }

    state = json.loads(work.state.read_text())
    for resource in state["resources"]:
        [instance] = resource["instances"]
        instance["attributes"] = as_released(resource["type"], instance["attributes"])
    work.state.write_text(json.dumps(state))
    assert (work.plan("-refresh=false"), work.plan()) == ({}, {})

    work.write(APP + volume() + machine(f'{MOUNT}\n services = [{{ {WEB} }}]\n restart = {{ policy = "always" }}'))
    work.apply().ok()
    assert len(launches(fly)) == 1


def test_a_volume_is_placed_for_its_machine_and_restored_only_when_asked(workspace, fly):
    large = machine(f'{MOUNT}\n cpu_type = "performance"\n cpus = 2')
    work = workspace("fly", fly, APP + volume() + large)
    work.apply().fails("has no room for the machine", "`compute`")

    snapshot = app(fly).live_volumes[0].snapshots[0]["id"]
    compute = 'compute = { cpu_type = "performance", cpus = 2 }\n'
    restored = APP + volume(f'{compute} snapshot_id = "{snapshot}"') + large
    work.write(restored)
    work.apply().ok()
    [disk], [live] = app(fly).live_volumes, app(fly).live_machines
    assert (disk.restored_from, disk.machine_id, live.config["guest"]["memory_mb"]) == (snapshot, live.id, 4096)
    work.write(APP + volume(compute) + large)
    assert work.plan() == {}

    work.run("state", "rm", "fly_volume.v").ok()
    work.run("import", "fly_volume.v", f"example-app,{disk.id}").ok()
    work.write(restored.replace(snapshot, disk.snapshots[0]["id"]))
    assert work.plan()["fly_volume.v"] == "replace"
    work.write(restored)
    work.converge()
    assert app(fly).live_volumes == [disk]


def test_blank_and_impossible_settings_are_refused_at_plan(workspace, fly):
    refused = {
        'services = [{ protocol = "tcp", internal_port = 1, ports = [{ port = 1, handlers = [""] }] }]': "handlers",
        'mounts = [{ volume = "", path = "/data" }]': "mounts[0].volume",
        'mounts = [{ volume = "a", path = "/a" }, { volume = "b", path = "/b" }]': "at most 1",
        'name = ""': "`name`",
        "cpus = 2\n memory = 256": "at least 512",
        'checks = { a = { type = "http", port = 80 } }': "checks.a.path",
        'checks = { b = { type = "tcp", port = 80, interval = "1 day" } }': "checks.b.interval",
        'restart = { policy = "always", max_retries = 3 }': "max_retries",
        'files = [{ guest_path = "/a", raw_value = "not base64" }]': "files[0].raw_value",
        'files = [for name in ["A", "B"] : { guest_path = "/a", secret_name = name }]': "the same path",
        f"services = [{{ {WEB}, concurrency = {{ soft_limit = 2, hard_limit = 1 }} }}]": "below soft_limit",
        "checks = { c = null }": "`checks.c` is null",
        "standbys = []": "standbys",
    }
    config = APP + "".join(machine(arguments, f"m{number}") for number, arguments in enumerate(refused))
    workspace("fly", fly, config).run("validate").fails(*refused.values())


def test_settings_may_be_empty_or_unknown(workspace, fly):
    empty = 'checks = {}\n files = []\n metadata = { a = null }\n stop_config = {}\n cmd = ["-x", ""]\n'
    empty += f"services = [{{ {WEB}, checks = [], concurrency = {{}}, min_machines_running = 0 }}]"
    late = 'resource "terraform_data" "d" { input = { port = 80, checks = { a = { type = "tcp", port = 80 } } } }\n'
    unknown = "checks = terraform_data.d.output.checks\n"
    unknown += 'services = [{ protocol = "tcp", internal_port = terraform_data.d.output.port, ports = [] }]'
    work = workspace("fly", fly, APP + machine(empty) + machine(CHECK, "n"))
    work.converge()
    work.write(APP + late + machine(unknown) + machine(empty, "n"))
    work.converge()
    assert sorted(list(live.config.get("checks", {})) for live in app(fly).live_machines) == [[], ["a"]]
