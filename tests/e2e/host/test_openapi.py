"""A provider from an OpenAPI document, with no compiler."""

import json
import os
import shutil
import tomllib
from pathlib import Path

import pytest

import clouds
from clouds.kit import Response, reply
from clouds.shop import DOCUMENT, StandIn
from e2e.host.support import tfwasm
from tasks.terraform import ROOT, Workspace, install

STEMS = ["key", "shelf", "shelf_item"]
GONE_IF_FORBIDDEN = '\nread = { request = "GET /shelves/{shelf_id}/items/{id}", gone = { status = 403, body = "x" } }'
HEADER = 'terraform {\n required_providers {\n {0} = { source = "tfwasm.local/tfwasm/{0}" }\n }\n}\n'


@pytest.fixture
def shop():
    with StandIn() as cloud:
        yield cloud


@pytest.fixture
def project(tmp_path):
    tfwasm("new", "shop", "--openapi", DOCUMENT, cwd=tmp_path).ok()
    return tmp_path / "shop"


def against(cloud, project, *arguments, **variables):
    """With nothing on PATH but tfwasm and Terraform."""
    tools = project.parent / "bin"
    tools.mkdir(exist_ok=True)
    for name in {"tfwasm", "terraform"} - set(os.listdir(tools)):
        (tools / name).symlink_to(shutil.which(name))
    environment = cloud.pointed_at_me({"PATH": str(tools), "HOME": str(project.parent), "CHECKPOINT_DISABLE": "1"})
    return tfwasm(*arguments, cwd=project, environment=environment, **variables)


def mapping(project, stem):
    return tomllib.loads((project / f"mappings/{stem}.toml").read_text())


def space_of(project, cloud, config, cli="terraform"):
    mirror = install(project, project.parent / "mirror", f"tfwasm.local/tfwasm/{project.name}")
    return Workspace(project.parent / "space", HEADER.replace("{0}", project.name) + config, mirror, cloud, cli)


def test_each_family_gives_a_type_or_a_reason_and_the_grants_are_the_mapped_requests(tmp_path):
    said = tfwasm("new", "shop", "--openapi", DOCUMENT, cwd=tmp_path).ok().text

    assert sorted(file.stem for file in (tmp_path / "shop/mappings").iterdir()) == STEMS
    assert '/odd/{id}: the $ref "#/components/schemas/Missing" leads nowhere' in said
    attributes = mapping(tmp_path / "shop", "shelf")["attributes"]
    assert attributes["name"]["description"] == 'Text such as ${this}, "quotes" and \\ stays text.'
    assert "count" not in attributes and [each for each in attributes.values() if each.get("field") == "count"]
    [provider] = json.loads(tfwasm("inspect", tmp_path / "shop", "--json").ok().out)["providers"]
    of_keys = [grant for grant in provider["plugins"]["mapped"]["api"] if "/keys" in grant]
    assert of_keys == ["read GET /keys", "repeatable DELETE /keys/{id}", "write POST /keys"]


def test_learn_corrects_each_departure_and_then_every_scenario_passes(project, shop):
    theirs = shop.add("shelves", {"name": "theirs"}).copy()

    assert "3 of 3 types are proved" in (said := against(shop, project, "learn", "--yes").ok().text)

    assert shop.state == {"shelves": {"1": theirs}, "items": {}, "keys": {}}
    assert not [each for each in shop.requests if each.method != "GET" and each.segments[1:3] == ["shelves", "1"]]
    shelf, item, key = (mapping(project, stem) for stem in ("shelf", "shelf_item", "key"))
    learnt = shelf["attributes"]
    assert (learnt["colour"]["trim"], learnt["colour"]["equivalence"]) == ("#", ["case"])
    assert learnt["tags"]["equivalence"] == ["unordered"] and learnt["aisle"]["replace"]
    assert "the API drops `motto`" in said and "motto" not in learnt
    assert item["attributes"]["unit"]["mode"] == "required" and item["attributes"]["password"]["unreturned"]
    assert item["read"]["gone"] == {"status": 400, "body": "does not exist"}
    assert key["attributes"]["secret"]["sensitive"] and key["attributes"]["secret"]["unreturned"]
    assert "# Learnt: `colour` was sent as" in (project / "mappings/shelf.toml").read_text()

    assert "3 passed" in against(shop, project, "test", "--record").ok().out
    assert "secret-of-the-key" not in "".join(file.read_text() for file in project.glob("scenarios/*/cassettes/*/*"))
    against(shop, project, "check").ok()
    against(shop, project, "docs").ok()


def test_learn_asks_first_and_names_what_it_cannot_remove(project, shop):
    asked = against(shop, project, "learn").fails("nothing has been sent")
    assert shop.url in asked.out and not shop.requests

    shop.fault = lambda request, forward: Response(403) if request.method == "DELETE" else forward(request)
    said = against(shop, project, "learn", "--yes", "key").ok().text

    [left] = shop.state["keys"].values()
    assert "0 of 1 types are proved" in said and left["name"] in said.partition("Delete them yourself")[2]


