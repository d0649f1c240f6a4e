"""The script that a worker process starts from. The user's own script is never run again."""

import importlib.util
import os
import pickle
import sys
from typing import Any


def _defer_facade() -> None:
    """`mddb/__init__.py` loads the database engine, which takes longer than most files do."""
    spec = importlib.util.find_spec("mddb")
    assert spec and spec.loader
    package, loader = importlib.util.module_from_spec(spec), spec.loader

    def loaded(name: str) -> Any:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, name)

    vars(package)["__getattr__"] = loaded
    sys.modules["mddb"] = package


def _die_with_parent(lifeline: int) -> None:
    """Linux kills this process's group when the pipe closes, even while a decoder has the GIL."""
    import fcntl
    import signal

    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


if __name__ == "__main__":
    if sys.argv[1:]:
        _die_with_parent(int(sys.argv[1]))
    # What steps and decoders print or read must not touch the messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:] = pickle.load(requests)
    _defer_facade()
    from mddb.ingest.workers.child import serve

    serve(requests, replies)
