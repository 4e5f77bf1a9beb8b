"""What a plugin's author does, outside this repository."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from e2e.host.support import TARGET, tfwasm
from tasks.terraform import PROVIDERS, ROOT, Run


@pytest.fixture
def machine(tmp_path, built):
    """An empty home. `built` has compiled the SDK's dependencies into the same target folder."""
    return {
        **os.environ,
        "HOME": str(tmp_path / "home"),
        "TMPDIR": str(tmp_path),
        "TFWASM_WAIT_SCALE": "0",
        "CARGO_HOME": os.environ.get("CARGO_HOME", str(Path.home() / ".cargo")),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "CARGO_TARGET_DIR": TARGET,
        **built.cache,
    }


def shell(script, folder, environment):
    done = subprocess.run(["bash", "-exc", script], cwd=folder, env=environment, text=True, capture_output=True)
    return Run(done.returncode, done.stdout, done.stderr)


def blocks(page):
    for opening, text in re.findall(r"^```(.+?)\n(.*?)^```", page.read_text(), re.M | re.S):
        language, *options = opening.split()
        yield language, dict(option.split("=", 1) for option in options), text


def test_the_guide_works_as_it_is_written(tmp_path, machine):
    folder, said = tmp_path, ""
    for language, options, text in blocks(ROOT / "docs/guide.md"):
        if language == "sh":
            said += shell(text + "pwd", folder, machine).ok().out
            folder = Path(said.splitlines()[-1])
        else:
            file = folder / options["file"]
            file.parent.mkdir(exist_ok=True)
            file.write_text((file.read_text().partition(options["from"])[0] if "from" in options else "") + text)

    project = tmp_path / "acme"
    assert "2 passed, 0 failed" in said and "Apply complete! Resources: 1 added" in said
    page = project / "docs/resources/folder.md"
    assert "- `colour` (String) The colour of its tab. One of `blue`, `green`, `red`." in page.read_text()
    tfwasm("docs", "--check", cwd=project, environment=machine).ok()

    source = project / "src/folder.rs"
    source.write_text(source.read_text().replace(', "labels": plan.labels }', " }").replace("its tab", "its cover"))
    tfwasm("build", cwd=project, environment=machine).ok()
    checked = tfwasm("check", "--json", cwd=project, environment=machine)
    assert [(each["attribute"], each["fault"]) for each in json.loads(checked.out)["findings"]] == [
        ("labels", "not_updated")
    ]
    stale = tfwasm("docs", "--check", cwd=project, environment=machine)
    assert (checked.code, stale.code) == (3, 3) and "docs/resources/folder.md" in stale.out


# Compiling Python is slow, so the one component also shows that WASI's sleep cannot hang a run.
SLEEPER = """
import time
def validate(self, type_name, is_data_source, config):
    if from_nodes(config)["text"] == "sleep":
        time.sleep(1e9)
Resources.validate = validate
"""


def test_a_python_plugin_passes_the_rust_plugins_scenario_through_terraform(tmp_path, machine):
    example = ROOT / "examples/python"
    for file in example.glob("*.py"):
        (tmp_path / file.name).write_text(file.read_text())
    with (tmp_path / "app.py").open("a") as app:
        app.write(SLEEPER)
    ((_, _, commands),) = blocks(example / "README.md")

    assert "1 passed" in shell(commands, tmp_path, machine).ok().out
    tfwasm("test", "--terraform", cwd=tmp_path / "acme", environment=machine).ok()

    config = tmp_path / "acme/scenarios/note/main.tf"
    config.write_text(config.read_text().replace("Buy milk", "sleep"))
    assert "waited on WASI's clock" in tfwasm("test", "--terraform", cwd=tmp_path / "acme", environment=machine).out


