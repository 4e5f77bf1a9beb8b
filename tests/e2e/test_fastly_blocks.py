"""Blocks that name each other, what dictionaries and ACLs hold, products and TLS, against our fake of Fastly."""

import json

import pytest

from clouds.fastly import StandIn
from e2e.fastly_kit import ADDRESS, HEADER, active, backend, block, config, resource, service, writes
from tasks.terraform import ROOT


@pytest.fixture
def fastly():
    with StandIn() as cloud:
        yield cloud


def contents(kind, *parts):
    block_name = kind.partition("_")[0]
    owner = f"service_id = {ADDRESS}.id\n{block_name}_id = one({ADDRESS}.{block_name}).{block_name}_id\n"
    return f'resource "fastly_service_{kind}" "c" {{\n{owner}' + "\n".join(parts) + "\n}\n"


def batches(fastly):
    sent = [len(*each.json().values()) for each in fastly.requests if each.method == "PATCH"]
    fastly.requests.clear()
    return sent


def test_the_site_example_works_in_a_new_account_and_imports(workspace, fastly):
    fastly.classic_domains = False
    work = workspace("fastly", fastly, (ROOT / "examples/fastly/site/main.tf").read_text(), "tofu")
    work.converge()
    assert work.outputs()["dns_records"][0]["record_name"] == "_acme-challenge.www.example.com"
    work.run("state", "rm", "fastly_service_vcl.site").ok()
    work.run("import", "fastly_service_vcl.site", service(fastly).id).ok()
    writes(fastly)
    assert "0 added, 1 changed, 0 destroyed" in work.apply().ok().text  # force_destroy
    assert writes(fastly) == []
    work.destroy().ok()
    assert fastly.objects() == []


def test_a_name_that_no_block_has_is_refused_at_plan(workspace, fastly):
    refusals = {
        '`healthcheck` of backend "origin" names the healthcheck "alive"': backend(healthcheck="alive"),
        'names the condition "is-api"': block("gzip", name="a", cache_condition="is-api"),
        'names the backend "two"': backend("one") + block("director", name="d", backends=["one", "two"]),
        "FASTLY_SPLUNK_TOKEN": block("logging_splunk", name="a", url="https://example.com"),
    }
    resources = "".join(resource(f"s{number}", part) for number, part in enumerate(refusals.values()))
    workspace("fastly", fastly, HEADER + resources).run("plan").fails(*refusals)
    assert fastly.requests == []


def test_blocks_that_name_each_other_are_renamed_and_made_anew_in_order(workspace, fastly):
    def named(check, origin, **more):
        director = block("director", name="pool", backends=[origin])
        alive = block("healthcheck", name=check, host="example.com", path="/", **more)
        return config(director, backend(origin, healthcheck=check), alive)

    work = workspace("fastly", fastly, named("old", "a"))
    work.apply().ok()
    writes(fastly)
    work.write(named("new", "b", headers=["X-A:1"]))
    work.apply().ok()
    assert writes(fastly)[1:-1] == [
        *("POST healthcheck", "POST backend", "POST director/pool/backend/b"),
        *("DELETE director/pool/backend/a", "DELETE backend/a", "DELETE healthcheck/old"),
    ]
    work.write(named("new", "b"))
    work.converge()
    assert writes(fastly)[1:-1] == ["PUT backend/b", "DELETE healthcheck/new", "POST healthcheck", "PUT backend/b"]
    work.write(config(backend("b", healthcheck="new")))
    work.run("plan").fails('names the healthcheck "new"')


def test_fastly_757_items_and_entries_are_whole_past_a_page_and_a_batch(workspace, fastly):
    # Terraform is slow with a thousand blocks, so only the items fill a batch. The code that sends them is the same.
    def filled(count):
        items = f'items = {{ for n in setproduct(range(11), range({count})) : join("-", n) => "x" }}'
        entries = f"for_each = setproduct(range(11), range({min(count, 10)}))\n"
        entries += 'content { ip = "10.0.${entry.value[0]}.${entry.value[1]}" }'
        return (
            config(block("dictionary", name="d"), block("acl", name="a"))
            + contents("dictionary_items", "manage_items = true", items)
            + contents("acl_entries", "manage_entries = true", f'dynamic "entry" {{\n{entries}\n}}')
        )

    work = workspace("fastly", fastly, filled(92))
    work.apply().ok()
    assert sorted(batches(fastly)) == [12, 110, 1000]
    [items], [entries] = service(fastly).items.values(), service(fastly).entries.values()
    assert (len(items), len(entries), len(work.instances()["fastly_service_acl_entries.c"]["entry"])) == (
        1012,
        110,
        110,
    )
    items["9-0"] = "changed on a late page"
    work.write(filled(1))
    work.apply().ok()
    assert sorted(batches(fastly)) == [2, 99, 1000]
    assert [len(each) for each in (*service(fastly).items.values(), *service(fastly).entries.values())] == [11, 11]


