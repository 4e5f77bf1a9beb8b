"""The AWS provider block. Most tests give each case a provider alias with one VPC, and look at who asked for it."""

import hashlib
import json
import os
import re
import signal

import pytest

import clouds
from clouds.aws import fronts
from clouds.aws.base import ACCESS_KEY, ACCOUNT, SECRET_KEY
from clouds.aws_strict.issuer import CONTAINER_TOKEN, SSO_REFRESH_TOKEN, SSO_TOKEN, Issuer
from clouds.kit import Response

OTHER_ACCOUNT = "210987654321"
NO_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
VPC = 'resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }\n'


@pytest.fixture
def cloud():
    with clouds.load("aws_strict") as cloud:
        cloud.credentials |= {f"AKIA{name}": f"secret-of-{name}" for name in ("BLOCK", "FILE", "LISTED", "PROCESS")}
        yield cloud


@pytest.fixture
def issuer(cloud):
    with Issuer(cloud) as issuer:
        yield issuer


@pytest.fixture
def nowhere():
    with fronts.closed_port() as url:
        yield url


@pytest.fixture
def aliases(workspace, cloud, nowhere):
    """`aliases(name="the block's body", ...)` gives a workspace with a provider and a VPC for each."""

    def make(config="", **blocks):
        blocks = (
            f'provider "aws" {{\nalias = "{name}"\n{body}\n}}\n'
            f'resource "aws_vpc" "{name}" {{\nprovider = aws.{name}\ncidr_block = "10.0.0.0/16"\n'
            f'tags = {{ Name = "{name}" }}\n}}\n'
            for name, body in blocks.items()
        )
        space = workspace("aws", cloud, "".join(blocks))
        (space.folder / "home/.aws").mkdir(parents=True)
        (space.folder / "home/.aws/config").write_text(config)
        # Should an endpoint be passed over, the request for AWS's own still stays on this machine.
        space.environment.update(AWS_CONFIG_FILE="", AWS_SHARED_CREDENTIALS_FILE="", HTTPS_PROXY=nowhere)
        return space

    return make


def role(name, account=ACCOUNT):
    return f"arn:aws:iam::{account}:role/{name}"


def caller(cloud, request):
    """The static key or the role that signed a request, and its region."""
    key, region = re.search(r"Credential=(\w+)/\d+/([\w-]+)/", request.headers["authorization"]).groups()
    return (cloud.state.sessions[key]["principal"].split("/")[1] if key in cloud.state.sessions else key), region


def creators(cloud):
    creates = (request for request in cloud.requests if request.form.get("Action") == "CreateVpc")
    return {each.form["TagSpecification.1.Tag.1.Value"]: caller(cloud, each) for each in creates}


def assumption(cloud, name):
    return next(request for request in cloud.requests if request.form.get("RoleArn", "").endswith(f"/{name}"))


def errors(run):
    """The text of each error in a run with -json, by the name of its alias or resource."""
    assert run.code == 1, run.text
    events = [json.loads(line).get("diagnostic", {}) for line in run.out.splitlines()]
    failed = [event for event in events if event.get("severity") == "error"]
    return {re.findall(r"\w+", each["address"])[-1]: f"{each['summary']} {each['detail']}" for each in failed}


def assert_errors(run, **phrases):
    found = errors(run)
    assert found.keys() == phrases.keys(), found
    for name, phrase in phrases.items():
        assert re.search(phrase, found[name], re.DOTALL), found[name]


def test_keys_come_from_the_block_variables_files_and_a_process(aliases, cloud, tmp_path):
    (tmp_path / "listed").write_text("[listed]\naws_access_key_id=AKIALISTED\naws_secret_access_key=secret-of-LISTED\n")
    printed = {"Version": 1, "AccessKeyId": "AKIAPROCESS", "SecretAccessKey": "secret-of-PROCESS"}
    (tmp_path / "printed").write_text(json.dumps(printed))
    space = aliases(
        f"[profile file]\nregion = eu-west-1\n[profile process]\ncredential_process = cat {tmp_path}/printed\n",
        block='access_key = "AKIABLOCK"\nsecret_key = "secret-of-BLOCK\\n"\nprofile = "file"',
        variables='region = "us-west-2"',
        file='profile = "file"',
        listed='profile = "listed"\nregion = "us-east-2"\nshared_credentials_files = ["/none", "$SCRATCH/listed"]',
        process='profile = "process"\nregion = "us-east-1"',
    )
    as_notepad_saves_it = "\ufeff[file]\r\naws_access_key_id = AKIAFILE\r\naws_secret_access_key = secret-of-FILE\r\n"
    (space.folder / "home/.aws/credentials").write_bytes(as_notepad_saves_it.encode())
    space.apply(AWS_REGION="", SCRATCH=str(tmp_path)).ok()
    assert creators(cloud) == {
        "block": ("AKIABLOCK", "eu-west-1"),
        "variables": (ACCESS_KEY, "us-west-2"),
        "file": ("AKIAFILE", "eu-west-1"),
        "listed": ("AKIALISTED", "us-east-2"),
        "process": ("AKIAPROCESS", "us-east-1"),
    }


