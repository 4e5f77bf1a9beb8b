"""Serves one service on an inherited socket: `serve.py MODULE PREFIX DESCRIPTOR`, run by the servers' own Python."""

import importlib
import os
import sys
import threading

from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server


def leave_with_parent() -> None:
    """Standard input closes even when the parent is killed."""
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    module, prefix, descriptor = sys.argv[1:]
    del sys.argv[1:]  # the services would take them for their own options
    threading.Thread(target=leave_with_parent, daemon=True).start()
    application = DispatcherMiddleware(NotFound(), {prefix: importlib.import_module(module).application})
    # One thread, because parallel requests lock SQLite.
    make_server("127.0.0.1", 0, application, fd=int(descriptor)).serve_forever()


if __name__ == "__main__":
    main()
