"""The google provider's resources, on the fake."""

import json

import pytest

from clouds.google import StandIn
from clouds.google.errors import not_found
from clouds.kit import Response, reply
from tasks.terraform import ROOT

ZONE = "projects/example-project/zones/us-west1-b"
DNS = "projects/example-project/managedZones"
REQUIRED = 'terraform {\n  required_providers {\n    google = { source = "hashicorp/google" }\n  }\n}\n'
HEAD = REQUIRED + 'provider "google" {\n  zone = "us-west1-b"\n}\n'
BOOT = 'boot_disk {\n initialize_params {\n image = "debian-cloud/debian-12"\n }\n }\n'
PUBLIC = 'network_interface {\n network = "default"\n access_config {}\n }\n'
MAIN_ZONE = 'resource "google_dns_managed_zone" "main" {\n name = "main"\n dns_name = "example.com."\n}\n'


@pytest.fixture
def cloud():
    with StandIn() as stand_in:
        yield stand_in


def instance(name, more="", machine="e2-small", boot=BOOT, network=PUBLIC):
    body = f'name = "{name}"\n machine_type = "{machine}"\n {boot} {network} {more}'
    return f'resource "google_compute_instance" "{name}" {{\n {body}\n}}\n'


def record(name, kind, data, zone="google_dns_managed_zone.main.name"):
    body = f'managed_zone = {zone}\n name = "{name}.example.com."\n type = "{kind}"\n ttl = 60\n rrdatas = {data}'
    return f'resource "google_dns_record_set" "{name}" {{\n {body}\n}}\n'


def live(cloud, name, collection="instances"):
    return cloud.state.resources[f"{ZONE}/{collection}/{name}"]


def public_ip(cloud, name):
    return live(cloud, name)["networkInterfaces"][0]["accessConfigs"][0]["natIP"]


def served(cloud, name, kind, zone="main"):
    return cloud.state.zones[f"{DNS}/{zone}"].records[f"{name}.example.com.", kind]["rrdatas"]


def writes(cloud):
    """The last path segment of each write since the last call."""
    sent = [request.segments[-1] for request in cloud.requests if request.method != "GET"]
    cloud.requests.clear()
    return sent


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_google_519_addresses_are_known_after_one_apply(workspace, cloud, cli):
    cloud.operation_polls, cloud.change_polls = 3, 2
    report = workspace("google", cloud, (ROOT / "examples/google/main.tf").read_text(), cli)
    report.converge()
    internal = live(cloud, "bastion")["networkInterfaces"][0]["networkIP"]
    assert served(cloud, "staging", "A", "example") == [internal]
    reserved = cloud.state.resources["projects/example-project/regions/us-west1/addresses/node-000"]["address"]
    assert report.outputs()["public_ips"] == [reserved, public_ip(cloud, "node-001")]
    assert public_ip(cloud, "node-000") == reserved
    assert live(cloud, "node-001")["disks"][1]["source"].endswith("/extra-1")
    report.destroy().ok()
    assert cloud.objects() == []


def test_google_3835_and_2066_stop_change_start(workspace, cloud):
    def config(machine="e2-small", scope="storage-ro", more="allow_stopping_for_update = true"):
        address = "[google_compute_instance.web.network_interface[0].access_config[0].nat_ip]"
        web = instance("web", f'service_account {{\n scopes = ["{scope}"]\n }}\n {more}', machine)
        return HEAD + MAIN_ZONE + web + record("www", "A", address)

    stack = workspace("google", cloud, config(more=""))
    stack.apply().ok()
    first = public_ip(cloud, "web")

    stack.write(config(scope="https://www.googleapis.com/auth/devstorage.read_only", more='tags = ["web"]'))
    assert stack.plan() == {"google_compute_instance.web": "update"}

    writes(cloud)
    stack.write(config("e2-medium", more='tags = ["web"]'))
    stack.apply().fails("allow_stopping_for_update = true")
    assert writes(cloud) == []

    stack.write(config("e2-medium", "cloud-platform"))
    stack.converge()
    assert writes(cloud) == ["stop", "setMachineType", "setServiceAccount", "start", "changes"]
    assert served(cloud, "www", "A") == [public_ip(cloud, "web")] != [first]
    assert live(cloud, "web")["serviceAccounts"][0]["scopes"] == ["https://www.googleapis.com/auth/cloud-platform"]

    stack.write(config("no-such-type", "cloud-platform"))
    stack.apply().fails("does not exist in zone")
    assert live(cloud, "web")["status"] == "RUNNING"
    assert stack.instances()["google_compute_instance.web"]["machine_type"] == "e2-medium"