def test_roles_are_assumed_in_turn_with_every_argument(aliases, cloud, nowhere):
    cloud.external_ids = {role("second", OTHER_ACCOUNT): "shared", role("outer"): "from-profile"}
    endpoints = f'endpoints {{\nsts = "{cloud.url}"\nec2 = "{cloud.url}"\n}}'
    space = aliases(
        f"""[profile keys]\naws_access_key_id = AKIAFILE\naws_secret_access_key = secret-of-FILE
[profile inner]\nrole_arn = {role("inner")}\nsource_profile = keys\nduration_seconds = 7200
[profile outer]\nrole_arn = {role("outer")}\nsource_profile = inner\nexternal_id = from-profile
role_session_name = named
[profile sourced]\nrole_arn = {role("sourced")}\ncredential_source = Environment\n""",
        chained=f"""{endpoints}
            sts_region = "us-west-1"
            allowed_account_ids = ["{OTHER_ACCOUNT}"]
            assume_role {{
              role_arn = "{role("first")}"
              duration = "1h30m"
              session_name = "deploy"
              source_identity = "pipeline"
              policy = jsonencode({{ Version = "2012-10-17" }})
              policy_arns = ["arn:aws:iam::aws:policy/ReadOnlyAccess"]
              tags = {{ team = "web & api" }}
              transitive_tag_keys = ["team"]
            }}
            assume_role {{
              role_arn = "{role("second", OTHER_ACCOUNT)}"
              external_id = "shared"
            }}""",
        profile=f'{endpoints}\nprofile = "outer"',
        sourced=f'{endpoints}\nprofile = "sourced"',
        off=f'{endpoints}\nassume_role {{ role_arn = "" }}',
    )
    space.apply(AWS_ENDPOINT_URL=nowhere).ok()
    who = {name: key for name, (key, _) in creators(cloud).items()}
    assert who == {"chained": "second", "profile": "outer", "sourced": "sourced", "off": ACCESS_KEY}
    assert space.instances()["aws_vpc.chained"]["owner_id"] == OTHER_ACCOUNT
    assert caller(cloud, assumption(cloud, "second")) == ("first", "us-west-1")
    assert caller(cloud, assumption(cloud, "outer")) == ("inner", "us-east-1")
    assert assumption(cloud, "outer").form["RoleSessionName"] == "named"
    assert assumption(cloud, "inner").form["DurationSeconds"] == "7200"
    assert assumption(cloud, "first").form == {
        "Action": "AssumeRole",
        "Version": "2011-06-15",
        "RoleArn": role("first"),
        "RoleSessionName": "deploy",
        "DurationSeconds": "5400",
        "SourceIdentity": "pipeline",
        "Policy": '{"Version":"2012-10-17"}',
        "PolicyArns.member.1.arn": "arn:aws:iam::aws:policy/ReadOnlyAccess",
        "Tags.member.1.Key": "team",
        "Tags.member.1.Value": "web & api",
        "TransitiveTagKeys.member.1": "team",
    }


