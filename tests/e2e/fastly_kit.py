"""What the tests of the Fastly provider share."""

import copy
import json

HEADER = 'terraform {\n  required_providers {\n    fastly = { source = "fastly/fastly" }\n  }\n}\n'
ADDRESS = "fastly_service_vcl.s"


def block(kind, **arguments):
    return kind + " {\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in arguments.items()) + "}\n"


def resource(label, *parts):
    return f'resource "fastly_service_vcl" "{label}" {{\nname = "{label}"\n' + "\n".join(parts) + "\n}\n"


def config(*parts):
    return HEADER + resource("s", block("domain", name="www.example.com"), *parts)


def backend(name="origin", address="origin.example.com", **arguments):
    return block("backend", name=name, address=address, **arguments)


def logger(**arguments):
    return block("logging_s3", name="log", bucket_name="logs", **arguments)


def service(fastly):
    [only] = fastly.state.live_services
    return only


def active(fastly, kind):
    return service(fastly).active_version.blocks.get(kind, {})


def writes(fastly):
    """The writes since the last call, with their paths below the version."""
    sent = [f"{each.method} {'/'.join(each.segments[4:])}".strip() for each in fastly.requests if each.method != "GET"]
    fastly.requests.clear()
    return sent


def activate_a_copy(fastly):
    """As another tool does before it changes anything. Gives the new version."""
    theirs = copy.deepcopy(service(fastly).active_version)
    service(fastly).versions.append(theirs)
    theirs.number = service(fastly).active = len(service(fastly).versions)
    return theirs
