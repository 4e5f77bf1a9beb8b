"""`./x cloud NAME [-- COMMAND...]`: runs a command, or a shell, beside a stand-in."""

import os
import signal
import subprocess
import sys

import clouds


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in clouds.names() or arguments[1:2] not in ([], ["--"]):
        print(f"usage: ./x cloud {'|'.join(clouds.names())} [-- COMMAND...]", file=sys.stderr)
        return 2
    command = arguments[2:] or [os.environ.get("SHELL", "sh")]
    with clouds.load(arguments[0]) as cloud:
        try:
            child = subprocess.Popen(command, env=cloud.pointed_at_me(os.environ))
        except OSError as error:
            print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr)
            return 127
        # The command decides what Ctrl-C means, and needs its cloud until it has finished.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        status = child.wait()
    return status if status >= 0 else 128 - status


sys.exit(main(sys.argv[1:]))
