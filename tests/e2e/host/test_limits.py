"""A provider works under the limits that CI runners and macOS set."""

import os
import resource
import socket
import subprocess
import threading

import pytest

from e2e.host.support import PATIENCE, assert_tracked, block

COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"


@pytest.mark.parametrize(("limit", "count"), [("-Sn 256", 100), ("-v 4000000", 10)])
def test_many_creates_at_once_work_under_a_ulimit(api, probe, limit, count):
    together = threading.Barrier(count)

    def meet(request, forward):
        if request.method == "POST":
            together.wait(PATIENCE)
        return forward(request)

    api.fault = meet
    space = probe(block("thing", "many", count=count))
    command = f"ulimit {limit}; exec terraform apply -auto-approve -parallelism={count}"

    done = subprocess.run(["bash", "-c", command], cwd=space.folder, env=space.environment, capture_output=True)

    assert done.returncode == 0, done.stderr
    assert len(api.objects()) == count
    assert_tracked(api, space)


def test_a_connection_that_cannot_be_accepted_does_not_end_the_provider(built):
    [executable] = built.mirror.rglob("terraform-provider-*")
    handshake = {"TF_PLUGIN_MAGIC_COOKIE": COOKIE, "PLUGIN_PROTOCOL_VERSIONS": "6"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

    def connect():
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(address)
        return connection

    with subprocess.Popen([executable], env=handshake, preexec_fn=limit, **pipes) as provider:
        try:
            address = provider.stdout.readline().split("|")[3]
            crowd = [connect() for _ in range(60)]
            assert "cannot accept a connection" in provider.stderr.readline()
            for connection in crowd:
                connection.close()

            with connect() as late:
                late.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
                assert late.recv(1)
        finally:
            os.kill(provider.pid, 9)