def test_contents_that_are_left_to_others_stay_and_need_force_destroy(workspace, fastly):
    def seeded(value, manage=False):
        items = contents("dictionary_items", f'items = {{ seed = "{value}" }}', f"manage_items = {json.dumps(manage)}")
        return config(*holders()) + items + contents("acl_entries", block("entry", ip="192.0.2.1", comment=value))

    def holders(**more):
        return block("dictionary", name="d", **more), block("acl", name="a", **more)

    def items():
        return next(iter(service(fastly).items.values()))

    work = workspace("fastly", fastly, seeded("first"))
    work.apply().ok()
    items().update(seed="theirs", other="theirs")
    [entries] = service(fastly).entries.values()
    entries["Theirs"] = {"ip": "192.0.2.2", "subnet": None, "negated": "0", "comment": ""}
    work.write(seeded("second"))
    assert "not written unless `manage_items = true`" in work.run("plan", "-detailed-exitcode").ok().text
    work.write(seeded("first", manage=True))
    work.apply().ok()
    assert items() == {"seed": "first", "other": "theirs"}

    work.write(config(holders()[1]))
    work.run("state", "rm", "fastly_service_dictionary_items.c").ok()
    work.apply().fails('the dictionary "d" is not empty')
    assert [list(each) for each in service(fastly).entries.values()] == [["Theirs"]]
    work.write(config(holders()[0]) + contents("dictionary_items", 'items = { seed = "mine" }'))
    work.apply().fails('the acl "a" is not empty')
    work.write(config(*holders(force_destroy=True)) + contents("dictionary_items", 'items = { seed = "mine" }'))
    work.apply().fails("already exists", "import")
    assert (len(service(fastly).versions), items()["seed"]) == (1, "first")
    work.write(config())
    work.apply().ok()
    assert active(fastly, "dictionary") == active(fastly, "acl") == {}


def test_products_change_only_as_planned_and_a_state_of_the_original_opens(workspace, fastly):
    fastly.unentitled = {"websockets"}
    work = workspace("fastly", fastly, config())
    work.apply().ok()
    service(fastly).products = {"websockets": {}, "origin_inspector": {}, "bot_management": {"contentguard": "off"}}
    assert work.plan() == {}

    state = json.loads(work.state.read_text())
    [stored] = state["resources"][0]["instances"]
    products = {"name": "products", "websockets": True, "origin_inspector": True, "bot_management": True}
    stored["schema_version"] = 0
    stored["attributes"] |= {"product_enablement": [products], "logging_kafka": [], "unmanaged_blocks": None}
    work.state.write_text(json.dumps(state))
    bots = block("bot_management", enabled=True, contentguard="off")
    work.write(config(f"product_enablement {{\nwebsockets = true\norigin_inspector = true\n{bots}}}"))
    assert work.plan("-refresh=false") == {}

    work.write(config())
    assert "Ask Fastly to turn websockets off" in work.apply().ok().text
    assert service(fastly).products == {"websockets": {}}


def test_a_certificate_in_use_outlives_its_renewal_and_needs_force(workspace, fastly):
    subscription = 'resource "fastly_tls_subscription" "t" {\ncertificate_authority = "certainly"\n%s\n}\n'
    validation = 'resource "fastly_tls_subscription_validation" "v" { subscription_id = fastly_tls_subscription.t.id }'
    work = workspace("fastly", fastly, HEADER + subscription % 'domains = ["a.example.com"]' + validation)
    work.apply().ok()
    [held] = fastly.state.subscriptions.values()
    assert work.instances()["fastly_tls_subscription_validation.v"]["certificate_id"] == held["certificate"]

    held |= {"state": "renewing", "served_with": held["configuration"], "configuration": "Renewed"}
    work.write(
        HEADER + subscription % f'domains = ["a.example.com"]\nconfiguration_id = "{held["served_with"]}"' + validation
    )
    assert work.plan() == {}
    work.write(HEADER + subscription % 'domains = ["b.example.com"]')
    work.apply().fails("force_update = true")
    work.destroy().fails("force_destroy = true")
    held["state"] = "failed"
    assert work.plan() == {"fastly_tls_subscription.t": "replace"}
