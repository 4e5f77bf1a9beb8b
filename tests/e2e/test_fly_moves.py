"""Nothing is replaced or doubled because Fly moved it, respelled it, or could not show it."""

import pytest

from clouds.fly import StandIn, placement
from clouds.kit import reply
from e2e.fly_kit import APP, CERT, HEADER, IP, MOUNT, app, launches, machine, volume


@pytest.fixture
def fly():
    with StandIn() as cloud:
        cloud.limited = False
        yield cloud


def mounted(fly):
    return {live.id: live.config["mounts"][0]["volume"] for live in app(fly).live_machines}


def pair(name, region="ord"):
    """A machine and its volume. All such volumes have the same name."""
    return volume(name=name, region=region) + machine(MOUNT.replace(".v.", f".{name}."), name, region)


def test_a_moved_volume_is_followed_and_a_namesake_is_not(workspace, fly):
    work = workspace("fly", fly, APP + pair("a") + pair("b") + pair("c"))
    work.apply().ok()
    made = work.instances()
    a, b, c = (app(fly).machines[made[f"fly_machine.{name}"]["id"]] for name in "abc")
    placement.migrate(fly, app(fly), a)
    placement.migrate(fly, app(fly), b, region="dfw")
    del app(fly).volumes[made["fly_volume.b"]["id"]]  # A week has passed.

    fly.fault = lambda request, forward: reply(403, {}) if request.path.endswith("/versions") else forward(request)
    work.run("plan").fails("403")
    fly.fault = None
    assert "0 added, 0 changed, 0 destroyed" in work.apply().ok().text
    now = work.instances()
    assert {now[f"fly_machine.{name}"]["id"]: now[f"fly_volume.{name}"]["id"] for name in "abc"} == mounted(fly)
    assert (now["fly_volume.b"]["region"], now["fly_volume.b"]["placed_region"]) == ("ord", "dfw")

    # The state now knows the machine, so its history is not needed.
    placement.migrate(fly, app(fly), a)
    a.versions.clear()
    c.state, app(fly).volumes[made["fly_volume.c"]["id"]].state = "destroyed", "pending_destroy"
    assert work.plan() == {"fly_volume.c": "create", "fly_machine.c": "create"}
    work.destroy("-target", "fly_volume.a").ok()
    assert [each.machine_id for each in app(fly).live_volumes] == [b.id]


def test_a_move_that_cannot_be_traced_stops_the_plan_and_an_old_id_stays_good(workspace, fly):
    work = workspace("fly", fly, APP + volume() + machine(MOUNT))
    work.apply().ok()
    [live], [old] = app(fly).live_machines, app(fly).volumes
    placement.migrate(fly, app(fly), live)
    live.versions.clear()
    copy = mounted(fly)[live.id]
    work.apply().fails(f"import it as example-app,{copy}")

    work.write(APP + machine(MOUNT.replace("fly_volume.v.id", f'"{old}"'), image="nginx:2"))
    work.converge()
    assert (mounted(fly), live.config["image"]) == ({live.id: copy}, "nginx:2")


def test_a_region_may_be_an_area_a_list_or_closed(workspace, fly):
    fly.full_regions = {"iad"}

    def config(*regions):
        return APP + "".join(machine(name=f"m{number}", region=region) for number, region in enumerate(regions))

    work = workspace("fly", fly, config("eu", "iad,dfw", "sea"))
    work.converge()
    assert [work.instances()[f"fly_machine.m{n}"]["placed_region"] for n in range(3)] == ["ams", "dfw", "sjc"]
    work.write(config("us", "na", "sjc"))
    assert work.plan() == {"fly_machine.m0": "replace"}


def test_a_host_that_is_down_blocks_only_the_update_of_its_machine(workspace, fly):
    arguments = 'checks = { up = { type = "tcp", port = 80 } }'
    work = workspace("fly", fly, APP + volume() + machine(arguments))
    work.apply().ok()
    before, [down], [disk] = work.instances(), app(fly).live_machines, app(fly).live_volumes
    down.host_status = disk.host_status = "unreachable"
    work.write(APP + volume() + machine(arguments, image="nginx:2") + machine(name="spare"))
    work.apply().fails("cannot reach the machine's host", "-replace")
    assert {address: work.instances()[address] for address in before} == before
    assert "fly_machine.spare" in work.instances()

    assert "until the machine's host is back" in work.apply("-replace=fly_machine.m").ok().text
    assert (down.state, work.instances()["fly_machine.m"]["image"]) == ("destroying", "nginx:2")


