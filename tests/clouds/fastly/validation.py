"""Why a version cannot be activated."""

import re

from clouds.fastly.account import Account
from clouds.fastly.state import Version

STRINGS_AND_COMMENTS = re.compile(r'\{(\w*)".*?"\1\}|"[^"\n]*"|/\*.*?\*/|(?:#|//)[^\n]*', re.DOTALL)
REFERENCES = {"healthcheck": "healthcheck", "request_condition": "condition", "response_condition": "condition"}


def errors(fastly: Account, version: Version) -> list[str]:
    found = []
    files = version.blocks.get("vcl", {}).values()
    if files and not any(file["main"] for file in files):
        found.append("No main VCL is set")
    for source in [*files, *version.blocks.get("snippet", {}).values()]:
        code = STRINGS_AND_COMMENTS.sub("", source["content"])
        if code.count("{") != code.count("}") or any(text in source["content"] for text in fastly.rejected_vcl):
            found.append(f"Syntax error in '{source['name']}'")
    if fastly.check_references:
        found += [
            f"No {kind} named '{block[field]}', which '{name}' uses"
            for blocks in version.blocks.values()
            for name, block in blocks.items()
            for field, kind in REFERENCES.items()
            if block.get(field) and block[field] not in version.blocks.get(kind, {})
        ]
    return found
