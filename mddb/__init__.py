"""An embedded multimedia document database. Start at `connect`.

The public names load when the first is used, so that a worker process never loads the engine.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mddb.ingest.workers.launch import start_worker as start_worker

if TYPE_CHECKING:
    from mddb.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        public = import_module("mddb.public")
        if name not in (*public.__all__, "__all__"):
            raise AttributeError(f"module 'mddb' has no attribute {name!r}")
        return globals().setdefault(name, getattr(public, name))

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
