"""Authentication from the manifest alone, base paths and redirects."""

import base64
import re
import urllib.parse

import pytest

from clouds.kit import Response, reply
from clouds.probe import TOKEN
from e2e.host.support import assert_said, block, diagnostics

SECRET = "secret/Aa+Bb=Cc&Dd:secret-end"
SCHEMES = """
[[auth]]
scheme = "header"
header = "Authorization"
prefix = "Bearer "
setting = "token"

[[auth]]
scheme = "basic"
username = "user"
password = "password"

[[auth]]
scheme = "oauth2"
client_id = "client_id"
client_secret = "client_secret"
token_url = "/oauth/token"
parameters = { scope = "all" }

[services.keyed]
url_from = ["$PROBE_URL"]
base_path = "/api/v1"
authentication = { scheme = "query", parameter = "key", setting = "key" }
"""
SETTINGS = ["user", "password", "client_id", "client_secret", "key"]


@pytest.fixture(scope="module")
def mirror(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("schemes")
    manifest = built.copy(folder / "provider")
    text = re.sub(r"\[auth\].*?\n\n", SCHEMES, manifest.read_text(), count=1, flags=re.S)
    text = text.replace("[provider]\n", "[provider]\n" + "".join(f'{n} = {{ type = "string" }}\n' for n in SETTINGS))
    manifest.write_text(text.replace("allow.slashed", 'allow.keyed = ["read GET /{path*}"]\nallow.slashed'))
    built.run("install", manifest, "--mirror", folder / "mirror").ok()
    return folder / "mirror"


def reading(provider="", **request):
    sent = block("request", "this", "data", during="read", **request)
    return f'provider "probe" {{\n{provider}\n}}\n{sent}output "answer" {{ value = data.probe_request.this.answer }}'


def echo_all(request, _):
    if request.path == "/oauth/token":
        return reply(200, {"access_token": f"issued-{SECRET}", "token_type": "Bearer", "expires_in": "3600"})
    return reply(200, {"target": request.target, "header": request.headers.get("authorization")})


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def test_the_scheme_is_chosen_by_what_the_user_sets_and_no_plugin_sees_its_secret(api, probe, mirror):
    api.fault = echo_all
    space = probe("", mirror=mirror)
    for provider, header in [
        ("", f"Bearer {TOKEN}"),
        (f'user = "ada"\npassword = "{SECRET}"', basic("ada", SECRET)),
        (f'client_id = "ada"\nclient_secret = "{SECRET}"', f"Bearer issued-{SECRET}"),
    ]:
        space.write(reading(provider, path="/echo"))
        space.apply().ok()

        assert api.requests[-1].headers["authorization"] == header
        assert re.search(r'"header": "\w+ __credential__"', space.outputs()["answer"])

    grant = next(request for request in api.requests if request.path == "/oauth/token")
    assert grant.form == {"grant_type": "client_credentials", "scope": "all"}
    assert grant.headers["authorization"] == basic("ada", urllib.parse.quote_plus(SECRET))

    space.write(reading(path="/echo"))
    space.apply(PROBE_TOKEN="").fails("There is no credential", "PROBE_TOKEN; or else `user`")


def test_a_service_has_its_own_scheme_and_a_base_path_that_is_never_doubled(api, probe, mirror):
    api.fault = echo_all
    space = probe(reading(f'key = "{SECRET}"', service="keyed", path="/files/.config/a.yml"), mirror=mirror)

    for url in (api.url, f"{api.url}/api/v1/"):
        space.apply(PROBE_URL=url).ok()

        assert (api.requests[-1].path, api.requests[-1].query) == ("/api/v1/files/.config/a.yml", {"key": SECRET})
        assert "authorization" not in api.requests[-1].headers
        assert "secret-end" not in space.outputs()["answer"]


def test_a_redirect_is_followed_only_within_the_service_and_the_grants(api, probe):
    with type(api)() as elsewhere:
        targets = {"inside": "/echo/there", "ungranted": "/admin", "round": "/echo/round"}
        targets["outside"] = f"{elsewhere.url}/echo/there"

        def redirect(request, forward):
            target = targets.get(request.segments[-1])
            return Response(301, b"", {"Location": target}) if target else forward(request)

        api.fault = redirect
        space = probe("".join(block("request", name, "data", during="read", path=f"/echo/{name}") for name in targets))

        assert_said(
            diagnostics(space.run("plan", "-json")),
            {"ungranted": '"read GET /admin"', "round": "More than 5", "outside": "leads out of the service"},
        )
        assert not elsewhere.requests
    paths = [request.path for request in api.requests]
    assert "/echo/there" in paths and "/admin" not in paths