def test_a_web_identity_comes_from_the_block_a_profile_or_variables(aliases, cloud, tmp_path):
    token = tmp_path / "token"
    token.write_text("token-from-a-file\n")
    web = "assume_role_with_web_identity"
    space = aliases(
        f"[profile web]\nrole_arn = {role('profile')}\nweb_identity_token_file = {token}\n",
        given=f'{web} {{\nrole_arn = "{role("given")}"\nweb_identity_token = "token-in-block"\nduration = "20m"\n}}',
        onward=f'{web} {{\nrole_arn = "{role("web")}"\n}}\nassume_role {{ role_arn = "{role("onward")}" }}',
        profile='profile = "web"',
        variables="",
    )
    space.apply(**NO_KEYS, AWS_ROLE_ARN=role("variables"), AWS_WEB_IDENTITY_TOKEN_FILE=str(token)).ok()
    assert creators(cloud) == {name: (name, "us-east-1") for name in ("given", "onward", "profile", "variables")}
    given = assumption(cloud, "given").form
    assert (given["WebIdentityToken"], given["DurationSeconds"]) == ("token-in-block", "1200")
    assert assumption(cloud, "variables").form["WebIdentityToken"] == "token-from-a-file"


def test_single_sign_on_uses_and_refreshes_the_cached_token(aliases, cloud, issuer):
    account = f"sso_account_id = {ACCOUNT}\nsso_role_name"
    endpoint = f'endpoints {{ sso = "{issuer.url}" }}'
    space = aliases(
        f"""[profile session]\nsso_session = work\n{account} = session
[sso-session work]\nsso_start_url = https://work.example/start\nsso_region = eu-west-1
[profile legacy]\nsso_start_url = https://old.example/start\nsso_region = eu-west-1\n{account} = legacy
[profile out]\nsso_start_url = https://out.example/start\nsso_region = eu-west-1\n{account} = out\n""",
        **{name: f'profile = "{name}"\n{endpoint}' for name in ("session", "legacy", "out")},
    )
    expired = {"accessToken": "old", "expiresAt": "2020-01-01T00:00:00Z", "refreshToken": SSO_REFRESH_TOKEN}
    client = {"clientId": "id", "clientSecret": "secret", "registrationExpiresAt": "2099-01-01T00:00:00Z"}
    cache = space.folder / "home/.aws/sso/cache"
    cache.mkdir(parents=True)
    for name, token in {
        "work": {**expired, **client, "region": "eu-west-1"},
        "https://old.example/start": {"accessToken": SSO_TOKEN, "expiresAt": "2099-01-01T00:00:00Z"},
    }.items():
        (cache / f"{hashlib.sha1(name.encode()).hexdigest()}.json").write_text(json.dumps(token))
    assert_errors(space.apply("-json", AWS_ENDPOINT_URL_SSO_OIDC=issuer.url), out="aws sso login --profile out")
    assert creators(cloud) == {name: (name, "us-east-1") for name in ("session", "legacy")}


def test_metadata_endpoints_are_never_asked_through_a_proxy(aliases, cloud, issuer):
    with fronts.Proxy(cloud) as proxy:
        metadata = f'ec2_metadata_service_endpoint = "{issuer.url}"\nhttp_proxy = "{proxy.url}"\nregion = "us-east-2"'
        variables = {**NO_KEYS, "HTTP_PROXY": proxy.url, "AWS_EC2_METADATA_SERVICE_ENDPOINT": issuer.url}
        space = aliases(
            instance=f"{metadata}\nskip_metadata_api_check = false",
            regionless="skip_metadata_api_check = false",
            skipped=f"{metadata}\nskip_metadata_api_check = true",
            disabled=metadata,
        )
        off = "no AWS credentials.*turned off"
        assert_errors(space.apply("-json", **variables, AWS_REGION=""), skipped=off, disabled=off)
        container = {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{issuer.url}/container",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN": CONTAINER_TOKEN,
        }
        aliases(container=metadata).apply(**variables, **container).ok()
    assert creators(cloud) == {
        "instance": ("instance", "us-east-2"),
        "regionless": ("instance", "ap-south-1"),
        "container": ("container", "us-east-2"),
    }
    assert {request.target.rstrip("/") for request in proxy.requests} == {cloud.url}


def test_credentials_that_expire_midway_are_renewed(aliases, cloud):
    cloud.session_lasts_for = 9
    space = aliases(short=f'assume_role {{ role_arn = "{role("short")}" }}')
    space.apply().ok()
    assert len(cloud.actions("AssumeRole")) > 1
    assert len(cloud.actions("CreateVpc")) == 1


