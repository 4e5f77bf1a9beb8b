"""Between Python's values and the flat lists of nodes that the WIT passes."""

from decimal import Decimal
from typing import Any

from wit_world.imports import types

Nodes = list[types.Node]


def from_nodes(nodes: Nodes) -> Any:
    """An unknown reads as None: it is for the API to choose."""
    built: list[Any] = []
    for node in nodes:
        match node:
            case types.Node_Null() | types.Node_Unknown():
                built.append(None)
            case types.Node_Number(digits):
                built.append(Decimal(digits))
            case types.Node_Items(indexes):
                built.append([built[index] for index in indexes])
            case types.Node_Entries(entries):
                built.append({key: built[index] for key, index in entries})
            case _:
                built.append(node.value)
    return built[-1]


def to_nodes(value: Any) -> Nodes:
    nodes: Nodes = []

    def add(part: Any) -> int:
        node: types.Node
        match part:
            case None:
                node = types.Node_Null()
            case bool():
                node = types.Node_Boolean(part)
            case str():
                node = types.Node_Text(part)
            case list():
                node = types.Node_Items([add(item) for item in part])
            case dict():
                node = types.Node_Entries([(key, add(item)) for key, item in part.items()])
            case _:
                node = types.Node_Number(str(part))
        nodes.append(node)
        return len(nodes) - 1

    add(value)
    return nodes