def test_a_subnetworks_project_is_sent_when_it_alone_changes(workspace, cloud):
    def config(placement):
        return HEAD + instance(
            "web", "allow_stopping_for_update = true", network=f"network_interface {{\n{placement}\n}}\n"
        )

    stack = workspace("google", cloud, config('network = "default"\n subnetwork_project = "example-project"'))
    assert "subnetwork_project` has no effect" in stack.apply().ok().text
    stack.write(config('subnetwork = "default"\n subnetwork_project = "host-project"'))
    stack.converge()
    assert "/projects/host-project/" in live(cloud, "web")["networkInterfaces"][0]["subnetwork"]


def test_google_9882_record_data_is_sent_and_its_spellings_plan_nothing(workspace, cloud):
    def config(six, text):
        records = record("six", "AAAA", f'["{six}"]') + record("text", "TXT", f'["{text}"]')
        records += record("alias", "CNAME", '["My-Balancer.example.net."]') + record("sip", "SRV", '["1 1 5 A.b."]')
        return HEAD + MAIN_ZONE + records + record("mail", "MX", '["20 B.example.com.", "10 a.example.com."]')

    stack = workspace("google", cloud, config("2001:DB8:0:0::1", "two words"))
    assert "splits this text" in stack.apply().ok().text
    assert served(cloud, "six", "AAAA") == ["2001:db8::1"]
    assert served(cloud, "text", "TXT") == ['"two" "words"']
    stack.write(config("2001:db8::1", r"\"two\" \"words\""))
    assert stack.plan() == {}
    stack.write(config("2001:db8::2", "Two words"))
    assert stack.plan() == {"google_dns_record_set.six": "update", "google_dns_record_set.text": "update"}


def test_google_578_and_other_bad_configurations_are_refused_by_name(workspace, cloud):
    elsewhere = "projects/host-project/regions/us-west1/subnetworks/default"
    resources = [
        instance("empty", boot="boot_disk {}\n"),
        instance("keyed", 'instance_encryption_key {\n kms_key_self_link = "k"\n }'),
        instance("tagged", network='network_interface {\n network = "default"\n vlan = 2\n }\n'),
        instance(
            "torn", network=f'network_interface {{\n subnetwork = "{elsewhere}"\n subnetwork_project = "b"\n }}\n'
        ),
        instance("spot", "scheduling {\n preemptible = true\n }"),
        instance("blank", 'service_account {\n scopes = [""]\n }'),
        instance(
            "void", 'attached_disk {\n source = ""\n }', network=interface('alias_ip_range { ip_cidr_range = "" }')
        ),
        record("blank", "A", '["192.0.2.1", ""]', '"main"'),
        'resource "google_compute_disk" "pooled" {\n name = "pooled"\n storage_pool = "p"\n}\n',
        'resource "google_dns_managed_zone" "dotless" {\n name = "a"\n dns_name = "example.com"\n}\n',
    ]
    stack = workspace("google", cloud, HEAD + "".join(resources))
    stack.run("plan").fails(
        "exactly one of `initialize_params`, `source`",
        "`instance_encryption_key` is not supported",
        "`network_interface[0].vlan` is not supported",
        "`storage_pool` is not supported",
        "automatic_restart = false",
        "`service_account[0].scopes",
        "`attached_disk[0].source`",
        "alias_ip_range[0].ip_cidr_range`",
        "`rrdatas",
        "is in the project host-project",
        "`dns_name` must match",
    )
    stack.write(REQUIRED + instance("nowhere"))
    stack.run("plan").fails("There is no zone", "GOOGLE_ZONE", "CLOUDSDK_COMPUTE_ZONE")
    stack.write(HEAD + MAIN_ZONE)
    stack.run("plan", GOOGLE_PROJECT="").fails("There is no project", "GOOGLE_PROJECT", "CLOUDSDK_CORE_PROJECT")
    assert cloud.requests == []


