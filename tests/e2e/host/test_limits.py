"""A provider works under the limits that CI runners and macOS set."""

import subprocess
import threading

import pytest

from e2e.host.support import PATIENCE, assert_tracked, block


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
