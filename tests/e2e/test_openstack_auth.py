import json

import pytest

from clouds.openstack import accounts
from clouds.openstack_fake import StandIn, keystone, tls
from clouds.openstack_fake.state import PROJECT_ID
from tasks.terraform import ROOT

REPORT = (ROOT / "examples/openstack/main.tf").read_text()
HEADER = REPORT.partition('provider "')[0]
GROUP = 'resource "openstack_networking_secgroup_v2" "default" { name = "default" }\n'
PASSWORD = {"user_name": accounts.USER, "password": accounts.PASSWORD, "tenant_name": accounts.PROJECT}


@pytest.fixture
def cloud():
    with StandIn() as cloud:
        yield cloud


@pytest.fixture
def space(cloud, workspace):
    space = workspace("openstack", cloud, HEADER)
    space.environment = {name: value for name, value in space.environment.items() if not name.startswith("OS_")}
    return space


@pytest.fixture
def plan(cloud, space):
    """Plans the import of a region's default group, with these provider arguments and variables alone."""

    def run(block=None, region="RegionOne", **variables):
        arguments = "".join(f"{name} = {json.dumps(value, default=str)}\n" for name, value in (block or {}).items())
        group_id = next(iter(cloud.state.regions[region].groups))
        imported = f'import {{\n to = openstack_networking_secgroup_v2.default\n id = "{group_id}"\n}}\n'
        space.write(HEADER + f'provider "openstack" {{\n{arguments}}}\n' + GROUP + imported)
        cloud.requests.clear()
        return space.run("plan", **variables)

    return run


def test_each_way_to_log_in(cloud, plan):
    secret = {"application_credential_secret": accounts.CREDENTIAL_SECRET}
    by_id = {"OS_USER_ID": keystone.USER_ID, "OS_PASSWORD": accounts.PASSWORD + "\n", "OS_PROJECT_ID": PROJECT_ID}
    named = {"application_credential_name": accounts.CREDENTIAL_NAME, "user_name": accounts.USER}
    cases = [
        ("password", PASSWORD, {"OS_PASSWORD": "wrong"}),
        ("password", {}, by_id),
        ("application_credential", PASSWORD | secret | {"application_credential_id": keystone.CREDENTIAL_ID}, {}),
        ("application_credential", named | secret | {"domain_name": "Default"}, {}),
        ("token", PASSWORD | {"token": cloud.issue_token(scoped=False)}, {}),
        (None, {}, {"OS_AUTH_TOKEN": cloud.issue_token()}),
    ]
    for number, (method, block, variables) in enumerate(cases):
        url = cloud.url + ("/identity/v3/" if number % 2 else "/identity")
        text = plan(block, OS_AUTH_URL=url, TF_LOG_PROVIDER="DEBUG", **variables).ok().text
        login, read = cloud.requests[:2]
        assert (login.json() and login.json()["auth"]["identity"]["methods"][0]) == method
        assert read.path.startswith("/RegionOne/public/network/v2.0/security-groups/")
        assert read.headers["x-auth-token"] not in text and accounts.PASSWORD not in text


def test_clouds_yaml_with_its_secrets_profile_and_private_ca(cloud, space, plan, tmp_path):
    folder = space.folder / "home/.config/openstack"
    folder.mkdir(parents=True)
    with tls.front(cloud, tmp_path) as url:
        clouds = f"""\ufeff
shared: &client
  cert: {tmp_path}/client.pem
  key: {tmp_path}/client.key
clouds:
  lab:
    <<: *client
    profile: vendor
    cacert: {tmp_path}/ca.pem
    region_name: RegionTwo
    auth: {{username: {accounts.USER}, password: outdated}}
  careless: {{<<: *client, profile: vendor, verify: false}}
  wary: {{<<: *client, profile: vendor}}
"""
        (folder / "clouds.yaml").write_text(clouds, newline="\r\n")
        (folder / "secure.yaml").write_text(f"clouds: {{lab: {{auth: {{password: {accounts.PASSWORD}}}}}}}")
        profile = {"interface": "internal", "auth": {"auth_url": f"{url}/identity/v3"}}
        (space.folder / "clouds-public.yaml").write_text(json.dumps({"public-clouds": {"vendor": profile}}))
        stored = plan(region="RegionTwo", OS_CLOUD="lab", OS_PROJECT_NAME="demo", OS_USERNAME="wrong").ok()
        assert '"RegionTwo"' in stored.text
        assert cloud.requests[-1].path.startswith("/RegionTwo/internal/network/")
        overruled = plan(PASSWORD | {"cloud": "careless", "auth_url": cloud.url}).ok()
        assert '`auth_url` is not used, because the cloud "careless"' in overruled.text
        plan(PASSWORD | {"cloud": "wary"}).fails("certificate")
        assert cloud.requests == []


