"""What the tests of the Fly provider share."""

HEADER = 'terraform {\n  required_providers {\n    fly = { source = "andrewbaxter/fly" }\n  }\n}\n'
APP = HEADER + 'resource "fly_app" "a" { name = "example-app" }\n'


def machine(arguments="", name="m", region="ord", image="nginx"):
    placed = f'app = fly_app.a.name\n region = "{region}"\n image = "{image}"'
    return f'resource "fly_machine" "{name}" {{\n {placed}\n {arguments}\n}}\n'


def volume(arguments="", size=1, name="v", region="ord"):
    placed = f'app = fly_app.a.name\n name = "data"\n region = "{region}"\n size = {size}'
    return f'resource "fly_volume" "{name}" {{\n {placed}\n {arguments}\n}}\n'


IP = 'resource "fly_ip" "i" {\n app = fly_app.a.name\n type = "v4"\n}\n'
CERT = 'resource "fly_cert" "c" {\n app = fly_app.a.name\n hostname = "example.com"\n}\n'
MOUNT = 'mounts = [{ volume = fly_volume.v.id, path = "/data" }]'
EVERYTHING = APP + IP + CERT + volume() + machine(MOUNT)


def app(fly):
    return fly.state.apps["example-app"]


def launches(fly):
    """The bodies of the creates and updates of machines."""
    posts = [request for request in fly.requests if request.method == "POST" and "/machines" in request.path]
    return [request.json() for request in posts if not request.path.endswith(("/lease", "/stop"))]
