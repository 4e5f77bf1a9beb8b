"""The one service account, and its key. The pair is made afresh in each process."""

import functools
from typing import Literal

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from clouds.stackit.state import Json

Encoding = Literal["pkcs1", "pkcs8"]

KEY_ID = "00000000-0000-4000-8000-0000000000a1"
EMAIL = "tfwasm@sa.stackit.example"
CLAIMS = {"iss": EMAIL, "sub": "00000000-0000-4000-8000-0000000000a2", "aud": "https://accounts.stackit.example"}


@functools.cache
def pair() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def private_pem(encoding: Encoding = "pkcs8") -> str:
    formats = {"pkcs1": serialization.PrivateFormat.TraditionalOpenSSL, "pkcs8": serialization.PrivateFormat.PKCS8}
    return pair().private_bytes(serialization.Encoding.PEM, formats[encoding], serialization.NoEncryption()).decode()


def key_file(private_key: Encoding | None = "pkcs8") -> Json:
    """A key as STACKIT hands it out. It holds no private key when the user supplied the pair."""
    public = (
        pair().public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    )
    return {
        "id": KEY_ID,
        "publicKey": public.decode(),
        "createdAt": "2026-01-01T00:00:00.000+00:00",
        "keyType": "USER_MANAGED",
        "keyOrigin": "GENERATED" if private_key else "USER_PROVIDED",
        "keyAlgorithm": "RSA_2048",
        "active": True,
        "credentials": {"kid": KEY_ID, **CLAIMS, **({"privateKey": private_pem(private_key)} if private_key else {})},
    }