def test_a_404_for_a_part_of_an_object_does_not_mean_that_the_object_is_gone(tmp_path, machine):
    tfwasm("new", "parts", cwd=tmp_path).ok()
    source, read = tmp_path / "parts/src/note.rs", 'api.service.get(path!("/v1/notes/{}", prior.id)).find()'
    also_a_part = f'let note = {read}?; api.service.get("/v1/notes/part").ok()?; Ok(note)'
    source.write_text(source.read_text().replace(read, also_a_part))

    # The guide's test builds a `stand-in` in the same target folder.
    package = tmp_path / "parts/stand-in/Cargo.toml"
    package.write_text(package.read_text().replace("stand-in", "parts"))

    said = shell("tfwasm build; cargo run -p parts -- tfwasm test --record", tmp_path / "parts", machine).out

    assert "the API answered 404" in said and "cannot find the object" not in said


def test_new_refuses_a_bad_name_and_a_folder_in_use(tmp_path):
    (tmp_path / "used").mkdir()
    (tmp_path / "used/mine.txt").write_text("mine")

    tfwasm("new", "My Cloud", cwd=tmp_path).fails("cannot name a provider", "lower-case")
    tfwasm("new", "used", cwd=tmp_path).fails("not an empty folder")
    assert [file.name for file in tmp_path.rglob("*")] == ["used", "mine.txt"]


# The macro's own errors end the compilation before types are checked, so the two kinds are built apart.
MISTAKES = [
    """
    #[derive(Schema)] struct A { a: String,
        #[tf(replaec)] b: String, // unknown option `replaec`
    }
    #[derive(Schema)] struct B { a: String,
        #[tf(required, computed)] b: String, // both `required` and `computed`
    }
    #[derive(Schema)] struct C { a: String,
        #[tf(default = "80")] port: u16, // the default of `port` is not a u16
    }
    #[derive(Schema)] struct D { kind: String,
        #[tf(applies_when = "knid == ip")] b: String, // there is no field `knid`
    }
    #[derive(Schema)] struct E { a: String,
        #[tf(set)] b: String, // `set` needs a `Vec`
    }
    """,
    """
    #[derive(Schema)] struct A { a: String,
        #[tf(equivalence = "csae")] b: String, // Csae
    }
    #[derive(Schema)] #[tf(resource = "acme_b")] struct B {
        #[tf(replace)] a: String,
        in_place: String, // does not implement `Update`
    }
    struct Client;
    impl Api for Client { fn connect(_: &Value) -> Result<Client> { Ok(Client) } }
    impl Resource for B {
        type Api = Client;
        fn create(_: &Client, _: &BPlan) -> Result<()> { Ok(()) }
        fn read(_: &Client, _: BPrior) -> Result<Option<B>> { Ok(None) }
        fn delete(_: &Client, _: BPrior) -> Result<()> { Ok(()) }
    }
    """,
]


def test_a_new_provider_passes_under_any_name_and_a_mistake_in_a_derive_points_at_its_field(tmp_path, machine):
    shell("tfwasm new my-dns; cd my-dns; tfwasm build; tfwasm test --terraform; tfwasm check", tmp_path, machine).ok()

    for mistakes in MISTAKES:
        source = "use tfwasm_sdk::prelude::*;" + mistakes
        (tmp_path / "my-dns/src/lib.rs").write_text(source)
        command = "cargo build --release --lib --target wasm32-unknown-unknown --message-format=json"
        events = map(json.loads, shell(command, tmp_path / "my-dns", machine).out.splitlines())
        errors = [event["message"] for event in events if event.get("message", {}).get("level") == "error"]
        said = {span["line_start"]: each["message"] for each in errors for span in each["spans"] if span["is_primary"]}
        numbered = enumerate(source.split("\n"), 1)
        expected = {number: line.partition("// ")[2] for number, line in numbered if "//" in line}
        assert said.keys() == expected.keys(), said
        assert all(phrase in said[number] for number, phrase in expected.items()), said


@pytest.mark.parametrize("provider", PROVIDERS)
def test_our_reference_pages_are_not_stale(provider):
    tfwasm("docs", provider, "--out", ROOT / "docs/reference" / provider, "--check").ok()
