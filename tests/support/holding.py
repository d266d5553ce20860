"""A call that keeps a worker process busy. It has a module of its own, which the worker can import quickly."""

import os
import time


def hold(file, _payload=""):
    """Write this process's id, and stay until the file is removed."""
    file.with_suffix(".new").write_text(str(os.getpid()))
    file.with_suffix(".new").rename(file)
    while file.exists():
        time.sleep(0.01)
