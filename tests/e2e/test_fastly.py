"""The Fastly provider against our fake of Fastly: the reports, versions, and blocks that it does not manage."""

import hashlib
import json
import threading
import time

import pytest

from clouds.fastly import StandIn
from clouds.kit import Response
from e2e.fastly_kit import (
    ADDRESS,
    HEADER,
    activate_a_copy,
    active,
    backend,
    block,
    config,
    logger,
    resource,
    service,
    writes,
)
from tasks.terraform import ROOT

REPORT = (ROOT / "examples/fastly/main.tf").read_text()


@pytest.fixture
def fastly():
    with StandIn() as cloud:
        yield cloud


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_terraform_20486_one_of_each_block_is_made_and_the_keys_are_sensitive(workspace, fastly, cli):
    work = workspace("fastly", fastly, REPORT, cli)
    shown = work.apply(TF_LOG_PROVIDER="DEBUG").ok().text
    assert writes(fastly) == ["POST", "POST domain", "POST backend", "POST logging/s3", "POST vcl", "PUT activate"]
    assert "example-access-key" not in shown and "secret+key" not in shown and "secret%2Bkey" not in shown
    held = active(fastly, "logging/s3")["bucket-log"]
    assert (held["secret_key"], held["format"], held["format_version"]) == (
        "example/secret+key",
        "%h %l %u %t %r %>s",
        "1",
    )
    assert active(fastly, "backend")["docs"]["auto_loadbalance"]
    assert work.plan() == {}
    work.destroy().ok()
    assert fastly.objects() == []


def test_terraform_20486_a_refresh_fixes_the_hashes_and_a_moved_block_changes_the_type(workspace, fastly):
    work = workspace("fastly", fastly, REPORT)
    work.apply().ok()
    right, state = work.instances(), json.loads(work.state.read_text())
    old = state["resources"][0]["instances"][0]["attributes"]
    for name in "s3_access_key", "s3_secret_key":
        old["s3logging"][0][name] = hashlib.sha512(old["s3logging"][0][name].encode()).hexdigest()
    old["vcl"][0]["content"] = hashlib.sha1(old["vcl"][0]["content"].encode()).hexdigest()
    del old["cloned_version"], old["unmanaged_blocks"]
    old |= {"condition": [], "header": []}
    work.state.write_text(json.dumps(state))
    writes(fastly)
    assert "0 added, 0 changed, 0 destroyed" in work.apply().ok().text
    assert work.instances() == right

    # Spelling out the old defaults keeps the service as it is.
    moved = REPORT.replace("fastly_service_v1", "fastly_service_vcl")
    moved = moved.replace("s3logging {", 'logging_s3 {\nformat = "%h %l %u %t %r %>s"\nformat_version = 1')
    moved = moved.replace("backend {", "backend {\nauto_loadbalance = true")
    work.state.write_text(json.dumps(state))
    work.write(moved + "moved {\n from = fastly_service_v1.example\n to = fastly_service_vcl.example\n}\n")
    assert "0 added, 0 changed, 0 destroyed" in work.apply().ok().text
    assert writes(fastly) == []
    [stored] = work.instances()["fastly_service_vcl.example"]["logging_s3"]
    assert stored["s3_secret_key"] == "example/secret+key"


def test_fastly_347_757_a_removed_value_is_cleared_and_a_long_list_is_whole(workspace, fastly):
    many = [block("domain", name=f"d{number}.example.com") for number in range(120)]
    many.append(block("healthcheck", name="alive", host="example.com", path="/"))
    work = workspace("fastly", fastly, config(*many, backend(healthcheck="alive", shield="london-uk")))
    work.apply().ok()
    assert len(work.instances()[ADDRESS]["domain"]) == len(active(fastly, "domain")) == 121
    writes(fastly)
    fastly.clone_hidden_for = 2
    work.write(config(*many, backend(shield="")))
    work.converge()
    held = active(fastly, "backend")["origin"]
    assert (held["healthcheck"], held["shield"], held["auto_loadbalance"]) == (None, None, False)
    assert writes(fastly) == ["PUT clone", "PUT backend/origin", "PUT activate"]


def test_terraform_12303_what_fastly_rejects_is_not_in_the_state(workspace, fastly):
    work = workspace("fastly", fastly, config(backend()))
    work.apply().ok()
    before = work.instances()
    work.write(config(backend(), backend("second", "not a host")))
    work.apply().fails("Invalid value for 'address'")
    assert work.instances() == before
    work.write(config(backend(), block("vcl", name="main", main=True, content="sub vcl_recv {")))
    work.apply().fails("Syntax error in 'main'")
    assert work.instances() == before

    fastly.activation_warning = "Warning: No default director found"
    work.write(config(backend(), backend("second")))
    assert "No default director found" in work.apply().ok().text
    assert (service(fastly).active, active(fastly, "vcl")) == (4, {})
    assert active(fastly, "backend").keys() == {"origin", "second"}


