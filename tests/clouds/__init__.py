"""Stand-ins for the clouds, on loopback. Each module or package here has a `StandIn` class."""

import importlib
import pkgutil

from clouds.kit import Cloud


def names() -> list[str]:
    return sorted({module.name for module in pkgutil.iter_modules(__path__)} - {"kit", "__main__"})


def load(name: str) -> Cloud:
    cloud: Cloud = importlib.import_module(f"clouds.{name}").StandIn()
    return cloud
