"""Every kind of value goes from Terraform to the API and back unchanged."""

import json
from decimal import Decimal

import pytest

from e2e.host.support import block

NUMBERS = [
    "0",
    "-1",
    "0.1",
    "0.5",
    "9007199254740993",
    "-9223372036854775808",
    "18446744073709551617",
    "123456789012345678901234567890.000000000000000000001",
    "1e-40",
    "1e40",
]
NESTINGS = ["single_block", "list_block", "set_block", "map_block"]
NESTINGS += [name.replace("block", "nested") for name in NESTINGS]


def shapes(text):
    """`text` is an expression for the string at the bottom of every shape."""
    members = f"label = {text}\n extras = [{{ tags = {{ a = {text}, b = null }} }}, {{ tags = null }}]\n"
    plain = 'label = "plain"\n port = 443\n'
    return f"""
        resource "probe_thing" "source" {{}}
        resource "probe_shapes" "unset" {{}}
        resource "probe_shapes" "empty" {{
          text        = ""
          flag        = false
          number      = 0
          numbers     = []
          set         = []
          map         = {{}}
          object      = {{ label = null, inner = null }}
          anything    = {{}}
          list_nested = []
          set_nested  = []
          map_nested  = {{}}
        }}
        resource "probe_shapes" "full" {{
          text     = "<&>\\"\\n\\u0000 e\\u0301 \\U0001F600"
          flag     = true
          numbers  = [{", ".join(NUMBERS)}]
          set      = ["b", {text}, "b"]
          map      = {{ "a.b" = [{text}], "" = [], "$unknown" = null }}
          tuple    = [{text}, null, [true, false]]
          object   = {{ label = {text}, inner = {{ ports = [probe_thing.source.revision, null] }} }}
          anything = {{ set = toset([{text}]), mixed = [1.5, {text}, tostring(null)], map = tomap({{ a = 1 }}) }}
          single_block {{\n {members} }}
          list_block {{\n {members} }}
          list_block {{\n {plain} }}
          set_block {{\n {members} }}
          set_block {{\n {plain} }}
          map_block "one" {{\n {members} }}
          single_nested = {{\n {members} }}
          list_nested   = [{{\n {members} }}, {{\n {plain} }}]
          set_nested    = [{{\n {members} }}, {{\n {plain} }}]
          map_nested    = {{ one = {{\n {members} }} }}
        }}
    """


def expected(text):
    members = {"label": text, "port": 80, "extras": [{"tags": {"a": text, "b": None}}, {"tags": None}]}
    nested = [members, *[[members, {"label": "plain", "port": 443, "extras": None}]] * 2, {"one": members}]
    return {
        "text": '<&>"\n\0 é 😀',
        "flag": True,
        "set": [text, "b"],
        "tuple": [text, None, [False, True]],
        "object": {"label": text, "inner": {"ports": [1, None]}},
        **dict(zip(NESTINGS, nested * 2, strict=True)),
    }


def in_order(shape):
    sets = {name: sorted(shape[name], key=lambda each: each["label"]) for name in ("set_block", "set_nested")}
    return shape | sets | {"set": sorted(shape["set"])}


@pytest.mark.parametrize("cli", ["terraform", "terraform-1.5", "tofu"])
def test_every_type_survives_with_nulls_and_unknowns_at_any_depth(api, probe, cli):
    space = probe(shapes("probe_thing.source.address"), cli)

    space.converge()

    full, empty, unset = (space.instances()[f"probe_shapes.{name}"] for name in ("full", "empty", "unset"))
    sent, address = api.stored("shapes")[full["id"]], space.instances()["probe_thing.source"]["address"]
    for shape in (in_order(full), in_order(sent)):
        assert {name: shape[name] for name in expected(address)} == expected(address)
    assert full["map"] == {"a.b": [address], "": [], "$unknown": None}
    assert full["anything"]["value"] == {"set": [address], "mixed": [1.5, address, None], "map": {"a": 1}}
    assert full["anything"]["type"][1]["set"] == ["set", "string"]
    assert [empty[name] for name in ("text", "flag", "number", "set", "map", "set_nested")] == [
        "",
        False,
        0,
        [],
        {},
        [],
    ]
    assert {name for name, value in unset.items() if value is not None} == {
        "id",
        "list_block",
        "set_block",
        "map_block",
    }

    exact = list(map(Decimal, NUMBERS))
    stored = json.loads(space.state.read_text(), parse_float=Decimal)["resources"]
    assert [each["instances"][0]["attributes"]["numbers"] for each in stored if each["name"] == "full"] == [exact]
    assert [Decimal(each["$number"]) if isinstance(each, dict) else each for each in sent["numbers"]] == exact

    space.write(shapes("probe_thing.other.address") + block("thing", "other"))
    space.converge()
    changed, address = in_order(sent), space.instances()["probe_thing.other"]["address"]
    assert {name: changed[name] for name in expected(address)} == expected(address)


def test_a_whole_collection_or_block_may_be_unknown(api, probe):
    space = probe("""
        resource "probe_thing" "source" {}
        locals { later = split(",", "${probe_thing.source.address},b") }
        resource "probe_shapes" "this" {
          set           = local.later
          anything      = jsondecode(jsonencode(local.later))
          list_nested   = [for label in local.later : { label = label }]
          map_nested    = { for label in local.later : label => { label = label } }
          single_nested = [for label in local.later : { label = label }][1]
          dynamic "set_block" {
            for_each = local.later
            content { label = set_block.value }
          }
        }
    """)

    space.converge()

    [sent] = api.stored("shapes").values()
    members = [{"label": label, "port": 80, "extras": None} for label in ("192.0.2.1", "b")]
    assert sent["set"] == sent["anything"] == ["192.0.2.1", "b"]
    assert sent["list_nested"] == sent["set_block"] == list(sent["map_nested"].values()) == members
    assert sent["single_nested"] == members[1]


def test_a_diagnostic_points_at_the_attribute_inside_a_block(probe):
    space = probe(
        'resource "probe_shapes" "this" {\nlist_block {\nlabel = "a"\n}\nlist_block {\nlabel = "b"\nport = 70000\n}\n}'
    )

    [said] = json.loads(space.run("validate", "-json").out)["diagnostics"]

    assert said["snippet"]["code"] == "port = 70000"
    assert "list_block[1].port" in said["detail"] and "65535" in said["detail"]
