"""Fingerprints, and the labels that most of them guard."""

import base64
import hashlib
import json
import re

from clouds.google.errors import Refusal, invalid
from clouds.google.model import Json, Write, put


def of(content: object) -> str:
    if not content:
        return "42WmSpB8rSM="
    return base64.urlsafe_b64encode(hashlib.sha256(json.dumps(content, sort_keys=True).encode()).digest()[:8]).decode()


def check(what: str, given: str | None, current: str) -> None:
    if given != current:
        raise Refusal(412, "conditionNotMet", f"{what} fingerprint either invalid or the resource has changed")


def checked_labels(body: Json) -> Json:
    labels: Json = body.get("labels", {})
    if len(labels) > 64:
        raise invalid("resource.labels", "", "At most 64 labels are allowed.")
    for key, value in labels.items():
        if not (key[:1].isalpha() and _is_label_text(key) and _is_label_text(value)):
            why = f"Label '{key}' must have lowercase letters, digits, '_' and '-' only, and at most 63 of them."
            raise invalid("resource.labels", "", why)
    return labels


def _is_label_text(text: object) -> bool:
    return isinstance(text, str) and text == text.lower() and bool(re.fullmatch(r"[\w-]{0,63}", text))


def set_labels(write: Write) -> None:
    check("Labels", write.body.get("labelFingerprint"), of(write.target.get("labels")))
    put(write.target, "labels", checked_labels(write.body))
