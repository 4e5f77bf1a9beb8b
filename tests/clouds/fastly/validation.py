"""Why a version cannot be activated."""

import re

from clouds.fastly.account import Account
from clouds.fastly.state import Version

STRINGS_AND_COMMENTS = re.compile(r'\{(\w*)".*?"\1\}|"[^"\n]*"|/\*.*?\*/|(?:#|//)[^\n]*', re.DOTALL)


def errors(fastly: Account, version: Version) -> list[str]:
    found = []
    files = version.blocks.get("vcl", {}).values()
    if files and not any(file["main"] for file in files):
        found.append("No main VCL is set")
    for source in [*files, *version.blocks.get("snippet", {}).values()]:
        code = STRINGS_AND_COMMENTS.sub("", source["content"])
        if code.count("{") != code.count("}") or any(text in source["content"] for text in fastly.rejected_vcl):
            found.append(f"Syntax error in '{source['name']}'")
    return found
