"""Looks for a secret in text, by other means than the host's redaction."""

import base64
import re


def traces(secret, text):
    """The pieces of `secret` that `text` holds, plainly or in base64. No escaping changes a run of letters."""
    pieces = [word for word in re.findall(r"[A-Za-z-]+", secret) if word.endswith("-end")]
    assert pieces, "a planted secret needs a word that ends in -end"
    for offset in range(3):
        packed = base64.b64encode(secret.encode()[offset : offset + 12]).decode()
        pieces += [packed, packed.replace("+", "-").replace("/", "_")]
    return [text[max(0, text.find(piece) - 100) :][:200] for piece in pieces if piece in text]