def test_learn_finds_a_path_that_confirms_a_404_and_says_when_there_is_none(project, shop):
    shop.fault = lambda request, forward: Response(404) if request.path == "/api/version" else forward(request)
    assert "/keys confirms a 404" in against(shop, project, "learn", "--yes", "key").ok().text

    against(shop, project, "learn", "--yes", SHOP_URL=f"{shop.url}/wrong").fails("Check its address")


def test_a_newer_document_keeps_edits_and_says_what_changed(project, tmp_path):
    file = project / "mappings/shelf_item.toml"
    file.write_text(file.read_text().replace("\nunit = {", "\n# My note.\nunit = { max_length = 9,"))
    newer = DOCUMENT.read_text().replace(
        "unit: { type: string }", "unit: { type: string }\n        price: { type: number }"
    )
    (tmp_path / "newer.yaml").write_text(newer)

    said = tfwasm("new", "shop", "--openapi", "newer.yaml", cwd=tmp_path).ok().text

    attributes = mapping(project, "shelf_item")["attributes"]
    assert "shelf_item.toml: added attributes.price" in said and attributes["price"]["type"] == "number"
    assert attributes["unit"]["max_length"] == 9 and "# My note." in file.read_text()


def test_a_document_as_windows_saves_it_gives_the_same_provider(project, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "api.yaml").write_bytes(b"\xef\xbb\xbf" + DOCUMENT.read_bytes().replace(b"\n", b"\r\n"))

    tfwasm("new", "shop", "--openapi", "api.yaml", cwd=other).ok()

    assert (other / "shop/generated.json").read_bytes() == (project / "generated.json").read_bytes()


def thing_of(tmp_path, document):
    (tmp_path / "api.yaml").write_text(document)
    tfwasm("new", "odd", "--openapi", "api.yaml", cwd=tmp_path).ok()
    return mapping(tmp_path / "odd", "thing")


def test_compositions_conflict_only_within_one_choice_and_odd_spellings_are_read(tmp_path):
    made = thing_of(
        tmp_path,
        """
openapi: 3.1.0
paths:
  /things:
    parameters: [{name: site, in: query, required: true, schema: {type: string}}]
    post:
      parameters: [{name: site, in: query, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {$ref: "#/x/a+%7Bb%7D"}}}}
      responses: &replies {200: {content: {application/json: {schema: {$ref: "#/x/a+%7Bb%7D"}}}}}
  /things/{id}: {get: {responses: *replies}, delete: {responses: {204: {}}}}
x:
  nothing: {enum: [null]}
  a+{b}:
    properties:
      id: {type: integer, readOnly: true, minimum: -9223372036854776000}
      size: {oneOf: [{type: string, enum: [s, m]}, {$ref: "#/x/nothing"}]}
    anyOf: [{properties: {email: &text {type: string}}}, {properties: {phone: *text}}]
    allOf:
      - oneOf: [{properties: {a: *text}}, {properties: {b: *text}}]
      - oneOf: [{properties: {c: *text}}, {properties: {d: *text}}]
""",
    )

    conflicts = {name: each["conflicts_with"] for name, each in made["attributes"].items() if "conflicts_with" in each}
    assert conflicts == {"a": ["b"], "b": ["a"], "c": ["d"], "d": ["c"]}
    assert made["attributes"]["size"]["one_of"] == ["s", "m"] and "site" not in made["attributes"]


def test_a_wrapper_that_bodies_and_replies_share_is_taken_off_both(tmp_path):
    made = thing_of(
        tmp_path,
        """
swagger: "2.0"
host: test.example
schemes: [http]
paths:
  /things:
    post:
      parameters:
        - name: body
          in: body
          schema: &thing {properties: {data: {properties: {size: {type: integer}}}, extra: {type: string}}}
      responses: &replies {200: {schema: *thing}}
  /things/{id}:
    get: {responses: *replies}
    patch: {parameters: [{name: body, in: body, schema: {properties: {data: {}, extra: {}}}}], responses: *replies}
    delete: {responses: {204: {}}}
""",
    )

    assert made["create"]["wrap"] == made["update"]["wrap"] == made["read"]["reply"] == "/data"
    assert made["attributes"].keys() == {"id", "size"} and "unreturned" not in made["attributes"]["size"]
    assert "https://test.example" not in (tmp_path / "odd/tfwasm.toml").read_text()


@pytest.mark.parametrize(
    ("around", "headers"),
    [({"has_more": True}, {}), ({"meta": {"total": 3}}, {}), ({}, {"Next-Page": "http://shop/api/keys?token=a"})],
)
def test_an_object_is_not_gone_for_being_past_a_page_that_the_mapping_does_not_know(project, shop, around, headers):
    file = project / "mappings/key.toml"
    file.write_text(file.read_text().replace('request = "GET /keys"', 'request = "GET /keys", reply = "/keys"'))
    manifest, keys = project / "tfwasm.toml", shop.state["keys"]
    manifest.write_text(manifest.read_text().replace("Bearer ", "Token "))
    shop.fault = lambda sent, forward: reply(200, {"keys": [*keys.values()]}) if sent.method == "GET" else forward(sent)
    space = space_of(project, shop, 'resource "shop_key" "it" { name = "mine" }')
    space.converge()

    shop.fault = lambda *_: reply(200, {"keys": [], **around}, headers)

    space.run("plan").fails("has more pages", "`paging`")


