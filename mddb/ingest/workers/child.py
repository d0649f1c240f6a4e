"""A worker process: it does one job at a time, and keeps its steps, and so their models."""

from __future__ import annotations

import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, NoReturn

from PIL import Image

from mddb.ingest.jobs import Bench, Watch, encoded
from mddb.ingest.readers import load_reader
from mddb.ingest.steps import Plan
from mddb.ingest.workers.launch import send
from mddb.ingest.workers.messages import READY, Kit, News, Surroundings, Unsendable
from mddb.model.document import Document
from mddb.model.steps import Step
from mddb.perception.networks.hub import FETCHING

_TICK_SECONDS = 0.2


def serve(requests: IO[bytes], replies: IO[bytes], suffix: str) -> NoReturn:
    """Until the parent has gone. The first file is likely to have the `suffix`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Stopping is the parent's to do.
    Image.MAX_IMAGE_PIXELS = None  # This process is ours, and `Photo` has a limit of its own.
    load_reader(suffix)
    gc.freeze()  # The modules are no garbage, and need not be searched for it.
    replies.write(READY)
    reporter, steps = _Reporter(replies), dict[str, tuple[bytes, Step]]()
    threading.Thread(target=reporter.tick, daemon=True).start()
    with suppress(EOFError):
        while True:
            request = pickle.load(requests)
            if isinstance(request, Surroundings):
                _adopt(request)
            elif isinstance(request, Kit):
                try:
                    bench = _bench(request, steps)
                    reporter.reply(None)
                except Unsendable as error:
                    reporter.reply(error)
            else:
                reporter.reply(bench.run(request, reporter.watch()))
    os._exit(0)


def _adopt(surroundings: Surroundings) -> None:
    for name in os.environ.keys() - surroundings.environment.keys():
        del os.environ[name]
    os.environ.update(surroundings.environment)
    sys.path[:] = surroundings.path
    if surroundings.folder:
        with suppress(OSError):
            os.chdir(surroundings.folder)


def _bench(kit: Kit, steps: dict[str, tuple[bytes, Step]]) -> Bench:
    for name, pickled in kit.steps.items():
        try:
            if name not in steps or steps[name][0] != pickled:
                steps[name] = pickled, pickle.loads(pickled)
        except Exception as error:
            raise Unsendable(f"a worker cannot load the step {name} ({error})") from error
        if steps[name][1].version != kit.versions[name]:
            raise Unsendable(f"a worker has another version of the step {name}")
    plan = Plan([steps[name][1] for name in kit.steps])
    plan.wanted = kit.wanted
    return Bench(plan, kit.folders, kit.passwords)


class _Told(Watch):
    def __init__(self, tell: Callable[[News], None]) -> None:
        super().__init__()
        self._tell = tell

    def begin(self, step: str) -> None:
        super().begin(step)
        self._tell(News(step, 0.0, True))


class _Reporter:
    """Tells the parent of each step as it begins, and of the rest a few times a second."""

    def __init__(self, replies: IO[bytes]) -> None:
        self._replies = replies
        self._lock = threading.RLock()
        self._watch: Watch | None = None
        self._beats = 0
        self._sent: Document | None = None

    def watch(self) -> Watch:
        self._watch, self._beats = _Told(self._send), 0
        return self._watch

    def reply(self, message: object) -> None:
        sys.stdout.flush()
        with self._lock:
            self._watch = self._sent = None
            self._send(message)

    def tick(self) -> NoReturn:
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                if watch := self._watch:
                    document, beats = watch.document, watch.beats
                    new = encoded(document) if document is not self._sent else None
                    is_alive = beats != self._beats or FETCHING.is_set()
                    self._beats, self._sent = beats, document
                    self._send(News(watch.step, watch.reached, is_alive, new, tuple(watch.notes)))

    def _send(self, message: object) -> None:
        with self._lock:
            try:
                send(self._replies, message)
            except OSError:
                os._exit(0)
