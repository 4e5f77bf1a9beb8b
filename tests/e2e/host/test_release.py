"""`tfwasm release`, and plain `init` from what it writes."""

import functools
import http.server
import json
import os
import shutil
import ssl
import subprocess
import tempfile
import threading
import zipfile
import zlib

import pytest

from e2e.host.support import things
from tasks.terraform import Workspace

KEY = "signer@example.invalid"


@pytest.fixture(scope="module")
def keyring():
    if not shutil.which("gpg"):
        pytest.skip("gpg is not installed")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        gpg = ["gpg", "--homedir", home, "--batch", "--passphrase", ""]
        for options, name, expiry in [
            ([], KEY, "never"),
            (["--faked-system-time=20200101T000000"], "old@example.invalid", "1d"),
        ]:
            subprocess.run(
                [*gpg, *options, "--quick-generate-key", name, "rsa2048", "sign", expiry],
                check=True,
                capture_output=True,
            )
        yield home
        subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True)


@pytest.fixture
def site(tmp_path):
    """Serves tmp_path/site over HTTPS, and gives its host."""
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-out", certificate, "-keyout", key, *names],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"localhost:{server.server_port}"
        server.shutdown()


@pytest.fixture
def release(built, keyring, tmp_path):
    def run(*more, source="example.com/acme/probe", version="1.0.0", key=KEY, out="site", **variables):
        options = ["--out", tmp_path / out, "--source", source, "--version", version, "--key", key]
        return built.run("release", built.faulty, *options, *more, GNUPGHOME=keyring, **variables)

    return run


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_plain_init_installs_a_signed_release_and_refuses_one_that_was_tampered_with(release, site, api, cli, tmp_path):
    def init(version, *arguments):
        pinned = f'source = "{site}/acme/probe", version = "{version}"'
        (space.folder / "versions.tf").write_text(
            f"terraform {{\n required_providers {{\n probe = {{ {pinned} }}\n }}\n}}\n"
        )
        return space.run("init", *arguments)

    space = Workspace(tmp_path / "user", "", tmp_path, api, cli)
    del space.environment["TF_CLI_CONFIG_FILE"]
    space.environment["SSL_CERT_FILE"] = str(tmp_path / "certificate.pem")
    assert "This release is only for" in release(source=f"{site}/acme/probe").ok().out
    assert "signed, key ID" in init(">= 1.0.0").ok().text
    space.write(things(["one"]))
    space.converge()
    assert len(api.objects()) == 1

    release(source=f"{site}/acme/probe", version="1.1.0").ok()
    assert "probe v1.1.0" in init(">= 1.0.0", "-upgrade").ok().text
    shutil.rmtree(space.folder / ".terraform")
    assert "probe v1.0.0" in init("1.0.0", "-upgrade").ok().text
    assert space.plan() == {}

    shutil.rmtree(space.folder / ".terraform")
    with zipfile.ZipFile(next((tmp_path / "site").rglob("*1.1.0*.zip")), "a") as archive:
        archive.writestr("extra", "extra")
    init("1.1.0", "-upgrade").fails("checksum")


def test_a_release_is_the_same_each_time_holds_only_what_runs_and_is_never_replaced(release, tmp_path):
    release().ok()
    release(out="again").ok()
    [one], [other] = ((tmp_path / name).rglob("*.zip") for name in ("site", "again"))
    assert one.read_bytes() == other.read_bytes()
    with zipfile.ZipFile(one) as archive:
        program = archive.read("terraform-provider-probe_v1.0.0")
    assert not [name for name in (b"modules/aws-elb", b"template/Cargo.toml", b"sdk/sdk/src") if name in program]
    assert json.loads(next(one.parent.glob("*_manifest.json")).read_text())["metadata"]["protocol_versions"] == ["6.0"]

    published = {path: path.read_bytes() for path in (tmp_path / "site").rglob("*") if path.is_file()}
    assert "Already released" in release().ok().out
    assert {path: path.read_bytes() for path in published} == published


def test_plugins_are_compiled_for_each_executables_platform(release, tmp_path):
    own = shutil.which("tfwasm")
    is_arm = os.uname().machine in ("arm64", "aarch64")
    target = (b"aarch64-unknown-linux-gnu", b"x86_64-unknown-linux-gnu")[is_arm]
    version = subprocess.check_output([own, "--version"]).split()[-1]
    (tmp_path / "other").write_bytes(b"\0tfwasm-executable " + version + b" " + target + b"\0")
    assert "linux_arm64" in release("--executable", own, tmp_path / "other").ok().out
    deflated = [zipfile.ZipFile(each).read("probe.cwasm") for each in (tmp_path / "site").rglob("*.zip")]
    machines = {zlib.decompress(code, wbits=-15)[18] for code in deflated}
    assert machines == {62, 183}, "ELF's numbers for x86-64 and ARM64"
    assert len(json.loads(next((tmp_path / "site").rglob("versions")).read_text())["versions"][0]["platforms"]) == 2
    release("--executable", own).fails("holds another release", "--version")


def test_bad_input_stops_it_before_anything_is_written(release, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    (tools / "tfwasm").symlink_to(shutil.which("tfwasm"))
    (tmp_path / "older").write_bytes(b"\0tfwasm-executable 0.0.9 x86_64-unknown-linux-gnu\0")
    release(PATH=str(tools)).fails("Install GnuPG")
    release(key="nobody@example.invalid").fails("no secret key", "--list-secret-keys")
    release(key="old@example.invalid").fails("has expired")
    release(source="acme/probe").fails("needs its host")
    release(source="example.com/acme/my_probe").fails("single hyphens")
    release(version="v1.0.0").fails("no `v`")
    release("--executable", tmp_path / "older").fails("is tfwasm 0.0.9")
    release("--executable", shutil.which("sh")).fails("is not an executable of tfwasm")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["older", "tools"]