def test_swaggers_content_type_is_kept(tmp_path):
    made = thing_of(
        tmp_path,
        """
swagger: "2.0"
consumes: [application/vnd.odd+json]
paths:
  /things:
    post:
      parameters: [{name: body, in: body, schema: &thing {properties: {id: {type: integer}, name: {type: string}}}}]
      responses: &replies {200: {schema: *thing}}
  /things/{id}: {get: {responses: *replies}, delete: {responses: {204: {}}}}
""",
    )

    assert "application/vnd.odd+json" in str(made["create"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("just words", "no OpenAPI document"),
        ('{"openapi": "3.0.0"}', "no `paths`"),
        ('{"openapi": "9", "paths": {}}', "version 9"),
        ("[" * 5000, "limit of 128"),
        (DOCUMENT.read_text().replace('"#/components/', '"other.yaml#/components/'), "outside the file"),
    ],
    ids=["words", "empty", "newer", "deep", "outside"],
)
def test_what_is_no_document_is_refused_and_nothing_is_written(tmp_path, text, said):
    (tmp_path / "api").write_text(text)

    tfwasm("new", "shop", "--openapi", "api", cwd=tmp_path).fails(said)

    assert not (tmp_path / "shop").exists()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("\nunit = {", "\nunit = { replaec = true,", "unknown option `replaec`"),
        ("items/{id}", "items/{di}", "has {di}"),
        ("\nupdate = ", "\n# update = ", "no step of `update` sends"),
        ('\nread = "GET /shelves/{shelf_id}/items/{id}"', GONE_IF_FORBIDDEN, "a live object may get too"),
        ("format = 1", "format = 9", "upgrade tfwasm"),
    ],
)
def test_a_mapping_that_cannot_work_is_refused_by_name(project, tmp_path, old, new, said):
    file = project / "mappings/shelf_item.toml"
    file.write_text(file.read_text().replace(old, new))

    tfwasm("install", project, "--mirror", tmp_path / "mirror").fails("shelf_item.toml", said)


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_the_manuals_mapping_waits_and_takes_several_steps(project, shop, cli):
    page = (ROOT / "docs/mappings.md").read_text()
    shutil.rmtree(project / "mappings")
    (project / "mappings").mkdir()
    (project / "mappings/server.toml").write_text(page.split("```toml\n")[1].split("```")[0])
    server, polls = {}, iter(range(100))

    def serve(request, forward):
        match request.method, request.segments[1:]:
            case "POST", ["servers"]:
                server.update(request.json(), id=7, size={"name": request.json()["size"]})
                return reply(202, {"server": server, "job": {"id": 1}})
            case "GET", ["jobs", _]:
                return reply(200, {"state": "done" if next(polls) % 2 else "running"})
            case "PATCH", ["servers", "7"]:
                server.update(request.json())
            case "POST", ["servers", "7", "resize"]:
                server["size"] = {"name": request.json()["to"]}
            case "DELETE", ["servers", "7"]:
                server["status"] = "deleted"
            case "GET", ["servers"]:
                return reply(200, {"servers": [server] if server and request.query.get("page") == "1" else []})
        return reply(200, {"server": server})

    shop.fault = serve
    config = 'resource "shop_server" "it" {{\n name = "web"\n size = "{}"\n}}\n'
    space = space_of(project, shop, config.format("small"), cli)
    space.converge()
    assert next(polls) == 2

    shop.requests.clear()
    space.write(HEADER.replace("{0}", "shop") + config.format("large"))
    space.converge()
    assert [each.path for each in shop.requests if each.method != "GET"] == ["/api/servers/7/resize"]
    space.destroy().ok()
    assert space.instances() == {}


def test_the_readmes_three_commands_and_a_query_work_on_the_real_gitea(tmp_path):
    with clouds.load("gitea") as gitea:
        served = gitea.handle(clouds.kit.Request("GET", "/swagger.v1.json", {}, b""))
        (tmp_path / "swagger.json").write_bytes(served.body)
        project = Path(tmp_path / "gitea")
        tfwasm("new", "gitea", "--openapi", "swagger.json", cwd=tmp_path).ok()
        assert "2 of 2 types are proved" in against(gitea, project, "learn", "--yes", "org", "org_label").ok().text

        space = space_of(project, gitea, "")
        shutil.copy(project / "scenarios/org_label/main.tf", space.folder)
        space.converge()
        space.destroy().ok()

        for name in "abc":
            gitea.ask("POST", "/orgs", json.dumps({"username": name, "description": f"The {name} team"}).encode())
        space.write(HEADER.replace("{0}", "gitea"))
        (space.folder / "all.tfquery.hcl").write_text('list "gitea_org" "all" { provider = gitea }\n')
        space.run("query", "-generate-config-out=found.tf").ok()
        assert "3 imported, 0 added, 0 changed, 0 destroyed" in space.apply().ok().text