def test_endpoints_come_from_the_block_variables_and_profiles(aliases, cloud, nowhere):
    keys = f"aws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n"
    config = f"""[profile all]\n{keys}endpoint_url = {cloud.url}
[profile each]\n{keys}endpoint_url = {nowhere}\nservices = local
[services local]\nec2 =\n  endpoint_url = {cloud.url}\nsts =\n  endpoint_url = {cloud.url}\n"""
    aliases(config, all='profile = "all"', each='profile = "each"').apply(AWS_ENDPOINT_URL="").ok()
    variables = {"AWS_ENDPOINT_URL": nowhere, "AWS_ENDPOINT_URL_EC2": cloud.url, "AWS_ENDPOINT_URL_STS": cloud.url}
    aliases(variables="").apply(**variables).ok()
    assert creators(cloud).keys() == {"all", "each", "variables"}


def test_proxies_and_private_certificates(aliases, cloud, nowhere, tmp_path):
    def at(url):
        return f'max_retries = 0\nendpoints {{\nec2 = "{url}"\nsts = "{url}"\n}}'

    bundle, behind_tunnel = tmp_path / "authority.pem", nowhere.replace("http", "https")
    with fronts.tls(cloud.url, bundle) as secure, fronts.tunnel(secure) as tunnel, fronts.Proxy(cloud) as proxy:
        trusting = f'custom_ca_bundle = "{bundle}"'
        space = aliases(
            f"[profile private]\nca_bundle = {bundle}\nrole_arn = {role('private')}\ncredential_source = Environment\n",
            proxied=f'{at(nowhere)}\nhttp_proxy = "{proxy.url}"',
            excepted=f'{at(cloud.url)}\nhttp_proxy = "{nowhere}"\nno_proxy = "127.0.0.1"',
            tunnelled=f'{at(behind_tunnel)}\nhttps_proxy = "{tunnel}"\n{trusting}',
            trusting=f"{at(secure)}\n{trusting}",
            profile=f'{at(secure)}\nprofile = "private"',
            insecure=f"{at(secure)}\ninsecure = true",
            untrusting=at(secure),
        )
        assert_errors(space.apply("-json", HTTPS_PROXY=""), untrusting="certificate")
        aliases(inherited=f'{at(secure)}\n{trusting}\nno_proxy = "127.0.0.1"').apply(HTTPS_PROXY=nowhere).ok()
    served = {"proxied", "excepted", "tunnelled", "trusting", "profile", "insecure", "inherited"}
    assert creators(cloud).keys() == served


def test_a_wrong_account_is_refused_before_any_call_to_it(aliases, cloud):
    space = aliases(
        allowed=f'allowed_account_ids = ["{ACCOUNT}"]',
        other=f'forbidden_account_ids = ["{OTHER_ACCOUNT}"]',
        unlisted=f'allowed_account_ids = ["{OTHER_ACCOUNT}"]',
        forbidden=f'forbidden_account_ids = ["{ACCOUNT}"]',
    )
    assert_errors(
        space.apply("-json"), unlisted=f"{ACCOUNT}.*allowed_account_ids", forbidden=f"{ACCOUNT}.*forbidden_account_ids"
    )
    assert creators(cloud).keys() == {"allowed", "other"}


def test_the_account_is_asked_for_once_and_only_when_needed(workspace, cloud):
    config = 'resource "aws_vpc" "main" {\ncount = 3\ncidr_block = "10.0.0.0/16"\n}\n'
    space = workspace("aws", cloud, config)
    space.converge()
    assert len(cloud.actions("GetCallerIdentity")) == 1
    identity = json.loads(space.state.read_text())["resources"][0]["instances"][0]["identity"]
    assert identity == {"account_id": ACCOUNT, "region": "us-east-1", "id": space.instances()["aws_vpc.main[0]"]["id"]}
    skips = 'provider "aws" {\nskip_credentials_validation = true\nskip_requesting_account_id = true\n}\n'
    workspace("aws", cloud, skips + config).apply().ok()
    assert len(cloud.actions("GetCallerIdentity")) == 1