def test_a_half_made_service_is_tracked_and_another_is_not_taken_over(workspace, fastly):
    fastly.foreign_domains = {"www.example.com"}
    work = workspace("fastly", fastly, config())
    work.apply().fails("already taken by another customer")
    assert work.instances()[ADDRESS]["id"] == service(fastly).id
    fastly.foreign_domains = set()
    work.apply().ok()
    assert service(fastly).active == 1
    work.state.unlink()
    work.apply().fails("import")
    assert work.instances() == {}


def test_unmanaged_blocks_are_kept_reported_and_taken_over_by_name(workspace, fastly):
    work = workspace("fastly", fastly, config(block("logging_kafka", name="c")))
    work.run("validate").fails('Blocks of type "logging_kafka" are not expected')
    work.write(config(backend()))
    work.apply().ok()
    theirs = activate_a_copy(fastly)
    fastly.plant(service(fastly).id, "condition", "is-api", statement="true", type="REQUEST")
    fastly.plant(service(fastly).id, "logging/splunk", "audit", token="splunk-token")
    fastly.plant(service(fastly).id, "snippet", "live", type="recv", dynamic="1")

    work.write(config(backend(request_condition="is-api")))
    names = "condition.is-api, dynamicsnippet.live, logging_splunk.audit"
    shown = work.apply(TF_LOG_PROVIDER="DEBUG").ok().text
    assert names in shown and "splunk-token" not in shown
    assert service(fastly).active == 3
    for kind in "condition", "logging/splunk", "snippet":
        assert active(fastly, kind) == theirs.blocks[kind]
    fastly.requests.clear()
    assert names in work.run("plan", "-detailed-exitcode").ok().text
    assert len(fastly.requests) == 7

    # A first block of a kind leaves the others, and a block of the same name takes one over.
    own = block("condition", name="own", type="REQUEST", statement="true")
    work.write(config(backend(), own, block("dynamicsnippet", name="live", type="recv", priority=5)))
    work.converge()
    assert writes(fastly) == ["PUT clone", "POST condition", "PUT backend/origin", "PUT snippet/live", "PUT activate"]
    assert work.instances()[ADDRESS]["unmanaged_blocks"] == ["condition.is-api", "logging_splunk.audit"]


def test_drafts_staging_and_import_of_a_version(workspace, fastly):
    work = workspace("fastly", fastly, config(backend()))
    work.apply().ok()
    work.write(config(backend(port=81), "activate = false", "stage = true"))
    work.converge()
    stored = work.instances()[ADDRESS]
    assert (stored["active_version"], stored["cloned_version"], stored["staged_version"]) == (1, 2, 2)
    assert (service(fastly).active, service(fastly).staged) == (1, 2)

    service(fastly).staged = None
    work.apply().ok()
    assert service(fastly).staged == 2

    work.state.unlink()
    work.run("import", ADDRESS, f"{service(fastly).id}@9").fails("has no version 9")
    work.run("import", ADDRESS, f"{service(fastly).id}@2").ok()
    writes(fastly)
    work.write(config(backend(port=81), 'comment = "live"'))
    work.converge()
    assert writes(fastly) == ["PUT activate", "PUT"]
    assert (service(fastly).active, service(fastly).comment) == (2, "live")

    service(fastly).active = None
    work.apply().ok()
    assert service(fastly).active == 2


def test_destroying_and_being_gone(workspace, fastly):
    work = workspace("fastly", fastly, config())
    work.apply().ok()
    work.destroy().fails("force_destroy = true")
    whole = fastly.snapshot()
    service(fastly).deleted = True
    assert work.plan() == {ADDRESS: "create"}
    fastly.restore(whole)
    fastly.fault = lambda request, forward: Response(404, b"no") if "backend" in request.path else forward(request)
    work.run("plan").fails("404")
    fastly.fault, fastly.hidden_services = None, {service(fastly).id}
    work.run("plan").fails("may see the service", "terraform state rm")
    fastly.hidden_services, fastly.token = set(), "another-key"
    work.run("plan").fails("Provided credentials are missing or invalid")
    fastly.token = None
    work.run("plan", FASTLY_API_KEY="").fails("FASTLY_API_KEY")

    writes(fastly)
    work.write(config("reuse = true"))
    work.apply().ok()
    work.destroy().ok()
    assert writes(fastly) == ["PUT deactivate"]
    assert service(fastly).active is None


