"""A module's own tests, with native providers recorded and replayed."""

import base64
import json
import shutil

import pytest

from e2e.host.support import in_space, requiring

PLANTED = "planted-secret-7f3a9c"
MODULE = """
variable "size" { default = 1 }
variable "secret" { sensitive = true }
resource "random_id" "twin" {
  for_each    = toset(["a", "b", "c"])
  byte_length = 8
}
resource "random_password" "it" { length = 20 }
resource "null_resource" "named" {
  for_each = random_id.twin
  triggers = { name = "${each.key}-${each.value.hex}" }
}
resource "null_resource" "user" {
  triggers = { size = var.size, script = "password=${random_password.it.result};" }
}
ephemeral "random_password" "passing" { length = 24 }
output "name" { value = null_resource.named["a"].triggers.name }
"""
FIRST = """
variables { secret = "unused" }
run "create" {
  assert {
    condition     = output.name == "a-${random_id.twin["a"].hex}"
    error_message = "The name is wrong."
  }
}
"""
AGAIN = 'run "again" {}\n'
GROW = 'run "grow" {\n variables { size = 2 }\n}\n'


def write_test(space, text, name="main"):
    (space.folder / "tests").mkdir(exist_ok=True)
    (space.folder / f"tests/{name}.tftest.hcl").write_text(text)


def replay(space, *arguments):
    """With no provider to be had anywhere."""
    (nowhere := space.folder.parent / "nowhere.tfrc").write_text("provider_installation {}\n")
    return in_space(space, "test", "--module", "--cli", space.cli, *arguments, TF_CLI_CONFIG_FILE=str(nowhere))


def failed(run, *phrases):
    assert run.code == 3, run.text
    assert not [phrase for phrase in phrases if phrase not in run.text], run.text


@pytest.fixture
def recorded(probe, officials):
    def make(cli="terraform", config=MODULE, test=FIRST + GROW, **variables):
        space = probe(config, cli, online=False, mirror=officials, header=requiring("null", "random"))
        write_test(space, test)
        lock = (space.folder / ".terraform.lock.hcl").read_bytes()
        data = sorted((space.folder / ".terraform").rglob("*"))
        in_space(space, "test", "--module", "--record", "--cli", cli, **variables).ok()
        assert (space.folder / ".terraform.lock.hcl").read_bytes() == lock
        assert sorted((space.folder / ".terraform").rglob("*")) == data
        shutil.rmtree(space.folder / ".terraform")
        (space.folder / ".terraform.lock.hcl").unlink()
        return space

    return make


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_a_module_replays_with_no_provider_and_bears_harmless_edits(recorded, cli):
    space = recorded(cli)
    assert "ok    tests/main.tftest.hcl (2 runs" in replay(space).ok().out
    assert not (space.folder / ".terraform").exists() and not (space.folder / ".terraform.lock.hcl").exists()

    write_test(space, FIRST + AGAIN + GROW + GROW.replace("grow", "stay"))
    space.write("locals { size = var.size }\n" + MODULE.replace("size = var.size", "size = local.size"))
    assert "4 runs" in replay(space).ok().out
    space.cli = {"terraform": "tofu", "tofu": "terraform"}[cli]
    replay(space).ok()


def test_a_value_may_become_known_later(recorded):
    space = recorded(test=FIRST)
    later = MODULE.replace("size = var.size", "size = terraform_data.size.output")
    space.write('resource "terraform_data" "size" { input = var.size }\n' + later)
    replay(space).ok()


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_a_real_change_fails_by_name_and_so_does_a_teardown(recorded, cli):
    space = recorded(cli)
    space.write(MODULE.replace("length = 20", "length = 21"))
    failed(replay(space), "random_password.it", "differs in `length`", "tfwasm test --module --record tests/main")
    space.write(MODULE.replace("length = 20", "\n length = 20\n special = true\n"))
    failed(replay(space), "`special`", "only the native provider could tell")

    space.write(MODULE)
    file = space.folder / "tests/cassettes/main/null.json"
    cassette = json.loads(file.read_text())
    cassette["operations"].remove(
        next(
            each
            for each in cassette["operations"]
            if each["kind"] == "delete" and "name" in each["inputs"]["prior"]["triggers"]
        )
    )
    file.write_text(json.dumps(cassette))
    failed(replay(space), "delete null_resource")


def test_the_native_provider_outlives_a_long_pause(recorded):
    config = """
    resource "null_resource" "early" { count = 20 }
    resource "terraform_data" "pause" {
      depends_on = [null_resource.early]
      provisioner "local-exec" { command = "sleep 12" }
    }
    resource "null_resource" "late" { depends_on = [terraform_data.pause] }"""
    space = recorded(config=config, test=AGAIN)
    operations = json.loads((space.folder / "tests/cassettes/main/null.json").read_text())["operations"]
    assert [each["kind"] for each in operations].count("create") == 21


def test_a_resource_that_is_removed_fails(recorded):
    space = recorded(config=MODULE + 'resource "random_pet" "spare" {}\n')
    space.write(MODULE)
    failed(replay(space), "no longer does all that was recorded", "create random_pet")