def test_regions_and_partitions(aliases, cloud):
    space = aliases(
        china='region = "cn-north-1"',
        government='region = "us-gov-west-1"',
        private='region = "on-site"\nskip_region_validation = true',
    )
    own = 'resource "aws_vpc" "own" {\nregion = "eu-west-1"\ncidr_block = "10.0.0.0/16"\ntags = { Name = "own" }\n}\n'
    (space.folder / "own.tf").write_text(own)
    space.converge()
    assert {name: region for name, (_, region) in creators(cloud).items()} == {
        "china": "cn-north-1",
        "government": "us-gov-west-1",
        "private": "on-site",
        "own": "eu-west-1",
    }
    arns = {address: vpc["arn"] for address, vpc in space.instances().items()}
    assert arns["aws_vpc.china"].startswith("arn:aws-cn:ec2:cn-north-1:")
    assert arns["aws_vpc.government"].startswith("arn:aws-us-gov:ec2:us-gov-west-1:")
    assert space.plan(AWS_REGION="us-west-2") == {}
    (space.folder / "own.tf").write_text(own.replace('region = "eu-west-1"', ""))
    assert space.plan() == {"aws_vpc.own": "replace"}
    (space.folder / "own.tf").write_text(own.replace("eu-west-1", "cn-north-1"))
    space.apply().fails("partition aws-cn")


def test_default_and_ignored_tags(workspace, cloud):
    config = """
        variable "team" { default = "web" }
        provider "aws" {
          default_tags { tags = { team = var.team, tier = "default", same = "value" } }
          ignore_tags {
            keys = ["scanner"]
            key_prefixes = ["kubernetes.io/"]
          }
        }
        resource "aws_vpc" "main" {
          cidr_block = "10.0.0.0/16"
          tags = { tier = "own", same = "value" }
        }"""
    space = workspace("aws", cloud, config)
    space.environment.update(
        TF_AWS_DEFAULT_TAGS_Cost="42", TF_AWS_DEFAULT_TAGS_team="no", TF_AWS_IGNORE_TAGS_KEYS="a,b"
    )
    space.apply().ok()
    vpc = space.instances()["aws_vpc.main"]["id"]
    foreign = {"scanner": "1", "kubernetes.io/role": "2", "b": "3"}
    cloud.call("ec2", "CreateTags", Resources=[vpc], Tags=[{"Key": k, "Value": v} for k, v in foreign.items()])
    assert space.plan() == {}
    space.converge(TF_VAR_team="api")
    managed = {"team": "api", "tier": "own", "same": "value", "Cost": "42"}
    stored = space.instances()["aws_vpc.main"]
    assert (stored["tags"], stored["tags_all"]) == ({"tier": "own", "same": "value"}, managed)
    assert {tag["Key"]: tag["Value"] for tag in cloud.call("ec2", "DescribeTags")["Tags"]} == managed | foreign


def test_max_retries_user_agent_and_provider_meta(workspace, cloud):
    config = """
        terraform {
          required_providers { aws = { source = "hashicorp/aws" } }
          provider_meta "aws" { user_agent = ["example.com/module/1.0"] }
        }
        provider "aws" {
          max_retries = 2
          user_agent = ["pipeline/7"]
          retry_mode = "adaptive"
        }\n"""
    space = workspace("aws", cloud, config + VPC)
    cloud.throttle_next = 3
    space.apply().fails("RequestLimitExceeded", "retry_mode")
    assert len(cloud.actions("CreateVpc")) == 3
    cloud.throttle_next = 2
    space.apply().ok()
    assert len(cloud.objects()) == 1
    (agent,) = {each.headers["user-agent"] for each in cloud.requests if each.form["Action"] == "CreateVpc"}
    assert "pipeline/7" in agent and "example.com/module/1.0" in agent


def test_each_fault_in_the_credentials_has_one_error_with_its_remedy(aliases, cloud, nowhere):
    keys = f'access_key = "{ACCESS_KEY}"\nsecret_key = "{SECRET_KEY}"\nmax_retries = 1'
    cloud.missing = {role("denied")}
    space = aliases(
        f"""[profile loop]\nrole_arn = {role("a")}\nsource_profile = back
[profile back]\nrole_arn = {role("b")}\nsource_profile = loop
[profile mfa]\nrole_arn = {role("a")}\nsource_profile = loop\nmfa_serial = device
[profile process]\ncredential_process = false\n""",
        none="",
        half='access_key = "AKIABLOCK"',
        broken=f'{keys}\ntoken = "two\\nlines"',
        wrong='access_key = "AKIABLOCK"\nsecret_key = "not-the-secret"',
        denied=f'{keys}\nassume_role {{ role_arn = "{role("denied")}" }}',
        long=f'{keys}\nassume_role {{\nrole_arn = "{role("long")}"\nduration = "13h"\n}}',
        unreachable=f'{keys}\nendpoints {{ ec2 = "{nowhere}" }}',
        unreachable_sts=f'{keys}\nendpoints {{ sts = "{nowhere}" }}\nassume_role {{ role_arn = "{role("a")}" }}',
        **{name: f'profile = "{name}"' for name in ("typo", "loop", "mfa", "process")},
    )
    run = space.apply("-json", **NO_KEYS)
    assert_errors(
        run,
        none="no AWS credentials. Set AWS_ACCESS_KEY_ID",
        half="Only one of access_key and secret_key",
        broken="line break.*Copy it again",
        wrong="AuthFailure",
        denied=f"Cannot assume the role {role('denied')}: AccessDenied.*request id",
        long="between 15m and 12h",
        unreachable=f"{nowhere} did not answer.*endpoint",
        unreachable_sts=f"{nowhere} did not answer",
        typo='no profile "typo" in .*/.aws/config',
        loop="Break the loop",
        mfa="mfa_serial",
        process="credential_process",
    )
    assert SECRET_KEY not in run.text
    assert (cloud.objects(), space.instances()) == ([], {})