def test_keys_come_from_the_environment_and_requests_never_overlap(workspace, fastly, tmp_path):
    def slowly(request, forward):
        time.sleep(0.01)
        return forward(request)

    fastly.fault = slowly
    keys = {"FASTLY_S3_ACCESS_KEY": "ambient-access", "FASTLY_S3_SECRET_KEY": "ambient/secret"}
    work = workspace("fastly", fastly, config(logger(compression_codec="zstd"), backend(), backend("second")))
    work.apply(**keys, TFWASM_RECORD=str(tmp_path / "recording")).ok()
    recorded = "".join(path.read_text() for path in (tmp_path / "recording").rglob("*") if path.is_file())
    assert "logging/s3" in recorded and "ambient" not in recorded
    work.write(config(logger(gzip_level=3), backend(), backend("second")))
    work.converge(**keys)
    held = active(fastly, "logging/s3")["log"]
    assert (held["access_key"], held["secret_key"]) == ("ambient-access", "ambient/secret")
    assert (held["compression_codec"], held["gzip_level"], held["format_version"]) == (None, "3", "2")
    assert fastly.overlaps == []


def test_what_fastly_is_certain_to_refuse_is_refused_at_plan(workspace, fastly):
    refusals = {
        'Two backend blocks are named "origin"': backend() + backend(port=81),
        "Exactly one vcl block": block("vcl", name="a", content="#"),
        "either s3_iam_role or the keys": logger(s3_iam_role="arn:aws:iam::1:role/r", s3_access_key="example-key"),
        "either compression_codec or gzip_level": logger(compression_codec="zstd", gzip_level=1),
        "file_max_bytes must be 0 or at least": logger(file_max_bytes=5),
        "deliver": block("snippet", name="a", content="#", type="later"),
        'Two snippet blocks are named "a"': block("snippet", name="a", content="#", type="recv")
        + block("dynamicsnippet", name="a", type="recv"),
        "`name` may not be empty": block("domain", name=""),
        "extensions` must match": block("gzip", name="a", extensions=["css", ""]),
        "headers` must match": block("healthcheck", name="a", host="a", path="/", headers=[""]),
        "backends` must have at least 1": block("director", name="a", backends=[""]),
        "force_destroy": "reuse = true\nforce_destroy = true",
    }
    resources = "".join(resource(f"s{number}", part) for number, part in enumerate(refusals.values()))
    workspace("fastly", fastly, HEADER + resources).run("plan").fails(*refusals)
    assert fastly.requests == []


def test_a_search_may_answer_400_and_an_active_version_may_leave_staging(workspace, fastly):
    fastly.search_answers_400 = fastly.activation_unstages = True
    work = workspace("fastly", fastly, config("stage = true", logger(placement="none")))
    work.converge()
    assert writes(fastly)[-2:] == ["PUT activate/staging", "PUT activate"]
    work.write(config("stage = true", logger()))
    work.apply().ok()
    assert [each.json() for each in fastly.requests if each.path.endswith("/s3/log")] == [{"placement": None}]


def test_an_update_leaves_what_another_tool_changed_after_the_plan(workspace, fastly):
    def serving(comment):
        ignored = "lifecycle { ignore_changes = [backend, default_ttl, comment] }"
        return config(
            backend("blue"), backend("green"), block("domain", name="b.example.com", comment=comment), ignored
        )

    work = workspace("fastly", fastly, serving("first"))
    work.apply().ok()
    work.write(serving("second"))
    work.run("plan", "-out=saved").ok()
    theirs = activate_a_copy(fastly)
    theirs.blocks["backend"]["green"]["weight"] = theirs.settings["general.default_ttl"] = 5
    del theirs.blocks["backend"]["blue"]
    fastly.plant(service(fastly).id, "backend", "red", address="192.0.2.1")
    service(fastly).comment = "theirs"
    writes(fastly)

    work.run("apply", "saved").ok()

    assert writes(fastly) == ["PUT clone", "PUT domain/b.example.com", "PUT activate"]
    assert active(fastly, "backend") == theirs.blocks["backend"]


def test_a_domain_is_handed_over_and_two_are_swapped_in_one_apply(workspace, fastly):
    def owning(**domains):
        blocks = {label: [block("domain", name=f"{name}.example.com") for name in domains[label]] for label in domains}
        return HEADER + "".join(resource(label, *parts) for label, parts in blocks.items())

    def served():
        domains = {each.name: each.active_version.blocks["domain"] for each in fastly.state.live_services}
        return {label: "".join(sorted(name[0] for name in names)) for label, names in domains.items()}

    def taker_first(request, forward):
        if request.path.endswith("/clone") and fastly.state.services[request.segments[1]].name == "one":
            refused.wait(60)
        response = forward(request)
        if b"already taken" in response.body:
            refused.set()
        return response

    work, refused = workspace("fastly", fastly, owning(one="ab", two="c")), threading.Event()
    work.apply().ok()
    fastly.fault = taker_first
    work.write(owning(one="a", two="bc"))
    work.apply().ok()
    assert refused.is_set() and served() == {"one": "a", "two": "bc"}

    work.write(owning(one="b", two="ac"))
    work.converge()
    assert served() == {"one": "b", "two": "ac"}

    # A domain that nobody gives up costs the service nothing that it serves.
    work.write(owning(one="c", two="ac"))
    work.apply(TFWASM_WAIT_SCALE="0").fails("another service still has the domain c.example.com")
    assert served() == {"one": "b", "two": "ac"}
