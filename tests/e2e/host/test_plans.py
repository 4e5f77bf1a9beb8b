"""No input makes Terraform blame the provider for an invalid or inconsistent plan."""

import pytest

from e2e.host.support import tainted

each_cli = pytest.mark.parametrize("cli", ["terraform", "tofu"])


def waiting_for(value, number, arguments):
    """`local.later` is `value`, and is unknown at plan whenever `number` changes."""
    return f"""
        resource "terraform_data" "source" {{ input = {{ value = "{value}", number = {number} }} }}
        locals {{ later = terraform_data.source.output.value }}
        resource "probe_thing" "one" {{\n {arguments} \n}}
    """


@each_cli
def test_a_respelled_value_beside_an_unknown_one_applies(api, probe, cli):
    space = probe(waiting_for("blue", 0, 'shades = ["red", local.later]'), cli)
    space.apply().ok()

    for number, (later, expected) in enumerate([("blue", ["red", "blue"]), ("green", ["RED", "green"])], 1):
        space.write(waiting_for(later, number, 'shades = ["RED", local.later]'))
        space.converge()
        assert [each["shades"] for each in api.stored("thing").values()] == [expected]


@each_cli
def test_an_unknown_argument_that_may_need_a_replacement_is_planned_as_one(api, probe, cli):
    space = probe(waiting_for("loose", 0, "tier = local.later"), cli)
    space.apply().ok()
    space.write(waiting_for("fixed", 1, "tier = local.later"))

    assert space.plan()["probe_thing.one"] == "replace"
    space.converge()
    assert tainted(space) == set()


@each_cli
def test_a_number_that_a_function_computed_applies_and_plans_empty(probe, cli):
    numbers = ["pow(10, -1)", "log(10, 2)", "123456789 / 1073741824", "1 / 3", "pow(2, 70)"]
    config = "".join(f'resource "probe_shapes" "n{at}" {{ number = {number} }}\n' for at, number in enumerate(numbers))

    space = probe(config, cli)
    space.converge()

    assert space.instances()["probe_shapes.n0"]["number"] == 0.1
