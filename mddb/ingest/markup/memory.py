"""What steps found in the media that were analysed last, for the next page that shows them."""

from __future__ import annotations

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakValueDictionary

import msgspec

from mddb.model.document import Document

_BUDGET = 64_000_000
"""Roughly how many bytes are remembered."""


class Outcome(NamedTuple):
    document: Document
    notes: tuple[str, ...]


class Memory:
    """Outcomes by all that they depend on. Of threads that want the same one, one works it out."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turns: WeakValueDictionary[bytes, threading.Lock] = WeakValueDictionary()
        self._outcomes: OrderedDict[bytes, tuple[Outcome, int]] = OrderedDict()
        self._size = 0

    def __reduce__(self) -> tuple[type[Memory], tuple[()]]:
        """Another process starts with none."""
        return Memory, ()

    def recall(self, inputs: object, work: Callable[[], Outcome]) -> Outcome:
        encoded = msgspec.msgpack.encode(inputs)
        key = hashlib.sha256(encoded).digest()
        with self._lock:
            turn = self._turns.setdefault(key, threading.Lock())
        with turn:
            with self._lock:
                if key in self._outcomes:
                    self._outcomes.move_to_end(key)
                    return self._outcomes[key][0]
            outcome = work()
            if isinstance(outcome.document, Document) and not outcome.document.tree:
                self._keep(key, outcome)
            return outcome

    def _keep(self, key: bytes, outcome: Outcome) -> None:
        document = outcome.document
        size = sum(len(each.data) for each in document.assets)
        size += 1000 * (1 + sum(len(each.objects) for each in document.units))
        with self._lock:
            self._outcomes[key] = outcome, size
            self._size += size
            while self._size > _BUDGET:
                self._size -= self._outcomes.popitem(last=False)[1][1]
