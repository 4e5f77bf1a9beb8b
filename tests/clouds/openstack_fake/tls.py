"""A TLS front for a stand-in, with a private CA of its own."""

import contextlib
import datetime
import ipaddress
import ssl
import threading
from collections.abc import Iterator
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from clouds.kit import Cloud, Request, Response, _Server


class _Front(Cloud):
    def __init__(self, behind: Cloud) -> None:
        super().__init__()
        self._behind = behind

    def answer(self, request: Request) -> Response | None:
        request.headers["x-forwarded-proto"] = "https"
        return self._behind.answer(request)


@contextlib.contextmanager
def front(cloud: Cloud, folder: Path) -> Iterator[str]:
    """Gives its URL. Clients must trust `ca.pem` in the folder, and present `client.pem` with `client.key`."""
    authority = ec.generate_private_key(ec.SECP256R1())
    for name in ("ca", "server", "client"):
        _issue(folder, name, authority)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.pem")
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    context.verify_mode, context.verify_flags = ssl.CERT_REQUIRED, ssl.VERIFY_DEFAULT
    with _Server(_Front(cloud)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _issue(folder: Path, name: str, authority: ec.EllipticCurvePrivateKey) -> None:
    key = authority if name == "ca" else ec.generate_private_key(ec.SECP256R1())
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={common}") for common in ("ca", name))
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day)
        .add_extension(x509.BasicConstraints(ca=name == "ca", path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), critical=False)
        .sign(authority, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / f"{name}.pem").write_bytes(certificate.public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / f"{name}.key").write_bytes(private)