def test_an_id_that_reaches_a_sensitive_attribute_is_hidden_and_still_compared(recorded):
    config = """
    variable "size" { default = 1 }
    resource "random_pet" "made" { length = 4 }
    resource "random_id" "user" {
      byte_length = var.size
      keepers     = { of = random_pet.made.id }
    }
    resource "random_bytes" "hiding" {
      length  = 1
      keepers = { hidden = random_pet.made.id }
    }"""
    space = recorded(config=config, test=AGAIN + GROW, TFWASM_REDACT="random_bytes.keepers")
    assert '"of": "__hidden_id_1__"' in (space.folder / "tests/cassettes/main/random.json").read_text()
    replay(space).ok()
    space.write(config.replace("of = random_pet.made.id", 'of = "another-name"'))
    failed(replay(space), "random_id.user", "differs in `keepers`")


def test_no_secret_is_in_a_cassette(recorded, tmp_path):
    config = f"""
    variable "secret" {{ sensitive = true }}
    resource "random_password" "it" {{ length = 20 }}
    resource "random_bytes" "it" {{ length = 16 }}
    ephemeral "random_password" "passing" {{
      length           = 24
      override_special = "{PLANTED}"
    }}
    resource "null_resource" "user" {{
      triggers = {{ script = "password=${{random_password.it.result}};" }}
      provisioner "local-exec" {{
        command     = "printenv A B C >{tmp_path}/secrets"
        environment = {{
          A = random_password.it.result, B = random_bytes.it.hex, C = ephemeral.random_password.passing.result
        }}
      }}
    }}"""
    space = recorded(config=config, test='variables { secret = "x" }\nrun "create" {}\n')
    secrets = (tmp_path / "secrets").read_text().split()
    kept = "".join(each.read_text() for each in (space.folder / "tests/cassettes").rglob("*.json"))
    assert len(secrets) == 3 and "password=__secret_" in kept
    assert not [each for each in [*secrets, PLANTED] if json.dumps(each)[1:-1] in kept]
    replay(space).ok()


def test_a_credential_is_hidden_where_it_is_encoded(probe, officials):
    config = f'resource "null_resource" "it" {{ triggers = {{ script = base64encode("key={PLANTED}") }} }}'
    space = probe(config, online=False, mirror=officials, header=requiring("null"))
    write_test(space, AGAIN)

    in_space(space, "test", "--module", "--record", NULL_TOKEN=PLANTED).ok()

    operations = json.loads((space.folder / "tests/cassettes/main/null.json").read_text())["operations"]
    [create] = [each for each in operations if each["kind"] == "create"]
    assert base64.b64decode(create["inputs"]["config"]["triggers"]["script"]) == b"key=__secret_1__"


@pytest.mark.parametrize(("cli", "ending"), [("terraform", "tofutest"), ("tofu", "tftest")])
def test_each_cli_runs_its_own_of_two_files_with_one_name(recorded, cli, ending):
    space = recorded(cli, test=FIRST)
    shutil.copy(space.folder / "tests/main.tftest.hcl", space.folder / "tests/main.tofutest.hcl")
    (space.folder / f"tests/main.{ending}.hcl").write_text(FIRST.replace('== "a-', '== "wrong-'))

    replay(space).ok()


def test_each_file_has_a_cassette_that_is_the_same_when_recorded_again(recorded):
    space = recorded(
        config='data "null_data_source" "it" { count = 0 }\n'
        'resource "random_integer" "it" {\n min = 1\n max = 99\n seed = "a"\n}\n',
        test=AGAIN,
    )
    cassettes = space.folder / "tests/cassettes"
    before = {path: path.read_bytes() for path in cassettes.rglob("*.json")}
    assert sum(map(len, before.values())) < 16_000
    write_test(space, AGAIN, "other")
    failed(replay(space), "ok tests/main", "other.tftest.hcl: it has no cassette yet")
    in_space(space, "test", "--module", "--record", "tests/other.tftest.hcl").ok()
    assert (cassettes / "other/random.json").read_bytes() == before[cassettes / "main/random.json"]
    write_test(space, FIRST)
    assert in_space(space, "test", "--module", "--record", "tests/main.tftest.hcl").code == 3
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_an_overlay_records_routed_and_native_types_in_one_cassette(probe, extras, api, cli, tmp_path):
    config = """
    resource "null_resource" "none" { count = 0 }
    resource "null_note" "it" {
      name = "it"
    }
    resource "null_resource" "it" { triggers = { note = null_note.it.id } }"""
    space, tape = probe(config, cli, mirror=extras["overlay"], header=requiring("null")), str(tmp_path / "tape")
    write_test(space, 'run "create" {}\n')
    space.run("test", TFWASM_RECORD=tape, TFWASM_ORIGIN="").ok()
    assert json.loads((tmp_path / "tape/null.json").read_text())["origin"] == "local"
    api.requests.clear()

    def replayed():
        return space.run("test", TFWASM_REPLAY=tape, TFWASM_NATIVE_DIR=str(tmp_path / "nothing"), PROBE_TOKEN="")

    assert "Error" not in replayed().ok().text
    write_test(space, 'run "create" {}\n' + AGAIN)
    space.write(config.replace('name = "it"', 'name = "it"\n colour = "white"'))
    assert "Error" not in replayed().ok().text
    space.write(config.replace('name = "it"', 'name = "it"\n remark = "new"'))
    replayed().fails("null_note.it", "differs in `remark`")
    space.write(config.replace("note = ", "other = "))
    replayed().fails("null_resource.it", "differs in `triggers`", "record again")
    assert not api.requests