def test_a_create_takes_over_nothing(workspace, cloud):
    cloud.call("POST", f"compute/v1/{ZONE}/disks", {"name": "web"})
    cloud.call("POST", f"dns/v1/{DNS}", {"name": "main", "dnsName": "example.com.", "description": "Theirs"})
    theirs = {"name": "www.example.com.", "type": "A", "ttl": 5, "rrdatas": ["192.0.2.9"]}
    cloud.call("POST", f"dns/v1/{DNS}/main/rrsets", theirs)
    lost = instance("lost", boot=BOOT.replace("debian-cloud/debian-12", "debian-99"))
    stack = workspace("google", cloud, HEAD + instance("web") + record("www", "A", '["192.0.2.1"]', '"main"') + lost)
    stack.apply().fails(
        "disks/web exists already",
        'name = "www.example.com.", type = "A" already exists',
        '"debian-99" in the project example-project or debian-cloud',
    )
    assert writes(cloud) == []
    assert stack.instances() == {}


def test_a_failed_operation_is_an_error_and_the_next_apply_recovers(workspace, cloud):
    cloud.failures["instances.insert"] = "QUOTA_EXCEEDED"
    stack = workspace("google", cloud, HEAD + instance("web"))
    stack.apply().fails("QUOTA_EXCEEDED")
    assert stack.instances() == {}
    stack.apply().ok()
    assert live(cloud, "web")["status"] == "RUNNING"


def test_only_googles_own_404_means_gone(workspace, cloud):
    stack = workspace("google", cloud, HEAD + instance("web") + MAIN_ZONE)
    stack.apply().ok()
    cloud.fault = lambda *_: Response(404, b"404 page not found")
    stack.run("plan").fails("404")
    cloud.fault = lambda *_: reply(404, {"error": {"code": 404, "message": "Method not found."}})
    stack.destroy("-refresh=false").fails("404")
    assert len(stack.instances()) == 2
    cloud.fault = None
    cloud.call("DELETE", f"compute/v1/{ZONE}/instances/web")
    cloud.call("DELETE", f"dns/v1/{DNS}/main")
    assert list(stack.plan().values()) == ["create", "create"]


def test_what_others_changed_survives_and_replaces_nothing(workspace, cloud):
    def config(labels, disks, zone="us-west1-b"):
        provider = f'provider "google" {{\n zone = "{zone}"\n default_labels = {{ stage = "test" }}\n}}\n'
        attached = "".join(
            f'attached_disk {{\n source = google_compute_disk.data["{name}"].id\n }}\n' for name in disks
        )
        data = 'resource "google_compute_disk" "data" {\n for_each = toset(["a", "b"])\n name = each.key\n'
        web = instance("web", f'labels = {labels}\n metadata_startup_script = "run"\n {attached}')
        return REQUIRED + provider + web + data + ' image = "family/golden"\n}\n'

    cloud.images["example-project/golden"] = ["build-1"]
    stack = workspace("google", cloud, config('{ team = "web", old = "yes" }', "ab"))
    stack.apply().ok()
    cloud.images["debian-cloud/debian-12"].append("debian-12-bookworm-v20270101")
    cloud.images["example-project/golden"].append("build-2")
    live(cloud, "web")["metadata"]["items"] = [{"key": "startup-script", "value": "edited"}]

    def label_first(request, forward):
        if request.path.endswith("/setLabels"):
            live(cloud, "web")["labels"]["foreign"] = "kept"
        return forward(request)

    cloud.fault = label_first
    writes(cloud)
    stack.write(config('{ team = "db" }', "b", "us-west1-c"))
    stack.converge()
    assert writes(cloud) == ["setMetadata", "setLabels", "setLabels", "detachDisk"]
    web = live(cloud, "web")
    assert web["labels"] == {"team": "db", "stage": "test", "foreign": "kept", "goog-terraform-provisioned": "true"}
    assert web["metadata"]["items"] == [{"key": "startup-script", "value": "run"}]
    assert [disk["deviceName"] for disk in web["disks"]] == ["persistent-disk-0", "persistent-disk-2"]


