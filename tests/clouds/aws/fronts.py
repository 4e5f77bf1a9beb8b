"""What can stand between a provider and AWS. Whatever host a request names, each passes it to one loopback port."""

import contextlib
import datetime
import ipaddress
import select
import socket
import socketserver
import ssl
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from clouds.kit import Cloud, Request, Response


class Proxy(Cloud):
    """A proxy for plain HTTP."""

    def __init__(self, cloud: Cloud) -> None:
        super().__init__()
        self.cloud = cloud

    def handle(self, request: Request) -> Response:
        return self.cloud.answer(Request(request.method, "/", request.headers, request.body)) or Response(502)


@contextlib.contextmanager
def closed_port() -> Iterator[str]:
    """The URL of a port that refuses connections, and is held so that nothing else can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@contextlib.contextmanager
def tls(url: str, bundle: Path) -> Iterator[str]:
    """An https URL for `url`, with a certificate from a new authority, which is written to `bundle`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(_issue(bundle))
    with _relay(url, lambda client: context.wrap_socket(client, server_side=True)) as port:
        yield f"https://127.0.0.1:{port}"


@contextlib.contextmanager
def tunnel(url: str) -> Iterator[str]:
    """The URL of a proxy that answers every CONNECT with a connection to `url`."""

    def accept(client: socket.socket) -> socket.socket:
        with client.makefile("rb", buffering=0) as head:
            while head.readline().strip():
                pass
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return client

    with _relay(url, accept) as port:
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def _relay(url: str, accept: Callable[[socket.socket], socket.socket]) -> Iterator[int]:
    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            upstream = ("127.0.0.1", int(url.rpartition(":")[2]))
            with contextlib.suppress(OSError), accept(self.request) as near, socket.create_connection(upstream) as far:
                other = {near: far, far: near}
                while data := (source := select.select([near, far], [], [])[0][0]).recv(1 << 16):
                    other[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def _issue(bundle: Path) -> Path:
    """The file that holds the server's certificate and key."""
    authority_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)

    def certificate(name: str, holder: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType) -> bytes:
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("authority", name))
        builder = x509.CertificateBuilder(issuer, subject, holder.public_key(), 1, now - day, now + day)
        signed = builder.add_extension(extension, critical=False).sign(authority_key, hashes.SHA256())
        return signed.public_bytes(serialization.Encoding.PEM)

    bundle.write_bytes(certificate("authority", authority_key, x509.BasicConstraints(ca=True, path_length=None)))
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    identity = bundle.with_suffix(".server")
    identity.write_bytes(
        certificate("server", key, names) + key.private_bytes(pem, pkcs8, serialization.NoEncryption())
    )
    return identity
