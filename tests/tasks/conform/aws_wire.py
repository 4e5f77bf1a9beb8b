"""Reads AWS's forms and XML as plain data with the model's names. What the model lacks keeps its name on the wire."""

import json
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def parse_xml(text: str) -> Element:
    root = ElementTree.fromstring(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def as_received(response: dict[str, Any]) -> dict[str, Any]:
    """A recorded response as botocore's parsers take it."""
    body = json.dumps(response["json"]) if "json" in response else response.get("text", "")
    return {"status_code": response["status"], "headers": response.get("headers", {}), "body": body.encode()}


def from_xml(element: Element, shape: Any) -> Any:
    match shape.type_name if shape else "structure":
        case "structure":
            return _xml_members(element, shape.members if shape else {})
        case "list":
            tag = shape.member.serialization.get("name", "member")
            if stray := next((child.tag for child in element if child.tag != tag), None):
                return {stray: ""}
            return [from_xml(child, shape.member) for child in element]
        case "map":
            key, value = shape.key.serialization.get("name", "key"), shape.value.serialization.get("name", "value")
            return {entry.findtext(key): from_xml(entry.findall(value)[0], shape.value) for entry in element}
    return {child.tag: "" for child in element} if len(element) else element.text or ""


def _xml_members(element: Element, members: dict[str, Any]) -> dict[str, Any]:
    names = {member.serialization.get("name", name): name for name, member in members.items()}
    found: dict[str, Any] = {}
    for child in element:
        if (name := names.get(child.tag)) is None:
            found[f"<{child.tag}>" if child.tag in members else child.tag] = ""
        elif members[name].serialization.get("flattened"):
            found.setdefault(name, []).append(from_xml(child, members[name].member))
        else:
            found[name] = from_xml(child, members[name])
    return found


def from_form(form: dict[str, Any], shape: Any, protocol: str) -> Any:
    tree: dict[str, Any] = {}
    for key, value in form.items():
        *steps, last = key.split(".")
        node = tree
        for step in steps:
            node = node.setdefault(step, {})
        node[last] = value
    return _from_tree(tree, shape, protocol) if shape else tree


def _from_tree(node: Any, shape: Any, protocol: str) -> Any:
    if shape.type_name == "list":
        if node == "":
            return []
        is_wrapped = protocol == "query" and not shape.serialization.get("flattened")
        wrapper = shape.member.serialization.get("name", "member")
        items = node.get(wrapper) if is_wrapped and isinstance(node, dict) and len(node) == 1 else node
        if not isinstance(items, dict) or (is_wrapped and items is node) or not _is_numbered(items):
            return node
        return [_from_tree(item, shape.member, protocol) for item in items.values()]
    if shape.type_name == "structure" and isinstance(node, dict):
        names = {_form_name(name, member, protocol): name for name, member in shape.members.items()}
        known = {names[key]: _from_tree(node[key], shape.members[names[key]], protocol) for key in node.keys() & names}
        return known | {f"<{key}>" if key in shape.members else key: "" for key in node.keys() - names}
    if shape.type_name == "map" and isinstance(node, dict):
        key, value = shape.key.serialization.get("name", "key"), shape.value.serialization.get("name", "value")
        entries = node.get("entry", node).values()
        return {entry.get(key): _from_tree(entry.get(value), shape.value, protocol) for entry in entries}
    return node


def _is_numbered(items: dict[str, Any]) -> bool:
    return items.keys() == {str(number + 1) for number in range(len(items))}


def _form_name(name: str, member: Any, protocol: str) -> str:
    written: str = member.serialization.get("name", name)
    return member.serialization.get("queryName", written[0].upper() + written[1:]) if protocol == "ec2" else written