def test_each_guard_against_deletion(workspace, cloud):
    resources = [
        instance("guarded", "deletion_protection = true"),
        'resource "google_compute_address" "kept" {\n name = "kept"\n deletion_policy = "PREVENT"\n}\n',
        'resource "google_compute_address" "left" {\n name = "left"\n deletion_policy = "ABANDON"\n}\n',
        'resource "google_compute_disk" "busy" {\n name = "busy"\n}\n',
        MAIN_ZONE,
        MAIN_ZONE.replace("main", "forced").replace("\n}", "\n force_destroy = true\n}"),
    ]
    stack = workspace("google", cloud, HEAD + "".join(resources))
    stack.apply().ok()
    cloud.call("POST", f"compute/v1/{ZONE}/instances/guarded/attachDisk", {"source": f"{ZONE}/disks/busy"})
    cloud.page_size = 2
    for zone in ("main", "forced"):
        sets = [{"name": f"{name}.example.com.", "type": "A", "rrdatas": ["192.0.2.1"]} for name in "abc"]
        cloud.call("POST", f"dns/v1/{DNS}/{zone}/changes", {"additions": sets})

    stack.destroy().fails("deletion_protection = false", "`deletion_policy` is PREVENT", "force_destroy = true")
    remaining = {"google_compute_instance.guarded", "google_compute_address.kept", "google_dns_managed_zone.main"}
    assert stack.instances().keys() == remaining
    names = {name.rpartition("/")[2] for name in cloud.objects() if not name.startswith("record-set")}
    assert names == {"guarded", "kept", "left", "main"}


def test_imports_by_identity_and_keeps_unsupported_settings(workspace, cloud):
    signed = {"name": "main", "dnsName": "example.com.", "description": "Old", "dnssecConfig": {"state": "on"}}
    cloud.call("POST", f"dns/v1/{DNS}", signed)
    imported = 'import {\n to = google_dns_managed_zone.main\n identity = { name = "main" }\n}\n'
    stack = workspace("google", cloud, HEAD + MAIN_ZONE + imported)
    stack.apply().ok()
    zone = cloud.state.zones[f"{DNS}/main"].shown
    assert (zone["description"], zone["dnssecConfig"]["state"]) == ("Managed by Terraform", "on")

    state = json.loads(stack.state.read_text())
    state["resources"][0]["instances"][0]["attributes"]["dnssec_config"] = [{"state": "on", "default_key_specs": []}]
    stack.state.write_text(json.dumps(state))
    assert stack.plan() == {}


def disk(name, more=""):
    return f'resource "google_compute_disk" "{name}" {{\n name = "{name}"\n size = 10\n {more}\n}}\n'


def address(name, more=""):
    return f'resource "google_compute_address" "{name}" {{\n name = "{name}"\n {more}\n}}\n'


def attached(name, more=""):
    return f"attached_disk {{\n source = google_compute_disk.{name}.self_link\n {more}\n}}\n"