def test_a_missing_or_misspelt_region_and_a_malformed_file(workspace, cloud, tmp_path):
    space = workspace("aws", cloud, VPC)
    assert space.run("plan", AWS_REGION="").fails("region", "AWS_REGION").text.count("Error:") == 1
    space.run("plan", AWS_REGION="us-east1").fails("AWS_REGION", "skip_region_validation")
    space.run("plan", AWS_REGION="", AWS_PROFILE="typo").fails('no profile "typo"', "AWS_PROFILE")
    (tmp_path / "config").write_text("[default\n")
    space.run("plan", AWS_CONFIG_FILE=str(tmp_path / "config")).fails(str(tmp_path / "config"), "malformed")
    assert cloud.requests == []


def test_an_unreachable_endpoint_loses_no_state(workspace, cloud, nowhere):
    space = workspace("aws", cloud, VPC)
    space.apply().ok()
    before = space.instances()
    space.apply("-refresh-only", AWS_ENDPOINT_URL=nowhere, AWS_MAX_ATTEMPTS="1").fails(f"{nowhere} did not answer")
    assert space.instances() == before


def test_the_older_key_variables_work_and_a_key_id_is_no_secret(aliases, cloud):
    space = aliases(older="")
    del space.environment["AWS_ACCESS_KEY_ID"]
    space.environment.update(NO_KEYS, AWS_ACCESS_KEY=ACCESS_KEY, AWS_SECRET_KEY=SECRET_KEY)
    space.apply().ok()
    vpc = space.instances()["aws_vpc.older"]["id"]
    cloud.call("ec2", "CreateTags", Resources=[vpc], Tags=[{"Key": "creator", "Value": ACCESS_KEY}])

    space.apply("-refresh-only").ok()

    assert space.instances()["aws_vpc.older"]["tags"]["creator"] == ACCESS_KEY


def test_an_account_that_cannot_be_learnt_is_a_warning_and_the_object_is_kept(aliases, cloud):
    space = aliases(one="")
    cloud.fault = lambda request, forward: (
        Response(403, b"Denied") if request.form.get("Action") == "GetCallerIdentity" else forward(request)
    )

    assert "An identity lacks its `account_id`" in space.apply().ok().text
    assert list(space.instances()) == ["aws_vpc.one"]


def test_a_kill_while_the_identity_is_completed_leaves_a_note(aliases, cloud):
    space = aliases(one="")

    def kill(request, forward):
        if request.form.get("Action") == "GetCallerIdentity" and cloud.objects():
            os.killpg(process.pid, signal.SIGKILL)
        return forward(request)

    cloud.fault = kill
    process = space.start("apply", "-auto-approve")
    process.communicate()
    cloud.fault = None

    [made] = cloud.objects()
    assert space.instances() == {}
    assert made.split()[1] in space.run("plan", "-lock=false").ok().text.partition("left behind")[2]


def test_a_tag_policy_from_the_environment_is_refused_unless_it_is_disabled(aliases):
    space = aliases(one="")

    space.run("plan", TF_AWS_TAG_POLICY_COMPLIANCE="error").fails("TF_AWS_TAG_POLICY_COMPLIANCE", "`disabled`")
    space.run("plan", TF_AWS_TAG_POLICY_COMPLIANCE="disabled").ok()