def test_what_is_missing_is_named_with_the_places_searched(cloud, space, plan):
    reachable = PASSWORD | {"auth_url": f"{cloud.url}/identity/v3"}
    plan().fails("`auth_url`", "OS_AUTH_URL", "OS_CLOUD")
    plan(reachable | {"password": None}).fails("OS_PASSWORD")
    plan(reachable | {"tenant_name": None}).fails("no project", "OS_PROJECT_NAME")
    plan(reachable | {"region": "Mars 1"}).fails("Mars 1", "public in RegionTwo")
    refused = plan(reachable | {"password": None}, OS_PASSWORD="not-the-password")
    assert "not-the-password" not in refused.fails("password from the variable OS_PASSWORD", "401").text
    plan(OS_CLOUD="lab").fails("OS_CLOUD", "./clouds.yaml", "home/.config/openstack/clouds.yaml", "/etc/openstack")
    (space.folder / "mine.yaml").write_text("clouds: {sso: {auth_type: v3oidcpassword}}")
    plan({"cloud": "lab"}, OS_CLIENT_CONFIG_FILE="mine.yaml").fails('mine.yaml has no cloud "lab"', "[sso]")
    plan({"cloud": "sso"}, OS_CLIENT_CONFIG_FILE="mine.yaml").fails("v3oidcpassword")


def test_a_resources_region_and_an_override_choose_the_endpoint(cloud, workspace):
    provider = f"""provider "openstack" {{
      endpoint_type      = "adminURL"
      endpoint_overrides = {{ compute = "{cloud.url}/RegionOne/internal/compute/v2.1/" }}
    }}
    resource "openstack_networking_secgroup_v2" "far" {{
      name   = "far"
      region = "RegionTwo"
    }}"""
    workspace("openstack", cloud, REPORT.replace('provider "openstack" {}', provider)).converge()
    endpoints = {tuple(request.segments[:3]) for request in cloud.requests if request.segments[0] != "identity"}
    assert endpoints == {("RegionOne", "internal", "compute"), ("RegionTwo", "admin", "network")}
    assert {group["name"] for group in cloud.state.regions["RegionTwo"].groups.values()} == {"default", "far"}


def test_a_401_leads_to_a_new_login_unless_that_is_forbidden(cloud, workspace):
    cloud.token_requests = 1
    space = workspace("openstack", cloud, REPORT)
    space.apply().ok()
    assert len(cloud.objects()) == 4
    space.destroy("-refresh=false", OS_ALLOW_REAUTH="false").ok()
    space.apply(OS_ALLOW_REAUTH="false").fails("401")


@pytest.fixture
def login(cloud, space, plan):
    """What is sent to Keystone for this entry of clouds.yaml, in which AUTH stands for the address and the user."""

    def run(entry, block=None, **variables):
        auth = f'auth_url: "{cloud.url}/identity/v3", username: {accounts.USER}'
        (space.folder / "clouds.yaml").write_text(f"clouds: {{lab: {entry.replace('AUTH', auth)}}}")
        plan(block, OS_CLOUD="lab", **variables)
        return next((request.json()["auth"] for request in cloud.requests if request.method == "POST"), None)

    return run


def test_a_password_in_clouds_yaml_is_sent_as_it_is_written(login):
    for password in ["12.50", "0x1F", "1e5", "True", "+4912345"]:
        sent = login(f"{{auth: {{AUTH, password: {password}}}}}")
        assert sent["identity"]["password"]["user"]["password"] == password


def test_a_login_has_the_scope_that_the_original_provider_would_ask_for(cloud, login):
    auth = "auth: {AUTH, password: p, project_name: one}"
    regions = "regions: [{name: RegionTwo, values: {auth: {project_name: two}}}]"

    assert login(f"{{{auth}, {regions}}}", {"region": "RegionTwo"})["scope"]["project"]["name"] == "two"
    assert login(f"{{{auth}}}", OS_SYSTEM_SCOPE="true")["scope"]["project"]["name"] == "one"
    assert login("{auth: {AUTH, password: p, trust_id: t1}}")["scope"] == {"OS-TRUST:trust": {"id": "t1"}}
    assert login(f"{{{auth}, profile: missing}}") is None


def test_an_override_may_name_another_type_of_the_catalog(cloud, workspace):
    provider = 'provider "openstack" { endpoint_overrides = { compute = "compute_legacy" } }'

    space = workspace("openstack", cloud, REPORT.replace('provider "openstack" {}', provider))

    space.apply().fails("no public endpoint for `compute_legacy`")