def interface(inner=""):
    return f'network_interface {{\n network = "default"\n {inner}\n}}\n'


def reserved(name):
    return interface(f"access_config {{\n nat_ip = google_compute_address.{name}.address\n}}")


def disks_of(cloud, name):
    return {each["source"].rpartition("/")[2]: each["deviceName"] for each in live(cloud, name)["disks"][1:]}


def test_an_image_that_is_deleted_or_forbidden_replaces_nothing_and_another_image_still_does(workspace, cloud):
    def config(**images):
        return HEAD + "".join(disk(name, f'image = "{image}"') for name, image in images.items())

    cloud.images["example-project/golden"] = ["build-1"]
    cloud.images["shared/base"] = ["secret-1"]
    same = {
        "windows": "windows-2022",
        "sql": "windows-sql-cloud/sql-std-2019-win-2022",
        "fedora": "fedora-coreos-stable",
        "own": "golden",
        "shared": "shared/base",
    }
    stack = workspace("google", cloud, config(**same, older="windows-2019", pinned="build-1"))
    stack.apply().ok()
    cloud.images = {family: [f"{names[-1]}-next"] for family, names in cloud.images.items()}
    forbidden = reply(403, {"error": {"code": 403, "message": "Required 'compute.images.get' permission"}})
    cloud.fault = lambda request, forward: forbidden if "/shared/" in request.path else forward(request)
    stack.write(config(**same, older="windows-2022", pinned="build-1-next"))
    assert stack.plan() == {"google_compute_disk.older": "replace", "google_compute_disk.pinned": "replace"}
    said = stack.run("plan", "-json").out
    assert said.count("can no longer be read") == 2 and "image build-1," in said and "image secret-1," in said


def test_what_the_api_makes_of_an_instance_taints_nothing_also_after_an_import(workspace, cloud):
    no_account = "service_account {\n scopes = []\n }\n"
    ssd = 'scratch_disk {\n interface = "NVME"\n }\n'
    instances = {
        "custom": (no_account, "n2-custom-2-8192"),
        "bundled": ("", "c3-standard-8-lssd"),
        "large": (ssd, "z3-highmem-88"),
        "stopped": (ssd + 'desired_status = "TERMINATED"', "n2-standard-2"),
    }
    config = HEAD + "".join(instance(name, *settings) for name, settings in instances.items())
    missed = set()

    def miss_each_first_read(request, forward):
        is_new = "/operations/" in request.path or request.path.removeprefix("/compute/v1/") in cloud.state.resources
        if request.method == "GET" and is_new and "/disks/" not in request.path and request.path not in missed:
            missed.add(request.path)
            return not_found(request.path.removeprefix("/compute/v1/")).response()
        return forward(request)

    cloud.fault = miss_each_first_read
    stack = workspace("google", cloud, config)
    stack.converge()
    assert live(cloud, "custom")["machineType"].endswith("/n2-standard-2")
    assert "serviceAccounts" not in live(cloud, "custom")
    assert [each.query["discardLocalSsd"] for each in cloud.requests if each.path.endswith("/stop")] == ["false"]

    del instances["stopped"]
    imports = [f'import {{\n to = google_compute_instance.{n}\n identity = {{ name = "{n}" }}\n}}\n' for n in instances]
    stack.state.unlink()
    stack.write(HEAD + "".join(instance(name, *settings) for name, settings in instances.items()) + "".join(imports))
    assert set(stack.plan().values()) == {"import"}


def test_an_account_that_is_not_known_yet_is_attached_even_with_no_scopes(workspace, cloud):
    stack = workspace("google", cloud, HEAD + instance("web"))
    stack.apply().ok()
    later = 'resource "terraform_data" "later" {\n input = "web@example.com"\n}\n'
    account = "service_account {\n email = terraform_data.later.output\n scopes = []\n }\n"
    stack.write(HEAD + later + instance("web", account + "allow_stopping_for_update = true"))
    stack.converge()
    assert live(cloud, "web")["serviceAccounts"] == [{"email": "web@example.com"}]


