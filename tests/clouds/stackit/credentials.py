"""A project's observability credentials. A password is stored, and never returned."""

from dataclasses import dataclass

from clouds.stackit import messages, validation
from clouds.stackit.errors import Refusal, require
from clouds.stackit.state import Json, Knobs, Project, State

_DISPLAY_NAME = r"[0-9a-z]([0-9a-z-]{0,251}[0-9a-z])?"


@dataclass
class Credentials:
    state: State
    project: Project
    knobs: Knobs

    def create(self, wanted: Json) -> Json:
        _check(wanted)
        if len(self.project.credentials) >= self.knobs.max_credentials:
            raise Refusal(429, "maximum number of credentials reached")
        reference = f"credentials-{self.state.next_number():05}"
        self.project.credentials[reference] = wanted
        return self.get(reference)

    def get(self, reference: str) -> Json:
        return {"credential": self._shown(reference)}

    def all(self) -> Json:
        shown = [self._shown(reference) for reference in self.project.credentials]
        return messages.listing("credentials", shown, self.knobs.empty_form)

    def update(self, reference: str, wanted: Json) -> Json:
        _check(wanted)
        self._find(reference).update(wanted)
        return self.get(reference)

    def delete(self, reference: str) -> Json:
        for name, balancer in self.project.balancers.items():
            used = [push["credentialsRef"] for push in validation.pushes(balancer.value).values()]
            require(reference not in used, "credentialsRef", f"is in use by load balancer {name}")
        self.project.credentials.pop(reference, None)
        return {}

    def _find(self, reference: str) -> Json:
        if reference not in self.project.credentials:
            raise Refusal(404, "credential reference not found")
        return self.project.credentials[reference]

    def _shown(self, reference: str) -> Json:
        public = {name: value for name, value in self._find(reference).items() if name != "password"}
        return {"credentialsRef": reference, **public, "region": self.project.region}


def _check(credential: Json) -> None:
    validation.check_name(credential.get("displayName", ""), "displayName", _DISPLAY_NAME)
    for name in ("username", "password"):
        require(name in credential, name, "must be set")
