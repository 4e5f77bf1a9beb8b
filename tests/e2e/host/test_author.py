"""What a plugin's author does, outside this repository."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import clouds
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


def follow(page, folder, environment):
    printed = ""
    for language, options, text in blocks(page):
        if language == "sh":
            printed += shell(text + "pwd", folder, environment).ok().out
            folder = Path(printed.splitlines()[-1])
        else:
            file = folder / options["file"]
            file.parent.mkdir(exist_ok=True)
            if "after" in options:
                line = re.search(rf"^{options['after']} = .*\n", file.read_text(), re.M)[0]
                text = file.read_text().replace(line, line + text)
            file.write_text(text)
    return printed


MORE = """
ephemeral "gitea_runner_token" "it" {}
output "owner" { value = provider::gitea::owner_of("ada/notes") }
action "gitea_star" "it" {
  config {
    owner = gitea_repository.this.owner
    name  = gitea_repository.this.name
  }
}
"""
QUERY = 'list "gitea_repository" "all" {\n provider = gitea\n config { owner = "owner" }\n}\n'


def test_the_guide_works_as_it_is_written_against_the_real_gitea(tmp_path, machine):
    with clouds.load("gitea") as gitea:
        environment, project = gitea.pointed_at_me(machine), tmp_path / "gitea"
        printed = follow(ROOT / "docs/guide.md", tmp_path, environment)

        assert "a_removed_description_is_cleared ... ok" in printed and 'sending {"name":"diary"}' in printed
        assert any(request.query.get("page") == "2" for request in gitea.requests)
        assert not any(gitea.token in file.read_text() for file in project.glob("scenarios/*/cassettes/*/*"))

        def terraform(arguments):
            return shell(f"terraform {arguments} -no-color", project / "scenarios/repository", environment).ok().text

        (project / "scenarios/repository/more.tf").write_text(MORE)
        (project / "scenarios/repository/all.tfquery.hcl").write_text(QUERY)
        assert 'owner = "ada"' in terraform("apply -auto-approve")
        assert "name=songs,owner=owner" in terraform("query")
        terraform("apply -auto-approve -invoke=action.gitea_star.it")
        assert gitea.ask("GET", "/user/starred/owner/notes").status == 204
        gitea.ask("PATCH", "/repos/owner/notes", b'{"name": "moved"}')
        gitea.ask("PATCH", "/repos/owner/songs", b'{"name": "tunes"}')
        assert '"moved" -> "notes"' in terraform("plan")
        terraform("destroy -auto-approve -refresh=false")
        assert json.loads(gitea.ask("GET", "/user/repos").body) == []

        # A former name leads to its repository, and is free all the same.
        gitea.ask("POST", "/user/repos", b'{"name": "notes"}')
        gitea.ask("PATCH", "/repos/owner/notes", b'{"name": "older"}')
        terraform("apply -auto-approve")

    (project / "scenarios/repository/more.tf").unlink()
    source = project / "src/repository.rs"
    source.write_text(source.read_text().replace(' "private": plan.private,', "").replace("its members", "friends"))
    checked = tfwasm("check", "--json", cwd=project, environment=machine)
    assert [(each["attribute"], each["fault"]) for each in json.loads(checked.out)["findings"]] == [
        ("private", "not_sent")
    ]
    stale = tfwasm("docs", "--check", cwd=project, environment=machine)
    assert (checked.code, stale.code) == (3, 3) and "docs/resources/repository.md" in stale.out


def test_no_command_uses_a_stale_component_and_none_holds_the_authors_paths(tmp_path, machine):
    project = Path(machine["HOME"]) / "fresh"
    project.parent.mkdir()
    shell("tfwasm new fresh; cd fresh; tfwasm build; cargo test --lib", project.parent, machine).ok()
    component = (project / "target/tfwasm/fresh.wasm").read_bytes()
    assert not [name for name in ("HOME", "CARGO_HOME", "RUSTUP_HOME") if machine[name].encode() in component]

    (project / "vendor/sdk/src/gone.rs").write_text("")
    (project / "vendor/sdk/src/lib.rs").write_text("broken")
    for command in ("test", "package ."):
        shell(f"tfwasm {command}", project, machine).fails("its source has changed since it was built")

    shell("tfwasm update-sdk; tfwasm test", project, machine).ok()
    assert not (project / "vendor/sdk/src/gone.rs").exists()


def test_reference_pages_keep_the_authors_examples_and_prose_and_name_the_real_source(tmp_path, built):
    project = built.copy(tmp_path / "probe").parent
    example = project / "examples/resources/probe_thing/resource.tf"
    example.parent.mkdir(parents=True)
    example.write_text('resource "probe_thing" "shown" {}')
    built.run("docs", cwd=project).ok()
    page = project / "docs/resources/thing.md"
    page.write_text(page.read_text().replace("## Schema", "My own words.\n\n## Limits\n\n- `one`\n\n## Schema"))

    built.run("docs", "--source", "acme/probe", cwd=project).ok()

    assert all(part in page.read_text() for part in ('"shown"', "My own words.", "## Limits\n\n- `one`"))
    assert 'source = "acme/probe"' in (project / "docs/index.md").read_text()
    built.run("docs", "--source", "acme/probe", "--check", cwd=project).ok()


def test_the_members_of_an_output_are_shown_as_read_only():
    page = (ROOT / "docs/reference/aws/data-sources/lb.md").read_text()

    assert "Nested Schema" in page and "Required:" not in page.partition("Nested Schema")[2]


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

    said = shell("tfwasm build; cargo run -p stand-in -- tfwasm test --record", tmp_path / "parts", machine).out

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