def test_alias_ranges_change_in_two_requests_and_a_placed_one_stays(workspace, cloud):
    def config(*blocks):
        ranges = "".join(f'alias_ip_range {{\n ip_cidr_range = "{block}"\n }}\n' for block in blocks)
        return HEAD + instance("web", network=interface(ranges))

    def ranges():
        return [each["ipCidrRange"] for each in live(cloud, "web")["networkInterfaces"][0]["aliasIpRanges"]]

    stack = workspace("google", cloud, config("/28", "10.138.1.0/28", "10.138.3.3"))
    stack.apply().ok()
    placed = ranges()[0]
    stack.write(config("/28", "10.138.2.0/28", "10.138.3.3"))
    stack.converge()
    assert ranges() == [placed, "10.138.2.0/28", "10.138.3.3/32"]


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_google_69_an_attached_disk_and_an_address_in_use_are_replaced_in_one_apply(workspace, cloud, cli):
    def config(kind):
        parts = disk("data", f'type = "{kind}"') + address("front", f'description = "{kind}"')
        web = instance("web", attached("data", 'device_name = "data"'), network=reserved("front"))
        logs = disk("logs", f'type = "{kind}"') + instance("db", attached("logs", 'device_name = "logs"'))
        return HEAD + parts + web + logs

    stack = workspace("google", cloud, config("pd-ssd"), cli)
    stack.apply().ok()
    stack.write(config("pd-standard"))
    stack.converge()
    assert (disks_of(cloud, "web"), disks_of(cloud, "db")) == ({"data": "data"}, {"logs": "logs"})
    assert public_ip(cloud, "web") == stack.instances()["google_compute_address.front"]["address"]


@pytest.mark.parametrize("late_conflicts", [False, True])
def test_google_1183_disks_addresses_and_records_change_hands_in_one_apply(workspace, cloud, late_conflicts):
    def config(one, other, records):
        parts = "".join(disk(name) + address(name) for name in ("red", "blue"))
        first = instance("first", attached(one), network=reserved(one))
        return HEAD + MAIN_ZONE + parts + first + instance("second", attached(other), network=reserved(other)) + records

    def named(label, *arguments):
        return record(*arguments).replace(f'"{arguments[0]}" {{', f'"{label}" {{')

    before = named("a", "www", "A", '["192.0.2.1"]') + named("b", "api", "A", '["192.0.2.2"]')
    stack = workspace("google", cloud, config("red", "blue", before))
    stack.apply().ok()
    red, blue = public_ip(cloud, "first"), public_ip(cloud, "second")
    cloud.late_conflicts, cloud.operation_polls = late_conflicts, 2
    after = named("c", "www", "CNAME", '["example.net."]') + named("d", "api", "A", '["192.0.2.3"]')
    stack.write(config("blue", "red", after))
    stack.converge()
    assert (list(disks_of(cloud, "first")), list(disks_of(cloud, "second"))) == (["blue"], ["red"])
    assert (public_ip(cloud, "first"), public_ip(cloud, "second")) == (blue, red)
    assert (served(cloud, "www", "CNAME"), served(cloud, "api", "A")) == (["example.net."], ["192.0.2.3"])


def test_a_disk_is_deleted_though_its_instance_goes_at_the_same_moment(workspace, cloud):
    stack = workspace("google", cloud, HEAD + disk("data") + instance("web", attached("data")))
    stack.apply().ok()
    stack.run("state", "rm", "google_compute_instance.web").ok()

    def delete_the_instance_first(request, forward):
        if request.path.endswith("/detachDisk"):
            cloud.call("DELETE", f"compute/v1/{ZONE}/instances/web")
        return forward(request)

    cloud.fault = delete_the_instance_first
    stack.destroy().ok()
    assert cloud.objects() == []