def test_reads_that_lag_taint_nothing(workspace, fly):
    def config(version):
        value = f'value_wo = "example-{version}"\n value_wo_version = {version}'
        secret = f'resource "fly_secret" "s" {{\n app = fly_app.a.name\n name = "KEY"\n {value}\n}}\n'
        return APP + secret + machine()

    fly.machine_hidden_for, fly.stale_secret_reads = 3, 2
    work = workspace("fly", fly, config(1))
    work.apply().ok()
    work.write(config(2))
    work.converge()
    app(fly).stale_secrets["KEY"] = [None]
    assert work.plan() == {}
    app(fly).stale_secrets, app(fly).secrets_version = {}, 1
    assert work.plan() == {}
    assert len(launches(fly)) == 1


def test_a_private_address_goes_to_the_apps_network_and_the_default_has_two_names(workspace, fly):
    def app_in(name, network):
        return f'resource "fly_app" "{name}" {{\n name = "{name}"\n network = {network}\n}}\n'

    def private(name, owner, network="null"):
        arguments = f'app = fly_app.{owner}.name\n type = "private_v6"\n network = {network}'
        return f'resource "fly_ip" "{name}" {{\n {arguments}\n}}\n'

    rest = app_in("own", '"tenant"') + private("a", "own") + private("b", "own", '"default"') + private("c", "plain")
    work = workspace("fly", fly, HEADER + app_in("plain", '"default"') + app_in("blank", '""') + rest)
    work.apply().ok()
    held = {each.address: each.network for owner in fly.state.apps.values() for each in owner.addresses.values()}
    assert [held[work.instances()[f"fly_ip.{name}"]["address"]] for name in "abc"] == ["tenant", "", ""]
    work.write(HEADER + app_in("plain", '""') + app_in("blank", '"default"') + rest)
    assert work.plan() == {}


def test_an_app_outlives_a_move_and_keeps_flyctls_shared_address(workspace, fly):
    def config(org):
        return HEADER + f'resource "fly_app" "a" {{\n name = "example-app"\n org = "{org}"\n}}\n'

    fly.organizations["other-org"] = "Other Org"
    work = workspace("fly", fly, config("example-org"))
    work.apply().ok()
    moved = app(fly)
    moved.organization, moved.shared_address = "other-org", "198.51.100.7"
    text = work.apply().ok().text
    assert "0 added, 0 changed, 0 destroyed" in text and 'now in "other-org"' in text
    work.write(config("other-org"))
    work.apply().ok()
    assert app(fly) is moved and moved.shared_address == "198.51.100.7"
    work.write(config("example-org"))
    assert work.plan() == {"fly_app.a": "replace"}
    work.write(config("misspelt"))
    work.run("plan").fails('no organization with the slug "misspelt"')


def test_a_missing_part_of_a_graphql_answer_is_not_a_missing_object(workspace, fly):
    work = workspace("fly", fly, APP + IP + CERT)
    work.apply().ok()
    parts = {
        b"appUrl": ["app", "organization"],
        b"ipAddresses": ["app", "ipAddresses", "nodes", 0, "network"],
        b"certificate": ["app", "certificate", "check"],
    }
    for field, path in parts.items():
        error = {"message": "Could not find Part", "path": path, "extensions": {"code": "NOT_FOUND"}}
        answer = reply(200, {"data": {"app": None}, "errors": [error]})
        fly.fault = lambda request, forward, field=field, answer=answer: (
            answer if field in request.body else forward(request)
        )
        work.run("plan").fails("Could not find Part")


def test_things_pass_from_one_resource_to_another_in_one_apply(workspace, fly):
    def config(label):
        secret = 'app = fly_app.a.name\n name = "KEY"\n value_wo = "example"\n value_wo_version = 1'
        named = CERT.replace('"c"', f'"{label}"') + f'resource "fly_secret" "{label}" {{\n {secret}\n}}\n'
        machines = "".join(machine(MOUNT if name == label else "", name) for name in ("old", "new"))
        return (
            APP
            + volume()
            + named
            + IP.replace('"i"', f'"{label}"')
            + machines
            + machine('name = "web"', f"{label}_web")
        )

    fly.volume_bound_for = 3
    work = workspace("fly", fly, config("old"))
    work.apply().ok()
    work.write(config("new"))
    work.converge()
    [disk] = app(fly).live_volumes
    assert disk.machine_id == work.instances()["fly_machine.new"]["id"]
    assert len(fly.objects()) == 8