def test_an_update_keeps_what_another_tool_changed_after_the_plan(workspace, cloud):
    def config(word, ttl):
        ignored = 'lifecycle {\n ignore_changes = [metadata["ssh-keys"], labels["colour"], description]\n}\n'
        settings = f'metadata = {{ role = "{word}", ssh-keys = "ours" }}\n tags = ["{word}"]\n description = "ours"\n'
        settings += f'labels = {{ role = "{word}", colour = "blue" }}\n can_ip_forward = {str(ttl > 60).lower()}\n'
        www = record("www", "A", '["192.0.2.1"]\n lifecycle {\n ignore_changes = [rrdatas]\n}')
        web = instance("web", settings + attached(word) + ignored)
        return HEAD + MAIN_ZONE + disk("one") + disk("two") + web + www.replace("ttl = 60", f"ttl = {ttl}")

    stack = workspace("google", cloud, config("one", 60))
    stack.apply().ok()
    stack.write(config("two", 300))
    stack.run("plan", "-out=saved").ok()
    web = live(cloud, "web")
    web["metadata"]["items"] = [{"key": "role", "value": "one"}, {"key": "ssh-keys", "value": "theirs"}]
    web["labels"]["colour"], web["description"], web["tags"]["items"] = "green", "theirs", ["one", "theirs"]
    served(cloud, "www", "A")[:] = ["192.0.2.9"]

    stack.apply("saved").ok()
    web = live(cloud, "web")
    assert {item["key"]: item["value"] for item in web["metadata"]["items"]} == {"role": "two", "ssh-keys": "theirs"}
    assert (web["labels"]["role"], web["labels"]["colour"], web["description"]) == ("two", "green", "theirs")
    assert (web["tags"]["items"], list(disks_of(cloud, "web"))) == (["theirs", "two"], ["two"])
    www = cloud.state.zones[f"{DNS}/main"].records["www.example.com.", "A"]
    assert (www["ttl"], www["rrdatas"]) == (300, ["192.0.2.9"])


def test_google_9257_a_new_zones_own_records_are_set_and_have_the_originals_identity(workspace, cloud):
    servers = record("ns", "NS", '["ns.example.net."]').replace("ns.example.com.", "example.com.")
    authority = record("soa", "SOA", '["ns.example.net. Admin.example.com. 2 7200 900 86400 60"]')
    stack = workspace("google", cloud, HEAD + MAIN_ZONE + servers + authority.replace("soa.example", "example"))
    stack.converge()
    records = cloud.state.zones[f"{DNS}/main"].records
    assert records["example.com.", "NS"]["rrdatas"] == ["ns.example.net."]
    assert "admin.example.com. 2 " in records["example.com.", "SOA"]["rrdatas"][0]
    stored = json.loads(stack.state.read_text())["resources"][1]["instances"][0]
    identity = {"project": "example-project", "managed_zone": "main", "name": "example.com.", "type": "NS"}
    assert (stored["identity_schema_version"], stored["identity"]) == (1, identity)
    stack.destroy().ok()
    assert cloud.objects() == []


def test_terraform_3841_an_address_leaves_only_an_instance_that_no_longer_asks_for_it(workspace, cloud):
    stack = workspace("google", cloud, HEAD + address("front") + instance("old", network=reserved("front")))
    stack.apply().ok()
    front = public_ip(cloud, "old")

    literal = interface(f'access_config {{\n nat_ip = "{front}"\n}}')
    stack.write(HEAD + instance("old", network=literal))
    stack.apply().fails("already being used")
    assert public_ip(cloud, "old") == front

    stack.write(HEAD + address("front") + instance("old") + instance("new", network=reserved("front")))
    stack.converge()
    assert public_ip(cloud, "old") != front == public_ip(cloud, "new")

    stack.write(HEAD + instance("old") + instance("new", network=interface()))
    stack.apply().ok()
    assert not any(name.startswith("address") for name in cloud.objects())
